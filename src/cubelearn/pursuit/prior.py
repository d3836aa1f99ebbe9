"""The hierarchical prior: Var(a_S) = λ_|S| · Π θ_j · ρ_S.

There is one scale λ for each degree, a relevance θ for each variable (a factor for its column times one of its own),
and an adaptation ρ for each term. All are fitted by one rule, MacKay's: a factor grows by the ratio of what its terms'
coefficients came to, Σ a² / Var(a), to how many of them the data determine, Σ g. A few imaginary terms hold it back.
"""

from dataclasses import dataclass, replace
from math import factorial

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits.jit import kernel

# Imaginary terms behind each kind of factor. The adaptation's makes a coefficient Student's t with so many degrees.
DEGREE_INERTIA = 0.1
COLUMN_INERTIA = 0.25
BIT_INERTIA = 2.0
TERM_INERTIA = 10.0
FREE_INERTIA = 1.0
OUTLIER = 12.0
DECAY = 0.3
# The constant is all but free.
CONSTANT_VARIANCE = 100.0


@dataclass(frozen=True)
class Prior:
    """Variances for terms, before each term's own adaptation.

    Attributes:
        scales: λ, by degree from 0.
        decay: The ratio of each degree's λ to the one before that is expected where no term speaks.
        columns: Each variable's column.
        column_factors: The part of θ that the variables of a column share.
        bit_factors: The rest of θ. It stays 1 for a variable that is alone in its column.
    """

    scales: Floats
    decay: Floats
    columns: Ints
    column_factors: Floats
    bit_factors: Floats

    @classmethod
    def flat(cls, spreads: Floats, columns: Ints, max_degree: int, signal: float = 1.0) -> "Prior":
        """Share a variance of `signal` equally among the columns, with less of it at each higher degree.

        `spreads` are the variances of the variables.
        """
        totals = np.bincount(columns, spreads)
        factors = 0.25 / np.maximum(totals, 0.25)
        total = max(float(totals @ factors), 0.25)
        scales = np.array([signal * DECAY**d * factorial(d) / total**d for d in range(max_degree + 1)])
        decay = np.append(1.0, scales[1:] / scales[:-1])
        scales[0] = CONSTANT_VARIANCE
        return cls(scales, decay, columns.astype(np.int32), factors, np.ones(columns.size))

    @property
    def relevance(self) -> Floats:
        """θ for each variable and, last, 1 for the padding of terms."""
        return np.append(self.column_factors[self.columns] * self.bit_factors, 1.0)

    def variances(self, terms: Ints) -> Floats:
        """Give each term's variance."""
        return self.scales[(terms >= 0).sum(axis=1)] * self.relevance[terms].prod(axis=1)

    def updated(
        self, terms: Ints, adaptation: Floats, squares: Floats, shares: Floats, teaching: Bools
    ) -> tuple["Prior", Floats, Floats]:
        """Take one step up the evidence, and give the new prior, adaptations and whole variances.

        Args:
            terms: The terms of a posterior.
            adaptation: Each term's ρ.
            squares: Each posterior mean squared, over the term's whole prior variance.
            shares: How far the data determine each term, from 0 to 1.
            teaching: The terms that may move λ and θ. One that was picked for its luck with the residual may not.
        """
        scales, columns, bits = self.scales.copy(), self.column_factors.copy(), self.bit_factors.copy()
        adaptation = adaptation.copy()
        variances = _step(
            terms,
            self.columns,
            self.decay,
            (scales, columns, bits, adaptation),
            squares.copy(),
            shares,
            teaching,
            (DEGREE_INERTIA, COLUMN_INERTIA, BIT_INERTIA, TERM_INERTIA, FREE_INERTIA, OUTLIER),
        )
        return replace(self, scales=scales, column_factors=columns, bit_factors=bits), adaptation, variances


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
        # The factors of one term all move at once, so each goes only its part of the way.
        found[member] = ratio ** min(1.0, 1.5 * (expected[member] + inertia) / (sharing[member] + inertia))
        factors[member] *= found[member]
    for term in range(members.shape[0]):
        for place in range(members.shape[1]):
            if members[term, place] >= 0:
                squares[term] /= found[members[term, place]]


@kernel
def _step(
    terms: Ints,
    columns: Ints,
    decay: Floats,
    factors: tuple[Floats, Floats, Floats, Floats],
    squares: Floats,
    shares: Floats,
    teaching: Bools,
    inertia: tuple[float, float, float, float, float, float],
) -> Floats:
    scales, column_factors, bit_factors, adaptation = factors
    widths = np.zeros(column_factors.size)
    for bit in range(columns.size):
        widths[columns[bit]] += 1
    by_degree = np.full((terms.shape[0], 1), -1, np.int32)
    by_column, by_bit = np.full(terms.shape, -1, np.int32), np.full(terms.shape, -1, np.int32)
    for term in range(terms.shape[0]):
        for place in range(terms.shape[1]):
            bit = terms[term, place]
            if bit >= 0:
                by_degree[term, 0], by_column[term, place] = place + 1, columns[bit]
                if widths[columns[bit]] > 1:
                    by_bit[term, place] = bit
    ones = np.full(columns.size + widths.size, 1.0)
    targets = scales.copy()
    for degree in range(2, scales.size):
        targets[degree] = scales[degree - 1] * decay[degree]
    _rescale(by_degree, scales, targets, inertia[0], squares, shares, teaching)
    _rescale(by_column, column_factors, ones, inertia[1], squares, shares, teaching)
    _rescale(by_bit, bit_factors, ones, inertia[2], squares, shares, teaching)
    variances = np.full(terms.shape[0], scales[0])
    for term in range(terms.shape[0]):
        if by_degree[term, 0] > 0:
            found = squares[term] * adaptation[term]
            outlier = min(found, squares[term] / (shares[term] * (1 - shares[term]))) > inertia[5]
            tails = inertia[4] if outlier else inertia[3]
            adaptation[term] = (found + tails) / (shares[term] + tails)
            variances[term] = scales[by_degree[term, 0]] * adaptation[term]
            for place in range(by_degree[term, 0]):
                variances[term] *= column_factors[by_column[term, place]] * bit_factors[terms[term, place]]
    return variances
