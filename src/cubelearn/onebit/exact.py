"""The exact law of harmonic update's violations on uniform random examples.

Each weight is a copy from a uniformly chosen example. Given the number c of weights copied from each example, the
margins are independent: c plus n − c fair signs. The numbers c are independent Poisson variables held to the sum n.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from cubelearn.arrays import Floats, Ints
from cubelearn.checks import seed_of, whole

_SIMULATED_AT_ONCE = 2**20


def sizes(n: int, m: int) -> tuple[int, int]:
    """Check a number of weights and a number of examples."""
    return whole("n", n), whole("m", m)


def binomial_at_most(successes: ArrayLike, trials: ArrayLike, p: float) -> Floats:
    """Return P(Bin(trials, p) ≤ successes), for any whole number of successes."""
    k, n = np.asarray(successes), np.asarray(trials)
    inside = betainc(np.maximum(n - k, 1), np.maximum(k + 1, 1), 1 - p)
    return np.where(k < 0, 0.0, np.where(k >= n, 1.0, inside))


def success_probability(n: int, m: int) -> float:
    """Return the exact probability that harmonic update, with n weights, satisfies all of m random examples."""
    n, m = sizes(n, m)
    copies = _likely_copies(n, m)
    return _mean_product(n, copies, [(1 - _violation_given(n, copies), m)])


def expected_violations(n: int, m: int) -> float:
    """Return the exact mean number of examples, out of m, that harmonic update leaves with a negative margin."""
    n, m = sizes(n, m)
    return m * float(binomial_at_most((n - 1) // 2, n, 0.5 + 0.5 / m))


def joint_violation_probability(n: int, m: int, k: int) -> float:
    """Return the exact probability that k given examples are all violated, which Assertions 3 and 4 approximate."""
    n, m = sizes(n, m)
    k = whole("k", k, 0, m)
    copies = _likely_copies(n, m)
    return _mean_product(n, copies, [(_violation_given(n, copies), k), (np.ones(copies.size), m - k)])


def violations_probability(n: int, m: int, k: int) -> float:
    """Return the exact probability of exactly k violations, whose limit is the Main Theorem's Poisson law."""
    n, m = sizes(n, m)
    k = whole("k", k, 0, m)
    copies = _likely_copies(n, m)
    violated = _violation_given(n, copies)
    choices = math.lgamma(m + 1) - math.lgamma(k + 1) - math.lgamma(m - k + 1)
    return _mean_product(n, copies, [(violated, k), (1 - violated, m - k)], log_scale=choices)


def threshold(n: int) -> int:
    """Return the largest m at which harmonic update succeeds with probability at least ½."""
    n = whole("n", n)

    def holds(m: int) -> bool:
        return success_probability(n, m) >= 0.5 - 1e-12  # P(1, 2) is ½ exactly.

    low, high = 1, 2 * math.isqrt(n) + 2
    while holds(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def simulate(n: int, m: int, trials: int = 1000, random_state: int | None = 0) -> Ints:
    """Return the number of violations in each of `trials` runs of harmonic update, at a cost of O(m) a run."""
    n, m, trials = whole("n", n), whole("m", m, most=10**8), whole("trials", trials, most=10**9)
    rng = np.random.default_rng(seed_of(random_state))
    violations = np.empty(trials, np.int64)
    step = max(1, _SIMULATED_AT_ONCE // m)
    for start in range(0, trials, step):
        copies = rng.multinomial(n, np.full(m, 1 / m), size=min(step, trials - start))
        agreements = copies + rng.binomial(n - copies, 0.5)
        violations[start : start + step] = (2 * agreements < n).sum(axis=1)
    return violations


def _likely_copies(n: int, m: int) -> Ints:
    """List the numbers of weights that one example can give, without those of negligible probability."""
    reach = 12 * math.sqrt(n / m) + 40
    return np.arange(max(0, int(n / m - reach)), min(n, int(n / m + reach)) + 1)


def _violation_given(n: int, copies: Ints) -> Floats:
    return binomial_at_most((n - 1) // 2 - copies, n - copies, 0.5)


def _mean_product(n: int, copies: Ints, factors: Sequence[tuple[Floats, int]], log_scale: float = 0.0) -> float:
    """Return exp(log_scale)·E Π f(c), where each (f tabulated on `copies`, count) serves `count` of the examples."""
    factors = [(values, count) for values, count in factors if count]
    if not all(values.any() for values, _ in factors):
        return 0.0
    counts = np.array([count for _, count in factors])
    m = counts.sum()
    poisson = np.concatenate([[0.0], np.cumsum(np.log(n / m / copies[1:]))])
    poisson -= poisson.max()
    with np.errstate(divide="ignore"):
        logs = poisson + np.log([values for values, _ in factors])
    whole_mass = _log_coefficient(n, copies, poisson[None], np.array([m]))
    return min(1.0, math.exp(_log_coefficient(n, copies, logs, counts) - whole_mass + log_scale))


def _log_coefficient(n: int, copies: Ints, logs: Floats, counts: Ints) -> float:
    """Return the log of the coefficient of zⁿ in Π_j (Σ_c exp(logs[j, c])·z^c)^counts[j].

    Tilting the factors so that their means add up to n puts the wanted coefficient at the peak of a distribution of
    width √n. A short circular transform then gives it to full relative precision, however small it is.
    """
    centred = copies - n / counts.sum()
    low, high = -40.0, 40.0
    for _ in range(32):
        tilt = (low + high) / 2
        tilted = logs + tilt * centred
        peaks = tilted.max(axis=1)
        laws = np.exp(tilted - peaks[:, None])
        masses = laws.sum(axis=1)
        low, high = (tilt, high) if counts @ (laws @ centred / masses) < 0 else (low, tilt)
    if counts @ [copies[np.isfinite(row)].max() for row in logs] < n:
        return -math.inf
    length = 1 << (int(24 * math.sqrt(n)) + 200).bit_length()
    transforms = np.fft.rfft(laws / masses[:, None], length)
    product = np.prod(transforms ** counts[:, None], axis=0)
    peak = np.fft.irfft(product, length)[(n - copies[0] * counts.sum()) % length]
    return math.log(peak) + counts @ (peaks + np.log(masses)) if peak > 0 else -math.inf
