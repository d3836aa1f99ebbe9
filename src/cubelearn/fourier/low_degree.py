"""Theorem 2.2: a coefficient is an average, so a function with little energy above some degree can be learned."""

from typing import Any

from cubelearn.arrays import Floats
from cubelearn.checks import whole
from cubelearn.fourier.averages import label_sums, terms_up_to, weight_sums
from cubelearn.fourier.examples import Examples, proof_source, rows_alone
from cubelearn.fourier.significance import discoveries
from cubelearn.fourier.sizes import require_room, sample_size, term_count
from cubelearn.fourier.uniformity import require_balanced
from cubelearn.models.spectrum import Spectrum

MOST_TERMS = 50_000_000


def coefficients(
    X: Any, y: Any = None, degree: int = 2, *, sample_weight: Any = None, n_jobs: int | None = None
) -> Spectrum:
    """Estimate every coefficient up to a degree: a(S) is the mean of (y - 1/2)·χ_S, and a(∅) the mean of y.

    Args:
        X: Uniform bits, rows by variables: an array, a `BitMatrix`, or a `Sample` that holds the labels too.
        y: Labels in [0, 1].
        degree: The most variables in a term.
        sample_weight: How many times each row was drawn.
        n_jobs: Threads. None is all cores.
    """
    examples = Examples.of(X, y, sample_weight, n_jobs, uniform=True)
    check_degree(examples.n, degree)
    return _spectrum(examples.n, degree, examples.average(label_sums, degree))


def learn_low_degree(
    X: Any,
    y: Any = None,
    degree: int = 2,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Spectrum:
    """Learn a concept whose energy lies at low degree, from uniform bits (Theorems 2.2, 4.1 and 4.2).

    From rows alone it keeps the significant terms. With `epsilon` it keeps every term, as the proof does, and
    assumes that at most ε²/2 of energy lies above `degree`: `tree_degree` gives that degree for trees.

    Args:
        X: Uniform bits, rows by variables: an array, a `BitMatrix`, or a `Sample` that holds the labels too.
            With `epsilon` it may be a sampler: a function from a number of rows to `(X, y)`.
        y: Labels in [0, 1].
        degree: The most variables in a term.
        epsilon: The mean |p̂ - p| to guarantee.
        delta: The chance of a larger error, 0.05 unless given.
        sample_weight: How many times each row was drawn.
        n_jobs: Threads. None is all cores.
    """
    if epsilon is None:
        return _significant_terms(rows_alone(X, y, sample_weight, delta, n_jobs, uniform=True), degree)
    source = proof_source(X, y, sample_weight, n_jobs, uniform=True)
    check_degree(source.n, degree)
    rows = sample_size("low_degree", source.n, epsilon, delta, degree=degree)
    source.require(rows)
    return _spectrum(source.n, degree, source.stage(rows, label_sums, degree))


def _significant_terms(examples: Examples, degree: int) -> Spectrum:
    check_degree(examples.n, degree)
    terms, balance = terms_up_to(examples.n, degree), examples.average(weight_sums, degree)
    require_balanced(terms, balance, examples.count)
    estimates = examples.centred(balance, examples.average(label_sums, degree))
    kept = discoveries(estimates / examples.noise)
    return Spectrum.from_terms(examples.n, terms[kept], estimates[kept]) + examples.mean


def _spectrum(n: int, degree: int, averages: Floats) -> Spectrum:
    averages[0] += 0.5
    return Spectrum(n, terms_up_to(n, degree), averages)


def check_degree(n: int, degree: int) -> None:
    """Refuse a degree whose terms would not fit in memory."""
    terms = term_count(n, whole("degree", degree, 0))
    require_room(f"Degree {degree} over {n:,} variables", terms, MOST_TERMS, terms * (16 + 4 * min(degree, n)))
