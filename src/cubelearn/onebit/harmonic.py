"""Harmonic update, steps H1 to H5 of Fang and Venkatesh.

The rule is reservoir sampling, bit by bit: each weight is a copy from a uniformly chosen example. One example, a
batch and a merge are then all the same step, which replaces each weight with a chance equal to the newcomers' share.
"""

import math
from typing import Self

import numpy as np

from cubelearn.arrays import Ints, Words
from cubelearn.bits.jit import kernel, trailing_zeros
from cubelearn.bits.packing import all_rows
from cubelearn.onebit.checks import seed_of
from cubelearn.onebit.coins import biased_coins, coins, uniform
from cubelearn.onebit.learner import StreamingLearner
from cubelearn.onebit.vertices import Vertices, signs_of

# Above this share, tossing a coin for every weight is faster than jumping from one replaced weight to the next.
_DENSE = 1 / 32


class HarmonicUpdate(StreamingLearner):
    """Learn n weights with one bit of state each: at example t, a weight that disagrees flips with probability 1/t.

    Args:
        n: The number of weights. They start at +1.
        random_state: The seed. Learners with the same seed merge as exactly as any others.
    """

    def __init__(self, n: int, random_state: int | None = 0) -> None:
        super().__init__(n)
        self.random_state = seed_of(random_state)
        self._state = all_rows(self.n)

    @property
    def weights_(self) -> Ints:
        """The weights, as ±1."""
        return signs_of(self._state, self.n)

    def _learn(self, examples: Vertices) -> None:
        self._replace_from(examples.words, len(examples))

    def _absorb(self, other: Self) -> None:
        self._replace_from(np.array([other._state]), other.count_)

    def _replace_from(self, rows: Words, count: int) -> None:
        """Let `rows` stand for `count` more examples.

        The coins are keyed by the new total. It is larger than at any step that fed into this one, so they are fresh
        even in a tree of merges among learners with one seed.
        """
        total = self.count_ + count
        if not self._state.flags.writeable:  # A learner sent between processes may arrive in a read-only buffer.
            self._state = self._state.copy()
        _replace(self._state, self.n, rows, count / total, np.uint64(self.random_state), total)

    def _settings(self) -> dict[str, int]:
        return {"random_state": self.random_state}

    def _restore(self, state: bytes) -> None:
        self._state = Vertices(np.frombuffer(state, np.uint64)[None], self.n).words[0]


@kernel
def _replace(weights: Words, n: int, rows: Words, share: float, seed: np.uint64, total: int) -> None:
    """Replace each weight, with chance `share`, by the same bit of a uniformly chosen row."""
    key = coins(coins(seed, np.int64(0)), total)
    which, whence = coins(key, np.int64(0)), coins(key, np.int64(1))
    if share > _DENSE:
        for word in range(weights.size):
            _copy_bits(weights, rows, word, biased_coins(coins(which, word), share), whence)
        return
    scale = 1 / math.log1p(-share)
    i = np.int64(-1)
    while True:
        gap = math.log(1 - uniform(which, i)) * scale
        if gap >= n - 1 - i:
            return
        i += 1 + int(gap)
        _copy_bits(weights, rows, i >> 6, np.uint64(1) << np.uint64(i & 63), whence)


@kernel
def _copy_bits(weights: Words, rows: Words, word: int, chosen: np.uint64, key: np.uint64) -> None:
    source = rows[0, word]
    if rows.shape[0] > 1:
        source, left = np.uint64(0), chosen
        while left:
            bit = trailing_zeros(left)
            source |= rows[int(uniform(key, 64 * word + bit) * rows.shape[0]), word] & (np.uint64(1) << np.uint64(bit))
            left &= left - np.uint64(1)
    weights[word] ^= (weights[word] ^ source) & chosen
