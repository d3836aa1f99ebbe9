"""Algorithm 1 and Theorem 3.6: probabilistic decision lists under uniform bits."""

from typing import Any

import numpy as np

from cubelearn.arrays import Ints
from cubelearn.errors import InputError
from cubelearn.fourier import stages
from cubelearn.fourier.examples import Draws, Examples, proof_source, rows_alone
from cubelearn.fourier.significance import critical_square
from cubelearn.fourier.sizes import Plan, list_plan
from cubelearn.models.spectrum import Spectrum


def learn_decision_list(
    X: Any,
    y: Any = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Spectrum:
    """Find the variables at the top of a decision list, then estimate their whole spectrum (Algorithm 1).

    Each rule of the list tests one variable. From rows alone, thresholds are set by significance, and the
    coefficients that Lemma 3.2 makes equal are averaged. With `epsilon` the procedure is the proved one.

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
        examples = rows_alone(X, y, sample_weight, delta, n_jobs, uniform=True)
        return stages.pooled_spectrum(examples, [significant_variables(examples)], {}).spectrum
    source = proof_source(X, y, sample_weight, n_jobs, uniform=True)
    plan = list_plan(source.n, epsilon, delta)
    top = heavy_variables(source, plan)
    if len(top) > plan.depth:
        raise InputError(
            f"These labels do not come from a decision list: {len(top)} variables have a coefficient above "
            f"{3 * plan.tolerance:.2g}, and a list has at most {plan.depth}. Try learn_read_once_tree."
        )
    return stages.proved_spectrum(source, plan, [top])


def heavy_variables(source: Examples | Draws, plan: Plan) -> Ints:
    """Stage 1, whose result is X* in Claim 3.4: the variables of each single or pair above ¾·2^-depth."""
    return np.flatnonzero((stages.proved_sizes(source, plan) > 3 * plan.tolerance).any(axis=1))


def significant_variables(examples: Examples) -> Ints:
    """Stage 1 from rows alone: weigh each variable's own coefficient together with its pairs with the clear ones."""
    most = stages.visible_depth(examples)
    singles = stages.single_scores(examples) ** 2
    anchors = np.argsort(-singles, kind="stable")[:most]
    anchors = anchors[singles[anchors] > critical_square(examples.n)]
    evidence = singles + (stages.pair_scores(examples, anchors) ** 2).sum(axis=0)
    # The bar is low, since stage 2 drops a variable that turns out to have no place in the list.
    top = np.argsort(-evidence, kind="stable")[:most]
    return top[evidence[top] > critical_square(1, len(anchors) + 1)]
