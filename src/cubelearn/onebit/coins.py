"""Random draws for kernels. Each is a pure function of a key and an index, so no generator's state is ever stored.

A saved learner resumes from its seed and its count alone. Kernels in other files call these, and Numba's cache does
not notice a change here.
"""

import numpy as np

from cubelearn.bits.hashing import scramble
from cubelearn.bits.jit import kernel

_scramble = kernel(scramble)
# Odd, with well-mixed bits: the indices of one key then visit every state before any repeats.
_STRIDE = np.uint64(0xD1342543DE82EF95)


@kernel
def coins(key: np.uint64, index: int | np.int64) -> np.uint64:
    """Toss 64 fair coins. They also serve as a new key."""
    return _scramble(key + np.uint64(index + 1) * _STRIDE)


@kernel
def uniform(key: np.uint64, index: int | np.int64) -> float:
    """Draw from [0, 1)."""
    return float(np.int64(coins(key, index) >> np.uint64(11))) * 2.0**-53


@kernel
def biased_coins(key: np.uint64, chance: float) -> np.uint64:
    """Toss 64 coins, by comparing 64 uniform numbers with `chance`, digit by digit, until all are decided."""
    heads, undecided = np.uint64(0), ~np.uint64(0)
    digit = np.int64(0)
    while undecided and chance > 0:
        toss = coins(key, digit)
        digit += 1
        one = chance >= 0.5
        heads |= undecided & ~toss if one else np.uint64(0)
        undecided &= toss if one else ~toss
        chance = 2 * chance - one
    return heads
