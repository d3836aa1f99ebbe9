"""The learners on concepts whose true probabilities are known."""

from itertools import product

import naive_rules as naive
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

import cubelearn as cl
from cubelearn.models.links import Logit, Probability
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.tree import Tree
from cubelearn.rules import lists, sums, trees

CLASSIFIERS = [cl.RuleListClassifier, cl.TreeClassifier, cl.RuleSumClassifier]
REGRESSORS = [cl.TreeRegressor, cl.RuleSumRegressor]


def fitted(estimator, truth, rows, n, seed=0):
    """Give the fitted estimator, and its mean error in probability on fresh rows."""
    rng = np.random.default_rng(seed)
    X, fresh = naive.coins(rng, rows, n), naive.coins(rng, 5000, n)
    estimator.fit(X, naive.labels(rng, truth(X)))
    return estimator, np.abs(estimator.predict_proba(fresh)[:, 1] - truth(fresh)).mean()


@pytest.mark.parametrize("seed", range(3))
def test_a_list_with_no_monotonic_order_comes_back(seed):
    rng = np.random.default_rng(seed)
    rules = [
        zip(rng.choice(30, size, replace=False), rng.integers(0, 2, size), strict=True) for size in (3, 2, 3, 2, 2)
    ]
    concept = RuleList.of(30, zip(rules, [0.9, 0.1, 0.8, 0.2, 0.95], strict=True), 0.3)
    estimator, error = fitted(cl.RuleListClassifier(), concept.probability, 30_000, 30, seed)
    assert estimator.n_conditions_ <= 15  # The list has 12.
    assert error < 0.012  # Six probabilities from 30,000 rows have a standard error of about 0.006.


def test_the_root_test_finds_splits_that_do_not_change_the_mean():
    bits, rng = iter(range(15)), np.random.default_rng(0)

    def subtree(depth):
        if depth > 1:
            return next(bits), subtree(depth - 1), subtree(depth - 1)
        chance = 0.5 + rng.choice([-1, 1]) * rng.uniform(0.3, 0.45)
        return next(bits), chance, 1 - chance

    concept = Tree.of(30, subtree(4))
    estimator, error = fitted(cl.TreeClassifier(), concept.probability, 20_000, 30)
    assert estimator.model_.nodes[0].bits == (0,)
    assert estimator.n_conditions_ <= 18
    assert error < 0.02  # Sixteen leaves from 20,000 rows have a standard error of about 0.01.


def test_a_weighted_dnf_comes_back_with_weights_that_add_up_in_probability():
    terms = [({0: 1, 1: 1, 2: 0}, 0.3), ({3: 1, 4: 0}, 0.25), ({5: 0, 6: 1, 7: 1}, 0.25), ({8: 1, 9: 1}, 0.2)]
    concept = RuleSum.of(20, terms)
    estimator, error = fitted(cl.RuleSumClassifier(), concept.probability, 30_000, 20)
    assert isinstance(estimator.model_.link, Probability)
    assert set(estimator.model_.rules) == set(concept.rules)
    assert error < 0.01


def test_weights_that_add_up_in_log_odds_get_the_logit():
    weights = np.array([2.0, -2.0, 1.5, 1.5, -1.0])
    estimator, error = fitted(cl.RuleSumClassifier(), lambda X: 1 / (1 + np.exp(X[:, :5] @ -weights)), 10_000, 12)
    assert isinstance(estimator.model_.link, Logit)
    assert error < 0.02
    terms = estimator.terms().set_index("term").loc[[f"x{j}" for j in range(5)]]
    assert (np.abs(terms["effect"] - weights) < terms["high"] - terms["low"]).all()  # Within four standard errors.


@pytest.mark.parametrize("seed", range(6))
def test_a_sum_goes_on_past_rules_that_leave_no_doubt(seed):
    def truth(X):
        vetoed = X[:, 1:3].all(axis=1) | X[:, 3:5].all(axis=1) | X[:, 5:8].all(axis=1)
        return np.select([X[:, 0], vetoed, X[:, 8] & X[:, 9]], [1, 0, 0.3], 0.97)

    assert fitted(cl.RuleSumClassifier(), truth, 2000, 20, seed)[1] < 0.03  # With x0 alone the error is 0.22.


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize(("rows", "n"), [(2000, 40), (1500, 600)])
def test_an_exclusive_or_is_found(kind, rows, n):
    estimator, error = fitted(kind(), lambda X: 0.1 + 0.8 * (X[:, n - 3] ^ X[:, n // 2]), rows, n)
    assert error < 0.05
    assert estimator.n_conditions_ <= 8


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_noise_gives_next_to_no_model(kind):
    errors = [fitted(kind(), lambda X: np.full(len(X), 0.3), 1000, 30, seed)[1] for seed in range(3)]
    assert np.mean(errors) < 0.04  # The constant alone has a standard error of 0.015.


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("searched", [None, 5000])
def test_a_rare_class_gets_useful_probabilities(kind, searched, monkeypatch):
    for module in (lists, sums, trees) if searched else ():
        monkeypatch.setattr(module, "SEARCH_ROWS", searched)

    def truth(X):
        return np.where(X[:, :4].all(axis=1), 0.065, 0.001)

    assert fitted(kind(), truth, 40_000, 20)[1] < 0.002  # The constant's error is 0.0075.


@pytest.mark.parametrize("kind", REGRESSORS)
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1e3), (0, 1e-9)])
def test_a_noiseless_number_is_fitted_in_any_units(kind, offset, scale):
    X = np.array(list(product([0, 1], repeat=9)))
    y = offset + scale * (8 * X[:, 0] + 3 * X[:, 1] * X[:, 2] + 0.25 * X[:, 3])
    estimator = kind().fit(X, y)
    assert np.abs(estimator.predict(X) - y).max() < (0.02 if kind is cl.TreeRegressor else 1e-3) * scale
    assert estimator.n_conditions_ <= (4 if kind is cl.RuleSumRegressor else 11)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_sets_ranges_and_gaps_are_written_as_a_person_would(kind):
    rng = np.random.default_rng(0)
    jobs = ["admin", "cook", "driver", "nurse", "retired", "smith", "tailor"]
    X = pd.DataFrame({"age": rng.integers(25, 50, 4000), "job": rng.choice(jobs, 4000), "income": rng.random(4000)})
    X["income"] = X["income"].mask(rng.random(4000) < 0.2)
    cases = [
        (X["job"].isin(["admin", "retired"]), "job in {admin, retired}", 1),
        (X["income"].isna(), "income is missing", 1),
        ((X["age"] > 30) & (X["age"] <= 42), "30 < age ≤ 42", 2),
    ]
    for y, text, count in cases:
        estimator = kind().fit(X, y)
        assert (estimator.predict(X) == y).all()
        assert estimator.n_conditions_ == count
        if kind is cl.TreeClassifier:
            assert text in estimator.model_.texts


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_three_classes_do_better_than_cart(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 6))
    eta = np.column_stack([3 * (X[:, 0] > 0) * (X[:, 1] > 0), 2 * (X[:, 2] > 0.5), np.ones(5000)])
    y = (eta + rng.gumbel(size=eta.shape)).argmax(axis=1)
    models = (
        kind(15),
        DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=16, min_samples_leaf=20, random_state=0),
    )
    ours, cart = (log_loss(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:])) for model in models)
    assert ours < cart


def test_sets_of_many_levels_do_not_pass_validation_on_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"zip": [f"z{code}" for code in rng.integers(0, 200, 2000)]})
    assert np.abs(cl.TreeClassifier().fit(X, rng.random(2000) < 0.5).predict_proba(X) - 0.5).mean() < 0.05


@pytest.mark.parametrize("kind", [cl.TreeClassifier, cl.TreeRegressor, cl.RuleListClassifier])
def test_intervals_hold_the_truth(kind):
    hits = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = naive.coins(rng, 400, 2)
        truth = np.where(X[:, 0], 0.9, np.where(X[:, 1], 0.5, 0.05))
        estimator = kind(2).fit(X, naive.labels(rng, truth))
        fired = np.array(estimator.fired(X))[:, 0]
        hits += [row.low <= truth[fired == row.rule].mean() <= row.high for row in estimator.rules().itertuples()]
    assert np.mean(hits) > 0.86  # Three standard errors under 0.95.
