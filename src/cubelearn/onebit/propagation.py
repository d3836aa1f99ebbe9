"""Reinforced expectation propagation. It keeps the weights' whole covariance, so correlated examples do not upset it.

Each weight and each margin has a site: a Gaussian, as a precision and a shift, that stands in for "is ±1" or "holds".
"""

import numpy as np
from scipy.special import erfcx

from cubelearn.arrays import Floats
from cubelearn.bits.packing import pack
from cubelearn.bits.threads import serial_blas
from cubelearn.onebit.system import Search, System

_PACE = 0.3
_LEAST_VARIANCE = 0.03
_LEAST_PRECISION = 0.01


def affordable(system: System) -> bool:
    """Say whether a step, at n²(n + m) operations on a dense copy of the examples, takes about a second or less."""
    return system.n**2 * (system.n + system.m) <= 10**10 and system.n * system.m <= 10**7


def reinforced_propagation(system: System, rng: np.random.Generator, horizon: int) -> Search:
    """Raise the reinforcement to 1 over `horizon` steps."""
    n, examples = system.n, system.examples.signs().astype(float)
    sites = np.zeros((2, n + system.m))
    sites[:, :n] = np.ones(n), 0.1 * rng.standard_normal(n)
    fields = np.zeros(n)
    best, fewest = pack(fields > 0), system.m + 1
    for reinforcement in np.linspace(0, 1, horizon):
        with serial_blas():
            precisions, shifts = _cavities(examples, sites)
        fields = shifts[:n] + reinforcement * fields
        means, variances = np.hstack([_as_sign(fields), _as_held(precisions[n:], shifts[n:], system.border)])
        matched = 1 / variances - precisions
        matched[:n] = np.maximum(matched[:n], _LEAST_PRECISION)
        sites += _PACE * ([matched, means * (matched + precisions) - shifts] - sites)
        weights = pack(fields > 0)
        if (violations := system.violations(weights)) < fewest:
            best, fewest = weights, violations
        yield fewest, best


def _cavities(examples: Floats, sites: Floats) -> tuple[Floats, Floats]:
    """Give the precision and shift of each weight and margin under all sites but its own."""
    n, (precisions, shifts) = examples.shape[1], sites
    scaled = examples * np.sqrt(np.maximum(precisions[n:], 0))[:, None]
    covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precisions[:n]))
    weights = covariance @ (shifts[:n] + shifts[n:] @ examples)
    means = np.concatenate([weights, examples @ weights])
    variances = np.concatenate([covariance.diagonal(), np.einsum("ij,ij->i", examples @ covariance, examples)])
    return np.maximum(1 / variances - precisions, 1e-12), means / variances - shifts


def _as_sign(fields: Floats) -> tuple[Floats, Floats]:
    """Give the mean and variance of weights that are ±1."""
    means = np.tanh(fields)
    return means, np.maximum(1 - means**2, _LEAST_VARIANCE)


def _as_held(precisions: Floats, shifts: Floats, border: int) -> tuple[Floats, Floats]:
    """Give the mean and variance of normal margins cut off below `border`."""
    means, spreads = shifts / precisions, precisions**-0.5
    z = (means - border) / spreads
    hazards = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))
    return means + hazards * spreads, np.clip(1 - hazards * (hazards + z), 1e-3, 1) / precisions
