"""Arrays of terms. A term is a row of distinct variable numbers in ascending order, padded with -1."""

from collections.abc import Iterable
from functools import lru_cache
from math import comb
from typing import Any

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits.hashing import mix
from cubelearn.bits.jit import kernel, trailing_zeros
from cubelearn.errors import InputError

# The most subsets that a change of basis may list: about 2 GB of working memory.
MAX_SUBSETS = 1 << 25


def as_terms(sets: Iterable[Iterable[int]]) -> Ints:
    """Make an array of terms from sets of variable numbers."""
    listed = [sorted(variables) for variables in sets]
    terms = np.full((len(listed), max(map(len, listed), default=0)), -1, np.int32)
    for row, variables in zip(terms, listed, strict=True):
        if len(set(variables)) < len(variables) or (variables and variables[0] < 0):
            raise InputError(f"The term {tuple(variables)} must name distinct variables, numbered from 0.")
        row[: len(variables)] = variables
    return terms


def as_tuples(terms: Ints) -> list[tuple[int, ...]]:
    """Give each term as a tuple of its variables."""
    return [tuple(row[:degree]) for row, degree in zip(terms.tolist(), degrees(terms).tolist(), strict=True)]


def degrees(terms: Ints) -> Ints:
    """Count each term's variables."""
    return np.greater_equal(terms.T, 0, order="C").sum(axis=0)  # NumPy is slow to reduce along a short last axis.


def multiplied(factors: Floats, terms: Ints) -> Floats:
    """Multiply the factors of each term's variables. Padding takes the last factor."""
    return factors.take(terms.T).prod(axis=0)


def tidy(terms: Ints) -> Ints:
    """Sort each term's variables, move its padding to the end, and drop the places that no term uses."""
    return trimmed(np.sort(terms.astype(np.int32).view(np.uint32), axis=1).view(np.int32))


def trimmed(terms: Ints) -> Ints:
    """Drop the last places, as far as no term uses them."""
    width = terms.shape[1]
    while width and terms[:, width - 1].max(initial=-1) < 0:
        width -= 1
    return np.ascontiguousarray(terms[:, :width])


def stack_terms(*parts: Ints) -> Ints:
    """Join arrays of terms of any widths."""
    terms = np.full((sum(map(len, parts)), max(part.shape[1] for part in parts)), -1, np.int32)
    first = 0
    for part in parts:
        terms[first : first + len(part), : part.shape[1]] = part
        first += len(part)
    return terms


def unique_terms(terms: Ints) -> tuple[Ints, Ints]:
    """Give the distinct terms, by degree and then by their variables, and each given term's place among them."""
    order = np.lexsort((*terms.T[::-1], degrees(terms)))
    ordered = terms[order]
    fresh = np.ones(len(terms), bool)
    fresh[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    places = np.empty(len(terms), np.int64)
    places[order] = np.cumsum(fresh) - 1
    return tidy(ordered[fresh]), places


def merge_terms(terms: Ints, coefficients: Floats) -> tuple[Ints, Floats]:
    """Add up the coefficients of equal terms."""
    distinct, places = unique_terms(terms)
    return distinct, np.bincount(places, coefficients, len(distinct)).astype(np.float64)


@lru_cache(maxsize=8)
def salts(n: int) -> Words:
    """Give each variable a random word, and the padding, last, zero."""
    return np.append(mix(np.arange(n)), np.uint64(0))


def term_keys(terms: Ints, n: int) -> Words:
    """Hash each term to 64 bits, whatever its width and the order of its variables."""
    return salts(n).take(terms.T).sum(axis=0, dtype=np.uint64)


def terms_of_masks(masks: Ints, n: int) -> Ints:
    """Read integers as terms: bit j stands for variable j."""
    words = masks.astype(np.uint64) & np.uint64((1 << n) - 1)
    terms = np.full((len(words), np.bitwise_count(words).max(initial=0)), -1, np.int32)
    _list_ones(words, terms)
    return terms


@kernel
def _list_ones(words: Words, terms: Ints) -> None:
    for term in range(words.size):
        bits, place = words[term], 0
        while bits:
            terms[term, place] = trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            place += 1


def all_terms(n: int, degree: int) -> Ints:
    """List every term of exactly this degree over n variables, in order."""
    terms = np.empty((1, 0), np.int32)
    for place in range(degree):
        lowest = terms[:, -1] + 1 if place else np.zeros(1, np.int32)
        choices = np.maximum(n - (degree - 1 - place) - lowest, 0)
        last = np.arange(choices.sum()) - np.repeat(np.cumsum(choices) - choices - lowest, choices)
        terms = np.column_stack([np.repeat(terms, choices, axis=0), last.astype(np.int32)])
    assert len(terms) == comb(n, degree)
    return terms


def subsets(terms: Ints) -> tuple[Ints, Ints, Any]:
    """List every subset of every term: the term that it came from, the subset, and which of its places were kept."""
    sizes = degrees(terms)
    if np.exp2(np.minimum(sizes, 64)).sum() > MAX_SUBSETS:
        raise InputError(
            f"Expanding {len(terms):,} terms of degree up to {sizes.max()} would list more than {MAX_SUBSETS:,} "
            "subsets. Truncate to a lower degree first."
        )
    counts = 1 << sizes
    owners = np.repeat(np.arange(len(terms)), counts)
    masks = (np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts)).astype(np.int32)
    kept = (masks[:, None] >> np.arange(terms.shape[1], dtype=np.int32).clip(max=30)) & 1 == 1
    return owners, tidy(np.where(kept, terms[owners], -1)), kept


def substitute(terms: Ints, coefficients: Floats, offsets: Any, slopes: Any) -> tuple[Ints, Floats]:
    """Rewrite a sum of products of u_j in new variables v_j, where u_j = offsets[j] + slopes[j] * v_j.

    Every change of basis is such a substitution. Either argument may be one number for all variables.
    """
    owners, parts, kept = subsets(terms)
    variables = terms[owners]
    offset, slope = (np.asarray(given)[variables] if np.ndim(given) else given for given in (offsets, slopes))
    factors = np.where(variables < 0, 1.0, np.where(kept, slope, offset))
    return merge_terms(parts, coefficients[owners] * factors.prod(axis=1))
