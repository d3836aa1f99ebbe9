"""`explain` and the exact indices, beside shapiq where it is installed. The error is Σ error² / Σ truth²."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cubelearn as cl
from benchmarks import peers
from benchmarks.speed.case import TEN_TIMES, TINY, USUAL, Case
from benchmarks.speed.clock import side

_QUERIES = {TINY: [(14, 200)], USUAL: [(30, 1024), (200, 1024)], TEN_TIMES: [(30, 10_240), (600, 4800)]}
_PLAYERS = {TINY: 8, USUAL: 11, TEN_TIMES: 14}
_TERMS = {TINY: 100, USUAL: 5000, TEN_TIMES: 50_000}
_UNIT = 10


def cases(size: str) -> Iterator[Case]:
    def beside_shapiq(name: str, theirs) -> tuple:
        return (f"skipped: {peers.missing('shapiq')}",) if peers.missing("shapiq") else (f"shapiq's {name}", theirs)

    for n, budget in _QUERIES[size]:
        ours, theirs = (side(_estimate, method, n, budget) for method in (_explain, peers.odd_shap))
        yield Case(f"explain, {n} variables, {budget:,} queries", size, ours, *beside_shapiq("OddSHAP", theirs))
    ours, theirs = (side(_of_table, method, _PLAYERS[size]) for method in (_our_pairs, _their_pairs))
    yield Case(f"indices, k-SII pairs, 2^{_PLAYERS[size]} values", size, ours, *beside_shapiq("ExactComputer", theirs))
    for index, order in ("shapley", 1), ("k-SII", 2), ("FSII", 3):
        name = f"indices, {index} to order {order}, {_TERMS[size]:,} terms of 300 variables"
        yield Case(name, size, side(_of_terms, _TERMS[size], index, order))


def _explain(f, n: int, budget: int) -> np.ndarray:
    return cl.explain(f, n, budget).shapley


def _estimate(method, n: int, budget: int):
    """The game is a network, each of whose units reads so few variables that its Shapley values can be listed."""
    rng, units = np.random.default_rng(n), max(4, n // 4)
    weights, heights, truth = np.zeros((n, units)), rng.normal(size=units) / np.arange(1, units + 1), np.zeros(n)
    cube = np.arange(1 << _UNIT)[:, None] >> np.arange(_UNIT) & 1
    for unit, height in enumerate(heights):
        read = rng.choice(n, _UNIT, replace=False)
        weights[read, unit] = rng.normal(0, 0.7, _UNIT)
        truth[read] += cl.Spectrum.from_values(height * np.tanh(cube @ weights[read, unit] + 0.3)).shapley()
    estimate = partial(method, lambda x: np.tanh(x @ weights + 0.3) @ heights, n, budget)
    return estimate, lambda found: np.sum((found - truth) ** 2) / np.sum(truth**2)


def _of_table(method, n: int):
    return partial(method, np.random.default_rng(n).normal(size=1 << n), n)


def _our_pairs(values: np.ndarray, n: int):
    return cl.Spectrum.from_values(values).interactions("k-SII", 2)


def _their_pairs(values: np.ndarray, n: int):
    from shapiq import ExactComputer

    return ExactComputer(game=lambda x: values[x @ (1 << np.arange(n))], n_players=n)("k-SII", 2)


def _of_terms(count: int, index: str, order: int):
    rng = np.random.default_rng(count)
    terms = {tuple(rng.choice(300, rng.integers(1, 6), replace=False)): rng.normal() for _ in range(count)}
    return partial(cl.Spectrum.from_dict(300, terms).interactions, index, order)
