"""Weighted sums of conjunctions, laid out to be evaluated with few calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import BitMatrix

# Bits of conjunctions held at once: they fit the second-level cache.
_WORKING_BITS = 1 << 22


@dataclass(frozen=True, eq=False)
class Readout:
    """Several sums of conjunctions.

    Attributes:
        terms: The conjunctions, as `BitMatrix.conjunctions` takes them with `wanted`.
        sums: For each sum, a run of the conjunctions and their weights.
    """

    terms: Ints
    wanted: Bools
    sums: Sequence[tuple[slice, Floats]]

    @classmethod
    def joined(cls, parts: Sequence["Readout"]) -> Self:
        """Give the sums of all the parts, in order."""
        shape = sum(len(part.terms) for part in parts), max(part.terms.shape[1] for part in parts)
        terms, wanted, sums, first = np.full(shape, -1, np.int32), np.ones(shape, bool), [], 0
        for part in parts:
            count, degree = part.terms.shape
            terms[first : first + count, :degree], wanted[first : first + count, :degree] = part.terms, part.wanted
            sums += [(slice(first + run.start, first + run.stop), weights) for run, weights in part.sums]
            first += count
        return cls(terms, wanted, sums)

    def __call__(self, bits: BitMatrix) -> Floats:
        """Evaluate the sums, rows by sums."""
        if bits.rows > 512 and len(parts := bits.chunks(max(512, _WORKING_BITS // len(self.terms)))) > 1:
            return np.concatenate([self(part) for part in parts])
        return bits.conjunctions(self.terms, self.wanted).dots(self.sums)
