from itertools import product

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl

RNG = np.random.default_rng(0)


def drawn(alphabet, length, rows):
    return ["".join(letters) for letters in RNG.choice(list(alphabet), (rows, length))]


def fitted(values, **options):
    return cl.Binarizer(**options).fit(pd.DataFrame({"s": values}))


@pytest.mark.parametrize(
    ("alphabet", "length", "rows"), [("01", 7, 40), ("ACGT", 30, 20), ("ACDEFGHIKLMNPQRSTVWY", 4, 60), ("+-", 4, 30)]
)
def test_sequences_give_the_bits_of_their_sites_and_decode_to_themselves(alphabet, length, rows):
    values = drawn(alphabet, length, rows)
    table, binarizer = pd.DataFrame({"s": values}), fitted(values)
    bits = binarizer.transform(table)
    assert np.array_equal(bits, cl.Binarizer().fit_transform([list(value) for value in values]))
    assert binarizer.inverse_transform(bits).equals(table)


def test_sites_count_from_one_and_constant_sites_survive_decoding():
    values = [f"{a}0{b}{c}" for a, b, c in product("01", repeat=3)]
    binarizer = fitted(values)
    assert binarizer.encoding_.names == ("s[1] = 1", "s[3] = 1", "s[4] = 1")
    assert binarizer.inverse_transform([[1, 0, 1]])["s"].tolist() == ["1001"]
    assert binarizer.transform(pd.DataFrame({"s": ["1é1?", None]})).tolist() == [[1, 1, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    "words",
    [
        "EAST WEST",
        "CAT TAG ACT",
        "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC",
        "USD EUR GBP JPY CHF CAD AUD NZD SEK NOK DKK PLN CZK HUF CNY INR",
        "AL AK AZ AR CA CT DE FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR",
        "ATL LAX DFW DEN LAS SEA MIA CLT PHX IAH EWR MSP DTW FLL",
        "cats dogs hens rats pigs cows ants bees owls eels elks apes yaks",
        "02134 10001 60614 94110 30301 73301 98101 19104",
        "2020-01 2020-02 2020-03 2020-04 2020-05 2020-06",
        "A11 A12 A13 A14 A21 A22 A23",
        "AA AG GG AC CC CG",
        "K1A M1B H2X T2P V6B R3C L5N N6A",
    ],
)
def test_words_and_codes_of_equal_length_stay_categories(words):
    encoding = fitted(words.split() * 3).encoding_
    assert not encoding.expansions
    assert set(encoding.columns[0].levels) == set(words.split())


def test_sequences_can_be_declared_a_category():
    assert not fitted(drawn("01", 4, 99), categorical=["s"]).encoding_.expansions


def test_a_sequence_of_another_length_names_its_row():
    values = drawn("ACGT", 8, 50)
    with pytest.raises(cl.InputError, match="Column 's', row 50: 'ACGT' has 4 letters, but the other sequences have 8"):
        fitted([*values, "ACGT"])
    unaligned = fitted(values + drawn("ACGT", 9, 50))
    assert unaligned.encoding_.left_out == {"s": "sequences of unequal length"}
