import numpy as np
import pandas as pd
import pytest
from naive_encode import Pieces

import cubelearn as cl
from cubelearn.tables import choice, tally
from cubelearn.tables.limits import MAX_LEVELS

RNG = np.random.default_rng(0)


def encoding_of(weight=None, options=None, **columns):
    return cl.Binarizer(**options or {}).fit(Pieces(pd.DataFrame(columns)), sample_weight=weight).encoding_


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, object])
def test_zeros_and_ones_give_one_bit_a_column_with_constants_included(dtype):
    X = np.column_stack([RNG.integers(0, 2, (65, 3)), np.zeros(65), np.ones(65)]).astype(int).astype(dtype)
    binarizer = cl.Binarizer().fit(X)
    assert np.array_equal(binarizer.transform(X), X)
    assert binarizer.encoding_.names == ("x0", "x1", "x2", "x3", "x4")


@pytest.mark.parametrize(
    ("low", "high"), [("no", "Yes"), ("F", "T"), ("off", "on"), ("low", "high"), ("none", "all"), ("9", "10"), (-1, 1)]
)
def test_two_values_give_one_bit_that_is_set_for_the_high_one(low, high):
    assert cl.Binarizer().fit_transform(pd.DataFrame({"a": [high, low, low]})).tolist() == [[1], [0], [0]]


def test_columns_that_say_nothing_about_other_rows_are_left_out():
    rows = 200
    columns = {
        "id": [f"P{row:04}" for row in range(rows)],
        "row": RNG.permutation(rows) + 1,
        "comment": [f"the sample was taken on day {row // 2 if row < 40 else row}" for row in range(rows)],
        "price": [f"{x:.4f}" for x in RNG.random(rows)],
        "lab": "north",
        "zero": 0,
        "blank": np.nan,
        "dose": RNG.integers(0, 300, rows),
    }
    encoding = encoding_of(**columns)
    assert encoding.left_out == {
        "id": "identifier",
        "row": "row number",
        "comment": "free text",
        "price": "numbers stored as text",
        "lab": "constant",
        "zero": "constant",
        "blank": "empty",
    }
    assert encoding.inputs == tuple(columns)
    assert encoding.transform(pd.DataFrame({"dose": [5]})).shape == (1, encoding.width)
    assert encoding_of(options={"keep": ["id", "row"]}, **columns).input_kinds.keys() == {"id", "row", "dose"}


def test_years_and_dense_random_integers_are_not_row_numbers():
    assert not encoding_of(year=np.arange(1950, 2020), rain=RNG.random(70)).left_out
    assert not encoding_of(a=RNG.integers(0, 30_000, 30_000), b=RNG.integers(0, 45_000, 30_000)).left_out
    assert encoding_of(a=np.arange(30_000) + 10**6, b=RNG.random(30_000)).left_out == {"a": "row number"}


def test_a_counter_that_a_caller_put_in_a_frame_is_used():
    assert not cl.Binarizer().fit(pd.DataFrame({"step": np.arange(500), "b": RNG.random(500)})).encoding_.left_out


def test_small_weights_do_not_make_a_category_an_identifier():
    assert encoding_of(np.full(120, 1 / 120), town=[f"t{row % 40}" for row in range(120)]).width == 40


def test_numbers_can_be_declared_categories():
    encoding = encoding_of(options={"categorical": ["zone", "on"]}, zone=[10, 2, 7], on=[0, 1, 1])
    assert encoding.names == ("zone = 2", "zone = 7", "zone = 10", "on = 1")
    assert encoding.transform(pd.DataFrame({"zone": [7.0], "on": ["1"]})).to_rows().tolist() == [[0, 1, 0, 1]]
    with pytest.raises(cl.InputError, match="no input column named 'zoen'"):
        encoding_of(options={"categorical": ["zoen"]}, zone=[10, 2, 7])


def test_an_ordered_categorical_keeps_its_order_and_its_unseen_levels():
    kind = pd.CategoricalDtype(["low", "fair", "good", "best"], ordered=True)
    encoding = encoding_of(grade=pd.Series(["best", "low", "good"], dtype=kind))
    assert encoding.names == ("grade > low", "grade > fair", "grade = best")
    assert encoding.transform(pd.DataFrame({"grade": ["fair"]})).to_rows().tolist() == [[1, 0, 0]]


def test_very_many_levels_stay_bounded_and_keep_the_commonest():
    values = [f"z{level}" for level in [*range(3000)] * 2 + [*range(2000, 3000)] + [2999] * 50]
    encoding = encoding_of(zone=values)
    assert set(encoding.columns[0].levels) == {f"z{level}" for level in range(3000 - MAX_LEVELS, 3000)}
    assert encoding.transform(pd.DataFrame({"zone": values})).counts().sum() == 3050


def test_tables_past_a_limit_are_refused(monkeypatch):
    with pytest.raises(cl.InputError, match="200,001 columns, and the limit is 200,000"):
        cl.Binarizer().fit(np.zeros((2, 200_001), bool))
    monkeypatch.setattr(choice, "MAX_BITS", 3)
    with pytest.raises(cl.InputError, match="4 bits, and the limit is 3"):
        encoding_of(a=list("abcd"))
    monkeypatch.setattr(tally, "MAX_DISTINCT", 5)
    assert "different values" in encoding_of(a=list("abcdefgh") * 9000).left_out["a"]
