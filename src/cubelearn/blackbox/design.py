"""Which inputs to query next."""

import numpy as np
from scipy.linalg import blas

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.blackbox.integrals import shapley_covariance
from cubelearn.blackbox.posterior import Posterior
from cubelearn.blackbox.sampling import draw, fresh, keys_of
from cubelearn.blackbox.sizes import hats

_MOST_TARGETS = 64
_LEAST_CANDIDATES = 400


def shapley_shares(n: int) -> Floats:
    """Give the share of queries that each size deserves if f varies equally at all sizes."""
    size = np.arange(n + 1)
    return 1 / np.sqrt(np.maximum(size * (n - size), 1))


def paired(seen: Bools, count: int, rng: np.random.Generator) -> Bools:
    """Draw inputs, each followed by its complement if that is new: even terms then leave the Shapley values alone."""
    drawn = draw(seen, count, shapley_shares(seen.shape[1]), rng)
    return fresh(np.stack([drawn, ~drawn], axis=1).reshape(-1, seen.shape[1]), set(keys_of(seen)))[:count]


def informative(posterior: Posterior, seen: Bools, count: int, rng: np.random.Generator) -> Bools:
    """Choose, from random inputs and the queries' complements, those that cut the Shapley values' variance most."""
    prior, n = posterior.prior, posterior.prior.n
    drawn = paired(seen, max(2 * count, _LEAST_CANDIDATES), rng)
    candidates = fresh(np.concatenate([drawn, ~seen]), set(keys_of(seen)))
    values = posterior.values(candidates)
    targets = shapley_covariance(prior, candidates) + values.change(posterior.shapley)
    if n > _MOST_TARGETS:  # A random projection keeps each candidate's total.
        targets = targets @ rng.standard_normal((n, _MOST_TARGETS))
    return candidates[_choose(targets, prior.within(candidates) + values.change(values), count)]


def spread_by_size(posterior: Posterior, seen: Bools, rng: np.random.Generator) -> Floats:
    """Give the standard deviation of a new value of each size, smoothed over sizes."""
    n = posterior.prior.n
    probes = draw(seen, 256, shapley_shares(n), rng)
    basis = hats(np.arange(n + 1.0), np.linspace(0, n, min(n + 1, 11)))
    weights, variances = basis[probes.sum(axis=1)], posterior.variance(probes)
    return np.sqrt(basis @ ((variances @ weights + 0.2 * variances.mean()) / (weights.sum(axis=0) + 0.2)))


def _choose(targets: Floats, covariance: Floats, count: int) -> Ints:
    """Pick candidates one by one, each explaining the most of the targets given those before it.

    `targets` holds each candidate's covariance with each target.
    """
    targets, variances = np.array(targets, order="F"), covariance.diagonal().copy()
    floor = np.maximum(1e-9 * variances, 1e-300)
    rows, picks = np.empty((count, len(variances))), np.empty(count, np.intp)
    for step in range(count):
        gains = np.einsum("ij,ij->i", targets, targets) * (variances > floor) / np.maximum(variances, floor)
        gains[picks[:step]] = -1
        picks[step] = best = gains.argmax()
        root = np.sqrt(variances[best]) if variances[best] > floor[best] else np.inf
        rows[step] = row = (covariance[best] - rows[:step, best] @ rows[:step]) / root
        targets = blas.dger(-1 / root, row, targets[best].copy(), a=targets, overwrite_a=1)
        variances -= row * row
    return picks
