"""With the calculator's sizes, at most a share δ of runs has an error above ε."""

import tracemalloc

import numpy as np
import pytest
from naive_fourier import chances, counted_rows, error

from cubelearn import InputError, fourier

N, EPSILON, DELTA, RUNS = 8, 0.1, 0.05, 40


def share_of_failures(make, learn, rows, distribution=lambda rng: None):
    failures = 0
    for seed in range(RUNS):
        rng = np.random.default_rng(seed)
        concept, weights = make(rng), distribution(rng)
        X, y, counts = counted_rows(concept, N, rows, rng, weights)
        found = learn(X, y, epsilon=EPSILON, delta=DELTA, sample_weight=counts)
        failures += error(found, concept, N, weights) > EPSILON
    return failures / RUNS


def at_degree(learn, degree):
    return lambda X, y, **options: learn(X, y, degree, **options)


def size(concept_class, **options):
    return fourier.sample_size(concept_class, N, EPSILON, DELTA, **options)


def test_theorems_2_2_and_4_3():
    learn, rows = at_degree(fourier.learn_low_degree, 3), size("low_degree", degree=3)
    assert share_of_failures(lambda rng: fourier.random_weighted_dnf(N, 3, 3, rng), learn, rows) <= DELTA


def test_claim_3_5_and_theorem_3_6():
    learn, rows = fourier.learn_decision_list, size("decision_list")
    assert share_of_failures(lambda rng: fourier.random_list(N, N, rng), learn, rows) <= DELTA


def test_theorem_3_10():
    learn, rows = fourier.learn_read_once_tree, size("read_once_tree")
    assert share_of_failures(lambda rng: fourier.random_read_once_tree(N, N + 1, rng), learn, rows) <= DELTA


@pytest.mark.parametrize("trees", [1, 3])
def test_theorems_4_1_and_4_2(trees):
    def make(rng):
        return fourier.random_mixture([fourier.random_tree(N, 7, rng) for _ in range(trees)], rng)

    learn = at_degree(fourier.learn_low_degree, fourier.tree_degree(7, EPSILON))
    assert share_of_failures(make, learn, size("tree", leaves=7)) <= DELTA


@pytest.mark.parametrize("distribution", [lambda rng: chances(N, 0.9), lambda rng: rng.dirichlet(np.full(2**N, 0.05))])
def test_theorem_4_4(distribution):
    learn, rows = at_degree(fourier.learn_weighted_dnf, 2), size("weighted_dnf", degree=2)
    assert share_of_failures(lambda rng: fourier.random_weighted_dnf(N, 4, 2, rng), learn, rows, distribution) <= DELTA


@pytest.mark.parametrize(
    ("concept_class", "degree", "rows"),
    [
        ("low_degree", 2, 211 / 0.01 * np.log(2 * 211 / 0.05)),
        ("low_degree", 3, 1351 / 0.01 * np.log(2 * 1351 / 0.05)),
        ("decision_list", None, 8 * 4**8 * np.log(840 / 0.05) + 256 / 0.01 * np.log(1024 / 0.05)),
        ("read_once_tree", None, np.log(840 / 0.05) * (96 * 2000) ** 2 / 2 + 81920 / 0.01 * np.log(327680 / 0.05)),
    ],
)
def test_sizes_equal_their_closed_forms(concept_class, degree, rows):
    assert fourier.sample_size(concept_class, 20, 0.1, 0.05, degree=degree) == pytest.approx(rows, abs=2)


def test_a_size_beyond_any_float_is_still_counted():
    assert fourier.sample_size("low_degree", 2000, 0.1, degree=1000) > 10**600


@pytest.mark.parametrize(
    ("learn", "concept_class"),
    [
        (fourier.learn_decision_list, "decision_list"),
        (fourier.learn_read_once_tree, "read_once_tree"),
        (fourier.learn_low_degree, "low_degree"),
        (fourier.learn_weighted_dnf, "weighted_dnf"),
    ],
)
def test_too_few_rows_are_told_how_many_the_proof_needs(learn, concept_class):
    with pytest.raises(InputError, match=f"needs {size(concept_class, degree=2):,} rows.* there are 500"):
        learn(*fourier.draw(fourier.random_list(N), 500), epsilon=EPSILON)


def test_a_sampler_is_asked_for_the_calculated_rows_in_bounded_memory():
    n, concept, asked = 100, fourier.random_list(100, 10), []
    fresh = fourier.sampler(concept)
    fourier.learn_decision_list(fresh, epsilon=0.9)  # Compiling is not the learner's memory.
    tracemalloc.start()
    found = fourier.learn_decision_list(lambda rows: asked.append(rows) or fresh(rows), epsilon=0.2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(asked) == 1 + fourier.sample_size("decision_list", n, 0.2)
    assert peak < sum(asked) * n / 2
    assert fourier.mean_error(found, concept) < 0.2


def test_a_sampler_may_give_counts():
    concept, rng = fourier.random_read_once_tree(N, 6), np.random.default_rng(0)
    found = fourier.learn_read_once_tree(lambda rows: counted_rows(concept, N, 10**11, rng), epsilon=EPSILON)
    assert error(found, concept, N) < 1e-3


def test_least_squares_draws_from_a_biased_sampler():
    concept = fourier.random_weighted_dnf(N, 4, 2)
    found = fourier.learn_weighted_dnf(fourier.sampler(concept, 0.8), k=2, epsilon=EPSILON)
    assert error(found, concept, N, chances(N, 0.8)) < EPSILON / 4


def test_the_proved_list_learner_notices_labels_that_no_list_gives():
    concept = fourier.RuleSum.of(N, [({v: 1}, 1 / N) for v in range(N)])
    with pytest.raises(InputError, match="do not come from a decision list"):
        fourier.learn_decision_list(fourier.sampler(concept), epsilon=0.4)
