"""A system of inequalities, as the searches see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cubelearn.arrays import Words
from cubelearn.bits.jit import kernel, popcount
from cubelearn.onebit.vertices import Vertices

# Words of examples that a search reads between two looks at the clock: a few milliseconds' worth.
_WORDS_A_SLICE = 2**21

Search: TypeAlias = Iterator[tuple[int, Words]]
"""A search yields often, each time the fewest violations that it has met and the packed weights that have them."""


@dataclass(frozen=True, eq=False)
class System:
    """Weights satisfy an example when they differ from it in at most `allowed` places."""

    examples: Vertices
    allowed: int

    @property
    def n(self) -> int:
        """The number of weights."""
        return self.examples.n

    @property
    def m(self) -> int:
        """The number of inequalities."""
        return len(self.examples)

    @property
    def passes_a_slice(self) -> int:
        """How many passes over the examples a search makes before it yields."""
        return max(1, _WORDS_A_SLICE // (self.examples.words.size + 8 * (self.n + self.m)))

    @property
    def border(self) -> int:
        """The number halfway between the largest margin that fails and the smallest that holds."""
        return self.n - 2 * self.allowed - 1

    @cached_property
    def correlated(self) -> bool:
        """Whether pairs of examples overlap clearly more than random ones, whose mean squared product is n."""
        some = self.examples.words[:: -(-self.m // 128)]
        products = [self.n - 2.0 * np.bitwise_count(some[:row] ^ some[row]).sum(axis=1) for row in range(len(some))]
        squares = np.concatenate(products) ** 2
        return bool(squares.size and squares.mean() > self.n * (1.2 + 5 / np.sqrt(squares.size)))

    def violations(self, weights: Words) -> int:
        """Count the unmet inequalities, without a kernel: this checks the searches, and needs no compiling."""
        differences = np.bitwise_count(self.examples.words ^ weights).sum(axis=1, dtype=np.int64)
        return int(np.count_nonzero(differences > self.allowed))


@kernel
def distance(rows: Words, row: int, weights: Words) -> int:
    """Count the places where the weights differ from one example."""
    total = 0
    for word in range(weights.size):
        total += popcount(rows[np.uint64(row), word] ^ weights[word])
    return total


@kernel
def keep_better(rows: Words, allowed: int, weights: Words, best: Words, fewest: int) -> int:
    """Copy the weights to `best` if they have fewer violations than `fewest`, and return the smaller number."""
    violations = 0
    for row in range(rows.shape[0]):
        violations += distance(rows, row, weights) > allowed
        if violations >= fewest:
            return fewest
    for word in range(weights.size):
        best[word] = weights[word]
    return violations
