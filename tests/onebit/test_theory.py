import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from naive_onebit import agreement_law, all_vertices, harmonic_update, margin_law, random_signs, within
from scipy.optimize import linprog
from scipy.stats import multivariate_normal

from cubelearn import InputError, onebit


@pytest.mark.parametrize(
    ("n", "m", "chance"), [(2, 2, 7 / 8), (3, 3, 107 / 288), (4, 3, 529 / 768), (5, 4, 525859 / 2097152), (9, 1, 1)]
)
def test_small_success_probabilities(n, m, chance):
    assert onebit.success_probability(n, m) == pytest.approx(chance, rel=1e-12)


@pytest.mark.parametrize(
    ("n", "m", "chance", "violations", "function", "critical", "limit"),
    [
        (101, 7, 0.577962, 0.517947, 4.678, 6.788, 0.4996),
        (1000, 18, 0.508410, 0.660728, 12.03, 16.36, 0.4175),
        (1001, 17, 0.581771, 0.530724, 12.04, 16.37, 0.5247),
        (10_001, 46, 0.502344, 0.682643, 32.95, 42.87, 0.4518),
        (100_001, 124, 0.512088, 0.667337, 93.20, 117.5, 0.4720),
        (1_000_001, 347, 0.503273, 0.685923, 269.0, 330.9, 0.4698),
    ],
)
def test_values_at_the_threshold(n, m, chance, violations, function, critical, limit):
    assert onebit.threshold(n) == m
    assert round(onebit.success_probability(n, m), 6) == chance
    assert round(onebit.expected_violations(n, m), 6) == violations
    limits = onebit.threshold_function(n), onebit.critical_examples(n), onebit.poisson_probability(n, m)
    assert limits == pytest.approx((function, critical, limit), rel=5e-4)


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 4), (2, 3), (3, 2), (4, 4), (5, 3), (6, 2)])
def test_exact_laws_equal_enumeration(n, m):
    law = margin_law(n, m)
    counts = [sum(p for margins, p in law.items() if sum(a < 0 for a in margins) == k) for k in range(m + 1)]
    joint = [sum(p for margins, p in law.items() if all(a < 0 for a in margins[:k])) for k in range(m + 1)]
    assert [onebit.violations_probability(n, m, k) for k in range(m + 1)] == pytest.approx(counts, abs=1e-12)
    assert [onebit.joint_violation_probability(n, m, k) for k in range(m + 1)] == pytest.approx(joint, abs=1e-12)
    assert onebit.expected_violations(n, m) == pytest.approx(sum(k * p for k, p in enumerate(counts)))


def test_tiny_probabilities_keep_their_digits():
    assert onebit.success_probability(1, 200) == pytest.approx(2.0**-199, rel=1e-10, abs=0)
    m = 400  # Both weights come from one example, or one from each of two. Any other example holds 3 times in 4.
    assert onebit.success_probability(2, m) == pytest.approx(0.75 ** (m - 2) * (1 - 0.25 / m), rel=1e-10, abs=0)
    assert onebit.success_probability(10, 10**9) == 0


@pytest.mark.parametrize("n", range(1, 13))
def test_threshold_is_the_last_even_chance(n):
    assert onebit.threshold(n) == max(m for m in range(1, 20) if onebit.success_probability(n, m) > 0.5 - 1e-9)


def test_the_simulator_and_the_literal_rule_follow_the_exact_law():
    n, m, rng = 10, 5, np.random.default_rng(0)
    law = [onebit.violations_probability(n, m, k) for k in range(3)]
    literal = [(U @ harmonic_update(U, rng) < 0).sum() for U in random_signs(1, 3000, m, n)]
    assert within(np.bincount(literal)[:3] / 3000, law, 3000)
    assert within(np.bincount(onebit.simulate(n, m, 300_000))[:3] / 300_000, law, 300_000)
    assert within((onebit.simulate(10**6 + 1, 347, 2000) == 0).mean(), 0.503273, 2000)


def test_one_bit_remembers_each_input_alike():
    assert onebit.memory_covariances(onebit.harmonic_rule(37)) == pytest.approx(np.full(37, 1 / 37))


def test_memory_covariances_of_any_rule_equal_enumeration():
    rule, expected = np.random.default_rng(0).random((4, 2, 2)), np.zeros(4)
    for inputs in itertools.product((0, 1), repeat=4):
        plus = 0.0
        for table, u in zip(rule, inputs, strict=True):
            plus = plus * table[1, u] + (1 - plus) * table[0, u]
        expected += (2 * plus - 1) * (2 * np.array(inputs) - 1) / 16
    assert onebit.memory_covariances(rule) == pytest.approx(expected)


@pytest.mark.parametrize("m", [1, 2, 3, 5])
def test_assertions_1_and_2(m):
    law = agreement_law(m)
    for wanted in itertools.product((0, 1, None), repeat=m):
        chance = sum(p for x, p in law.items() if all(w in (None, bit) for w, bit in zip(wanted, x, strict=True)))
        assert onebit.agreement_probability(m, wanted.count(1), wanted.count(0)) == pytest.approx(chance)


@pytest.mark.parametrize("m", [2, 3, 6])
def test_moments(m):
    law = agreement_law(m)
    mean = sum(p * x[0] for x, p in law.items())
    variance, covariance = mean - mean**2, sum(p * x[0] * x[-1] for x, p in law.items()) - mean**2
    assert onebit.moments(m) == pytest.approx((mean, variance, covariance, covariance / variance))


@pytest.mark.parametrize("k", [1, 2, 3])
def test_assertions_3_and_4_improve_with_n(k):
    sizes = [(n + 1, round(n**0.42)) for n in (10**3, 10**5, 10**7)]
    exact = np.array([onebit.joint_violation_probability(n, m, k) for n, m in sizes])
    for estimate, last in (
        (onebit.normal_violation_probability, 1e-4),
        (onebit.asymptotic_violation_probability, 0.07),
    ):
        errors = np.abs(np.log([estimate(n, m, k) for n, m in sizes] / exact))
        assert errors[0] > errors[1] > errors[2]
        assert errors[2] < k * last


def test_the_normal_tail_equals_scipys():
    rho = onebit.moments(4).correlation
    expected = multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([-math.sqrt(20) / 4] * 2)
    assert onebit.normal_violation_probability(20, 4, 2) == pytest.approx(expected, abs=1e-5)


def test_main_theorem_violations_tend_to_poisson():
    def distances(n):
        m = round(onebit.critical_examples(n, rate=1))
        law, mean = [onebit.violations_probability(n, m, k) for k in range(8)], onebit.expected_violations(n, m)
        shape = sum(abs(p - math.exp(-mean) * mean**k / math.factorial(k)) for k, p in enumerate(law))
        return shape, sum(abs(p - onebit.poisson_probability(n, m, k)) for k, p in enumerate(law))

    small, large = distances(1001), distances(10**7 + 1)
    assert large[0] < min(small[0], 1e-3)
    assert large[1] < min(small[1], 0.1)


def test_corollary_the_threshold_sharpens():
    sizes = [(n, onebit.threshold_function(n)) for n in (10**3 + 1, 10**5 + 1, 10**7 + 1)]
    below = [onebit.success_probability(n, round(0.8 * m)) for n, m in sizes]
    above = [onebit.success_probability(n, round(1.6 * m)) for n, m in sizes]
    assert below[0] < below[1] < below[2] and below[2] > 0.999
    assert above[0] > above[1] > above[2] and above[2] < 0.001


@pytest.mark.parametrize(("n", "m"), [(3, 3), (3, 4), (2, 5), (4, 2), (5, 1)])
def test_majority_violations_equal_enumeration(n, m):
    systems = all_vertices(n * m).reshape(-1, m, n)
    weights = np.where(systems.sum(axis=1) >= 0, 1, -1)
    mean = Fraction(int((np.einsum("smn,sn->sm", systems, weights) < 0).sum()), len(systems))
    assert onebit.majority_expected_violations(n, m) == pytest.approx(mean)


def test_capacity_bounds():
    assert (onebit.vertex_solution_bound(101, 101), onebit.vertex_solution_bound(101, 111)) == pytest.approx(
        (1, 2**-10)
    )
    solvable = np.mean([(all_vertices(6) @ U.T >= 0).all(axis=1).any() for U in random_signs(0, 500, 14, 6)])
    assert 0 < solvable < onebit.vertex_solution_bound(6, 14) < 0.2
    assert onebit.real_solution_probability(50, 100) == pytest.approx(0.5)
    systems = np.random.default_rng(0).normal(size=(200, 5, 3))
    separable = np.mean([linprog(np.zeros(3), -U, -np.ones(5), bounds=(None, None)).success for U in systems])
    assert within(separable, onebit.real_solution_probability(3, 5), 200)
    assert round(onebit.majority_threshold_function(10_001)) == 346


@pytest.mark.parametrize(("n", "m"), [(0, 3), (3, 0), (2.5, 3), (True, 3), ("7", 3), (10**11, 3)])
def test_bad_sizes_are_refused(n, m):
    with pytest.raises(InputError, match="whole number"):
        onebit.success_probability(n, m)
