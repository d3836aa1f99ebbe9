"""The closed forms of the Gaussian process, against sums over the whole cube."""

from dataclasses import replace

import naive_games
import numpy as np
import pytest

from cubelearn.blackbox import integrals
from cubelearn.blackbox.covariance import Covariance
from cubelearn.blackbox.factor import Factor
from cubelearn.blackbox.posterior import Posterior
from cubelearn.blackbox.sampling import draw, keys_of
from cubelearn.blackbox.strata import corrected


def random_prior(n):
    prior = Covariance.default(n)
    return replace(prior, parameters=prior.parameters + np.random.default_rng(n).normal(0, 0.5, prior.parameters.shape))


def centred_shapley_weights(n):
    weights = np.array([naive_games.shapley(unit, n) for unit in np.eye(1 << n)])
    return weights - weights.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("n", [3, 4, 7])
def test_shapley_moments_equal_sums_over_the_cube(n):
    prior, x, weights = random_prior(n), naive_games.cube(n), centred_shapley_weights(n)
    expected = prior.within(x) @ weights
    assert integrals.shapley_covariance(prior, x) == pytest.approx(expected, abs=1e-9)
    assert integrals.shapley_variance(prior) == pytest.approx((weights * expected).sum(axis=0))


@pytest.mark.parametrize("n", [3, 8])
def test_the_table_and_the_pairs_are_those_of_the_mean(n):
    prior, x = random_prior(n), naive_games.cube(n)
    dual = np.random.default_rng(0).normal(size=1 << n)
    assert integrals.tabulate(prior, x, dual) == pytest.approx(prior.between(x, x) @ dual)
    values, pairs = prior.within(x) @ dual, integrals.pair_interactions(prior, x, dual, np.arange(n))
    for pair in naive_games.sets_up_to(range(n), 2, smallest=2):
        assert pairs[pair] == pytest.approx(naive_games.shapley_interaction(values, n, pair), abs=1e-6)


def test_derivatives_equal_finite_differences():
    prior, x, rng = random_prior(6), naive_games.cube(6)[::3], np.random.default_rng(0)
    inverse, dual = np.linalg.inv(prior.within(x)), rng.normal(size=len(x))
    moves, traces = prior.derivatives(x, inverse, dual)
    for place, step in enumerate(1e-5 * np.eye(len(prior.parameters))):
        up, down = (replace(prior, parameters=prior.parameters + sign * step).within(x) for sign in (1, -1))
        assert moves[:, place] == pytest.approx((up - down) @ dual / 2e-5, abs=1e-6)
        assert traces[place] == pytest.approx(np.sum(inverse * (up - down)) / 2e-5, abs=1e-5)


def test_the_posterior_equals_dense_conditioning_after_more_rows_are_added():
    prior, rng = random_prior(7), np.random.default_rng(1)
    x, rows = naive_games.cube(7), rng.permutation(128)[:70]
    y = naive_games.network(7, 0)[rows] + (-1.0) ** x[rows, :3].sum(axis=1)
    found = Posterior.of(prior, x[rows[:60]], y[:60]).searched(prior, 2).extended(x[rows[60:]], y[60:])
    pool = found.standouts
    assert found.sparse[0, 1, 2] == pytest.approx(1, abs=0.1)
    features = np.array([naive_games.parity_sum([term], [1])(x) for term in pool.terms]).T
    whole = pool.scale * prior.within(x) + features * pool.variances @ features.T
    gain = np.linalg.solve(whole[np.ix_(rows, rows)], whole[rows]).T
    weights = centred_shapley_weights(7)
    assert found.shapley_mean() == pytest.approx(gain @ y @ weights, abs=1e-7)
    assert found.shapley_variance() == pytest.approx(np.diag(weights.T @ (whole - gain @ whole[rows]) @ weights), 1e-4)


def test_a_singular_matrix_is_still_factored():
    lower = np.tril(Factor.of(np.ones((5, 5))).lower)
    assert lower @ lower.T == pytest.approx(np.ones((5, 5)))


@pytest.mark.parametrize(("n", "count"), [(5, 20), (5, 99), (9, 300), (70, 500)])
def test_drawn_inputs_are_new_and_distinct(n, count):
    rng = np.random.default_rng(0)
    seen = draw(np.empty((0, n), bool), 10, np.ones(n + 1), rng)
    both = np.concatenate([seen, draw(seen, count, np.ones(n + 1), rng)])
    assert len(set(keys_of(both))) == len(both) == min(10 + count, 2**n)


def test_the_correction_is_exact_once_every_other_input_is_sampled():
    x, residuals = naive_games.cube(6), np.random.default_rng(0).normal(size=64)
    known = np.arange(64) % 3 == 0
    residuals[known] = 0
    shift, variance = corrected(np.ones(6), x[known], x[~known], residuals[~known])
    assert shift == pytest.approx(residuals @ centred_shapley_weights(6))
    assert variance == pytest.approx(0)
