"""The two stages that lists and read-once trees share: look at singles and pairs, then at all subsets of some sets."""

from collections.abc import Mapping, Sequence
from math import ceil, log2

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.fourier.averages import junta_sums, label_sums, pair_sums, weight_sums
from cubelearn.fourier.examples import Draws, Examples
from cubelearn.fourier.low_degree import check_degree
from cubelearn.fourier.paths import Pooled, pool_paths
from cubelearn.fourier.sizes import Plan, require_room
from cubelearn.fourier.uniformity import require_balanced
from cubelearn.models.expansion import Cube
from cubelearn.models.spectrum import Spectrum
from cubelearn.models.terms import stack_terms, terms_of_masks, tidy, unique_terms

MOST_SUBSETS = 1 << 24
# Pooling a path of this many variables touches 2**16 coefficients, and a deeper node holds one row in 65,536.
_DEEPEST = 16


def proved_sizes(source: Examples | Draws, plan: Plan) -> Floats:
    """Run stage 1 as proved: give |â_uv| for every pair, with |â_v| on the diagonal."""
    n = source.n
    check_degree(n, 2)
    source.require(plan.rows)
    sizes = np.abs(source.stage(plan.search, label_sums, 2))
    square = np.diag(sizes[1 : n + 1])
    upper = np.triu_indices(n, 1)
    square[upper] = square.T[upper] = sizes[n + 1 :]
    return square


def proved_spectrum(source: Examples | Draws, plan: Plan, sets: Sequence[Ints]) -> Spectrum:
    """Run stage 2 as proved: estimate every subset of each set."""
    sets = _maximal(sets)
    terms, chosen = _subsets(sets)
    return Spectrum(source.n, terms, source.stage(plan.estimate, junta_sums, sets)[1, chosen]) + 0.5


def single_scores(examples: Examples) -> Floats:
    """Give the z-score of each variable's coefficient."""
    return examples.centred(examples.average(weight_sums, 1), examples.average(label_sums, 1))[1:] / examples.noise


def pair_scores(examples: Examples, anchors: Ints) -> Floats:
    """Give the z-score of each anchor's coefficient with every other variable, and 0 with itself.

    A pair's coefficient is as large as its deeper variable's alone, so pairs without an anchor need no scan.
    """
    balance, labels = examples.average(pair_sums, anchors)
    pairs = np.stack(np.broadcast_arrays(anchors[:, None], np.arange(examples.n)), axis=-1)
    distinct = pairs[..., 0] != pairs[..., 1]
    require_balanced(tidy(pairs[distinct]), balance[distinct], examples.count)
    return np.where(distinct, examples.centred(balance, labels), 0.0) / examples.noise


def visible_depth(examples: Examples) -> int:
    """Give the depth below which a node's coefficients, at most 2^-depth each, are far under the noise."""
    return min(_DEEPEST, ceil(log2(examples.count) / 2) + 2)


def pooled_spectrum(examples: Examples, sets: Sequence[Ints], hints: Mapping[int, Cube]) -> Pooled:
    """Run stage 2 on rows alone: estimate every subset of each set, and keep what stands out from the noise."""
    sets = _maximal([*sets, *(np.array([v, *path]) for v, path in hints.items())])
    terms, chosen = _subsets(sets)
    balance, labels = examples.average(junta_sums, sets)[:, chosen]
    require_balanced(terms, balance, examples.count)
    scores = Spectrum(examples.n, terms, examples.centred(balance, labels) / examples.noise)
    pooled = pool_paths(scores, hints, examples.grain)
    return pooled._replace(spectrum=pooled.spectrum * examples.noise + examples.mean)


def _maximal(sets: Sequence[Ints]) -> list[Ints]:
    """Drop each set that lies inside another. One is always left, if only the empty set."""
    kept: list[set[int]] = []
    for variables in sorted([set(), *(set(variables.tolist()) for variables in sets)], key=len, reverse=True):
        if not any(variables <= larger for larger in kept):
            kept.append(variables)
    return [np.array(sorted(variables), np.int32) for variables in kept]


def _subsets(sets: Sequence[Ints]) -> tuple[Ints, Ints]:
    """List the distinct subsets of the sets, and a place of each in what `junta_sums` returns."""
    total, widest = sum(2 ** len(variables) for variables in sets), max(map(len, sets))
    require_room(f"Stage 2, on sets of up to {widest} variables,", total, MOST_SUBSETS, total * (32 + 12 * widest))
    parts = [np.append(part, -1)[terms_of_masks(np.arange(1 << len(part)), len(part))] for part in sets]
    terms, places = unique_terms(stack_terms(*parts))
    return terms, np.unique(places, return_index=True)[1]
