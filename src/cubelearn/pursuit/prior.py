"""The hierarchical prior: Var(a_S) = λ_|S| · Π θ_j · Π ψ_jk · ρ_S.

There is a scale λ for each degree, a relevance θ for each variable (a factor for its column times one of its own), an
affinity ψ for each pair of columns, and an adaptation ρ for each term. All are fitted by one rule, MacKay's: a factor
grows by the ratio of what its terms' coefficients came to, Σ a² / Var(a), to how many of them the data determine,
Σ g. A few imaginary terms, its inertia, hold it back.
"""

from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits.jit import kernel
from cubelearn.models.terms import degrees

# The constant is all but free.
_CONSTANT_VARIANCE = 100.0
# Affinities overfit a small table, so their inertia is these rows over the table's, plus one.
_PAIR_ROWS = 3000
_MOST_PAIRED = 300
# Steps of the prior between two factorisations.
_STEPS = 3
# A term with this squared z-score teaches the prior, however it was found.
STRONG = 20.0
# Shares stay so far from 0 and from 1.
EDGE = 1e-12


class Tuning(NamedTuple):
    """The inertia of each kind of factor, and the like.

    Attributes:
        term: It makes a coefficient Student's t with so many degrees of freedom.
        free: The same for an outlier: a term whose square and squared z-score are over `outlier` times the usual.
        decay: The share of one degree's variance that is expected of the next, before any of its terms is seen.
    """

    degree: float = 0.1
    column: float = 0.25
    bit: float = 2.0
    pair: float = 1.0
    term: float = 10.0
    free: float = 1.0
    outlier: float = 12.0
    decay: float = 0.5


class Prior(NamedTuple):
    """Variances for terms, before each term's own adaptation.

    Attributes:
        columns: Each variable's column.
        spreads: Each variable's variance.
        scales: λ, by degree from 0.
        column_factors: The part of θ that the variables of a column share.
        bit_factors: The rest of θ. It stays 1 for a variable that is alone in its column.
        affinities: ψ, in the upper triangle. It is empty where the rows are few or the columns very many.
    """

    columns: Ints
    spreads: Floats
    scales: Floats
    column_factors: Floats
    bit_factors: Floats
    affinities: Floats
    tuning: Tuning

    @classmethod
    def flat(cls, spreads: Floats, columns: Ints, max_degree: int, signal: float, rows: float) -> "Prior":
        """Share a variance of about `signal` equally among the columns, with less of it at each higher degree."""
        tuning, totals = Tuning(pair=1 + _PAIR_ROWS / rows), np.bincount(columns, spreads)
        factors = 0.25 / np.maximum(totals, 0.25)
        scales = np.full(max_degree + 1, tuning.decay * signal / max(float(totals @ factors), 0.25))
        scales[0] = _CONSTANT_VARIANCE
        paired = totals.size if totals.size <= _MOST_PAIRED and rows > _PAIR_ROWS / 10 else 0
        ones = np.ones(columns.size), np.ones((paired, paired))
        prior = cls(columns.astype(np.int32), spreads, scales, factors, *ones, tuning)
        for degree, ratio in enumerate(_decays(prior)[2:], 2):
            scales[degree] = scales[degree - 1] * ratio
        return prior

    @property
    def relevance(self) -> Floats:
        """θ for each variable."""
        return self.column_factors[self.columns] * self.bit_factors

    def variances(self, terms: Ints) -> Floats:
        """Give each term's variance."""
        return self.adapted(terms, np.ones(len(terms)), np.inf)

    def adapted(self, terms: Ints, adaptation: Floats, largest: float) -> Floats:
        """Give each term's variance with its ρ, capped at that of an effect of size `largest`.

        Without the cap, a term that touches only saturated rows could grow for ever.
        """
        return _variances(self, np.ascontiguousarray(terms, np.int32), adaptation, largest)

    def extended(self, terms: Ints) -> Floats:
        """Give, terms by variables, the variance of each term with that variable added."""
        sizes = degrees(terms)
        variances = np.outer(self.variances(terms) * self.scales[sizes + 1] / self.scales[sizes], self.relevance)
        if self.affinities.size:
            both = np.vstack([self.affinities * self.affinities.T, np.ones(len(self.affinities))])
            variances *= both[np.append(self.columns, -1)[terms.T]].prod(axis=0)[:, self.columns]
        return variances

    def open_to_pairs(self, unexplained: float) -> "Prior":
        """Expect of pairs at least a part of the variance that single variables left, however little those did."""
        scales = self.scales.copy()
        scales[2:3] = np.maximum(scales[2:3], 0.4 * unexplained / max(float(self.relevance @ self.spreads), 0.25) ** 2)
        return self._replace(scales=scales)

    def stretched(self, factor: float) -> "Prior":
        """Give the prior for coefficients that are all `factor` times as large."""
        return self._replace(scales=np.append(self.scales[0], factor**2 * self.scales[1:]))

    def updated(
        self, terms: Ints, adaptation: Floats, largest: float, offsets: Floats, shares: Floats, teaching: Bools
    ) -> tuple["Prior", Floats, Floats]:
        """Take a few steps up the evidence, and give the new prior, adaptations and, roughly, shares.

        Args:
            terms: The terms of a posterior.
            adaptation: Each term's ρ.
            largest: As for `adapted`.
            offsets: How far each posterior mean lies from the prior's.
            shares: How far the data determine each term, strictly between 0 and 1.
            teaching: The terms that may move the shared factors. One picked for its luck with the residual may not.
        """
        factors = self.scales.copy(), self.column_factors.copy(), self.bit_factors.copy(), self.affinities.copy()
        prior = Prior(self.columns, self.spreads, *factors, self.tuning)
        adaptation, shares = adaptation.copy(), shares.copy()
        _climb(prior, terms, adaptation, largest, offsets, shares, teaching)
        return prior, adaptation, shares


@kernel
def _variances(prior: Prior, terms: Ints, adaptation: Floats, largest: float) -> Floats:
    variances = np.empty(terms.shape[0])
    for term in range(terms.shape[0]):
        variance, degree = adaptation[term], 0
        while degree < terms.shape[1] and terms[term, degree] >= 0:
            column = prior.columns[terms[term, degree]]
            variance *= prior.column_factors[column] * prior.bit_factors[terms[term, degree]]
            for place in range(degree if prior.affinities.size else 0):
                other = prior.columns[terms[term, place]]
                variance *= prior.affinities[other, column] * prior.affinities[column, other]
            degree += 1
        variances[term] = min(variance * prior.scales[degree], largest * largest * (1 << degree))
    return variances


@kernel
def _decays(prior: Prior) -> Floats:
    """Give the ratio of each degree's λ to the one before at which the variance of all its terms decays as expected."""
    masses, sums = np.zeros(prior.column_factors.size), np.zeros(prior.scales.size)
    for bit in range(prior.columns.size):
        masses[prior.columns[bit]] += prior.spreads[bit] * prior.bit_factors[bit]
    sums[0] = 1.0
    for column in range(masses.size):  # The elementary symmetric polynomials of the columns' masses.
        for degree in range(sums.size - 1, 0, -1):
            sums[degree] += sums[degree - 1] * masses[column] * prior.column_factors[column]
    for degree in range(sums.size - 1, 0, -1):
        # Where a few columns dominate, terms of more than those few get no variance for being rare.
        sums[degree] = (
            prior.tuning.decay * sums[degree - 1] / max(sums[degree], sums[degree - 1] * sums[1] / (4 * degree), 1e-30)
        )
    return sums


@kernel
def _rescale(
    members: Ints, factors: Floats, targets: Floats, inertia: float, squares: Floats, shares: Floats, teaching: Bools
) -> None:
    """Update factors that each term takes some of, and keep `squares` in step with them."""
    found, expected, sharing = np.zeros(factors.size), np.zeros(factors.size), np.zeros(factors.size)
    for term in range(members.shape[0]):
        count = 0
        for place in range(members.shape[1]):
            count += members[term, place] >= 0
        for place in range(members.shape[1] if teaching[term] else 0):
            member = members[term, place]
            if member >= 0:
                found[member] += squares[term]
                expected[member] += shares[term]
                sharing[member] += shares[term] * count
    for member in range(factors.size):
        ratio = (found[member] + inertia * targets[member] / factors[member]) / (expected[member] + inertia)
        if ratio != 1:  # The factors of one term all move at once, so each goes only its part of the way.
            ratio = min(ratio, 3.0) ** min(1.0, 1.5 * (expected[member] + inertia) / (sharing[member] + inertia))
        found[member] = ratio
        factors[member] *= ratio
    for term in range(members.shape[0]):
        for place in range(members.shape[1]):
            if members[term, place] >= 0:
                squares[term] /= found[members[term, place]]


@kernel
def _members(prior: Prior, terms: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """List, padded with -1, the factors that each term takes: of its degree, its columns, its bits and its pairs."""
    columns, (count, width) = prior.columns, terms.shape
    bits_in = np.zeros(prior.column_factors.size)
    for bit in range(columns.size):
        bits_in[columns[bit]] += 1
    pairs = width * (width - 1) // 2 if prior.affinities.size else 0
    by_degree, by_pair = np.full((count, 1), -1, np.int32), np.full((count, pairs), -1, np.int32)
    by_column, by_bit = np.full((count, width), -1, np.int32), np.full((count, width), -1, np.int32)
    for term in range(count):
        for place in range(width):
            bit = terms[term, place]
            if bit >= 0:
                by_degree[term, 0], by_column[term, place] = place + 1, columns[bit]
                by_bit[term, place] = bit if bits_in[columns[bit]] > 1 else -1
                for earlier in range(place if pairs else 0):
                    other = by_column[term, earlier]
                    pair = min(other, columns[bit]) * len(prior.affinities) + max(other, columns[bit])
                    by_pair[term, place * (place - 1) // 2 + earlier] = pair
    return by_degree, by_column, by_bit, by_pair


@kernel
def _step(
    prior: Prior, members: tuple[Ints, ...], adaptation: Floats, squares: Floats, shares: Floats, teaching: Bools
) -> None:
    """Update each kind of factor in turn. `squares` are the squared offsets over the terms' whole variances."""
    (by_degree, by_column, by_bit, by_pair), scales, tuning = members, prior.scales, prior.tuning
    ones, targets = np.zeros(prior.columns.size + prior.column_factors.size + prior.affinities.size), _decays(prior)
    ones[:] = 1.0
    for degree in range(scales.size):  # A degree that has been found wanting is not revived for want of terms.
        targets[degree] = scales[degree] if degree < 2 else min(scales[degree], scales[degree - 1] * targets[degree])
    _rescale(by_degree, scales, targets, tuning.degree, squares, shares, teaching)
    _rescale(by_column, prior.column_factors, ones, tuning.column, squares, shares, teaching)
    _rescale(by_bit, prior.bit_factors, ones, tuning.bit, squares, shares, teaching)
    _rescale(by_pair, prior.affinities.reshape(-1), ones, tuning.pair, squares, shares, teaching)
    decays = _decays(prior)
    for degree in range(max(by_column.shape[1] + 1, 2), scales.size):
        scales[degree] = scales[degree - 1] * decays[degree]
    for term in range(adaptation.size):
        if by_degree[term, 0] > 0:
            found = squares[term] * adaptation[term]
            outlier = min(found, squares[term] / (shares[term] * (1 - shares[term]))) > tuning.outlier
            inertia = tuning.free if outlier else tuning.term
            adaptation[term] = (found + inertia) / (shares[term] + inertia)


@kernel
def _climb(
    prior: Prior, terms: Ints, adaptation: Floats, largest: float, offsets: Floats, shares: Floats, teaching: Bools
) -> None:
    """Step in place. Between steps, each term's posterior is redone as if its variance alone had changed."""
    count, members, variances = len(terms), _members(prior, terms), _variances(prior, terms, adaptation, largest)
    precisions, pulls, squares, teaching = np.empty(count), np.empty(count), np.empty(count), teaching.copy()
    for term in range(count):
        left = (1 - shares[term]) * variances[term]
        precisions[term], pulls[term] = shares[term] / left, offsets[term] / left
        squares[term] = offsets[term] ** 2 / variances[term]
        teaching[term] |= squares[term] > STRONG * (1 - shares[term])
    for _ in range(_STEPS):
        _step(prior, members, adaptation, squares, shares, teaching)
        wanted, variances = _variances(prior, terms, adaptation, np.inf), _variances(prior, terms, adaptation, largest)
        for term in range(count):
            adaptation[term] *= variances[term] / wanted[term]
            odds = precisions[term] * variances[term]
            shares[term] = min(max(odds / (1 + odds), EDGE), 1 - EDGE)
            squares[term] = (pulls[term] * (1 - shares[term])) ** 2 * variances[term]
