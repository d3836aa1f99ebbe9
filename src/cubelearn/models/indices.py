"""Shapley values and interaction indices of a spectrum, read from its terms.

A variable at 1 is a player who is present. Every index here is linear, treats the players alike and ignores those
who do nothing. So a parity of degree t gives one weight to each of its subsets of size s, and nothing to any other
set. The weights are summed in exact fractions, because the sums alternate and floats would cancel.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from math import comb
from numbers import Integral

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.errors import InputError
from cubelearn.models.terms import all_terms, degrees

MOST_SUBSETS = 50_000_000
_MOST_TABULATED = 22  # variables

Weight = Callable[[int, int, int], Fraction]  # (degree of the term, size of the subset, order of the index)


class Interactions(dict[tuple[int, ...], float]):
    """Values by ascending tuple of variables. A set that is not listed has the value 0."""

    def __missing__(self, key: tuple[int, ...]) -> float:
        return self.get(tuple(sorted(key)), 0.0)


def shapley(terms: Ints, coefficients: Floats, n: int) -> Floats:
    """Return each variable's Shapley value. Only terms of odd degree contribute."""
    return _spread(terms, coefficients * _shapley_share(terms), n)


def shapley_shares(terms: Ints, n: int) -> Floats:
    """Return the Shapley values of each parity, terms by variables."""
    return members(terms, n) * _shapley_share(terms)[:, None]


def members(terms: Ints, n: int) -> Bools:
    """Mark the variables of each term, terms by variables."""
    marks = np.zeros((len(terms), n + 1), bool)
    np.put_along_axis(marks, terms, True, axis=1)
    return marks[:, :n]


def banzhaf(terms: Ints, coefficients: Floats, n: int) -> Floats:
    """Return each variable's Banzhaf value: the mean change when it is switched on."""
    return _spread(terms, -2 * coefficients * (degrees(terms) == 1), n)


def interactions(terms: Ints, coefficients: Floats, n: int, index: str = "k-SII", order: int = 2) -> Interactions:
    """Return an interaction index for the sets of 1 to `order` variables that lie within some term.

    `index` is "k-SII", "STII" (Shapley-Taylor), "FSII" (faithful Shapley), "shapley" or "SII" (the Shapley
    interaction index), "banzhaf" or "BII", or "mobius".
    """
    weight = _WEIGHTS.get(str(index).lower())
    if weight is None:
        raise InputError(f"Unknown index {index!r}. Choose k-SII, STII, FSII, shapley, banzhaf or mobius.")
    if not isinstance(order, Integral) or order < 1:
        raise InputError(f"The order of an index must be a whole number of at least 1, not {order!r}.")
    order = min(int(order), n)
    counts = degrees(terms)
    groups = {int(t): (terms[counts == t, :t], coefficients[counts == t]) for t in np.unique(counts[counts > 0])}
    listed = sum(len(group) * comb(t, s) for t, (group, _) in groups.items() for s in range(1, min(t, order) + 1))
    support = np.unique(terms[terms >= 0])
    if len(support) <= _MOST_TABULATED and listed > len(support) << len(support):
        sums = _tabulated_sums(groups, support, weight, order)
    elif listed <= MOST_SUBSETS:
        sums = _listed_sums(groups, weight, order)
    else:
        raise InputError(f"The terms have over {MOST_SUBSETS:,} subsets up to order {order}. Ask for a lower order.")
    found = Interactions()
    for sets, values in sums:
        found.update(zip(map(tuple, sets.tolist()), values.tolist(), strict=True))
    return found


def _shapley_share(terms: Ints) -> Floats:
    counts = degrees(terms)
    return -2 * (counts % 2) / np.maximum(counts, 1)


def _spread(terms: Ints, shares: Floats, n: int) -> Floats:
    """Give each term's share to every variable in it."""
    rows, places = np.nonzero(terms >= 0)
    return np.bincount(terms[rows, places], shares[rows], minlength=n).astype(np.float64)


def _listed_sums(groups: dict[int, tuple[Ints, Floats]], weight: Weight, order: int) -> Iterator[tuple[Ints, Floats]]:
    """Yield the sets of each size with their values, by listing the subsets of every term."""
    for size in range(1, min(order, max(groups, default=0)) + 1):
        sets, shares = [], []
        for degree, (group, coefficients) in groups.items():
            if degree >= size:
                places = all_terms(degree, size)
                sets.append(group[:, places].reshape(-1, size))
                shares.append(np.repeat(coefficients * float(weight(degree, size, order)), len(places)))
        every = np.concatenate(sets)
        ranks = np.lexsort(every.T[::-1])
        every = every[ranks]
        starts = np.flatnonzero(np.r_[True, (every[1:] != every[:-1]).any(axis=1)])
        yield every[starts], np.add.reduceat(np.concatenate(shares)[ranks], starts)


def _tabulated_sums(
    groups: dict[int, tuple[Ints, Floats]], support: Ints, weight: Weight, order: int
) -> Iterator[tuple[Ints, Floats]]:
    """Yield the same from a table of all subsets of `support`, which is quicker when terms are many and overlap."""
    width = len(support)
    sizes = np.bitwise_count(np.arange(1 << width))
    values, within = np.zeros(1 << width), np.zeros(1 << width, bool)
    for degree, (group, coefficients) in groups.items():
        codes = (1 << np.searchsorted(support, group)).sum(axis=1)
        table = np.bincount(codes, coefficients, minlength=1 << width).astype(np.float64, copy=False)
        within[codes] = True
        _sum_supersets(table, width)
        weights = [float(weight(degree, s, order)) if 0 < s <= min(degree, order) else 0.0 for s in range(width + 1)]
        values += np.array(weights)[sizes] * table
    _sum_supersets(within, width)
    for size in range(1, min(order, max(groups)) + 1):
        codes = np.flatnonzero(within & (sizes == size))
        sets = support[np.nonzero(codes[:, None] >> np.arange(width) & 1)[1].reshape(-1, size)]
        ranks = np.lexsort(sets.T[::-1])
        yield sets[ranks], values[codes[ranks]]


def _sum_supersets(table: Floats | Bools, width: int) -> None:
    for bit in range(width):
        halves = table.reshape(-1, 2, 1 << bit)
        halves[:, 0] += halves[:, 1]


def _mobius(degree: int, size: int, order: int) -> Fraction:
    return Fraction((-2) ** size)


def _banzhaf(degree: int, size: int, order: int) -> Fraction:
    return _mobius(degree, size, order) * (degree == size)


def _shapley(degree: int, size: int, order: int) -> Fraction:
    return _mobius(degree, size, order) * ((degree - size) % 2 == 0) / (degree - size + 1)


def _over_supersets(degree: int, size: int, sizes: range, share: Callable[[int], Fraction]) -> Fraction:
    """Add `share(r)` for every set of size r that holds the subset and lies within the term."""
    return sum((comb(degree - size, r - size) * share(r) for r in sizes), Fraction())


def _k_shapley(degree: int, size: int, order: int) -> Fraction:
    sizes = range(size, min(degree, order) + 1)
    return _over_supersets(degree, size, sizes, lambda r: _bernoulli(r - size) * _shapley(degree, r, order))


def _taylor(degree: int, size: int, order: int) -> Fraction:
    if size < order:
        return _mobius(degree, size, order)
    return _over_supersets(degree, size, range(size, degree + 1), lambda r: _mobius(degree, r, order) / comb(r, order))


def _faithful(degree: int, size: int, order: int) -> Fraction:
    def share(r: int) -> Fraction:
        return _mobius(degree, r, order) * comb(r - 1, order) / comb(r + order - 1, order + size)

    scale = Fraction((-1) ** (order - size) * size * comb(order, size), order + size)
    return _mobius(degree, size, order) + scale * _over_supersets(degree, size, range(order + 1, degree + 1), share)


@cache
def _bernoulli(k: int) -> Fraction:
    """Return the Bernoulli number B_k, with B_1 = -1/2."""
    return -sum((comb(k + 1, j) * _bernoulli(j) for j in range(k)), Fraction()) / (k + 1) if k else Fraction(1)


_WEIGHTS: dict[str, Weight] = {
    "k-sii": _k_shapley,
    "stii": _taylor,
    "fsii": _faithful,
    **dict.fromkeys(("shapley", "sii"), _shapley),
    **dict.fromkeys(("banzhaf", "bii"), _banzhaf),
    **dict.fromkeys(("mobius", "moebius", "möbius"), _mobius),
}
