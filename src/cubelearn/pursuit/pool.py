"""A fit in progress: a pool of terms, and the prior and likelihood that they are fitted under."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import BitMatrix
from cubelearn.models.basis import Basis
from cubelearn.models.terms import degrees, stack_terms
from cubelearn.pursuit.expectations import Expectations
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.prior import Prior
from cubelearn.pursuit.quadratic import Quadratic


@dataclass(frozen=True)
class Pool:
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
        terms, *rest = (getattr(self, field.name)[rows] for field in fields(self))
        return Pool(np.ascontiguousarray(terms[:, : (terms >= 0).any(axis=0).sum()]), *rest)

    def __add__(self, other: "Pool") -> "Pool":
        rest = (np.concatenate([getattr(pool, field.name) for pool in (self, other)]) for field in fields(self)[1:])
        return Pool(stack_terms(self.terms, other.terms), *rest)


@dataclass(frozen=True)
class Fit:
    """A pool with its prior and likelihood.

    Attributes:
        basis: That of the pool's terms.
        weight: The number of rows being fitted, counted by their weights.
        anchor: The η of a constant model.
        stated: The mean stated variance of the target.
        expectations: The prior's means, where any is not zero.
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
        return np.minimum(self.prior.variances(self.pool.terms) * self.pool.adaptation, self.ceilings)

    @cached_property
    def expected(self) -> Floats:
        """Each term's prior mean."""
        return np.zeros(len(self.pool)) if self.expectations is None else self.expectations.of_terms(self.pool.terms)

    @cached_property
    def ceilings(self) -> Floats:
        """The largest variances. Without them, a term that touches only saturated rows could grow for ever."""
        return self.likelihood.largest**2 * 2.0 ** degrees(self.pool.terms)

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

    def with_pool(self, pool: Pool) -> "Fit":
        """Give the fit of other terms, with the coefficients that they bring."""
        return replace(self, pool=pool, basis=Basis(pool.terms, self.basis.centres), quadratic=None)

    def linear(self, bits: BitMatrix) -> Floats:
        """Give η for each row."""
        return self.basis.sum(bits, self.pool.coefficients)
