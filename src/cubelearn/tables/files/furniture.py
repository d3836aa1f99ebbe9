"""Rows that are not data: empty ones, repeated headers and their titles, remarks, totals and footnotes."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cubelearn.arrays import Ints
from cubelearn.tables.files import bulk
from cubelearn.tables.files.bulk import bytes_of, offsets_of
from cubelearn.tables.files.forms import form_of
from cubelearn.tables.files.words import clean, name_key

_TOTAL = re.compile(r"(grand |sub-? ?)?totals?\b.*|(sum|summe|gesamt|totale|totaal|average|mean|median|count):?", re.I)
_SUBTOTAL = r"(?i)^\s*(grand |sub-? ?)?totals?:?\s*$"
_FOOT_ROWS = 30
_PADDING = ' \t\ufeff"'  # Joined files bring their byte-order marks along.


@dataclass(frozen=True)
class Grid:
    """Every row of a chunk, as text.

    Attributes:
        misfits: The number of cells in each row that had too few or too many.
        blank: Finds the rows that come from lines with nothing on them.
    """

    columns: list[pa.Array]
    lines: Ints
    misfits: dict[int, int]
    blank: Callable[[], Collection[int]]

    def row(self, row: int) -> list[str]:
        return [clean(column[row].as_py()) for column in self.columns]


def find_furniture(grid: Grid, header: Sequence[str], first: bool, last: bool, keep_empty: bool) -> dict[int, str]:
    """The rows to leave out, each with what to call it in a note. Empty rows need no note."""
    rows = len(grid.lines)
    empty = set(_empty_in(grid.columns, rows).tolist())
    blank = grid.blank() if empty else ()
    found: dict[int, str] = {}
    if len(grid.columns) > 1:  # With one column, a blank line is how a missing value is written.
        found = dict.fromkeys(empty.intersection(blank) if keep_empty else empty, "")
    for row in grid.misfits:
        if grid.columns[0][row].as_py().startswith(("#", "```")):
            found[row] = "a remark"
    for row in _repeated_headers(grid, header):
        found[row] = "a repeated header"
        found |= _titles_above(grid, row, empty)
    found |= _subtotals(grid)
    if last:
        end = rows
        while end and (end - 1 in found or (end - 1 in empty and (len(grid.columns) > 1 or end - 1 in blank))):
            end -= 1
            found.setdefault(end, "")
        found |= _foot(grid, end, empty, whole=first and not keep_empty)
    return found


def _empty_in(columns: Sequence[pa.Array], rows: int) -> Ints:
    """The rows with nothing in any of these columns. A full column ends the search at once."""
    candidates = np.arange(rows)
    for column in reversed(columns):
        offsets = offsets_of(column)
        empty = (
            offsets[1:] == offsets[:-1] if len(candidates) == rows else offsets[candidates + 1] == offsets[candidates]
        )
        candidates = candidates[empty]
        if not len(candidates):
            break
    return candidates


def _rows_where(mask: pa.Array) -> list[int]:
    return pc.indices_nonzero(mask).to_pylist()


def _repeated_headers(grid: Grid, header: Sequence[str]) -> list[int]:
    """Rows that hold the header's names, as where two files were joined."""
    named = [index for index, name in enumerate(header) if form_of(name).kind == "word"]
    if len(header) < 2 or not named:
        return []
    rows = pa.array(np.arange(len(grid.lines)))
    for index in (named[-1], named[0]):
        if header[index].encode()[0] not in bytes_of(grid.columns[index]):
            return []
        cells = grid.columns[index] if len(rows) == len(grid.lines) else grid.columns[index].take(rows)
        rows = rows.filter(pc.equal(pc.utf8_trim(cells, _PADDING), header[index]))
    keys = [name_key(name) for name in header]
    return [
        row
        for row in rows.to_pylist()
        if all(name_key(column[row].as_py()) == key for column, key in zip(grid.columns, keys, strict=True))
    ]


def _is_caption(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(cells) > 1 and len(filled) == 1 and form_of(filled[0]).kind == "word"


def _titles_above(grid: Grid, header: int, empty: Collection[int]) -> dict[int, str]:
    found = {}
    for row in range(header - 1, -1, -1):
        if row not in empty and not (_is_caption(grid.row(row)) and (len(grid.columns) > 2 or row in grid.misfits)):
            break
        found[row] = "" if row in empty else "a title"
    return found


def _subtotals(grid: Grid) -> dict[int, str]:
    """Rows of numbers after `Subtotal` or `Grand total`, or after a `Total` that cannot be a level."""
    leading = grid.columns[0]
    if not (bytes_of(leading) | 32 == ord("t")).any():
        return {}
    found = {}
    for row in _rows_where(pc.match_substring_regex(leading, _SUBTOTAL))[:1000]:
        if row and not _words(grid.row(row)[1:]):
            above = grid.row(row - 1)
            if _words(above[1:]) or form_of(above[0]).measured or not name_key(grid.row(row)[0]).startswith("total"):
                found[row] = "a row of totals"
    return found


def _words(cells: Sequence[str]) -> int:
    return sum(form_of(cell).kind in ("word", "truth", "answer") for cell in cells)


def _foot(grid: Grid, end: int, empty: Collection[int], whole: bool) -> dict[int, str]:
    """The totals and footnotes that close a table."""
    found: dict[int, str] = {}
    pending: dict[int, str] = {}  # Rows that are furniture if an empty row or a row of totals stands above them.
    for row in range(end - 1, max(end - _FOOT_ROWS, 0), -1):
        cells = grid.row(row)
        if row in empty:
            found |= pending | ({row: ""} if pending or found else {})
        elif _is_labelled_total(grid, cells) or (whole and row == end - 1 and _is_sum(grid, row, cells)):
            found |= pending | {row: "a row of totals"}
        elif _is_caption(cells) and cells[0] and row in grid.misfits and re.search("[ :]", cells[0]):
            found |= pending | {row: "a footnote"}
        elif _is_caption(cells) and cells[0] and " " in cells[0]:
            pending[row] = "a footnote"
        else:
            break
    return found


def _is_labelled_total(grid: Grid, cells: Sequence[str]) -> bool:
    """Whether the row's only word, its first cell, says so and is not one of that column's levels."""
    index = next((index for index, cell in enumerate(cells) if cell), 0)
    if len(cells) == 1 or not _TOTAL.fullmatch(cells[index]) or _words(cells[index + 1 :]):
        return False
    return len(_rows_where(pc.equal(pc.utf8_trim_whitespace(grid.columns[index]), cells[index]))) == 1


def _is_sum(grid: Grid, row: int, cells: Sequence[str]) -> bool:
    """Whether a row has only numbers, each the sum of a column of several values."""
    filled = [index for index, cell in enumerate(cells) if cell]
    if row < 5 or any(form_of(cells[index]).kind != "number" for index in filled):
        return False
    for index in reversed(filled):
        total = form_of(cells[index])
        first = total.first is not None
        values = _numbers(grid.columns[index].slice(0, row), first)
        stated = (total.first if first else total.second) or 0.0
        if not abs(sum(values) - stated) <= 1e-6 * abs(stated) or (index == filled[-1] and stated in values):
            return False
    return bool(filled)


def _numbers(cells: pa.Array, point: bool) -> list[float]:
    """The cells that are numbers, read with a decimal point or else a comma."""
    plain = bulk.read_numbers(bulk.without_missing(cells)[0], "." if point else ",")
    if plain is not None:
        return plain.drop_null().to_numpy().tolist()
    forms = map(form_of, cells.to_pylist())
    return [(form.first if point else form.second) or 0.0 for form in forms if form.kind == "number"]
