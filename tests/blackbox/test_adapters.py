import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cubelearn as cl

COLUMNS = {"age": [20, 30, 70], "job": ["a", "b", "b"], "pay": [1.0, None, 4.0]}


def price(table):
    frame = nw.from_native(table)
    assert frame.columns == list(COLUMNS) and frame["age"].dtype == nw.Int64
    return frame["age"].to_numpy() + 9.0 * (frame["job"] == "a").to_numpy() + 6.0 * frame["pay"].is_null().to_numpy()


def test_a_linear_model_credits_each_distance_from_the_mean(monkeypatch):
    monkeypatch.setattr("cubelearn.blackbox.rows._CELLS", 100)
    rng = np.random.default_rng(0)
    background, weights, row = rng.integers(9, size=(7, 5)), rng.normal(size=5), rng.normal(size=5)
    e = cl.explain_row(lambda X: X @ weights, row, background)
    assert e.shapley == pytest.approx(weights * (row - background.mean(axis=0)))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_keep_their_types_and_rows_match_by_name(make):
    background = make(COLUMNS)
    cells = {"pay": None, "age": 50, "job": "a"}
    for row in (cells, pd.Series(cells), make({name: [value] for name, value in cells.items()}), [50, "a", None]):
        e = cl.explain_row(price, row, background)
        assert dict(zip(e.names, e.shapley, strict=True)) == pytest.approx({"age": 10, "job": 6, "pay": 4})


def test_pandas_categories_and_odd_labels_survive():
    table = pd.DataFrame(
        {7: pd.Categorical(["hi", "lo", "lo"], ["lo", "mid", "hi"]), 3: np.float32([1, 2, 3])}, [5, 5, 2]
    )

    def predict(X):
        assert X.dtypes.equals(table.dtypes)
        return X[7].cat.codes + X[3]

    for row in (table.iloc[0], table.iloc[:1]):
        assert cl.explain_row(predict, row, table.iloc[1:]).shapley == pytest.approx([2, -1.5])
    with pytest.raises(cl.InputError, match="cannot hold 'top'"):
        cl.explain_row(predict, {7: "top", 3: 1}, table)


def test_a_mean_is_not_rounded_to_fit_a_whole_column():
    table = pd.DataFrame({"a": [1, 2], "b": [True, False]})
    for background in (table.mean(), table.mean().to_numpy()):
        e = cl.explain_row(lambda X: X.to_numpy(float).sum(axis=1), table.iloc[:1], background)
        assert e.shapley == pytest.approx([-0.5, 0.5])


def test_one_of_several_outputs_must_be_named():
    with pytest.raises(cl.InputError, match="give `output`"):
        cl.explain_row(lambda X: X, [1, 2], [0, 0])
    assert cl.explain_row(lambda X: X, [1, 2], [0, 0], output=1).shapley.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("row", "background", "message"),
    [
        ([1, 2], np.ones((4, 3)), "rows of 2 columns"),
        (np.ones((2, 2)), np.ones((4, 2)), "one row to explain, but got 2"),
        ([1, 2], np.ones((0, 2)), "no rows"),
        ({"age": 1, "job": "a"}, pd.DataFrame(COLUMNS), "only one has 'pay'"),
    ],
)
def test_mismatched_tables_are_refused(row, background, message):
    with pytest.raises(cl.InputError, match=message):
        cl.explain_row(price, row, background)


def test_words_are_left_out_or_masked():
    e = cl.explain_parts(lambda texts: ["not good" in text for text in texts], "not  good not all")
    assert e.names == ("not [0]", "good", "not [2]", "all")
    assert e.shapley == pytest.approx([0.5, 0.5, 0, 0])
    e = cl.explain_parts(lambda lists: [sum(kept) for kept in lists], {"tax": 5, "fee": 2}, mask=1)
    assert dict(zip(e.names, e.shapley, strict=True)) == {"tax": 4, "fee": 1}
    with pytest.raises(cl.InputError, match="no parts"):
        cl.explain_parts(len, " ")
