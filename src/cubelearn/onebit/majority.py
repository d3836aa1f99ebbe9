"""Majority rule: the vertex nearest to the centroid of the examples."""

from typing import Self

import numpy as np

from cubelearn.arrays import Ints
from cubelearn.onebit.learner import StreamingLearner
from cubelearn.onebit.vertices import Vertices


class MajorityRule(StreamingLearner):
    """Learn n weights, each the sign of its coordinate's sum. A tie gives +1, so the examples' order plays no part.

    It satisfies about n / (π log n) random examples, far more than harmonic update, but keeps a whole number a weight.
    """

    def __init__(self, n: int) -> None:
        super().__init__(n)
        self._state = np.zeros(self.n, np.int64)

    @property
    def weights_(self) -> Ints:
        """The weights, as ±1."""
        return np.where(self._state >= 0, 1, -1)

    def _learn(self, examples: Vertices) -> None:
        self._state = self._state + examples.tallies()

    def _absorb(self, other: Self) -> None:
        self._state = self._state + other._state

    def _restore(self, state: bytes) -> None:
        self._state = np.frombuffer(state, np.int64).copy()
        if self._state.size != self.n or np.abs(self._state).max() > self.count_:
            raise ValueError("its sums do not fit its size and count")
