"""The one-bit solver, streams and exact laws."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
from sklearn.linear_model import SGDClassifier

import cubelearn as cl
from benchmarks import peers
from benchmarks.speed.case import TEN_TIMES, TINY, USUAL, Case
from benchmarks.speed.clock import side
from benchmarks.speed.tables import REALS, table

# Weights, and examples for each weight. The loads are low enough for the peer to finish.
SYSTEMS = {TINY: (81, 0.3), USUAL: (801, 0.3), TEN_TIMES: (2501, 0.15)}
_WEIGHTS = {TINY: 1000, USUAL: 100_000, TEN_TIMES: 1_000_000}
_LIMIT = 20
_EXAMPLES = 100


def system(size: str, load: float | None = None) -> np.ndarray:
    n, usual = SYSTEMS[size]
    return _signs(round((load or usual) * n), n)


def _signs(rows: int, n: int) -> np.ndarray:
    return 2 * np.random.default_rng(n).integers(2, size=(rows, n), dtype=np.int8) - 1


def cases(size: str) -> Iterator[Case]:
    (n, load), weights = SYSTEMS[size], _WEIGHTS[size]
    ours, theirs = (side(_solve, method, size, load) for method in (_our_solver, peers.cp_sat))
    yield Case(f"solve, {n:,} weights, load {load}", size, ours, "CP-SAT", theirs)
    if size != TINY:
        yield Case(f"solve, {n:,} weights, load 0.7", size, side(_solve, _our_solver, size, 0.7), "no peer finishes")
    name = f"HarmonicUpdate, {_EXAMPLES} single steps, {weights:,} weights"
    yield Case(name, size, side(_packed_steps, weights), "NumPy", side(_plain_steps, weights))
    yield Case(f"onebit.threshold, {weights:,} weights", size, side(partial, cl.onebit.threshold, weights))
    if size == USUAL:
        for rows in 1, 200:
            ours, theirs = (
                side(_stream, make, rows) for make in (partial(cl.OneBitClassifier, n_jobs=1), SGDClassifier)
            )
            yield Case(
                f"partial_fit OneBitClassifier, {rows} × {REALS[size].columns} reals",
                size,
                ours,
                "SGDClassifier",
                theirs,
            )


def _our_solver(U: np.ndarray, limit: float) -> np.ndarray:
    return cl.onebit.solve(U, time_limit=limit, n_jobs=1).weights


def _solve(method, size: str, load: float):
    """The error is the share of rows left unmet."""
    U = system(size, load)
    return partial(method, U, _LIMIT), lambda weights: 1 if weights is None else np.mean(U @ weights.astype(int) < 0)


def _packed_steps(n: int):
    examples = list(cl.onebit.pack(_signs(_EXAMPLES, n)))

    def learn() -> None:
        learner = cl.onebit.HarmonicUpdate(n)
        for example in examples:
            learner.partial_fit(example)

    return learn


def _plain_steps(n: int):
    examples, rng = _signs(_EXAMPLES, n), np.random.default_rng(0)

    def learn() -> None:
        weights, coins = np.ones(n, np.int8), np.empty(n, np.float32)
        for t, example in enumerate(examples, 1):
            np.copyto(weights, example, where=rng.random(dtype=np.float32, out=coins) < 1 / t)

    return learn


def _stream(make, rows: int):
    data = table(REALS[USUAL])
    learner, y = make().partial_fit(data.X, data.y["4 classes"], range(4)), data.answers["4 classes"]
    batches = cycle((data.fresh[at : at + rows], y[at : at + rows]) for at in range(0, len(y), rows))
    return lambda: learner.partial_fit(*next(batches))
