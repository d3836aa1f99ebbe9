"""Saturating counters behind one-bit weights, stored as bit planes so that one step moves 64 of them.

`planes[word, digit]` holds that binary digit of the 64 counters, lowest first. The highest digit is the weight.
"""

import numpy as np

from cubelearn.arrays import Ints, Words
from cubelearn.bits.jit import kernel
from cubelearn.bits.packing import pack


def counters_at(levels: Ints, digits: int) -> Words:
    """Make counters from whole numbers, clipped to their range. Zero and above is a weight of +1."""
    half = 1 << (digits - 1)
    stored = np.clip(levels, -half, half - 1) + half
    return np.stack([pack(stored & (1 << digit) > 0) for digit in range(digits)], axis=-1)


@kernel
def step_counters(planes: Words, word: int, up: np.uint64, moved: np.uint64) -> np.uint64:
    """Move the counters in `moved` up by one where `up` is set and down elsewhere, and return their weights."""
    room = np.uint64(0)
    for digit in range(planes.shape[1]):
        room |= planes[word, digit] ^ up
    carry = moved & room
    for digit in range(planes.shape[1]):
        before = planes[word, digit]
        planes[word, digit] = before ^ carry
        carry &= ~(before ^ up)
    return planes[word, planes.shape[1] - 1]
