"""Success against the number of random examples, for harmonic update, majority rule and the solver."""

import bisect
import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from cubelearn.checks import check_time_limit, seed_of, whole
from cubelearn.onebit.asymptotics import majority_expected_violations, poisson_probability
from cubelearn.onebit.exact import simulate, success_probability, threshold
from cubelearn.onebit.majority import MajorityRule
from cubelearn.onebit.solver import solve
from cubelearn.onebit.vertices import random_vertices

logger = logging.getLogger(__name__)

MOST_WEIGHTS = 10**8
# Where each rule's success falls: in multiples of its own half-way point, and for the solver in multiples of n.
_AROUND = (0.6, 0.75, 0.88, 1.0, 1.15, 1.35, 1.6)
_LOADS = (0.5, 0.6, 0.68, 0.74, 0.8, 0.86, 0.95)
# The entries of random examples that one point may cost, for majority rule and for each second of the solver.
_MAJORITY_ENTRIES, _SOLVER_ENTRIES = 3 * 10**8, 3 * 10**7
_FEWEST_TRIALS = 20
_HOPELESS = 1e-9


@dataclass(frozen=True)
class Rate:
    """How many of some random systems were satisfied."""

    successes: int
    trials: int

    @property
    def share(self) -> float:
        """The observed rate."""
        return self.successes / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's 95% interval."""
        won, lost = self.successes, self.trials - self.successes
        low = float(betaincinv(won, lost + 1, 0.025)) if won else 0.0
        return low, float(betaincinv(won + 1, lost, 0.975)) if lost else 1.0


@dataclass(frozen=True)
class Point:
    """The chance of satisfying all of m examples. A rate is None where it was not worth its cost.

    Attributes:
        exact: For harmonic update, as are `simulated` and the paper's `asymptotic` e^−λ.
        majority_estimate: e^−λ, where λ is majority rule's exact mean number of violations.
    """

    m: int
    exact: float
    simulated: Rate | None
    asymptotic: float
    majority: Rate | None
    majority_estimate: float
    solver: Rate | None


def success_curves(
    n: int,
    *,
    trials: int = 2000,
    tries: int = 10,
    time_limit: float = 0.3,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> list[Point]:
    """Work out and simulate the three rules with n weights, at the m where each of them starts to fail.

    Args:
        n: The number of weights.
        trials: Random systems at each m for harmonic update, and for majority rule as far as their size allows.
        tries: Random systems at each m for the solver. With 0 it is left out.
        time_limit: The solver's seconds for each.
        random_state: The seed.
        n_jobs: The solver's threads.
    """
    n, trials, tries = whole("n", n, most=MOST_WEIGHTS), whole("trials", trials), whole("tries", tries, 0)
    check_time_limit(time_limit)
    rng = np.random.default_rng(seed_of(random_state))
    harmonic, majority = threshold(n), majority_threshold(n)
    sizes = {harmonic + 1, *_multiples(harmonic, _AROUND), *_multiples(majority, _AROUND)}
    affordable = _SOLVER_ENTRIES * time_limit if tries else 0
    if n * n * _LOADS[0] <= affordable:
        sizes |= _multiples(n, _LOADS + ((1.1, 1.3, 1.6) if n < 100 else ()))
    if tries:
        for method in ("sbpi", "amp"):  # An easy system, so that compiling counts against no try.
            solve(random_vertices(101, 45, np.random.default_rng(0)), time_limit=60, method=method, n_jobs=1)
    points = []
    for m in sorted(sizes):
        logger.info("Trying %s examples", f"{m:,}")
        exact, estimate = success_probability(n, m), math.exp(-majority_expected_violations(n, m))
        simulated = solver = None
        if exact > _HOPELESS:
            simulated = _rate(simulate(n, m, trials, int(rng.integers(2**63))))
        if n * m <= affordable:
            systems = (random_vertices(n, m, rng) for _ in range(tries))
            solver = _rate(solve(U, time_limit=time_limit, n_jobs=n_jobs).violations for U in systems)
            affordable = affordable if solver.successes else 0  # More examples would only use up the time limit again.
        voted = _majority_rate(n, m, trials, rng) if estimate > _HOPELESS else None
        points.append(Point(m, exact, simulated, poisson_probability(n, m), voted, estimate, solver))
    return points


def majority_threshold(n: int) -> int:
    """Return the largest m at which majority rule's mean number of violations is at most log 2: about even odds."""
    return bisect.bisect(range(1, n + 16), math.log(2), key=lambda m: majority_expected_violations(n, m))


def _majority_rate(n: int, m: int, trials: int, rng: np.random.Generator) -> Rate | None:
    affordable = _MAJORITY_ENTRIES // (n * (m + 20) + 400_000)  # A trial has a fixed cost too.
    if affordable < min(trials, _FEWEST_TRIALS):
        return None
    systems = (random_vertices(n, m, rng) for _ in range(min(trials, affordable)))
    return _rate(MajorityRule(n).partial_fit(U).violations(U) for U in systems)


def _multiples(size: int, factors: Iterable[float]) -> set[int]:
    return {max(1, round(size * factor)) for factor in factors}


def _rate(violations: Iterable[int]) -> Rate:
    counts = np.fromiter(violations, np.int64)
    return Rate(int(np.count_nonzero(counts == 0)), counts.size)
