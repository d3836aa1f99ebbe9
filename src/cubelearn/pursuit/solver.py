"""The one solver: a Newton step for the coefficients, with the prior and the noise fitted on the way."""

from dataclasses import replace

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.quadratic import Quadratic, total_loss

# On the standard scale. Below it, rounding errors in the sums would pass for signal.
LEAST_NOISE = 1e-8
STRONG = 20.0
SETTLED = 0.02
NOISE_ROWS = 4.0


def improve(sample: Sample[Block], fit: Fit, updates: int, relink: bool = False) -> Fit:
    """Take one Newton step, after updating the prior so many times. With `relink`, move the link too."""
    quadratic = Quadratic.around(sample, fit.predictor)
    pool, prior, likelihood = fit.pool, fit.prior, fit.likelihood
    variances, adaptation, noise = fit.variances, pool.adaptation, likelihood.noise
    means, shares = _posterior(quadratic, variances, noise)
    for _ in range(updates):
        squares = means**2 / variances
        teaching = pool.teaching | (squares > STRONG * (1 - shares))
        prior, adaptation, variances = prior.updated(pool.terms, adaptation, squares, shares, teaching)
        if likelihood.noisy:
            noise = _noise(quadratic, means, shares, noise, likelihood.noise)
        means, shares = _posterior(quadratic, variances, noise)
    surprise = means**2 / (variances * shares * (1 - shares))
    if not quadratic.exact:
        means, misfit = _descend(sample, fit, quadratic, means, noise / variances)
        likelihood = likelihood.refitted(misfit) if relink else likelihood
    pool = replace(
        pool,
        coefficients=means,
        adaptation=adaptation,
        information=quadratic.diagonal / noise,
        surprise=surprise,
        shares=shares,
    )
    return replace(fit, pool=pool, prior=prior, likelihood=replace(likelihood, noise=noise), quadratic=quadratic)


def settle(sample: Sample[Block], fit: Fit, steps: int, updates: int = 0, relink: bool = False) -> Fit:
    """Take Newton steps on a fixed pool until they change little."""
    for _ in range(steps):
        before = fit.pool.coefficients
        fit = improve(sample, fit, updates, relink)
        moved = (fit.pool.coefficients - before) ** 2 @ fit.pool.information
        if fit.exact or moved < SETTLED * (1 + fit.pool.shares.sum()):
            break
    return fit


def _posterior(quadratic: Quadratic, variances: Floats, noise: float) -> tuple[Floats, Floats]:
    means, shares = quadratic.solve(variances, noise)
    return means, shares.clip(1e-12, 1 - 1e-12)


def _noise(quadratic: Quadratic, means: Floats, shares: Floats, noise: float, before: float) -> float:
    """Divide the squared residuals among the rows that the fit has not used up."""
    free = max(quadratic.misfit[1] - shares.sum(), 0.0)
    estimate = (max(quadratic.squares(means), 0.0) + NOISE_ROWS * noise) / (free + NOISE_ROWS)
    return float(max(estimate, LEAST_NOISE, 0.0 if quadratic.exact else 0.25 * before))


def _descend(
    sample: Sample[Block], fit: Fit, quadratic: Quadratic, means: Floats, penalties: Floats
) -> tuple[Floats, Floats]:
    """Halve the step until it lowers the penalised loss. Give the coefficients, and the sums of misfit there."""
    before = quadratic.loss + 0.5 * penalties @ quadratic.origin**2
    for _ in range(8):
        loss, misfit = sample.sum(total_loss, replace(fit.predictor, coefficients=means))
        if loss + 0.5 * penalties @ means**2 <= before * (1 + 1e-9):
            return means, misfit
        means = 0.5 * (means + quadratic.origin)
    return quadratic.origin, quadratic.misfit
