"""Exact sums of real row values over all pairs of columns. The cost follows the ones, not the cells."""

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits.jit import kernel, popcount, trailing_zeros
from cubelearn.bits.matrix import BitMatrix
from cubelearn.errors import InputError

# Words of rows listed at a time: the lists stay in the second-level cache.
_STRIP = 16


def weighted_counts(a: BitMatrix, b: BitMatrix, values: Floats) -> Floats:
    """Sum `values` over the rows set in both, for every column of `a` and of `b`."""
    if not a.rows == b.rows == len(values):
        raise InputError(f"Cannot pair {a.rows:,} rows with {b.rows:,} rows and {len(values):,} values.")
    out = np.zeros((a.columns, b.columns))
    _add_pairs(a.words, b.words, np.array(values, np.float64), a is b, out)
    return out


def weighted_gram(a: BitMatrix, weights: Floats) -> Floats:
    """Sum `weights` over the rows set in both, for every pair of columns of `a`."""
    return weighted_counts(a, a, weights)


@kernel
def _add_pairs(a: Words, b: Words, values: Floats, same: bool, out: Floats) -> None:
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
                bits = b[column, first + word]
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
                bits = b[column, first + word]
                while bits:
                    row = 64 * word + trailing_zeros(bits)
                    listed[ends[row]] = column
                    ends[row] += 1
                    bits &= bits - one
        for column in range(a.shape[0]):
            sums = out[column]
            for word in range(words):
                bits = a[column, first + word]
                while bits:
                    row = 64 * word + trailing_zeros(bits)
                    value = values[64 * first + row]
                    for at in range(np.uint64(starts[row]), np.uint64(ends[row])):
                        sums[listed[at]] += value
                    starts[row] += same  # Within one matrix, later columns need only the upper triangle.
                    bits &= bits - one
    if same:
        for i in range(out.shape[0]):
            for j in range(i):
                out[i, j] = out[j, i]
