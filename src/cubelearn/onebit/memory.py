"""What one bit, updated on-line, remembers of m fair bits: Komlós's problem, and Assertions 1 and 2."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cubelearn.arrays import Floats
from cubelearn.checks import whole
from cubelearn.errors import InputError


def harmonic_rule(m: int) -> Floats:
    """Return step H4 for m epochs, as the table that `memory_covariances` takes."""
    flip = 1 / np.arange(1, whole("m", m, most=10**7) + 1)
    return np.stack([np.zeros(m), flip, 1 - flip, np.ones(m)], axis=1).reshape(m, 2, 2)


def memory_covariances(rule: ArrayLike) -> Floats:
    """Return E(w·u⁽ᵗ⁾) for each epoch t, where w is the memory after the last. Komlós asks for the largest minimum.

    `rule[t, w, u]` is the probability that the memory becomes +1 at epoch t from state w on input u, with index 0
    for −1 and 1 for +1. The memory starts at −1. Harmonic update gives 1/m at every epoch.
    """
    table = np.asarray(rule, dtype=float)
    if table.ndim != 3 or table.shape[1:] != (2, 2) or not ((table >= 0) & (table <= 1)).all():
        raise InputError("A rule is an array of probabilities with shape (epochs, 2, 2).")
    # The new state has mean constant + keep·w + take·u + both·w·u.
    characters = np.array([[1, 1, 1, 1], [-1, -1, 1, 1], [-1, 1, -1, 1], [1, -1, -1, 1]]) / 4
    constant, keep, take, both = characters @ (2 * table.reshape(-1, 4) - 1).T
    covariances = np.empty(len(table))
    mean = -1.0
    for epoch in range(len(table)):
        covariances[epoch] = take[epoch] + both[epoch] * mean
        mean = constant[epoch] + keep[epoch] * mean
    covariances[:-1] *= np.cumprod(keep[:0:-1])[::-1]
    return covariances


def agreement_probability(m: int, agree: int, disagree: int = 0) -> float:
    """Return the chance that a weight equals `agree` given examples out of m, and differs from `disagree` others.

    This is f_m of Assertion 2. With `disagree=0` it is Assertion 1, at r = m + 1.
    """
    m = whole("m", m)
    agree = whole("agree", agree, 0, m)
    disagree = whole("disagree", disagree, 0, m - agree)
    return 2.0 ** -(agree + disagree) * (1 + (agree - disagree) / m)


class Moments(NamedTuple):
    """Moments of the 0/1 variables that say whether one weight agrees with each example: μ, σ², ψ and ρ."""

    mean: float
    variance: float
    covariance: float
    correlation: float


def moments(m: int) -> Moments:
    """Return the moments of agreement after m ≥ 2 examples."""
    m = whole("m", m, 2)
    return Moments(0.5 + 0.5 / m, 0.25 - 0.25 / m**2, -0.25 / m**2, -1 / (m**2 - 1))
