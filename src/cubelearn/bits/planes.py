"""Real row values as a few bit planes, so that popcounts can screen what is too many to score exactly."""

from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits.matrix import BitMatrix
from cubelearn.bits.packing import pack
from cubelearn.bits.products import and_counts


@dataclass(frozen=True)
class Planes:
    """Row values in two's complement: a row's value is the sum of the scales of the planes that it sets."""

    bits: BitMatrix
    scales: Floats

    @classmethod
    def of(cls, values: Floats, count: int, step: float) -> "Planes":
        """Round to multiples of `step`, clipped to ±(2**(count - 1) - 1) steps. `count` is from 2 to 8.

        Every block of a sample must use the same step, or sums would depend on the partitioning.
        """
        most = 2 ** (count - 1) - 1
        levels = np.clip(np.rint(values / step), -most, most).astype(np.int8).view(np.uint8)
        powers = 1 << np.arange(count, dtype=np.uint8)
        scales = step * powers.astype(np.float64)
        scales[-1] *= -1
        return cls(BitMatrix(pack(levels & powers[:, None]), len(values)), scales)

    def counts(self, a: BitMatrix, b: BitMatrix, mask: Words | None = None) -> Floats:
        """Sum the values over the rows set in both, for every column of `a` and of `b`, among the rows of `mask`."""
        total = np.zeros((a.columns, b.columns))
        for plane, scale in zip(self.bits.words, self.scales, strict=True):
            total += scale * and_counts(a, b, plane if mask is None else plane & mask)
        return total

    def sums(self, a: BitMatrix, mask: Words | None = None) -> Floats:
        """Sum the values over the rows that each column of `a` sets, among the rows of `mask`."""
        return and_counts(a, self.bits, mask) @ self.scales
