"""A fit in progress: a pool of terms, and the prior and likelihood that they are fitted under."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import BitMatrix
from cubelearn.models.basis import Basis
from cubelearn.models.terms import stack_terms, trimmed
from cubelearn.pursuit.expectations import Expectations
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.prior import Prior
from cubelearn.pursuit.quadratic import Quadratic


class Pool(Struct, frozen=True):
    """Terms, and what is known of each. In a fit's pool the first is the constant.

    Attributes:
        terms: The variables of each centred product.
        coefficients: The posterior means.
        adaptation: The prior's factor ρ.
        information: The weighted sum of the product's squares, over the noise.
        surprise: The squared z-score of the term against the rest of the model.
        shares: How far the data determine the coefficient, from 0 to 1.
        teaching: Whether the term may move the prior's shared factors.
    """

    terms: Ints
    coefficients: Floats
    adaptation: Floats
    information: Floats
    surprise: Floats
    shares: Floats
    teaching: Bools

    @classmethod
    def of(cls, terms: Ints) -> "Pool":
        """Make a pool of terms about which nothing is known yet."""
        zeros = np.zeros(len(terms))
        return cls(terms, zeros, zeros + 1, zeros, zeros, zeros, zeros == 0)

    @property
    def explained(self) -> Floats:
        """Twice the loss, over the noise, that each term saves when the others may make up for it."""
        return self.shares * self.surprise

    @property
    def worth(self) -> Floats:
        """The same but for twins, such as all levels of a column: each can be spared, yet not all at once."""
        return np.maximum(self.explained, 0.4 * self.coefficients**2 * self.information)

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, rows: Any) -> "Pool":
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        terms, *rest = [field.take(places, axis=0) for field in astuple(self)]
        return Pool(trimmed(terms), *rest)

    def __add__(self, other: "Pool") -> "Pool":
        rest = map(np.concatenate, zip(astuple(self)[1:], astuple(other)[1:], strict=True))
        return Pool(stack_terms(self.terms, other.terms), *rest)


class Fit(Struct, frozen=True, dict=True):
    """A pool with its prior and likelihood.

    Attributes:
        basis: That of the pool's terms.
        weight: The number of rows being fitted, counted by their weights.
        anchor: The η of a constant model.
        stated: The mean stated variance of the target.
        expectations: The prior's means, where any is not zero.
        seeded: The variables whose own terms always stay and take no room, and last the constant.
        gain: How far the last step lowered the loss over the noise.
        quadratic: The loss around the coefficients from which the last Newton step was taken.
    """

    pool: Pool
    basis: Basis
    prior: Prior
    likelihood: Likelihood
    weight: float
    anchor: float
    stated: float
    expectations: Expectations | None
    seeded: Bools
    gain: float = 0.0
    quadratic: Quadratic | None = None

    @property
    def exact(self) -> bool:
        """Whether the last step reached the minimum."""
        return self.quadratic is not None and self.quadratic.exact

    @cached_property
    def root(self) -> Floats:
        """R, for which R · Rᵀ is the posterior covariance of the coefficients."""
        assert self.quadratic is not None
        return self.quadratic.covariance_root(self.variances, self.likelihood.noise)

    @cached_property
    def variances(self) -> Floats:
        """Each term's whole prior variance."""
        return self.prior.adapted(self.pool.terms, self.pool.adaptation, self.likelihood.largest)

    @cached_property
    def expected(self) -> Floats:
        """Each term's prior mean."""
        return np.zeros(len(self.pool)) if self.expectations is None else self.expectations.of_terms(self.pool.terms)

    @property
    def predictor(self) -> Predictor:
        """The fit as blocks see it."""
        return Predictor(self.basis, self.pool.coefficients, self.likelihood, self.stated)

    def stretched(self, factor: float) -> "Fit":
        """Give the fit whose η varies `factor` times as much, with a prior to match."""
        pool = replace(self.pool, coefficients=factor * self.pool.coefficients)
        expectations = self.expectations and self.expectations.stretched(factor)
        return replace(self, pool=pool, prior=self.prior.stretched(factor), expectations=expectations)

    def with_constant(self, constant: float) -> "Fit":
        """Give the fit with another constant."""
        return replace(self, pool=replace(self.pool, coefficients=np.append(constant, self.pool.coefficients[1:])))

    def with_likelihood(self, likelihood: Likelihood) -> "Fit":
        """Give the same terms, coefficients and prior under another likelihood."""
        return replace(self, likelihood=likelihood, quadratic=None)

    def with_pool(self, pool: Pool) -> "Fit":
        """Give the fit of other terms, with the coefficients that they bring."""
        return replace(self, pool=pool, basis=Basis(pool.terms, self.basis.centres), quadratic=None)

    def with_variables(self, chosen: Bools) -> "Fit":
        """Add to a constant the single variables to start from."""
        fit = replace(self, seeded=np.append(chosen, True))
        return fit.with_pool(self.pool + Pool.of(np.flatnonzero(chosen).astype(np.int32)[:, None]))

    def linear(self, bits: BitMatrix) -> Floats:
        """Give η for each row."""
        return self.basis.sum(bits, self.pool.coefficients)
