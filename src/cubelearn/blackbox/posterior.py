"""What the queries say about a black box: the Gaussian process and its standout terms, given the values seen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import BitMatrix
from cubelearn.blackbox import integrals
from cubelearn.blackbox.covariance import Covariance
from cubelearn.blackbox.factor import Factor
from cubelearn.blackbox.standouts import Standouts, parities, search
from cubelearn.models import indices
from cubelearn.models.spectrum import Spectrum

_ROWS = 512  # Rows predicted at once.


@dataclass(frozen=True)
class Projection:
    """Linear functions of f, as columns. The queries take `seen.T @ seen` from their prior covariance, and the
    uncertain coefficients of the terms give `unsure.T @ unsure` back."""

    seen: Floats
    unsure: Floats

    def change(self, other: "Projection") -> Floats:
        """Give the posterior covariance with other functions, less the prior one."""
        out = self.unsure.T @ other.unsure
        out -= self.seen.T @ other.seen
        return out

    def variance_change(self) -> Floats:
        """Give the diagonal of `change(self)`."""
        return np.einsum("ij,ij->j", self.unsure, self.unsure) - np.einsum("ij,ij->j", self.seen, self.seen)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The process given the rows `x`. Covariances are in units of `standouts.scale`."""

    prior: Covariance
    x: Bools
    factor: Factor
    standouts: Standouts

    @classmethod
    def of(
        cls, prior: Covariance, x: Bools, y: Floats, pool: Standouts | None = None, factor: Factor | None = None
    ) -> "Posterior":
        """Condition on the values `y`, with the terms and variances of an earlier fit if one is given."""
        factor = factor or Factor.of(prior.within(x))
        terms, variances = (pool.terms, pool.variances) if pool else (np.empty((0, 0), np.int32), np.empty(0))
        return cls(prior, x, factor, Standouts.of(terms, variances, x, y, factor))

    def searched(self, base: Covariance, rounds: int) -> "Posterior":
        """Look for terms that stand out. `base` is the prior that was fitted without any."""
        return replace(self, standouts=search(self.standouts, base, self.x, self.factor, rounds))

    def extended(self, x: Bools, y: Floats) -> "Posterior":
        """Condition on more rows, with the prior and the terms as they are."""
        old, seen = self.standouts, self.factor.whiten(self.prior.between(self.x, x))
        corner = Factor.of(self.prior.within(x) - seen.T @ seen)
        features = corner.whiten(parities(BitMatrix.from_rows(x), old.terms) - seen.T @ old.features)
        standouts = old.extended(features, corner.whiten(y - old.target @ seen))
        return Posterior(self.prior, np.concatenate([self.x, x]), self.factor.bordered(seen, corner), standouts)

    @cached_property
    def dual(self) -> Floats:
        """The weight of each row's covariance in the mean."""
        return self.factor.dual(self.standouts.residual)

    @cached_property
    def sparse(self) -> Spectrum:
        """The standout terms."""
        return Spectrum(self.prior.n, self.standouts.terms, self.standouts.coefficients)

    def predict(self, x: Bools) -> Floats:
        """Give the mean at rows that it was not given."""
        parts = [self.prior.between(x[at : at + _ROWS], self.x) @ self.dual for at in range(0, len(x), _ROWS)]
        return np.concatenate(parts) + self.sparse(x)

    def variance(self, x: Bools) -> Floats:
        """Give the variance of the values at new rows, in the units of `y`."""
        before = self.prior.within(x).diagonal()
        return self.standouts.scale * np.maximum(before + self.values(x).variance_change(), 1e-12 * before)

    def values(self, x: Bools) -> Projection:
        """Project the values at new rows."""
        return self._project(self.prior.between(self.x, x), parities(BitMatrix.from_rows(x), self.standouts.terms).T)

    @cached_property
    def shapley(self) -> Projection:
        """The projection of the centred Shapley values."""
        loadings = indices.shapley_shares(self.standouts.terms, self.prior.n)
        return self._project(self._shapley_covariance, loadings - loadings.mean(axis=1, keepdims=True))

    def shapley_mean(self) -> Floats:
        """Give the centred Shapley values of the mean."""
        sparse = self.sparse.shapley()
        return self.dual @ self._shapley_covariance + sparse - sparse.mean()

    def shapley_variance(self) -> Floats:
        """Give the posterior variance of each Shapley value, in the units of `y`."""
        before = integrals.shapley_variance(self.prior)
        return self.standouts.scale * np.maximum(before + self.shapley.variance_change(), 1e-12 * np.abs(before))

    @cached_property
    def _shapley_covariance(self) -> Floats:
        return integrals.shapley_covariance(self.prior, self.x)

    def _project(self, covariance: Floats, loadings: Floats) -> Projection:
        seen = self.factor.whiten(covariance)
        return Projection(seen, self.standouts.factor.whiten(loadings - self.standouts.features.T @ seen))
