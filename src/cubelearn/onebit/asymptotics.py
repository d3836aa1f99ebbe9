"""The limits that Fang and Venkatesh prove or quote, evaluated at finite sizes."""

import math

import numpy as np
from scipy.special import gammaln, ndtr, xlogy

from cubelearn.checks import whole
from cubelearn.errors import InputError
from cubelearn.onebit.exact import binomial_at_most, sizes
from cubelearn.onebit.memory import moments


def threshold_function(n: int) -> float:
    """Return √(n / log n), the Corollary's threshold for harmonic update."""
    return math.sqrt(whole("n", n, 2) / math.log(n))


def critical_examples(n: int, rate: float = math.log(2)) -> float:
    """Return m_n of equation (1.2), at which the violations tend to Poisson(rate). By default success tends to ½."""
    if not 0 < rate < math.inf:
        raise InputError(f"rate must be a positive number, not {rate!r}.")
    return threshold_function(n) * (1 + math.log(math.log(n) * rate * math.sqrt(2 * math.pi)) / math.log(n))


def normal_violation_probability(n: int, m: int, k: int = 1) -> float:
    """Return Assertion 3's estimate of the chance that k given examples are violated: a correlated normal tail."""
    n, m = whole("n", n), whole("m", m, 2)
    k, rho = whole("k", k, 1, m), moments(m).correlation
    # Equally correlated normals are independent given a common factor, which is imaginary as ρ is negative.
    nodes, weights = np.polynomial.hermite_e.hermegauss(64)
    tails = ndtr((-math.sqrt(n) / m + 1j * math.sqrt(-rho) * nodes) / math.sqrt(1 - rho))
    return max(0.0, float((weights @ tails**k).real / weights.sum()))


def asymptotic_violation_probability(n: int, m: int, k: int = 1) -> float:
    """Return Assertion 4's estimate of the chance that k given examples are violated: Qᵏ, as if independent."""
    n, m = sizes(n, m)
    return (m / math.sqrt(2 * math.pi * n) * math.exp(-n / (2 * m**2))) ** whole("k", k, 1, m)


def poisson_rate(n: int, m: int) -> float:
    """Return λ = m·Q, the paper's estimate of the mean number of violations."""
    return m * asymptotic_violation_probability(n, m)


def poisson_probability(n: int, m: int, k: int = 0) -> float:
    """Return the Main Theorem's estimate of the chance of exactly k violations. At k = 0 it is the Corollary's e^−λ."""
    rate = poisson_rate(n, m)
    return math.exp(xlogy(whole("k", k, 0), rate) - rate - gammaln(k + 1))


def majority_threshold_function(n: int) -> float:
    """Return n / (π log n), the threshold for majority rule."""
    return whole("n", n, 2) / (math.pi * math.log(n))


def majority_expected_violations(n: int, m: int) -> float:
    """Return the exact mean number of violations under majority rule. Success has a chance near e to minus this."""
    n, m = sizes(n, m)
    # A weight follows an example unless the others outvote it. A tie, which needs an even m, goes either way.
    agreement = float(binomial_at_most([(m - 1) // 2, m // 2], m - 1, 0.5).mean())
    return m * float(binomial_at_most((n - 1) // 2, n, agreement))


def vertex_solution_bound(n: int, m: int) -> float:
    """Return Boole's upper bound on the chance that any ±1 weights satisfy m random examples. It falls at m ≈ n."""
    n, m = sizes(n, m)
    return 2.0 ** min(0.0, n + m * math.log2(binomial_at_most(n // 2, n, 0.5)))


def real_solution_probability(n: int, m: int) -> float:
    """Return the chance that real weights satisfy m symmetric random examples in general position. It is ½ at m = 2n.

    The formula is Wendel's. Füredi showed that random vertices of the cube have the same threshold.
    """
    n, m = sizes(n, m)
    return float(binomial_at_most(n - 1, m - 1, 0.5))
