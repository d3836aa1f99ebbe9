"""Centred products of bits, Π (x_j - μ_j), computed from packed conjunctions.

A centred product is no column of bits, but it is a fixed sum of the conjunctions of its subsets. Each conjunction is
of the rarer value of its variables, so that its column is sparse.
"""

import numpy as np
from scipy.sparse import csr_array

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.jit import kernel
from cubelearn.models.terms import degrees, salts

# Bits of conjunctions held at once while evaluating: they fit the second-level cache.
_WORKING_BITS = 1 << 22


class Basis:
    """The centred products of some terms.

    Attributes:
        subsets: The distinct subsets of the terms.
        expansion: Terms by subsets: each product as a sum of conjunctions.
    """

    def __init__(self, terms: Ints, centres: Floats) -> None:
        self.centres = centres
        starts = np.append(0, np.cumsum(1 << degrees(terms))).astype(np.int32)
        self.subsets, places, factors = _expand(np.array(terms, np.int32), centres.copy(), salts(centres.size), starts)
        self.expansion = csr_array((factors, places, starts), shape=(len(terms), len(self.subsets)))
        self._values = np.append(centres <= 0.5, True)[self.subsets]

    def conjunctions(self, bits: BitMatrix) -> BitMatrix:
        """Give a column for each subset."""
        return bits.conjunctions(self.subsets, self._values)

    def weights(self, coefficients: Floats) -> Floats:
        """Turn coefficients of the products into coefficients of the conjunctions."""
        matrix = self.expansion
        spread = np.repeat(coefficients, matrix.indptr[1:] - matrix.indptr[:-1])
        return np.bincount(matrix.indices, matrix.data * spread, len(self.subsets)).astype(np.float64)

    def values(self, bits: BitMatrix, weights: Floats) -> Floats:
        """Evaluate sums, rows by sums, given each one's `weights` as a row."""
        if bits.rows > 512 and len(parts := bits.chunks(max(512, _WORKING_BITS // len(self.subsets)))) > 1:
            return np.concatenate([self.values(part, weights) for part in parts])
        conjunctions = self.conjunctions(bits)
        if len(weights) == 1:
            return conjunctions.dot(weights[0])[:, None]
        return np.stack([conjunctions.dot(row) for row in weights], axis=1)

    def sum(self, bits: BitMatrix, coefficients: Floats) -> Floats:
        """Evaluate one sum of the products."""
        return self.values(bits, self.weights(coefficients)[None])[:, 0]

    def variances(self, bits: BitMatrix, root: Floats) -> Floats:
        """Give the variance of the sum in each row, when its coefficients have the covariance `root` · `root`ᵀ."""
        weights = (self.expansion.T @ root).T
        return np.concatenate([(self.values(part, weights) ** 2).sum(axis=1) for part in bits.chunks(1 << 14)])


@kernel
def _expand(terms: Ints, centres: Floats, salt: Words, starts: Ints) -> tuple[Ints, Ints, Floats]:
    """Multiply each product out. Subsets are found again by a 64-bit hash, in an open-addressed table."""
    total = starts[-1]
    size = 4
    while size < 2 * total:
        size *= 2
    slots, known = np.full(size, -1, np.int32), np.empty(total, np.uint64)
    subsets = np.empty((total, terms.shape[1]), np.int32)
    places, factors = np.empty(total, np.int32), np.empty(total)
    count = 0
    for term in range(terms.shape[0]):
        for mask in range(starts[term + 1] - starts[term]):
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
            places[starts[term] + mask], factors[starts[term] + mask] = slots[slot], factor
    return subsets[:count].copy(), places, factors
