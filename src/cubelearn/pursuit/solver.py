"""The one solver: a Newton step for the coefficients, with the prior and the noise fitted on the way."""

import numpy as np
from msgspec.structs import replace

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.pursuit.moments import total_loss
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.prior import EDGE, STRONG
from cubelearn.pursuit.quadratic import Quadratic

# On the standard scale. Below it, rounding errors in the sums would pass for signal.
_LEAST_NOISE = 1e-8
# Imaginary rows that hold the noise where it was, so that it does not collapse when few rows are left free.
_NOISE_ROWS = 4.0
# A step is small if its squared length in standard errors is this share of the coefficients determined.
_SETTLED = 0.03


def improve(sample: Sample[Block], fit: Fit, updates: int, relink: bool = False) -> Fit:
    """Take one Newton step, after updating the prior so many times. With `relink`, move the link too.

    The coefficients are the step's own. After an update the shares are its estimates, which spares an inverse.
    """
    quadratic = Quadratic.around(sample, fit.predictor)
    noise = fit.likelihood.noise
    offsets, shares = _posterior(quadratic, fit, noise)
    for left in reversed(range(updates)):
        if quadratic.exact:
            noise = _noise(
                quadratic.squares(fit.expected + offsets), quadratic.misfit[1] - _used(fit, offsets, shares), noise
            )
        fit, shares = _with_better_prior(fit, offsets, shares)
        if left:
            offsets, shares = _posterior(quadratic, fit, noise)
        else:
            offsets = quadratic.offsets(fit.expected, fit.variances, noise)
    variances, means, information = fit.variances, fit.expected + offsets, quadratic.diagonal / noise
    if quadratic.exact:
        loss = 0.5 * quadratic.squares(means)
    else:
        means, loss, misfit = _descend(sample, fit, quadratic, means)
        if fit.likelihood.noisy and updates:
            noise = _noise(misfit[0], misfit[1] - _used(fit, offsets, shares), noise)
    surprise = (fit.expected * shares + offsets) ** 2 / (variances * shares * (1 - shares))
    gain = (quadratic.loss - loss) / fit.likelihood.noise
    pool = replace(fit.pool, coefficients=means, information=information, surprise=surprise, shares=shares)
    fit = replace(fit, pool=pool, likelihood=fit.likelihood.with_noise(noise), gain=gain, quadratic=quadratic)
    if relink and not quadratic.exact:
        likelihood, shift, stretch = fit.likelihood.refitted(misfit, shares.sum())
        fit = replace(fit, likelihood=likelihood).stretched(stretch).with_constant(stretch * means[0] + shift)
    return fit


def settle(sample: Sample[Block], fit: Fit, steps: int, updates: int = 0, relink: bool = False) -> Fit:
    """Take Newton steps on a fixed pool until they change little."""
    for _ in range(steps):
        before = fit.pool.coefficients
        fit = improve(sample, fit, updates, relink)
        moved = (fit.pool.coefficients - before) ** 2 @ fit.pool.information
        if fit.exact or moved < _SETTLED * (1 + fit.pool.shares.sum()):
            break
    return fit


def _posterior(quadratic: Quadratic, fit: Fit, noise: float) -> tuple[Floats, Floats]:
    offsets, shares = quadratic.solve(fit.expected, fit.variances, noise)
    return offsets, np.minimum(np.maximum(shares, EDGE), 1 - EDGE)


def _with_better_prior(fit: Fit, offsets: Floats, shares: Floats) -> tuple[Fit, Floats]:
    pool, largest = fit.pool, fit.likelihood.largest
    expectations = fit.expectations and fit.expectations.updated(
        pool.terms, fit.expected + offsets, fit.variances, shares
    )
    prior, adaptation, shares = fit.prior.updated(pool.terms, pool.adaptation, largest, offsets, shares, pool.teaching)
    return replace(fit, pool=replace(pool, adaptation=adaptation), prior=prior, expectations=expectations), shares


def _used(fit: Fit, offsets: Floats, shares: Floats) -> float:
    """Count the rows that the terms use up. One that was picked for its luck uses all that it explains."""
    explained = offsets**2 / (fit.variances * (1 - shares))
    lucky = ~fit.pool.teaching & (explained < STRONG)
    return float(np.where(lucky, np.maximum(shares, explained * (2 - shares)), shares).sum())


def _noise(squares: float, free: float, before: float) -> float:
    """Divide the squared residuals among the rows that the fit has not used up."""
    return float(max((max(squares, 0.0) + _NOISE_ROWS * before) / (max(free, 0.0) + _NOISE_ROWS), _LEAST_NOISE))


def _descend(sample: Sample[Block], fit: Fit, quadratic: Quadratic, means: Floats) -> tuple[Floats, float, Floats]:
    """Halve the step until it lowers the penalised loss. Give the coefficients, and the loss and misfit there."""
    penalties = 0.5 * fit.likelihood.noise / fit.variances
    before = quadratic.loss + penalties @ (quadratic.origin - fit.expected) ** 2
    for _ in range(8):
        loss, misfit = sample.sum(total_loss, replace(fit.predictor, coefficients=means))
        if loss + penalties @ (means - fit.expected) ** 2 <= before + 1e-9 * abs(before):
            return means, loss, misfit
        means = 0.5 * (means + quadratic.origin)
    return quadratic.origin, quadratic.loss, quadratic.misfit
