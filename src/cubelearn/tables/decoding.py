"""From bits back to a user's columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Ints
from cubelearn.errors import InputError
from cubelearn.tables.columns import Column, Expansion


def cells_from_bits(column: Column, flags: Bools) -> Ints:
    """Find each row's cell from a column's bits, laid out bits by rows."""
    own = flags[: column.width - column.missing]
    if column.ordered:
        cells = own.sum(axis=0)
    elif column.kind == "mutation":
        cells = np.where(own.any(axis=0), own.argmax(axis=0) + 1, 0)
    else:
        cells = np.where(own.any(axis=0), own.argmax(axis=0), column.other_cell)
    if column.missing:
        cells[flags[-1]] = column.size
    for row in np.flatnonzero((column.patterns[cells] != flags.T).any(axis=1))[:1]:
        raise InputError(f"Row {row}: no value of column {column.name!r} has these bits.")
    return cells


def column_values(column: Column, cells: Ints) -> Any:
    """A value in each row's cell. Missing values, and levels that have no bit, are NaN or None."""
    import pandas as pd

    if not column.numeric:
        levels = np.array([*column.levels, None, None], object)[cells]
        return pd.Categorical(levels, column.levels, ordered=True) if column.kind == "ordinal" else levels
    numbers = np.array([*column.examples, *[np.nan] * column.missing])[cells]
    if column.kind not in ("date", "time"):
        return numbers
    moments = pd.DatetimeIndex(np.rint(numbers * 1e6).astype("datetime64[us]"))
    return moments if column.kind == "date" else moments.time


def expansion_values(expansion: Expansion, sites: Sequence[Column], cells: Sequence[Ints]) -> list[str | None]:
    """Write each row's sites as one sequence or mutation list."""
    rows = len(cells[0])
    if expansion.kind == "mutations":
        lists: list[list[str]] = [[] for _ in range(rows)]
        for site, own in zip(sites, cells, strict=True):
            for row in np.flatnonzero(own):
                lists[row].append(f"{site.levels[0]}{site.position}{site.levels[own[row]]}")
        return [expansion.separator.join(mutations) or "WT" for mutations in lists]
    letters = np.tile(np.array(list(expansion.template)), (rows, 1))
    missing = np.zeros(rows, bool)
    for site, own in zip(sites, cells, strict=True):
        letters[:, site.position - 1] = np.array([*site.levels, "?", "?"])[own]
        missing |= own == site.size
    return [None if absent else "".join(row) for row, absent in zip(letters.tolist(), missing, strict=True)]
