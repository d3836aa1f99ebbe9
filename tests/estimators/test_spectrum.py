import numpy as np
import pandas as pd
import pytest
from naive import cube, parity
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

import cubelearn as cl
from cubelearn.models.links import Sigmoid
from cubelearn.pursuit import learn, space

PLANTED = {(3,): 0.1, (7, 12): -0.12, (1, 20, 33): 0.14}


def planted(rows, n=40, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, n)) < 0.5
    p = 0.5 + sum(weight * parity(X, term) for term, weight in PLANTED.items())
    return X, p, (rng.random(rows) < p).astype(int)


@parametrize_with_checks([cl.SpectrumRegressor(n_jobs=1), cl.SpectrumClassifier(n_jobs=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_triple_with_no_lower_trace_is_found_and_little_else():
    X, p, y = planted(4000)
    estimator = cl.SpectrumClassifier(link="identity").fit(X, y)
    for term, weight in PLANTED.items():
        assert estimator.spectrum_[term] == pytest.approx(weight, abs=0.03)  # Four standard errors.
    assert set(estimator.terms().query("significant").term) == {"x3", "x7 × x12", "x1 × x20 × x33"}
    assert np.abs(estimator.predict_proba(X)[:, 1] - p).mean() < 0.03


@pytest.mark.parametrize("lean", [False, True])
def test_a_tall_table_is_fitted_in_stages_whatever_the_threads(lean, monkeypatch):
    monkeypatch.setattr(learn, "PILOT", 1000)
    monkeypatch.setattr(space, "_LEAN_ROWS", 1000 if lean else 10**9)
    X, p, y = planted(140_000 if lean else 70_000, 34)
    one, two = (cl.SpectrumClassifier(link="identity", n_jobs=jobs).fit(X, y).predict_proba(X)[:, 1] for jobs in (1, 2))
    assert np.array_equal(one, two)
    assert np.abs(one - p).mean() < (0.004 if lean else 0.016)


def test_a_lean_fit_keeps_levels_and_twins_that_could_each_be_spared(monkeypatch):
    monkeypatch.setattr(learn, "PILOT", 500)
    monkeypatch.setattr(space, "_LEAN_ROWS", 1000)
    rng = np.random.default_rng(0)
    site, on = rng.integers(0, 4, 30_000), rng.random(30_000) < 0.3
    X = pd.DataFrame({"site": np.array(list("abcd"))[site], "on": on, "twin": on, "other": rng.random(30_000) < 0.5})
    truth = site + 2 * on + on * (site == 1)
    estimator = cl.SpectrumRegressor(link="identity").fit(X, truth + rng.normal(size=30_000))
    assert np.abs(estimator.predict(X) - truth).max() < 0.1


@pytest.mark.parametrize("draw", ["standard_normal", "standard_cauchy", "lognormal"])
def test_noise_alone_is_predicted_by_its_mean(draw):
    constant = 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.random((150, 12)) < 0.5, getattr(rng, draw)(size=150)
        estimator = cl.SpectrumRegressor().fit(X, y)
        assert not estimator.terms().significant.any()
        constant += np.allclose(estimator.predict(X), y.mean(), rtol=1e-3)
    assert constant >= 5


def test_classes_that_nothing_predicts_get_their_frequencies():
    X, y = np.random.default_rng(0).random((200, 5)) < 0.5, np.repeat([0, 1, 2], [140, 40, 20])
    np.testing.assert_allclose(cl.SpectrumClassifier().fit(X, y).predict_proba(X), [[0.7, 0.2, 0.1]] * 200, atol=1e-3)


@pytest.mark.parametrize("classes", [False, True])
def test_whole_weights_equal_repeated_rows(classes):
    rng = np.random.default_rng(0)
    X, repeats = rng.random((200, 12)) < 0.4, rng.integers(0, 4, 200)
    y = X[:, 0] + parity(X, (1, 2, 3)) + rng.normal(0, 0.5, 200)
    estimator, y = (cl.SpectrumClassifier(), y > 0) if classes else (cl.SpectrumRegressor(), y)
    weighted = estimator.fit(X, y, repeats).spectrum_
    assert weighted.degree >= 3
    assert estimator.fit(X.repeat(repeats, 0), y.repeat(repeats)).spectrum_.distance(weighted) < 1e-7


def test_a_noise_free_function_is_learned_exactly_from_part_of_its_cube():
    X = cube(10)
    y = 3.0 * X[:, 0] * X[:, 1] * X[:, 2] - 2 * (X[:, 4] ^ X[:, 5]) + X[:, 9]
    rows = np.random.default_rng(0).choice(1024, 200, replace=False)
    estimator = cl.SpectrumRegressor().fit(X[rows], y[rows])
    np.testing.assert_allclose(estimator.predict(X), y, atol=0.01)
    assert estimator.spectrum_.distance(cl.Spectrum.from_values(y)) < 0.01


def test_the_spectrum_is_the_model_on_the_links_scale():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"dose": rng.exponential(size=400), "site": rng.choice(list("abc"), 400), "on": rng.random(400) < 0.2}
    )
    y = np.digitize(X.dose * (1 + X.on) + (X.site == "a") + rng.normal(0, 0.3, 400), [1, 2])
    estimator = cl.SpectrumClassifier().fit(X, y)
    bits = estimator.model_.encoding.transform(X)
    odds = np.exp([spectrum(bits) for spectrum in estimator.spectrum_]).T
    np.testing.assert_allclose(estimator.predict_proba(X), odds / odds.sum(axis=1, keepdims=True), atol=1e-9)
    np.testing.assert_allclose(estimator.terms().groupby("class").share.sum(), 1)


def test_caps_hold_and_the_kept_terms_are_refitted():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 8)) < 0.5
    X[:, 1] = X[:, 0] ^ (rng.random(2000) < 0.1)
    y = 4.0 * X[:, 0] + X[:, 1] + 3 * (X[:, 2] ^ X[:, 3]) + rng.normal(0, 0.1, 2000)
    two = cl.SpectrumRegressor(max_terms=2, link="identity").fit(X, y)
    assert set(two.spectrum_) == {(), (0,), (2, 3)}
    assert two.terms().set_index("term").effect["x0"] == pytest.approx(4.8, abs=0.1)  # It stands in for x1 too.
    assert cl.SpectrumRegressor(max_degree=1).fit(X, y).spectrum_.degree == 1
    assert list(cl.SpectrumRegressor(max_terms=0).fit(X, y).spectrum_) == [()]


def test_twin_columns_do_not_change_the_fit():
    X = np.random.default_rng(0).random((1300, 10)) < 0.5
    y = np.exp(X @ np.linspace(-1, 1, 10)) * parity(X, (0, 1))
    plain = cl.SpectrumRegressor(link="identity").fit(X[:300], y[:300]).score(X[300:], y[300:])
    X = np.hstack([X, ~X, X])
    doubled = cl.SpectrumRegressor(link="identity").fit(X[:300], y[:300]).score(X[300:], y[300:])
    assert 1 - doubled < 2 * (1 - plain) < 0.2


def test_a_sigmoid_explains_interactions_away():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 20)) < 0.5
    truth = 2 + 3 * expit((X - 0.5) @ rng.normal(0, 2, 20))
    estimator = cl.SpectrumRegressor().fit(X[:400], truth[:400] + rng.normal(0, 0.05, 400))
    link = estimator.model_.link
    assert isinstance(link, Sigmoid)
    assert (link.low, link.high) == pytest.approx((2, 5), abs=0.05)
    assert estimator.score(X[400:], truth[400:]) > 0.995
    assert estimator.variance().share[0] > 0.99


def test_a_rare_mutation_is_expected_to_act_as_the_others_do():
    rng = np.random.default_rng(0)
    X = rng.random((300, 200)) < 0.012
    effects = rng.normal(-1, 0.2, 200)
    estimator = cl.SpectrumRegressor(link="identity").fit(X, X @ effects + rng.normal(0, 0.7, 300))
    once = np.eye(200, dtype=bool)[X.sum(axis=0) == 1]
    assert np.mean(estimator.predict(once) - estimator.predict(once & False)) < -0.6


def test_a_value_missing_at_random_acts_as_the_average_one():
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 10, 1000)
    X = pd.DataFrame({"dose": np.where(rng.random(1000) < 0.05, np.nan, dose)})
    estimator = cl.SpectrumRegressor(link="identity").fit(X, dose + rng.normal(size=1000))
    assert estimator.predict(pd.DataFrame({"dose": [np.nan]}))[0] == pytest.approx(5, abs=1.3)
    assert abs(estimator.terms().set_index("term").effect["dose is missing"]) < 1.3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("max_degree", [None, 0])
def test_a_constant_target_beside_replicates_and_missing_values_is_predicted(max_degree):
    X = pd.DataFrame({"dose": np.tile([1, 2, 3, np.nan], 30)})
    estimator = cl.SpectrumRegressor(max_degree=max_degree).fit(X, np.full(120, 3.3))
    np.testing.assert_allclose(estimator.predict(X), 3.3)
    assert estimator.model_.ceiling is None


def test_a_surely_wrong_row_does_not_inflate_the_prior():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 30)) < 0.2
    y = (X[:, :3].sum(axis=1) > 1) ^ (rng.random(1500) < 0.004)
    estimator = cl.SpectrumClassifier(link="logit").fit(X, y)
    assert np.abs(estimator.terms().effect).max() < 50
    assert len(estimator.terms()) < 500


def test_a_table_of_counts_is_learned_as_its_rows_are():
    X, y = np.tile(cube(2), (2, 1)), np.repeat([0, 1], 4)
    counts = np.array([90, 20, 30, 85, 10, 80, 70, 15])
    chances = cl.SpectrumClassifier().fit(X, y, counts).predict_proba(cube(2))
    repeated = cl.SpectrumClassifier().fit(X.repeat(counts, 0), y.repeat(counts)).predict_proba(cube(2))
    np.testing.assert_allclose(chances, repeated, atol=1e-6)
    np.testing.assert_allclose(chances[:, 1], counts[4:] / 100, atol=0.05)


@pytest.mark.parametrize("weight", [1 / 600, 5000])
def test_weights_that_are_no_counts_act_by_their_ratios(weight):
    X, _, y = planted(600)
    plain, weighted = (cl.SpectrumClassifier().fit(X, y, w).predict_proba(X) for w in (None, np.full(600, weight)))
    np.testing.assert_allclose(weighted, plain, atol=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"link": "probit"}, "identity, log"), ({"link": "log"}, "above zero"), ({"max_terms": -1}, "max_terms")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.SpectrumRegressor(**options).fit(cube(4), np.arange(16.0))
