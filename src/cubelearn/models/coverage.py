"""What the training rows showed: which inputs, which pairs of values, and how far from the typical input."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import BitMatrix
from cubelearn.bits.hashing import mix
from cubelearn.bits.identity import row_keys
from cubelearn.models.choices import Choices

_PROBES = 8


class Coverage(Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """A record of bounded size, in terms of the options of `Choices`.

    Attributes:
        twins: The bits of the columns that always have their value from one another.
        typical: For each choice, the place among its options of the wild type, or else of the commonest value.
        farthest: The most choices in which a training row differs from that typical input.
        usual: The most in which nineteen rows in twenty do.
        marks: The inputs that were seen: a bit for every possible input if `complete`, and else a Bloom filter, which
            may take an unseen input for a seen one but never the reverse. Empty if they were too many to record.
        absent: The options that no row took.
        lonely: The options, in order, that are known never to have met some option of another choice.
        gaps: For each pair of those, below the diagonal and row by row, whether they never met.
    """

    twins: Ints
    typical: Ints
    farthest: int
    usual: int
    complete: bool
    marks: Bools
    absent: Ints
    lonely: Ints
    gaps: Bools

    def __post_init__(self) -> None:
        pairs = self.lonely.size * (self.lonely.size - 1) // 2
        flat = all(array.ndim == 1 for array in (self.twins, self.typical, self.marks, self.absent, self.lonely))
        if not (flat and self.gaps.shape == (pairs,) and 0 <= self.usual <= self.farthest <= self.typical.size):
            raise ValueError("the record of the training rows is inconsistent")

    def suits(self, choices: Choices) -> bool:
        """Say whether this could be a record of those choices."""
        sizes = np.diff(choices.starts)
        return bool(
            self.typical.shape == sizes.shape
            and ((self.typical >= 0) & (self.typical < sizes)).all()
            and all(((options >= 0) & (options < sizes.sum())).all() for options in (self.absent, self.lonely))
            and (not self.complete or self.marks.size == sizes.prod(dtype=float))
        )

    def seen(self, bits: BitMatrix, choices: Choices) -> Bools:
        """Say which rows were among the training rows."""
        if not self.marks.size:
            return np.zeros(bits.rows, bool)
        places = slots(bits, self.marks.size, numbering(choices) if self.complete else None)
        return np.logical_and.reduce(self.marks[places], axis=0)

    @cached_property
    def apart(self) -> Bools:
        """`gaps` as a symmetric matrix."""
        square = np.zeros((self.lonely.size,) * 2, bool)
        square[np.tri(len(square), k=-1, dtype=bool)] = self.gaps
        return square | square.T


def numbering(choices: Choices) -> Floats:
    """Give the weights, of the bits and then of a constant, that number all possible inputs from 0."""
    radices = np.cumprod([1, *np.diff(choices.starts)[:-1]])
    places = np.arange(choices.owners.size) - choices.starts[choices.owners]
    return (places * radices[choices.owners]) @ choices.indicators


def slots(bits: BitMatrix, size: int, weights: Floats | None) -> Ints:
    """Give, probes by rows, the marks that stand for each input: its number, or else hashes of it."""
    if weights is not None:
        return (bits.dot(weights[:-1]) + weights[-1]).astype(np.int64)[None]
    keys = row_keys(bits, np.arange(bits.columns))
    return np.array([mix(keys, probe) & np.uint64(size - 1) for probe in range(_PROBES)]).view(np.int64)
