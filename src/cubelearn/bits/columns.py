"""Kernels that take packed columns one at a time. Padding bits must be zero."""

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits.jit import kernel, popcount, trailing_zeros

# Words of rows taken through all columns at once, so that the rows' numbers stay in the first-level cache.
_STRIP = 32
# With fewer ones a word than this, visiting the ones beats a masked pass over all 64 rows.
_SPARSE = 10


@kernel
def conjoin(words: Words, terms: Ints, values: Bools, every: Words, out: Words) -> None:
    """Set each term's column in the rows where all of its variables have their values."""
    for term in range(terms.shape[0]):
        target = out[term]
        for word in range(every.size):
            target[word] = every[word]
        for place in range(terms.shape[1]):
            if terms[term, place] >= 0:
                source = words[terms[term, place]]
                flip = np.uint64(0) if values[term, place] else ~np.uint64(0)
                for word in range(every.size):
                    target[word] &= source[word] ^ flip


@kernel
def add_parities(words: Words, terms: Ints, out: Words) -> None:
    """XOR each term's variables into its column."""
    for term in range(terms.shape[0]):
        target = out[term]
        for place in range(terms.shape[1]):
            if terms[term, place] >= 0:
                source = words[terms[term, place]]
                for word in range(target.size):
                    target[word] ^= source[word]


@kernel
def _ones(strip: Words) -> int:
    total = 0
    for word in range(strip.size):
        total += popcount(strip[word])
    return total


@kernel
def add_coefficients(words: Words, coefficients: Floats, out: Floats) -> None:
    """Add each column's coefficient to the rows that it sets. `out` has 64 places for every word."""
    for first in range(0, words.shape[1], _STRIP):
        rows = out[64 * first :]
        for column in range(words.shape[0]):
            strip = words[column][first : first + _STRIP]
            coefficient = coefficients[column]
            sparse = _ones(strip) < _SPARSE * strip.size
            for word in range(strip.size):
                bits = strip[word]
                base = np.uint64(64 * word)
                if sparse:
                    while bits:
                        rows[base + np.uint64(trailing_zeros(bits))] += coefficient
                        bits &= bits - np.uint64(1)
                else:
                    for bit in range(64):
                        rows[base + np.uint64(bit)] += coefficient if bits & (np.uint64(1) << np.uint64(bit)) else 0.0


@kernel
def add_values(words: Words, values: Floats, out: Floats) -> None:
    """Add to each column's total the values of the rows that it sets. `values` has 64 places for every word."""
    for first in range(0, words.shape[1], _STRIP):
        rows = values[64 * first :]
        for column in range(words.shape[0]):
            strip = words[column][first : first + _STRIP]
            total = 0.0
            sparse = _ones(strip) < _SPARSE * strip.size
            for word in range(strip.size):
                bits = strip[word]
                base = np.uint64(64 * word)
                if sparse:
                    while bits:
                        total += rows[base + np.uint64(trailing_zeros(bits))]
                        bits &= bits - np.uint64(1)
                else:
                    for bit in range(64):
                        value = rows[base + np.uint64(bit)]
                        total += value if bits & (np.uint64(1) << np.uint64(bit)) else 0.0
            out[column] += total
