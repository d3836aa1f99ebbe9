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
from cubelearn.checks import seed_of
from cubelearn.onebit.coins import biased_coins, coins, uniform
from cubelearn.onebit.learner import StreamingLearner
from cubelearn.onebit.vertices import Vertices, signs_of

# Above this share, tossing a coin for every weight is faster than picking the replaced ones.
_DENSE = 0.1
_DARTS = 256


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
    chosen = np.zeros(weights.size, np.uint64)
    _choose(chosen, n, share, which)
    if rows.shape[0] == 1:
        for word in range(weights.size):
            weights[word] ^= (weights[word] ^ rows[0, word]) & chosen[word]
        return
    for word in range(weights.size):
        left = chosen[word]
        while left:
            bit = trailing_zeros(left)
            row = int(uniform(whence, 64 * word + bit) * rows.shape[0])
            weights[word] ^= (weights[word] ^ rows[row, word]) & (np.uint64(1) << np.uint64(bit))
            left &= left - np.uint64(1)


@kernel
def _choose(chosen: Words, n: int, share: float, key: np.uint64) -> None:
    """Set each of n bits independently with chance `share`.

    For a small share, throw a Poisson number of darts at each stretch: a bit is then missed with chance e^−rate,
    whatever befalls the others. The number is how many uniform draws multiply to more than e^−mean.
    """
    if share > _DENSE:
        for word in range(chosen.size):
            chosen[word] = biased_coins(coins(key, word), share)
        return
    rate, draw = -math.log1p(-share), np.int64(0)
    stretch = int(min(n, _DARTS / rate))
    for start in range(0, n, stretch):
        size = min(stretch, n - start)
        product, least = 1.0, math.exp(-rate * size)
        while True:
            product *= uniform(key, draw)
            i = np.uint64(start + int(uniform(key, draw + 1) * size))
            draw += 2
            if product <= least:
                break
            chosen[i >> np.uint64(6)] |= np.uint64(1) << (i & np.uint64(63))
