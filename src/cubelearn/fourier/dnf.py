"""Theorems 4.3 and 4.4: weighted k-DNF by least squares, which is right under any distribution of the bits."""

from typing import Any

import numpy as np
from scipy.linalg import lstsq

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block
from cubelearn.checks import whole
from cubelearn.fourier.averages import overlaps, terms_up_to
from cubelearn.fourier.examples import proof_source, rows_alone
from cubelearn.fourier.sizes import require_room, sample_size, term_count
from cubelearn.fourier.stepwise import stepwise_conjunctions
from cubelearn.models.spectrum import Spectrum

MOST_UNKNOWNS = 8192


def learn_weighted_dnf(
    X: Any,
    y: Any = None,
    k: int = 2,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Spectrum:
    """Learn a weighted sum of conjunctions of at most k literals, under any distribution (Theorems 4.3 and 4.4).

    With `epsilon` this is least squares on all parities up to degree k. From rows alone it is least squares on the
    significant conjunctions, which together span the same functions. The error is small where the rows lie. The
    function is learned, and not its terms: different sums of conjunctions can be equal.

    Args:
        X: Bits, rows by variables: an array, a `BitMatrix`, or a `Sample` that holds the labels too.
            With `epsilon` it may be a sampler: a function from a number of rows to `(X, y)`.
        y: Labels in [0, 1].
        k: The most literals in a conjunction.
        epsilon: The mean |p̂ - p| to guarantee, on new rows from the same distribution.
        delta: The chance of a larger error, 0.05 unless given.
        sample_weight: How many times each row was drawn.
        n_jobs: Threads. None is all cores.
    """
    k = whole("k", k, 0)
    if epsilon is None:
        return stepwise_conjunctions(rows_alone(X, y, sample_weight, delta, n_jobs, uniform=False), k).to_spectrum()
    source = proof_source(X, y, sample_weight, n_jobs, uniform=False)
    unknowns = term_count(source.n, k)
    require_room(f"Least squares at k = {k} over {source.n:,} variables", unknowns, MOST_UNKNOWNS, 32 * unknowns**2)
    rows = sample_size("weighted_dnf", source.n, epsilon, delta, degree=k)
    source.require(rows)
    terms = terms_up_to(source.n, k)
    equations = source.stage(rows, _normal_equations, terms)
    return Spectrum(source.n, terms, lstsq(equations[:-1], equations[-1], cond=1e-12, lapack_driver="gelsy")[0])


def _normal_equations(block: Block, terms: Ints) -> Floats:
    """Sum χ_S·χ_T for all pairs of terms and, in a last row, label·χ_T."""
    odd = block.bits.parities(terms)
    both = overlaps(odd, block.weight)
    ones, labels = both.diagonal(), block.weights * block.y
    return np.vstack([block.weights.sum() - 2 * (ones[:, None] + ones) + 4 * both, labels.sum() - 2 * odd.sums(labels)])
