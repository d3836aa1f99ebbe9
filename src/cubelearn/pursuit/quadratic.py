"""The loss to second order around a fit, from sums over blocks, and the Gaussian posterior that it gives."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct
from scipy.linalg import blas, lapack

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.sample import drawn
from cubelearn.bits.weighted import weighted_gram
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.predictor import Predictor

# On a tall sample the Hessian comes from drawn rows: about this many for each conjunction, by their curvature.
# The gradient is exact, so Newton's steps still end at the same place.
_ROWS_PER_CONJUNCTION = 150
_TALL = 60_000
# With more rows than this, where steps are taken until they settle anyway, their curvatures are rounded.
_ROUNDED = 1500
# Where all rows weigh the same, popcounts of all of them are cheaper still, up to this many conjunctions.
_MOST_COUNTED = 800
_SMALL_TRIANGLE = 64
# In variances.
_FARTHEST = 9.0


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
            loss, misfit, roots, parts = sample.sum(_roots, predictor)
            root, residuals = np.hstack(roots), np.concatenate(parts)
            return cls(origin, loss, root @ residuals, misfit, exact, root, residuals)
        chances = None
        counted = exact and len(basis.subsets) <= _MOST_COUNTED and not sample.sum(_is_weighted)
        if not counted and sample.rows > max(_TALL, 2 * _ROWS_PER_CONJUNCTION * len(basis.subsets)):
            share = min(1.0, _TALL / sample.rows)
            chances = _ROWS_PER_CONJUNCTION * share / np.maximum(sample.sum(_curvatures, predictor, share), 1e-9)
        loss, misfit, gradient, moments = sample.sum(_moments, predictor, not exact and sample.rows > _ROUNDED, chances)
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
        offsets, whitener = self._offsets(expected, scales, factor, scaled), _inverted(factor)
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
        factor = _scaled_factor(
            self.matrix if self.residuals is None else self.matrix @ self.matrix.T, variances / noise
        )
        return (_inverted(factor) * np.sqrt(variances)).T

    def _factor(self, scales: Floats) -> tuple[Floats, Floats | None]:
        """Factor the precision of the terms or, with fewer rows, the covariance of those. Give the scaled root too."""
        if self.residuals is None:
            return _scaled_factor(self.matrix, scales**2), None
        scaled = self.matrix * scales[:, None]
        return _cholesky((scaled.T @ scaled).T, 1e-14), scaled

    def _offsets(self, expected: Floats, scales: Floats, factor: Floats, scaled: Floats | None) -> Floats:
        pull = (self.origin - expected) @ self.matrix
        if scaled is None or self.residuals is None:
            return scales * lapack.dpotrs(factor, scales * (self.gradient + pull), lower=True)[0]
        return scales * (scaled @ lapack.dpotrs(factor, self.residuals + pull, lower=True)[0])


def _scaled_factor(hessian: Floats, odds: Floats) -> Floats:
    scales = np.sqrt(odds)
    scaled = hessian * scales
    scaled *= scales[:, None]
    return _cholesky(scaled.T, 1e-11)


def _cholesky(matrix: Floats, rounding: float) -> Floats:
    """Give L for L·Lᵀ = I + matrix, of which only the lower triangle is read. The matrix is overwritten."""
    diagonal = matrix.ravel("K")[:: len(matrix) + 1]
    # The second part outweighs relative rounding errors, which could make a singular matrix slightly negative.
    diagonal += 1 + rounding * np.abs(diagonal)
    factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The posterior's precision is not positive definite.")
    return factor


def _inverted(lower: Floats) -> Floats:
    """Invert a triangle in place, by halves: OpenBLAS's own routine runs at half the speed of its products."""
    if len(lower) <= _SMALL_TRIANGLE:
        lower[...] = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        return lower
    half = len(lower) // 2
    corner = blas.dtrmm(-1.0, _inverted(lower[:half, :half]), lower[half:, :half], side=1, lower=True)
    lower[half:, :half] = blas.dtrmm(1.0, _inverted(lower[half:, half:]), corner, lower=True, overwrite_b=True)
    return lower


def total_loss(block: Block, predictor: Predictor) -> tuple[float, Floats]:
    """Give a block's loss, and the likelihood's sums of misfit."""
    return _totals(block, predictor, *predictor.rows(block)[1:])


def _totals(block: Block, predictor: Predictor, eta: Floats, weights: Floats) -> tuple[float, Floats]:
    likelihood = predictor.likelihood
    # A row whose stated error swamps the noise says little about the noise: its trust counts twice.
    telling = weights if block.error is None else weights**2 / block.weights
    return float(weights @ likelihood.loss(block.y, eta)), likelihood.misfit(block.y, eta, telling)


def _newton(block: Block, likelihood: Likelihood, eta: Floats) -> tuple[Floats, Floats]:
    """Give scores and curvatures, with no row pulling from farther than a few standard deviations.

    A row that is predicted wrongly and surely has next to no curvature. The quadratic would promise a boundless gain
    from it, and the prior would be fitted to that promise.
    """
    score, curvature = likelihood.newton(block.y, eta)
    return score, curvature if likelihood.quadratic else np.maximum(
        curvature, score**2 / (_FARTHEST * likelihood.noise)
    )


def _is_weighted(block: Block) -> int:
    return int(block.weight is not None)


def _curvatures(block: Block, predictor: Predictor, share: float) -> Floats:
    """Sum the curvature within each conjunction, over a share of the rows."""
    block = block.select(drawn(block, share, 2))
    conjunctions, eta, weights = predictor.rows(block)
    return conjunctions.sums(weights * _newton(block, predictor.likelihood, eta)[1])


def _roots(block: Block, predictor: Predictor) -> tuple[Any, ...]:
    conjunctions, eta, weights = predictor.rows(block)
    score, curvature = _newton(block, predictor.likelihood, eta)
    scales = np.sqrt(weights * curvature)
    root = predictor.basis.products(scales * conjunctions.to_rows().T)
    return *_totals(block, predictor, eta, weights), [root], [weights * score / scales]


def _moments(block: Block, predictor: Predictor, rounded: bool, chances: Floats | None) -> tuple[Any, ...]:
    conjunctions, eta, weights = predictor.rows(block)
    score, curvature = _newton(block, predictor.likelihood, eta)
    gradient, curvature = conjunctions.sums(weights * score), weights * curvature
    if chances is not None:
        curvature = _rounded(block, curvature, np.exp2(2 * np.floor(-np.log2(conjunctions.dot(chances)) / 2)))
    elif rounded:
        curvature = _rounded(block, curvature, 0.0)
    return *_totals(block, predictor, eta, weights), gradient, weighted_gram(conjunctions, curvature)


def _rounded(block: Block, curvature: Floats, least: Floats | float) -> Floats:
    """Round at random, without bias, to powers of 2, whose rows popcounts can sum. Below `least`, round to it or 0."""
    step = np.maximum(np.ldexp(0.5, np.frexp(curvature)[1]), least)
    return step * np.floor(curvature / step + uniforms(block.index, seed=1))
