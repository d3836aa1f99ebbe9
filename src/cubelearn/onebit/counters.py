"""Saturating counters behind one-bit weights, stored as bit planes so that one step moves 64 of them.

`planes[digit, word]` holds that binary digit of the 64 counters, lowest first. The highest digit is the weight.
"""

import numpy as np

from cubelearn.arrays import Ints, Words
from cubelearn.bits.jit import kernel
from cubelearn.bits.packing import pack


def counters_at(levels: Ints, digits: int) -> Words:
    """Make counters from whole numbers, clipped to their range. Zero and above is a weight of +1."""
    half = 1 << (digits - 1)
    stored = np.clip(levels, -half, half - 1) + half
    return np.stack([pack(stored & (1 << digit) > 0) for digit in range(digits)])


@kernel
def step_counters(planes: Words, up: Words, carry: Words) -> None:
    """Move the counters in `carry` up by one where `up` is set, and down elsewhere. `carry` is used up."""
    digits, width = planes.shape
    for digit in range(digits):
        for word in range(width):
            before = planes[digit, word]
            planes[digit, word] = before ^ carry[word]
            carry[word] &= ~(before ^ up[word])
    wrapped = np.uint64(0)
    for word in range(width):
        wrapped |= carry[word]
    for digit in range(digits if wrapped else 0):  # A counter at its end had every digit flipped.
        for word in range(width):
            planes[digit, word] ^= carry[word]
