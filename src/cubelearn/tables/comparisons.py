"""Bits from numbers: each compares a value with a threshold, or with the number that stands for a level."""

from collections.abc import Iterable, Sequence
from math import inf, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits.jit import kernel
from cubelearn.tables.columns import Column
from cubelearn.tables.values import parse_number

_ABOVE, _EQUAL, _UNEQUAL = range(3)


def comparable(column: Column) -> bool:
    """Say whether comparisons give a column's bits from any plain number. Levels must then be told apart as floats."""
    if column.kind not in ("binary", "category") or column.source is not None:
        return column.kind in ("flag", "number")
    numbers = [number for number in map(parse_number, column.levels) if number is not None]
    return len(set(numbers)) == len(numbers) and all(abs(number) < 2**53 for number in numbers)


def is_native(array: NDArray[Any]) -> bool:
    """Say whether an array of numbers can be read where it lies, with no copy."""
    return array.flags.c_contiguous and array.dtype.isnative and array.dtype.char not in "eg"


class Comparisons:
    """Some bits of some columns, laid out as arrays.

    Attributes:
        sources: For each column, its place in a row of values.
    """

    def __init__(self, columns: Iterable[tuple[int, Column, int, list[int]]]) -> None:
        """Each column comes with its place, the number of its first bit, and the bits wanted, counted from that."""
        sources, starts, bits, kinds, absent, cuts = [], [0], [], [], [], []
        for place, column, first, wanted in columns:
            (kind, numbers), if_missing = _tests(column), column.bits_of(column.missing_cell)
            sources.append(place)
            starts.append(starts[-1] + len(wanted))
            bits += [first + bit for bit in wanted]
            kinds += [_EQUAL if kind == _UNEQUAL and bit else kind for bit in wanted]
            absent += [bit in if_missing for bit in wanted]
            cuts += [numbers[bit] for bit in wanted]
        self.sources, self._starts = np.array(sources, np.int64), np.array(starts, np.int64)
        self._tests, self._cuts = np.array([bits, kinds, absent], np.int64).T.copy(), np.array(cuts, float)
        self._rounded: dict[str, Floats] = {}

    def pack(self, array: NDArray[Any], words: Words, sources: Ints | None = None) -> None:
        """Write the bits of an array, rows by numbers, into `words`. `sources` are the places, if they have moved."""
        code = array.dtype.char
        cuts = self._cuts_for(code) if code in "ef" else self._cuts
        if not is_native(array):
            array = np.ascontiguousarray(array, np.float64)
        values = array.view(np.uint8) if array.itemsize == 1 and code == "?" else array.view()
        values.setflags(write=False)  # One signature serves both writable and read-only inputs.
        sources = self.sources if sources is None else sources
        _compare(values, sources, self._starts, self._tests, cuts, words)

    def _cuts_for(self, code: str) -> Floats:
        """Round thresholds as narrow floats were rounded, so that a float32 0.1 is not above 0.1."""
        if code not in self._rounded:
            with np.errstate(over="ignore"):
                self._rounded[code] = np.where(self._tests[:, 1] == _ABOVE, self._cuts.astype(code), self._cuts)
        return self._rounded[code]


def _tests(column: Column) -> tuple[int, Sequence[float]]:
    """Give the kind of comparison, and each bit's number. No value passes the last, which is for missing ones."""
    if column.numeric:
        return _ABOVE, (*column.cuts, inf)
    numbers = [nan if number is None else number for number in map(parse_number, column.levels)]
    if column.kind == "category":
        return _EQUAL, (*numbers, nan)
    return (_UNEQUAL, (numbers[0], nan)) if column.other_cell else (_EQUAL, (numbers[1], nan))


@kernel
def _compare(values: Any, sources: Ints, starts: Ints, tests: Ints, cuts: Floats, words: Words) -> None:
    """A test is a bit, its kind of comparison, and its value where the input is missing."""
    run = np.empty(64)
    for word in range(words.shape[1]):
        rows = min(64, values.shape[0] - 64 * word)
        for column in range(sources.size):
            source, present = np.uint64(sources[column]), np.uint64(0)
            for row in range(rows):
                run[row] = values[np.uint64(64 * word + row), source]
            for row in range(rows):
                present |= np.uint64(run[row] == run[row]) << np.uint64(row)
            missing = ~present & (~np.uint64(0) >> np.uint64(64 - rows))
            for test in range(starts[column], starts[column + 1]):
                cut, passed = cuts[test], np.uint64(0)
                if tests[test, 1] == _ABOVE:
                    for row in range(rows):
                        passed |= np.uint64(run[row] > cut) << np.uint64(row)
                else:
                    for row in range(rows):
                        passed |= np.uint64(run[row] == cut) << np.uint64(row)
                    if tests[test, 1] == _UNEQUAL:
                        passed ^= present
                words[tests[test, 0], word] = passed | missing if tests[test, 2] else passed
