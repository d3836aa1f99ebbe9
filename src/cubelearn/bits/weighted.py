"""Exact sums of real row values over all pairs of columns.

Rows that share a value are counted together by popcount, so a caller that can round its values gains much. The rest
go through lists of their ones, at a cost that follows the ones and not the cells.
"""

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits.jit import kernel, popcount, trailing_zeros
from cubelearn.bits.matrix import BitMatrix
from cubelearn.bits.packing import pack
from cubelearn.bits.products import add_counts, mirror
from cubelearn.errors import InputError

# Words of rows listed at a time: the lists stay in the second-level cache.
_STRIP = 16
# About the cycles that it takes to call into NumPy and a kernel, and to select the rows of one word.
_CALL, _SELECT = 100_000, 15


def weighted_counts(a: BitMatrix, b: BitMatrix, values: Floats) -> Floats:
    """Sum `values` over the rows set in both, for every column of `a` and of `b`."""
    if not a.rows == b.rows == len(values):
        raise InputError(f"Cannot pair {a.rows:,} rows with {b.rows:,} rows and {len(values):,} values.")
    out, values = np.zeros((a.columns, b.columns)), np.array(values, np.float64)
    for value in _common(a, b, values):
        rows = values == value
        part = a if rows.all() else a.select(rows)
        add_counts(part, part if a is b else b.select(rows), value, out)
        values[rows] = 0
    if (rows := values != 0).any():
        _add_pairs(a.words, b.words, pack(rows), values, a is b, out)
    if a is b:
        mirror(out)
    return out


def weighted_gram(a: BitMatrix, weights: Floats) -> Floats:
    """Sum `weights` over the rows set in both, for every pair of columns of `a`."""
    return weighted_counts(a, a, weights)


def _common(a: BitMatrix, b: BitMatrix, values: Floats) -> list[float]:
    """List the values whose rows are so many that popcounts are the cheaper way."""
    share = 0.5 if a is b else 1.0
    pairs = share * a.columns * b.columns
    if a.rows * pairs < 10 * _CALL:
        return []
    ones_a, ones_b = (float(bits.counts().sum()) / a.rows for bits in (a, b))
    listed = 1.3 * share * ones_a * ones_b + 8 * (ones_a + ones_b)
    distinct, rows = np.unique(values, return_counts=True)
    counted = pairs * (rows / 80 + 8) + _SELECT * share * (a.words.size + b.words.size) + _CALL
    return distinct[(counted < rows * listed) & (distinct != 0)].tolist()


@kernel
def _add_pairs(a: Words, b: Words, mask: Words, values: Floats, same: bool, out: Floats) -> None:
    """List the columns of `b` that each row sets, then run through those lists for each column of `a`."""
    starts, ends = np.empty(64 * _STRIP, np.int64), np.empty(64 * _STRIP, np.int64)
    one = np.uint64(1)
    for first in range(0, a.shape[1], _STRIP):
        words = min(_STRIP, a.shape[1] - first)
        for row in range(64 * words):
            ends[row] = 0
        total = 0
        for column in range(b.shape[0]):
            for word in range(words):
                bits = b[column, first + word] & mask[first + word]
                total += popcount(bits)
                while bits:
                    ends[64 * word + trailing_zeros(bits)] += 1
                    bits &= bits - one
        listed = np.empty(total, np.uint32)
        total = 0
        for row in range(64 * words):
            starts[row] = total
            total += ends[row]
            ends[row] = starts[row]
        for column in range(b.shape[0]):
            for word in range(words):
                bits = b[column, first + word] & mask[first + word]
                while bits:
                    row = 64 * word + trailing_zeros(bits)
                    listed[ends[row]] = column
                    ends[row] += 1
                    bits &= bits - one
        for column in range(a.shape[0]):
            sums = out[column]
            for word in range(words):
                bits = a[column, first + word] & mask[first + word]
                while bits:
                    row = 64 * word + trailing_zeros(bits)
                    value = values[64 * first + row]
                    for at in range(np.uint64(starts[row]), np.uint64(ends[row])):
                        sums[listed[at]] += value
                    starts[row] += same  # Within one matrix, later columns need only the upper triangle.
                    bits &= bits - one
