"""Counts over all pairs of columns, by popcount."""

from typing import Any

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits.jit import kernel, popcount
from cubelearn.bits.matrix import BitMatrix
from cubelearn.bits.packing import all_rows
from cubelearn.errors import InputError

# A panel of b stays in the second-level cache while tiles of four columns of a pass by it in the first.
_PANEL = 64
_DEPTH = 512


def and_counts(a: BitMatrix, b: BitMatrix, mask: Words | None = None) -> Ints:
    """Count the rows set in both, for every column of `a` and of `b`, among the packed rows of `mask`."""
    out = np.zeros((a.columns, b.columns))
    add_counts(a, b, 1.0, out, mask)
    if a is b:
        mirror(out)
    return out.astype(np.int64)


def add_counts(a: BitMatrix, b: BitMatrix, value: float, out: Floats, mask: Words | None = None) -> None:
    """Add `value` times `and_counts` to `out`. If `a` is `b`, only the upper triangle is right, until `mirror`."""
    if a.rows != b.rows:
        raise InputError(f"Cannot pair columns of {a.rows:,} rows with columns of {b.rows:,}.")
    rows = all_rows(a.rows) if mask is None else mask
    for first in range(0, b.columns, _PANEL):  # A call a panel keeps Ctrl-C prompt.
        _count_panel(a.words, b.words, rows, first, a is b, value, out)


def gram(a: BitMatrix, mask: Words | None = None) -> Ints:
    """Count the rows set in both, for every pair of columns of `a`, at half the cost of two different matrices."""
    return and_counts(a, a, mask)


@kernel
def _aligned(columns: Any, depth: int) -> Words:
    """Make room in which every column starts on a cache line, if `depth` is a multiple of 8."""
    room = np.empty(columns * depth + 8, np.uint64)
    skip = (-np.int64(room.ctypes.data) & 63) >> 3
    return room[skip : skip + columns * depth].reshape(columns, depth)


@kernel
def _load(words: Words, column: int, start: int, mask: Words, room: Words) -> None:
    """Copy a masked stretch of a column, and fill the rest of `room` with zeros. Columns past the last are zero."""
    filled = 0
    if column < words.shape[0]:
        source, kept = words[column][start:], mask[start:]
        filled = min(room.size, source.size)
        for word in range(filled):
            room[word] = source[word] & kept[word]
    for word in range(filled, room.size):
        room[word] = 0


@kernel
def _count_panel(a: Words, b: Words, mask: Words, first: int, upper: bool, value: float, out: Floats) -> None:
    """Add the counts of `a` against one panel of `b`. With `upper`, tiles below the diagonal may be left out."""
    width = a.shape[1]
    stretches = max(1, (width + _DEPTH - 1) // _DEPTH)
    depth = max(8, ((width + stretches - 1) // stretches + 7) & ~7)
    columns = min(_PANEL, b.shape[0] - first)
    panel, tile = _aligned(np.int64(_PANEL), depth), _aligned(np.int64(4), depth)
    a0, a1, a2, a3 = tile[0], tile[1], tile[2], tile[3]
    found = np.empty((4, _PANEL), np.int64)
    for start in range(0, width, depth):
        for j in range(columns + columns % 2):
            _load(b, first + j, start, mask, panel[j])
        for i in range(0, first + columns if upper else a.shape[0], 4):
            for k in range(4):
                _load(a, i + k, start, mask, tile[k])
            skipped = max(0, i - first) if upper else 0
            for j in range(skipped, columns, 2):
                left, right = np.uint64(j), np.uint64(j + 1)
                s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0
                for word in range(depth):
                    u, v = panel[left, word], panel[right, word]
                    s0 += popcount(a0[word] & u)
                    s1 += popcount(a1[word] & u)
                    s2 += popcount(a2[word] & u)
                    s3 += popcount(a3[word] & u)
                    t0 += popcount(a0[word] & v)
                    t1 += popcount(a1[word] & v)
                    t2 += popcount(a2[word] & v)
                    t3 += popcount(a3[word] & v)
                found[0, left], found[1, left], found[2, left], found[3, left] = s0, s1, s2, s3
                found[0, right], found[1, right], found[2, right], found[3, right] = t0, t1, t2, t3
            for k in range(min(4, a.shape[0] - i)):
                for j in range(skipped, columns):
                    out[i + k, first + j] += value * found[k, j]


@kernel
def mirror(square: Floats) -> None:
    """Copy the upper triangle into the lower, in bands that stay in the cache."""
    for band in range(0, len(square), 16):
        for j in range(band, len(square)):
            for i in range(band, min(band + 16, j)):
                square[j, i] = square[i, j]
