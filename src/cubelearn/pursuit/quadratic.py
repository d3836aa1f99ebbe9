"""The loss to second order around a fit, and the Gaussian posterior that it gives."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from scipy.linalg import blas, lapack

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.pursuit.moments import curvatures_of, moments_of, roots_of
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.triangles import cholesky, inverted

# On a tall sample the Hessian comes from drawn rows: about this many for each conjunction, by their curvature.
# The gradient is exact, so Newton's steps still end at the same place.
_ROWS_PER_CONJUNCTION = 150
_TALL = 60_000
# Where steps are repeated anyway, curvatures are rounded if that pays: on so many rows that set this share of bits.
_ROUNDED, _DENSE = 1500, 0.06
# Where all rows weigh the same, popcounts of all of them are cheaper still, up to this many conjunctions.
_MOST_COUNTED = 800


class Quadratic(Struct, frozen=True, dict=True):
    """The loss near `origin`. Its Hessian is `matrix` or, with fewer rows than terms, `matrix` · `matrix`ᵀ.

    Attributes:
        gradient: The slope downhill.
        residuals: In that second case only, the row values that `matrix` turns into the gradient.
        misfit: The likelihood's sums at the origin.
        exact: Whether this is the loss itself.
    """

    origin: Floats
    loss: float
    gradient: Floats
    misfit: Floats
    exact: bool
    matrix: Floats
    residuals: Floats | None = None

    @classmethod
    def around(cls, sample: Sample[Block], predictor: Predictor) -> "Quadratic":
        """Expand the loss where the predictor stands."""
        origin, basis = predictor.coefficients, predictor.basis
        exact = predictor.likelihood.quadratic and not predictor.stated  # Stated errors tie the weights to the noise.
        if sample.rows < 0.6 * len(origin):
            loss, misfit, roots, parts = sample.sum(roots_of, predictor)
            root, residuals = np.hstack(roots), np.concatenate(parts)
            return cls(origin, loss, root @ residuals, misfit, exact, root, residuals)
        chances = None
        counted = exact and len(basis.subsets) <= _MOST_COUNTED and not sample.sum(_is_weighted)
        if not counted and sample.rows > max(_TALL, 2 * _ROWS_PER_CONJUNCTION * len(basis.subsets)):
            share = min(1.0, _TALL / sample.rows)
            chances = _ROWS_PER_CONJUNCTION * share / np.maximum(sample.sum(curvatures_of, predictor, share), 1e-9)
        rounded = not exact and sample.rows > _ROUNDED and basis.ones > _DENSE * len(basis.subsets)
        loss, misfit, gradient, moments = sample.sum(moments_of, predictor, rounded, chances)
        hessian = basis.products(basis.products(moments).T)
        return cls(origin, loss, basis.products(gradient), misfit, exact and chances is None, hessian)

    @cached_property
    def diagonal(self) -> Floats:
        """The Hessian's diagonal."""
        if self.residuals is not None:
            return np.vecdot(self.matrix, self.matrix)
        return np.maximum(np.diag(self.matrix), 0)

    def squares(self, coefficients: Floats) -> float:
        """Foretell the squared residuals at other coefficients."""
        step = coefficients - self.origin
        bend = np.sum((step @ self.matrix) ** 2) if self.residuals is not None else step @ self.matrix @ step
        return float(self.misfit[0] - 2 * self.gradient @ step + bend)

    def solve(self, expected: Floats, variances: Floats, noise: float) -> tuple[Floats, Floats]:
        """Give how far the posterior means lie from the prior's, and the share of each that the data determine."""
        scales = np.sqrt(variances / noise)
        factor, scaled = self._factor(scales)
        offsets, whitener = self._offsets(expected, scales, factor, scaled), inverted(factor)
        if scaled is None:
            return offsets, 1 - np.vecdot(whitener.T, whitener.T)
        whitened = blas.dtrmm(1.0, whitener, scaled.T, lower=True, overwrite_b=True).T
        return offsets, np.vecdot(whitened, whitened)

    def offsets(self, expected: Floats, variances: Floats, noise: float) -> Floats:
        """Give the first part of `solve` alone, at under half its cost."""
        scales = np.sqrt(variances / noise)
        return self._offsets(expected, scales, *self._factor(scales))

    def covariance_root(self, variances: Floats, noise: float) -> Floats:
        """Give R, terms by terms, for which R · Rᵀ is the posterior covariance."""
        hessian = self.matrix if self.residuals is None else self.matrix @ self.matrix.T
        return (inverted(_scaled_factor(hessian, np.sqrt(variances / noise))) * np.sqrt(variances)).T

    def _factor(self, scales: Floats) -> tuple[Floats, Floats | None]:
        """Factor the precision of the terms or, with fewer rows, the covariance of those. Give the scaled root too."""
        if self.residuals is None:
            return _scaled_factor(self.matrix, scales), None
        scaled = self.matrix * scales[:, None]
        return cholesky((scaled.T @ scaled).T, 1e-14), scaled

    def _offsets(self, expected: Floats, scales: Floats, factor: Floats, scaled: Floats | None) -> Floats:
        pull = (self.origin - expected) @ self.matrix
        if scaled is None or self.residuals is None:
            return scales * lapack.dpotrs(factor, scales * (self.gradient + pull), lower=True)[0]
        return scales * (scaled @ lapack.dpotrs(factor, self.residuals + pull, lower=True)[0])


def _scaled_factor(hessian: Floats, scales: Floats) -> Floats:
    scaled = hessian * scales
    scaled *= scales[:, None]
    return cholesky(scaled.T, 1e-11)


def _is_weighted(block: Block) -> int:
    return int(block.weight is not None)
