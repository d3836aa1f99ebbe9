"""Theorem 3.10: probabilistic trees that test each variable at most once, under uniform bits."""

from typing import Any

import numpy as np

from cubelearn.arrays import Ints
from cubelearn.fourier import stages
from cubelearn.fourier.averages import singles_within
from cubelearn.fourier.examples import Draws, Examples, proof_source, rows_alone
from cubelearn.fourier.paths import node_gain
from cubelearn.fourier.significance import critical_square
from cubelearn.fourier.sizes import Plan, read_once_plan
from cubelearn.models.expansion import Cube
from cubelearn.models.spectrum import Spectrum

# A pair's z-score must pass this for the other variable to be tried as an ancestor.
_HINT = 1.0
_ROUNDS = 4


def learn_read_once_tree(
    X: Any,
    y: Any = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Spectrum:
    """Find the paths of a read-once tree from singles and pairs, then estimate all their subsets (Theorem 3.10).

    From rows alone, thresholds are set by significance, and the coefficients that Lemma 3.8 makes equal are
    averaged. With `epsilon` the procedure is the proved one.

    Args:
        X: Uniform bits, rows by variables: an array, a `BitMatrix`, or a `Sample` that holds the labels too.
            With `epsilon` it may be a sampler: a function from a number of rows to `(X, y)`.
        y: Labels in [0, 1].
        epsilon: The mean |p̂ - p| to guarantee.
        delta: The chance of a larger error, 0.05 unless given.
        sample_weight: How many times each row was drawn.
        n_jobs: Threads. None is all cores.
    """
    if epsilon is None:
        return _from_rows(rows_alone(X, y, sample_weight, delta, n_jobs, uniform=True))
    source = proof_source(X, y, sample_weight, n_jobs, uniform=True)
    plan = read_once_plan(source.n, epsilon, delta)
    return stages.proved_spectrum(source, plan, heavy_paths(source, plan))


def heavy_paths(source: Examples | Draws, plan: Plan) -> list[Ints]:
    """Stage 1 as proved: each heavy variable, with those whose pair with it is as heavy.

    Such a set holds the variable's ancestors and its heavy descendants. If that makes it too large, the set of one
    of those descendants covers it.
    """
    sizes = stages.proved_sizes(source, plan)
    heavy = np.flatnonzero(sizes.diagonal() > 3 * plan.tolerance)
    sets = [np.flatnonzero(sizes[v] >= sizes[v, v] - 2 * plan.tolerance) for v in heavy]
    return [variables for variables in sets if len(variables) <= plan.depth]


def _from_rows(examples: Examples) -> Spectrum:
    """Run both stages. A weak node hides among the pairs, so look for more below and beside the nodes found."""
    pooled = stages.pooled_spectrum(examples, _likely_sets(examples), {})
    hints: dict[int, Cube] = {}
    for _ in range(_ROUNDS):
        tried, hints = hints, pooled.paths | _best_cells(examples, pooled.paths)
        if hints in (tried, pooled.paths):
            break
        pooled = stages.pooled_spectrum(examples, [term[term >= 0] for term in pooled.spectrum.terms], hints)
    return pooled.spectrum


def _best_cells(examples: Examples, paths: dict[int, Cube]) -> dict[int, Cube]:
    """For each variable, find the subcube next to a known node in which its effect is most significant."""
    near = [path | {v: value} for v, path in paths.items() for value in (False, True)]
    near += [path | {u: not value} for path in paths.values() for u, value in path.items()]
    near += [{u: value for u, value in path.items() if u != gone} for path in paths.values() for gone in path]
    distinct = dict.fromkeys(tuple(sorted(cell.items())) for cell in [{}, *near, *paths.values()])
    cells = [dict(cell) for cell in distinct if len(cell) < stages.visible_depth(examples)]
    gains = np.empty((len(cells), examples.n))
    for cell, row, (balance, labels) in zip(cells, gains, examples.average(singles_within, cells), strict=True):
        share = max(balance[0], 1 / examples.count)
        effects = labels[1:] - labels[0] / share * balance[1:]
        row[:] = node_gain(effects / examples.noise / share**0.5, examples.n, len(cell), examples.grain)
        row[list(cell)] = 0
    return {v: cells[best] for v, best in enumerate(gains.argmax(axis=0).tolist()) if gains[best, v] > 0}


def _likely_sets(examples: Examples) -> list[Ints]:
    """Stage 1 from rows alone: each variable that may matter, with its strongest partners."""
    singles = np.abs(stages.single_scores(examples))
    # The bar is low, since stage 2 decides. It lets a handful of variables pass by chance, however many there are.
    anchors = np.flatnonzero(singles**2 > critical_square(examples.n // 200))
    sets = []
    for anchor, pairs in zip(anchors, np.abs(stages.pair_scores(examples, anchors)), strict=True):
        partners = np.argsort(-pairs, kind="stable")[: stages.visible_depth(examples) - 1]
        sets.append(np.append(partners[pairs[partners] > max(_HINT, singles[anchor] - 5)], anchor))
    return sets
