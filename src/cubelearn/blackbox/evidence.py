"""Fit the prior to the queries, by Newton steps on the evidence with the average information matrix."""

from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import BitMatrix
from cubelearn.blackbox import covariance as layout
from cubelearn.blackbox.covariance import Covariance
from cubelearn.blackbox.factor import Factor
from cubelearn.blackbox.posterior import Posterior
from cubelearn.blackbox.standouts import Standouts, parities

_MOST_TUNED = 300  # With more variables than this, they all share one reach and one tilt.
_TRIES = ((0.1, 2.5), (2.0, 1.0), (30.0, 0.3))  # The damping and the longest move of a step, until one gains.
_ENOUGH = 1.0  # The gain in log evidence below which steps stop.
_SPREAD_INERTIA = 2.0  # Imaginary variables that hold each spread near its default.
_WIDEST_SPREADS = (3.0, 1.0)


@dataclass(frozen=True)
class _Trial:
    covariance: Covariance
    factor: Factor
    whitened: Floats

    def loss(self, precision: Floats) -> float:
        """Give the negative log of the evidence times the parameters' prior."""
        offset = _offset(self.covariance)[: len(precision)]
        fit = self.whitened @ self.whitened + offset @ precision @ offset
        return float(fit / 2 + self.factor.half_log_determinant())


def tune(covariance: Covariance, x: Bools, y: Floats, steps: int, pool: Standouts | None = None) -> Posterior:
    """Raise the evidence for `y`, which also holds the terms of `pool`, and give the posterior."""
    features = parities(BitMatrix.from_rows(x), pool.terms) * np.sqrt(pool.variances) if pool else np.empty((len(x), 0))
    fixed = features @ features.T if pool else None

    def attempt(tried: Covariance) -> _Trial:
        matrix = tried.within(x)
        if fixed is not None:
            matrix += fixed
        factor = Factor.of(matrix)
        return _Trial(tried, factor, factor.whiten(y))

    n, best = covariance.n, attempt(covariance)
    free = layout.SHARED + 2 * n * (n <= _MOST_TUNED)
    for _ in range(steps):
        start, dual, parameters = best, best.factor.dual(best.whitened), best.covariance.parameters
        moves, traces = start.covariance.derivatives(x, start.factor.inverse(), dual)
        whitened = start.factor.whiten(np.ascontiguousarray(moves[:, :free]))
        information, slope = whitened.T @ whitened / 2, (dual @ moves - traces)[:free] / 2
        spreads = _spreads(start.covariance, information, slope)
        precision = _hyperprior(Covariance(n, parameters, spreads))
        gradient = slope - precision @ _offset(start.covariance)[:free]
        for damping, longest in _TRIES:
            step = _bounded_step(information + precision + damping * np.eye(free), gradient, longest)
            trial = attempt(Covariance(n, parameters + np.pad(step, (0, len(parameters) - free)), spreads))
            if trial.loss(precision) < start.loss(precision):
                best = trial
                break
        if start.loss(precision) - best.loss(precision) < _ENOUGH:
            break
    return Posterior.of(best.covariance, x, y, pool, None if pool else best.factor)


def _bounded_step(curvature: Floats, gradient: Floats, longest: float) -> Floats:
    """Give Newton's step, stiffening each parameter that would move too far so that the others allow for it."""
    for tries_left in (2, 1, 0):
        factor = Factor.of(curvature.copy())
        step = factor.solve(gradient)
        excess = np.maximum(np.abs(step) / longest - 1, 0)
        if excess.max() < 0.1 or not tries_left:
            break
        curvature = curvature + np.diag(excess / factor.inverse_diagonal())
    return step.clip(-longest, longest)


def _spreads(covariance: Covariance, information: Floats, slope: Floats) -> Floats:
    """Estimate how much the variables differ in reach and in tilt, by MacKay's rule on the local quadratic."""
    n, spreads = covariance.n, covariance.spreads
    if n > _MOST_TUNED:
        return spreads
    pull = slope + information @ _offset(covariance)
    for _ in range(2):
        precision = _hyperprior(Covariance(n, covariance.parameters, spreads))
        factor = Factor.of(information + precision)
        squares = (factor.solve(pull)[layout.SHARED :] ** 2).reshape(2, n).sum(axis=1)
        determined = (1 - factor.inverse_diagonal() * precision.diagonal())[layout.SHARED :].reshape(2, n).sum(axis=1)
        estimates = (squares + _SPREAD_INERTIA * Covariance.default(n).spreads) / (determined + _SPREAD_INERTIA)
        spreads = np.minimum(estimates, _WIDEST_SPREADS)
    return spreads


def _offset(covariance: Covariance) -> Floats:
    return covariance.parameters - Covariance.default(covariance.n).parameters


def _hyperprior(covariance: Covariance) -> Floats:
    """Give the precision of the normal prior on the parameters that are tuned."""
    shared = np.full(layout.SHARED, 0.02)
    shared[layout.NOISE], shared[layout.PROFILE] = 0.004, 0.1
    shared[layout.COMMON_REACH], shared[layout.COMMON_TILT] = 1.0, 0.5
    own = np.repeat(1 / covariance.spreads, covariance.n if covariance.n <= _MOST_TUNED else 0)
    precision = np.diag(np.r_[shared, own])
    for knots, stiffness in ((layout.NOISE, 0.25), (layout.PROFILE, 0.5)):
        differences = np.diff(np.eye(knots.stop - knots.start), axis=0)
        precision[knots, knots] += stiffness * differences.T @ differences
    return precision
