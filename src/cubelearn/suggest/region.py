"""The inputs that may be suggested.

A *state* is an input as one option of each choice. Arrays of states are rows by choices.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Ints
from cubelearn.bits import BitMatrix
from cubelearn.bits.packing import all_rows
from cubelearn.models.choices import Choices
from cubelearn.tables.batch import set_bits


@dataclass(frozen=True)
class Region:
    """The states that take only allowed options, and differ from a reference in at most `limit` choices.

    Attributes:
        start: The state in the region that is nearest to the reference.
    """

    choices: Choices
    allowed: Bools
    reference: Ints
    start: Ints
    limit: int

    @cached_property
    def moves(self) -> Ints:
        """The allowed options that the start does not take, in order."""
        return np.setdiff1d(np.flatnonzero(self.allowed), self.start)

    @cached_property
    def tolls(self) -> Ints:
        """For each option, the changes that it adds to the start: none where the start has left the reference."""
        starts = self.start[self.choices.owners]
        return ((np.arange(starts.size) != starts) & (starts == self.reference[self.choices.owners])).astype(np.int64)

    @property
    def spare(self) -> int:
        """The changes that may be added to the start."""
        return self.limit - int(self.changes(self.start))

    def changes(self, states: Ints) -> Ints:
        """Count the choices in which each state differs from the reference."""
        return (states != self.reference).sum(axis=-1)

    def size(self, most: float) -> float:
        """Count the states, or give some number above `most` if there are more."""
        owners, paid = self.choices.owners[self.moves], self.tolls[self.moves] > 0
        ways = np.zeros(min(self.spare, int(np.log2(most)) + 1) + 1)
        ways[0] = np.prod(1.0 + np.bincount(owners[~paid]))
        for count in np.unique_counts(owners[paid]).counts.tolist():
            ways[1:] += count * ways[:-1]
            if ways.sum() > most:
                break
        return float(ways.sum())

    def states(self, moves: Ints) -> Ints:
        """Apply each row of moves to the start."""
        states = np.tile(self.start.astype(np.int32), (len(moves), 1))
        np.put_along_axis(states, self.choices.owners[moves], moves, axis=1)
        return states

    def bits(self, moves: Ints) -> BitMatrix:
        """Give the bits of the start after each row of moves. A whole state is such a row too."""
        first, flips = self._flips
        bits = BitMatrix.zeros(len(moves), first.size)
        flipped = flips[moves.ravel()]
        set_bits(
            bits.words, flipped.indices, np.repeat(np.arange(len(moves)), np.diff(flipped.indptr[:: moves.shape[1]]))
        )
        bits.words[first] ^= all_rows(len(moves))
        return bits

    @cached_property
    def _flips(self) -> tuple[Bools, Any]:
        """The bits of the start, and those that each option turns over."""
        patterns = self.choices.patterns
        return self.choices.row(self.start), patterns != patterns[self.start[self.choices.owners]]
