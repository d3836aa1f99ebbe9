import random

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl
from cubelearn.tables.mutations import Mutation, parse_mutations


def fitted(values):
    return cl.Binarizer().fit(pd.DataFrame({"m": values}))


@pytest.mark.parametrize("separator", [":", ";", ",", ", ", " ", "/", "+", "|", "_", "-"])
def test_lists_become_a_bit_for_each_mutation(separator):
    values = ["WT", f"N144D{separator}A108D", "", "A108E", None, f"K9*{separator}A108A", "wt"]
    binarizer = fitted(values)
    bits = binarizer.transform(pd.DataFrame({"m": values}))
    assert binarizer.encoding_.names == ("K9*", "A108D", "A108E", "N144D")
    assert [np.flatnonzero(row).tolist() for row in bits] == [[], [1, 3], [], [2], [], [0], []]
    assert binarizer.inverse_transform(bits[:2])["m"].tolist() == ["WT", f"A108D{separator}N144D"]


def test_single_mutations_are_recognised_when_they_agree():
    encoding = fitted(["A1C", "A1D", "G2C", "G2A", "K3R"]).encoding_
    assert [column.levels for column in encoding.columns] == [("A", "C", "D"), ("G", "A", "C"), ("K", "R")]


def test_an_unseen_mutation_sets_no_bit():
    binarizer = fitted(["A1C:G2C", "A1D"])
    assert binarizer.transform(pd.DataFrame({"m": ["A1W:G2C:L99P"]})).tolist() == [[0, 0, 1]]


def test_two_columns_of_lists_keep_their_sites_apart():
    table = pd.DataFrame({"heavy": ["A1C:G2C", "WT"], "light": ["WT", "A1D:S3T"]})
    names = cl.Binarizer().fit(table).encoding_.names
    assert names == ("heavy:A1C", "heavy:G2C", "light:A1D", "light:S3T")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("G108D", "G108D says that the wild type at site 108 is G, but other mutations say A"),
        ("A108D:A108E", "'A108D:A108E' changes one site in two ways"),
        ("A108", "'A108' is not a list of mutations"),
    ],
)
def test_a_faulty_list_names_its_row(bad, message):
    good = ["A108D:N144D", "A108E", "WT", "N144K"]
    with pytest.raises(cl.InputError, match=f"Column 'm', row 2: {message}"):
        fitted([*good[:2], bad, *good[2:]])
    with pytest.raises(cl.InputError, match=f"Column 'm', row 1: {message}"):
        fitted(good).transform(pd.DataFrame({"m": ["WT", bad]}))


def test_other_notations_are_read():
    assert parse_mutations("p.Ala108Asp; p.Lys9=") == [Mutation(108, "Ala", "Asp"), Mutation(9, "Lys", "Lys")]
    assert parse_mutations("A1--G2del") == [Mutation(1, "A", "-"), Mutation(2, "G", "del")]


def test_fuzzed_lists_are_read_whole_or_refused():
    """Whatever is accepted, writing the mutations out again gives back every letter and digit."""
    rng, accepted = random.Random(0), 0
    for _ in range(20_000):
        changes = [Mutation(rng.randint(1, 999), *rng.sample("ACDEFG*", 2)) for _ in range(rng.randint(1, 3))]
        text = rng.choice(":;, ").join(f"{wild}{position}{mutant}" for position, wild, mutant in changes)
        assert parse_mutations(text) == changes
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(["", *"AZa19:; \n\0é٣.(>"]) + text[at + rng.randint(0, 1) :]
        if found := parse_mutations(text):
            accepted += 1
            parts = [part.strip() for part in text.translate(str.maketrans(":;,", "   ")).split()]
            assert [(p[0], int(p[1:-1]), p[-1]) for p in parts] == [(m.wild, m.position, m.mutant) for m in found]
    assert 1000 < accepted < 10_000
