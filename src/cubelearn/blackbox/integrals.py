"""Sums of the prior over the whole cube, in closed form.

A Shapley value is an integral, over p, of a derivative of f's mean under independent bits of probability p. A product
kernel's mean is a product, so each such sum costs a few matrix products. Shapley values are centred here: their mean
is (f(all) - f(none)) / n, which is known.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from scipy.special import beta

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits.walsh import walsh
from cubelearn.blackbox.covariance import RATES, Covariance, signs


def shapley_covariance(prior: Covariance, x: Bools) -> Floats:
    """Give the covariance of the value at each row with each centred Shapley value."""
    weights = prior.sizes.steps * prior.node_profile
    out = np.zeros(x.shape)
    for scale, factors, means in _kernels(prior):
        products = _products(x, means) * (scale * weights)
        slopes = (factors[1] - factors[0])[:, None] / means
        out += np.where(x, products @ slopes[1], products @ slopes[0])
    out *= prior.profile[x.sum(axis=1), None]
    out += (prior.noise * prior.sizes.weight)[x.sum(axis=1), None] * x - 2 * prior.linear * signs(x)
    return out - out.mean(axis=1, keepdims=True)


def shapley_variance(prior: Covariance) -> Floats:
    """Give the variance of each centred Shapley value."""
    n, sizes = prior.n, prior.sizes
    weights, chances = sizes.steps * prior.node_profile, np.stack([1 - sizes.nodes, sizes.nodes])
    own, rows = np.zeros(n), np.zeros(n)  # The diagonal and the row sums of the covariance before centring.
    for scale, factors, means in _kernels(prior):
        slopes = factors[1] - factors[0]
        for weight, mean in zip(weights, means.swapaxes(0, 1), strict=True):
            both = chances.T @ mean
            left, right = chances.T @ slopes / both, (mean[1] - mean[0]) / both
            products = scale * weight * weights * np.exp(np.log(both).sum(axis=1))
            diagonal = products @ ((slopes[1] - slopes[0]) / both)
            own += diagonal
            rows += diagonal + products @ (left * (right.sum(axis=1, keepdims=True) - right))
    share = np.arange(n + 1) / n
    noise = (prior.noise * sizes.weight * sizes.mass) @ (share * (1 - share))
    return own - 2 * rows / n + rows.sum() / n**2 + 4 * prior.linear * (1 - 1 / n) + noise


def pair_interactions(prior: Covariance, x: Bools, dual: Floats, chosen: Ints) -> Floats:
    """Give the Shapley interaction indices, among the chosen variables, of the mean that `dual` weights make."""
    n, sizes, size = prior.n, prior.sizes, x.sum(axis=1)
    # The other n - 2 variables meet the profile shifted by how many of the pair are on.
    shifts = np.column_stack([prior.profile[on : on + n - 1] - prior.profile[1:-1] for on in range(3)])
    corrections = np.linalg.lstsq(sizes.blur / prior.profile[1:-1, None], shifts / prior.profile[1:-1, None], 1e-7)[0]
    weights = sizes.steps[:, None] * (prior.node_profile[:, None] + corrections)
    bits, pull = x[:, chosen], dual * prior.profile[size]
    out = np.zeros((len(chosen), len(chosen)))
    for scale, factors, means in _kernels(prior):
        products = _products(x, means) * (scale * pull[:, None])
        for node, weight in enumerate(weights):
            ratios = (factors / means[:, node])[..., chosen]
            off, on = (np.where(bits, ratio[1], ratio[0]) for ratio in ratios)
            out += _second_difference(off, on, products[:, node, None] * weight)
    others = size[:, None] - np.arange(3)
    kept = others.clip(0, n - 2)
    spikes = (dual * prior.noise[size])[:, None] * np.where(others == kept, beta(kept + 1, n - 1 - kept), 0)
    trend = prior.trend @ np.bincount(size, dual, n + 1)
    out += _second_difference((~bits).astype(np.float64), bits.astype(np.float64), spikes)
    return out + (trend[n] - trend[n - 1] - trend[1] + trend[0]) / (n - 1)


def tabulate(prior: Covariance, x: Bools, dual: Floats) -> Floats:
    """Give, at all 2**n inputs, the mean that `dual` weights make, without noise."""
    n, size = prior.n, np.bitwise_count(np.arange(1 << prior.n))
    spikes = np.bincount(x @ (1 << np.arange(n)), dual * prior.amplitude(x), 1 << n)
    variances = np.zeros(1 << n)
    for scale, rate in zip(prior.scales, RATES, strict=True):
        near = np.exp(-rate * prior.reach)
        variances += scale * _table(np.multiply, (1 + near) / 2, (1 - near) / 2)
    amplitude = prior.profile[size] * np.exp(_table(np.add, -prior.tilt / 2, prior.tilt / 2))
    slopes = prior.linear * (dual @ signs(x))
    trend = prior.trend @ np.bincount(x.sum(axis=1), dual, n + 1)
    return amplitude * walsh(variances * walsh(spikes)) + _table(np.add, slopes, -slopes) + trend[size]


def _kernels(prior: Covariance) -> Iterator[tuple[float, Floats, Floats]]:
    """Yield each kernel's scale, its factors [bit, other bit, variable] and their means [other bit, node, variable]."""
    tilts = np.exp(np.outer([-0.5, 0.5], prior.tilt))
    p = prior.sizes.nodes[:, None]
    for scale, rate in zip(prior.scales, RATES, strict=True):
        near = np.exp(-np.minimum(rate * prior.reach, 300))
        factors = tilts[:, None] * tilts * np.where(np.eye(2, dtype=bool)[..., None], 1, near)
        yield scale, factors, (1 - p) * factors[0][:, None] + p * factors[1][:, None]


def _products(x: Bools, means: Floats) -> Floats:
    """Multiply the means that each row's bits pick, at each node."""
    logs = np.log(means)
    return np.exp(x @ (logs[1] - logs[0]).T + logs[0].sum(axis=1))


def _second_difference(off: Floats, on: Floats, weights: Floats) -> Floats:
    """Sum on·on - on·off - off·on + off·off over the rows, each weighted by the column for how many are on."""
    neither, one, both = weights.T[..., None]
    return on.T @ (both * on - one * off) + off.T @ (neither * off - one * on)


def _table(combine: np.ufunc, off: Floats, on: Floats) -> Floats:
    """Combine one value for each variable, at all 2**n inputs."""
    return reduce(lambda low, high: combine.outer(high, low).ravel(), np.column_stack([off, on]))
