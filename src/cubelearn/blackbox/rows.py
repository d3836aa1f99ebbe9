"""Explain one prediction of a model of a table."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_series

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.blackbox.explanation import Explanation
from cubelearn.blackbox.outputs import one_for_each
from cubelearn.blackbox.run import explain
from cubelearn.errors import InputError

_CELLS = 1 << 21  # Given to the model at once.

# Builds a table from the source of each cell: 0 for the row, and 1 onwards for the rows of the background.
Mixer = Callable[[Ints], Any]


def explain_row(
    predict: Callable[[Any], Any],
    row: Any,
    background: Any,
    budget: int | None = None,
    *,
    output: int | None = None,
    **options: Any,
) -> Explanation:
    """Say how much each column of a row moves a prediction away from the background's mean prediction.

    A column that is switched off takes its value from each background row in turn, and the predictions are averaged.
    So one query costs a prediction for every background row: a sample of 20 to 100 is usual.

    Args:
        predict: Takes a table and returns a number for each row. It gets a frame if the row or the background is one.
        row: One row: an array, a mapping, a pandas Series, or a pandas, Polars or Arrow frame.
        background: One row or many, in any of those forms. Named columns are matched by name.
        budget: The most queries, as in `explain`.
        output: The column to explain where `predict` returns several, such as 1 for the second class's probability.
        **options: Passed to `explain`.
    """
    framed = _frame(row) is not None or _frame(background) is not None
    mix, names, count = _frame_mixer(row, background) if framed else _array_mixer(row, background)
    step = max(1, _CELLS // max(1, len(names)))

    def mean_prediction(x: Bools) -> Floats:
        totals = np.zeros(len(x))
        for at in range(0, len(x) * count, step):
            query, source = np.divmod(np.arange(at, min(at + step, len(x) * count)), count)
            answer = predict(mix(np.where(x[query], 0, source[:, None] + 1)))
            values = one_for_each(answer, len(query), "predict", f"a table of {len(query)} rows", output)
            totals += np.bincount(query, values, len(x))
        return totals / count

    return explain(mean_prediction, len(names), budget, **{"names": names, **options})


def _array_mixer(row: Any, background: Any) -> tuple[Mixer, list[Any], int]:
    first = _cells(row, "row")
    others = _cells(background, "background", first.shape[1])
    _expect_rows(len(first), len(others))
    numeric = first.dtype.kind in "biuf" and others.dtype.kind in "biuf"
    table = np.concatenate([first, others], dtype=None if numeric else object)
    return (
        lambda sources: np.take_along_axis(table, sources, axis=0),
        [f"x{j}" for j in range(len(table.T))],
        len(others),
    )


def _frame_mixer(row: Any, background: Any) -> tuple[Mixer, list[Any], int]:
    """Write one side's values into the other's columns, which keeps their types and categories."""
    row_leads = _frame(background) is None or (is_pandas_series(background) and _frame(row) is not None)
    model, other, what = (_frame(row), background, "background") if row_leads else (_frame(background), row, "row")
    assert model is not None
    values = _by_column(other, what, model.columns)
    added = len(values[0]) if values else 0
    _expect_rows(*((len(model), added) if row_leads else (added, len(model))))
    layout = np.zeros(added + 1, int) if row_leads else np.r_[0, np.arange(len(model))]
    places = list(range(1, added + 1)) if row_leads else [0]
    template = nw.maybe_reset_index(model[layout])
    columns = [_written(column, places, new) for column, new in zip(template.iter_columns(), values, strict=True)]

    def mix(sources: Ints) -> Any:
        parts = [nw.maybe_reset_index(column[rows].to_frame()) for column, rows in zip(columns, sources.T, strict=True)]
        return nw.concat(parts, how="horizontal").to_native()

    return mix, model.columns, len(layout) - 1


def _written(column: Any, places: list[int], values: list[Any]) -> Any:
    """Put values into a column, which becomes real if it cannot hold them."""
    whole = column.dtype == nw.Int64 and all(type(value) is int for value in values)
    if not whole and (column.dtype.is_numeric() or column.dtype == nw.Boolean):
        with suppress(TypeError, ValueError), np.errstate(all="ignore"):  # Text is left for the error below.
            wanted = np.array(values, np.float64)
            kept = wanted.astype(column.drop_nulls().to_numpy().dtype)
            if not np.array_equal(kept, wanted, equal_nan=True):
                column, kept = column.cast(nw.Float64), wanted
            same = zip(values, kept.tolist(), strict=True)
            nan_is_null = column.implementation.is_pandas_like()
            values = [None if value is None and not nan_is_null else cell for value, cell in same]
    try:
        return column.scatter(places, values)
    except Exception as error:  # Each kind of frame has its own errors.
        raise InputError(
            f"Column {column.name!r}, of type {column.dtype}, cannot hold {values[0]!r}: {error}"
        ) from error


def _by_column(table: Any, what: str, names: list[Any]) -> list[list[Any]]:
    frame = _frame(table)
    if frame is None and not isinstance(table, Mapping):
        return _cells(table, what, len(names)).T.tolist()
    given = {name: [value] for name, value in table.items()} if frame is None else frame.to_dict(as_series=False)
    if missing := [name for name in names if name not in given] or [name for name in given if name not in names]:
        raise InputError(f"The row and the background must have the same columns, but only one has {missing[0]!r}.")
    return [given[name] for name in names]


def _frame(table: Any) -> Any:
    if is_pandas_series(table):
        table = table.to_frame().T.infer_objects()
    found = nw.from_native(table, pass_through=True)
    return found if isinstance(found, nw.DataFrame) else None


def _cells(table: Any, what: str, columns: int | None = None) -> Any:
    cells = np.atleast_2d(table.toarray() if hasattr(table, "toarray") else table)
    if cells.dtype.kind in "US":  # NumPy turns the numbers of a mixed list into text.
        cells = np.atleast_2d(np.array(table, object))
    if cells.ndim != 2 or columns not in (None, cells.shape[1]) or isinstance(table, Mapping):
        wanted = "rows by columns" if columns is None else f"rows of {columns} columns"
        raise InputError(f"The {what} must be a table of {wanted}, but it has shape {np.shape(table)}.")
    return cells


def _expect_rows(row: int, background: int) -> None:
    if row != 1:
        raise InputError(f"Expected one row to explain, but got {row}.")
    if not background:
        raise InputError("The background has no rows.")
