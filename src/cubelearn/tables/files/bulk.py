"""Read whole columns of plainly written numbers and dates at once. `forms` reads the rest, one spelling at a time."""

from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cubelearn.arrays import Ints
from cubelearn.tables.files.spelling import Mark
from cubelearn.tables.files.words import MISSING_NUMBER

MOMENT = pa.timestamp("us")


def offsets_of(cells: pa.Array) -> Ints:
    """Cell i of a string array is the bytes from `offsets[i]` up to `offsets[i + 1]`."""
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)


def bytes_of(cells: pa.Array) -> Ints:
    """The bytes of all cells, end to end."""
    offsets = offsets_of(cells)
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def read_digits(cells: pa.Array) -> pa.Array | None:
    """The values, if each cell is one digit, as in most of our users' columns."""
    codes = bytes_of(cells)
    if len(codes) != len(cells) or not len(codes) or cells.null_count:
        return None
    digits, offsets = codes - np.uint8(48), offsets_of(cells)
    if digits.max() > 9 or (offsets[1:] == offsets[:-1]).any():
        return None
    return pa.Array.from_buffers(pa.int8(), len(digits), [None, pa.py_buffer(digits)])


def without_missing(cells: pa.Array) -> tuple[pa.Array, list[str]]:
    """Trim the cells and turn the usual spellings of missing into nulls. Also say which were found."""
    codes = bytes_of(cells)
    if len(codes) and codes.min() <= 32:
        cells = pc.ascii_trim_whitespace(cells)
    missing = pc.is_in(cells, _missing_spellings())
    if not missing.true_count:
        return cells, []
    return pc.if_else(missing, None, cells), pc.unique(cells.filter(missing)).to_pylist()


def read_numbers(cells: pa.Array, decimal: Mark) -> pa.Array | None:
    """The values, if every cell is null or a number with no grouping or unit."""
    if decimal == ",":
        if (bytes_of(cells) == ord(".")).any():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def read_moments(cells: pa.Array) -> pa.Array | None:
    """The values, if every cell is null or an ISO date, all with a time zone or all without."""
    for kind in (MOMENT, pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            cells.slice(0, 16).cast(kind)  # A cast that fails still goes through every cell, slowly.
            return cells.cast(kind).cast(MOMENT)
    return None


@cache
def _missing_spellings() -> pa.Array:
    cased = {spelling for word in MISSING_NUMBER for spelling in (word, word.upper(), word.title())}
    return pa.array(sorted(cased | {"NaN", "NaT"}))
