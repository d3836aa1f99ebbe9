"""Centred products of bits, Π (x_j - μ_j), computed from packed conjunctions.

A centred product is no column of bits, but it is a fixed sum of the conjunctions of its subsets. Each conjunction is
of the rarer value of its variables, so that its column is sparse.
"""

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.jit import kernel
from cubelearn.models.readout import Readout
from cubelearn.models.terms import degrees, multiplied, salts

# Conjunctions that are unpacked into numbers at once.
_WORKING_CELLS = 1 << 18


class Basis:
    """The centred products of some terms.

    Attributes:
        size: The number of terms.
        subsets: The distinct subsets of the terms.
    """

    def __init__(self, terms: Ints, centres: Floats) -> None:
        self.centres = centres
        self.size = len(terms)
        expansion = _expand(np.array(terms, np.int32), centres.copy(), salts(centres.size), 1 << degrees(terms))
        self.subsets, owners, places, factors = expansion
        # Each product as a sum of conjunctions: a sparse matrix. SciPy's costs more to make than a small fit's step.
        self._owners, self._places, self._factors = owners, places, factors
        self._values = np.concatenate([centres <= 0.5, [True]]).take(self.subsets)

    @property
    def ones(self) -> float:
        """About how many of the conjunctions a row sets."""
        return float(multiplied(np.append(np.minimum(self.centres, 1 - self.centres), 1.0), self.subsets).sum())

    def conjunctions(self, bits: BitMatrix) -> BitMatrix:
        """Give a column for each subset."""
        return bits.conjunctions(self.subsets, self._values)

    def weights(self, coefficients: Floats) -> Floats:
        """Turn coefficients of the products into coefficients of the conjunctions."""
        return _multiply(self._places, self._owners, self._factors, coefficients, len(self.subsets))

    def products(self, sums: Floats) -> Floats:
        """Turn values or sums of the conjunctions, along the first axis, into those of the products."""
        return _multiply(self._owners, self._places, self._factors, sums, self.size)

    def readout(self, coefficients: Floats) -> Readout:
        """Lay out one sum of the products."""
        return Readout(self.subsets, self._values, [(slice(0, len(self.subsets)), self.weights(coefficients))])

    def sum(self, bits: BitMatrix, coefficients: Floats) -> Floats:
        """Evaluate one sum of the products."""
        return self.readout(coefficients)(bits)[:, 0]

    def variances(self, bits: BitMatrix, root: Floats) -> Floats:
        """Give the variance of the sum in each row, when its coefficients have the covariance `root` · `root`ᵀ."""
        weights = self.weights(root)
        parts = bits.chunks(_WORKING_CELLS // len(self.subsets))
        return np.concatenate([((self.conjunctions(part).to_rows() @ weights) ** 2).sum(axis=1) for part in parts])


def _multiply(targets: Ints, sources: Ints, factors: Floats, rows: Floats, size: int) -> Floats:
    """Multiply a vector or a matrix by the sparse matrix that has `factors` at (`targets`, `sources`)."""
    if rows.ndim == 1:
        return np.bincount(targets, factors * rows.take(sources), size).astype(np.float64, copy=False)
    out = np.zeros((size, rows.shape[1]))
    _add_rows(targets, sources, factors, np.require(rows, np.float64, ["C", "W"]), out)
    return out


@kernel
def _expand(terms: Ints, centres: Floats, salt: Words, counts: Ints) -> tuple[Ints, Ints, Ints, Floats]:
    """Multiply each product out. Subsets are found again by a 64-bit hash, in an open-addressed table."""
    total, size = 0, 4
    for term in range(counts.size):
        total += counts[term]
    while size < 2 * total:
        size *= 2
    slots, known = np.full(size, -1, np.int32), np.empty(total, np.uint64)
    subsets = np.empty((total, terms.shape[1]), np.int32)
    owners, places, factors = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total)
    count = entry = 0
    for term in range(terms.shape[0]):
        for mask in range(counts[term]):
            key, factor, kept = np.uint64(0), 1.0, 0
            for place in range(terms.shape[1]):
                subsets[count, place] = -1
                variable = terms[term, place]
                if variable < 0:
                    continue
                centre = centres[variable]  # Above a half, x - μ is written as (1 - μ) - (not x).
                if mask >> place & 1:
                    subsets[count, kept] = variable
                    kept += 1
                    key += salt[variable]
                    factor *= 1.0 if centre <= 0.5 else -1.0
                else:
                    factor *= -centre if centre <= 0.5 else 1 - centre
            slot = np.int64(key & np.uint64(size - 1))
            while slots[slot] >= 0 and known[slots[slot]] != key:
                slot = (slot + 1) & (size - 1)
            if slots[slot] < 0:
                slots[slot], known[count] = count, key
                count += 1
            owners[entry], places[entry], factors[entry] = term, slots[slot], factor
            entry += 1
    return subsets[:count].copy(), owners, places, factors


@kernel
def _add_rows(targets: Ints, sources: Ints, factors: Floats, rows: Floats, out: Floats) -> None:
    for entry in range(factors.size):
        target, source, factor = np.uint64(targets[entry]), np.uint64(sources[entry]), factors[entry]
        for column in range(rows.shape[1]):
            out[target, column] += factor * rows[source, column]
