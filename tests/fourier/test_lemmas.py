"""The paper's structural results, as corrected, against the transform by its definition."""

import numpy as np
import pytest
from naive import cube, parity
from naive_fourier import ancestors, counted_rows, list_order, spectrum_of

from cubelearn import fourier
from cubelearn.fourier import RuleList, Tree
from cubelearn.fourier.examples import Examples
from cubelearn.fourier.lists import heavy_variables
from cubelearn.fourier.sizes import list_plan, read_once_plan
from cubelearn.fourier.trees import heavy_paths

N = 7
seeds = pytest.mark.parametrize("seed", range(12))


def tail(spectrum, degree):
    return sum(a**2 for term, a in spectrum.items() if len(term) > degree)


def examples_of(concept, n, rows, seed):
    return Examples.of(*counted_rows(concept, n, rows, np.random.default_rng(seed)), 1, uniform=True)


@seeds
def test_equation_2_a_coefficient_is_an_average(seed):
    concept = fourier.random_tree(N, 20, seed)
    found = fourier.coefficients(cube(N), concept.probability(cube(N)), N)
    assert dict(found.items()) == pytest.approx(spectrum_of(concept, N), abs=1e-12)


@seeds
def test_lemma_3_2(seed):
    concept = fourier.random_list(N, random_state=seed)
    order, p, spectrum = list_order(concept), concept.values[:, 1], spectrum_of(concept, N)
    levels = {term: max((order.index(v) + 1 for v in term), default=0) for term in spectrum}
    for term, i in levels.items():
        if term:
            closed = 2 ** (N - i) * p[i - 1] - sum(2 ** (N - j) * p[j - 1] for j in range(i + 1, N + 1)) - p[N]
            assert abs(spectrum[term]) == pytest.approx(abs(closed) / 2**N, abs=1e-12)
            assert abs(spectrum[term]) <= 2.0**-i
    for i in range(N):
        assert sum(spectrum[term] ** 2 for term in spectrum if levels[term] > i) <= 2.0**-i / 4


def test_the_tail_bound_of_lemma_3_2_is_tight():
    concept = RuleList.of(3, [({0: 1}, 0.5), ({1: 1}, 0.5), ({2: 1}, 1.0)], 0.0)
    assert sum(a**2 for term, a in spectrum_of(concept, 3).items() if 2 in term) == pytest.approx(2.0**-2 / 4)


@seeds
@pytest.mark.parametrize("epsilon", [0.3, 0.6])
def test_claim_3_4(seed, epsilon):
    concept, plan = fourier.random_list(N, random_state=seed), list_plan(N, epsilon, 0.001)
    order, spectrum = list_order(concept), spectrum_of(concept, N)
    deepest = max((i for i, v in enumerate(order, 1) if abs(spectrum[v,]) >= 2.0**-plan.depth), default=0)
    found = heavy_variables(examples_of(concept, N, plan.rows, seed), plan)
    assert set(order[:deepest]) <= set(found) <= set(order[: plan.depth])


def test_stage_1_needs_absolute_values():
    concept, plan = RuleList.of(3, [({1: 1}, 1.0)], 0.0), list_plan(3, 0.3, 0.01)
    assert concept.coefficient([1]) == -0.5
    assert heavy_variables(examples_of(concept, 3, plan.rows, 0), plan).tolist() == [1]


@seeds
def test_lemmas_3_7_and_3_8(seed):
    tree = fourier.random_read_once_tree(N, N + 1, seed)
    above, spectrum = ancestors(tree), spectrum_of(tree, N)
    for term in list(spectrum)[1:]:
        v = max(term, key=lambda u: len(above[u]))
        if set(term) <= {v, *above[v]}:
            sign = (-1) ** sum(above[v][u] for u in term if u != v)
            assert spectrum[term] == pytest.approx(sign * spectrum[v,], abs=1e-12)
            assert abs(spectrum[term]) <= 2.0 ** -(len(above[v]) + 1)
        else:
            assert spectrum[term] == pytest.approx(0, abs=1e-12)


def test_lemma_3_8_holds_only_up_to_sign():
    spectrum = spectrum_of(Tree.of(2, (0, 0.0, (1, 1.0, 0.0))), 2)
    assert spectrum[0, 1] == -spectrum[1,] != 0


@seeds
def test_lemma_3_9(seed):
    tree = fourier.random_read_once_tree(N, N + 1, seed)
    paths, spectrum = [[*above, v] for v, above in ancestors(tree).items()], spectrum_of(tree, N)
    for i in range(N):
        outside = [term for term in spectrum if not any(set(term) <= set(path[:i]) for path in paths)]
        assert sum(spectrum[term] ** 2 for term in outside) <= N * 2.0**-i / 4


@seeds
def test_the_repaired_sets_cover_every_heavy_node(seed):
    n, epsilon = 12, 0.8
    tree, plan = fourier.random_read_once_tree(n, n + 1, seed), read_once_plan(n, epsilon, 0.001)
    sets = [set(variables) for variables in heavy_paths(examples_of(tree, n, plan.rows, seed), plan)]
    heavy = [{v, *above} for v, above in ancestors(tree).items() if abs(tree.coefficient([v])) > epsilon**2 / n]
    assert all(any(path <= variables for variables in sets) for path in heavy)
    assert all(len(variables) <= plan.depth for variables in sets)


@seeds
@pytest.mark.parametrize("leaves", [3, 9, 40])
def test_theorem_4_1(seed, leaves):
    spectrum = spectrum_of(fourier.random_tree(N, leaves, seed), N)
    for k in range(N):
        assert tail(spectrum, k) <= leaves * 2.0**-k / 8
    for epsilon in (0.3, 0.7):
        assert tail(spectrum, fourier.tree_degree(leaves, epsilon)) <= epsilon**2 / 2


@seeds
def test_theorem_4_2(seed):
    rng = np.random.default_rng(seed)
    parts = [fourier.random_tree(N, 12, rng), fourier.random_list(N, 5, rng), fourier.random_tree(N, 30, rng)]
    mixture = fourier.random_mixture(parts, rng)
    spectra, spectrum = [spectrum_of(part, N) for part in parts], spectrum_of(mixture, N)
    for k in range(N):
        assert tail(spectrum, k) <= np.dot(mixture.weights, [tail(part, k) for part in spectra]) + 1e-15


@seeds
def test_theorem_4_3_a_k_dnf_has_no_energy_above_k(seed):
    assert tail(spectrum_of(fourier.random_weighted_dnf(N, 6, 3, seed), N), 3) < 1e-25


def test_theorem_4_4_plain_averages_fail_off_the_uniform_distribution():
    X = np.arange(10)[:, None] > 0
    y = np.full(10, 0.5)
    plain = np.clip(y.mean() + np.mean(y * parity(X, [0])) * parity(X, [0]), 0, 1)
    assert np.abs(plain - y).mean() == pytest.approx(0.4)
    found = fourier.learn_weighted_dnf(X, y, 1, epsilon=0.1, sample_weight=np.full(10, 10**6))
    assert found.probability(X) == pytest.approx(y)
