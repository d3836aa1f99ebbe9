"""Finding ±1 weights that satisfy a system of linear inequalities."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from cubelearn.arrays import Ints
from cubelearn.bits import packing
from cubelearn.bits.threads import thread_count
from cubelearn.checks import check_time_limit, seed_of
from cubelearn.errors import InputError
from cubelearn.onebit.amp import reinforced_amp
from cubelearn.onebit.drift import drift
from cubelearn.onebit.propagation import affordable, reinforced_propagation
from cubelearn.onebit.race import Race
from cubelearn.onebit.sbpi import sbpi
from cubelearn.onebit.system import Search, System
from cubelearn.onebit.vertices import Examples, pack, signs_of

Method: TypeAlias = Literal["auto", "sbpi", "amp", "drift"]

_TOLERANCES = (0.1, 0.03, 0.3, 0.003)


@dataclass(frozen=True, eq=False)
class Solution:
    """The best weights found. Violations left over do not show that no solution exists.

    Attributes:
        weights: ±1, one for each variable.
        margins: Each example's label times ⟨w, u⟩, computed afresh from the weights.
        margin: The margin that was required.
        seconds: The time taken.
    """

    weights: Ints
    margins: Ints
    margin: float
    seconds: float

    @property
    def unmet(self) -> Ints:
        """The examples whose margin falls short, counted from 0."""
        return np.flatnonzero(self.margins < self.margin)

    @property
    def violations(self) -> int:
        """The number of examples whose margin falls short."""
        return len(self.unmet)

    @property
    def solved(self) -> bool:
        """Whether every inequality holds."""
        return not self.violations

    def __repr__(self) -> str:
        return f"Solution(n={len(self.weights)}, m={len(self.margins)}, violations={self.violations})"


def solve(
    U: Examples,
    labels: ArrayLike | None = None,
    *,
    margin: float = 0,
    time_limit: float = 10,
    method: Method = "auto",
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Solution:
    """Look for ±1 weights w with label·⟨w, u⟩ ≥ `margin` for every row u of `U`.

    Args:
        U: Examples by n: ±1 throughout, 0/1 throughout, or packed.
        labels: ±1 or 0/1, one for each example. None is +1 for all.
        margin: The least margin that counts as met.
        time_limit: Seconds from the call, compiling included. At the limit the best weights so far are returned.
        method: "auto" takes turns among SBPI, reinforced AMP and, for correlated examples, expectation propagation.
        random_state: A search that ends before the limit gives the same weights for the same seed, on any `n_jobs`.
        n_jobs: Threads to spread the restarts over. None is all cores.
    """
    started = time.monotonic()
    check_time_limit(time_limit)
    if method not in get_args(Method):
        raise InputError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}.")
    seed, threads = seed_of(random_state), thread_count(n_jobs)
    examples = pack(U) if labels is None else pack(U).labelled(labels)
    n = examples.n
    if not isinstance(margin, Real) or not -n <= margin <= n:
        raise InputError(f"With {n:,} weights the margin must be from {-n:,} to {n:,}, not {margin!r}.")

    system = System(examples, allowed=math.floor((n - margin) / 2))
    majority = packing.pack(examples.tallies() >= 0)
    checking = time.monotonic()
    race = Race(_searches(system, method, seed), system.violations(majority), majority)
    checking = time.monotonic() - checking  # The final check will take as long as this one did.
    weights = signs_of(race.run(started + time_limit - checking, threads), n)
    return Solution(weights, examples.margins(weights), margin, time.monotonic() - started)


def directed_drift(
    U: Examples, labels: ArrayLike | None = None, *, time_limit: float = 10, random_state: int | None = 0
) -> Solution:
    """Solve by directed drift alone: flip a random weight that disagrees with a random violated example.

    Should the drift do no better than majority rule, that rule's weights are returned.
    """
    return solve(U, labels, time_limit=time_limit, method="drift", random_state=random_state, n_jobs=1)


def _searches(system: System, method: Method, seed: int) -> Iterator[Search]:
    """List the restarts, in rounds that grow fourfold at first, so that easy systems are solved at once."""
    streams = (np.random.default_rng([seed, place]) for place in itertools.count())
    for turn in itertools.count():
        effort = 4 ** min(turn, 3) if turn < 4 else (16, 64, 16)[turn % 3]
        if method == "drift":
            yield drift(system, next(streams))
        if method in ("auto", "sbpi"):
            yield sbpi(system, next(streams), epochs=400 * effort)
        if method in ("auto", "amp"):
            yield reinforced_amp(system, next(streams), min(50 * effort, 500), _TOLERANCES[turn % len(_TOLERANCES)])
            yield reinforced_amp(system, next(streams), 150 * effort)
        if method == "auto" and turn and system.correlated and affordable(system):
            yield reinforced_propagation(system, next(streams), horizon=50 * (1 + (turn - 1) % 4))
