"""The estimators of lists, trees and rule sums, as users call them."""

import itertools
import time

import naive_rules as naive
import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import check_estimator

import cubelearn as cl
from cubelearn.bits import sample
from cubelearn.rules import lists, sums, trees

KINDS = [cl.RuleListClassifier, cl.TreeClassifier, cl.TreeRegressor, cl.RuleSumClassifier, cl.RuleSumRegressor]
every_kind = pytest.mark.parametrize("kind", KINDS)


def problem(kind, rows=600, classes=2):
    rng = np.random.default_rng(0)
    X = naive.awkward_table(rng, rows)
    y = 2.0 * (X["hours"] > 30) * X["flag"] + 1.5 * X["colour"].isin(["red", "grey"]) + X["joined"].isna()
    y += rng.normal(0, 0.5, rows)
    return X, pd.qcut(y, classes, list("abc"[:classes])).astype(str) if is_classifier(kind()) else y


def outputs(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@every_kind
def test_scikit_learn_checks_pass(kind):
    assert {result["status"] for result in check_estimator(kind(5), on_skip=None)} <= {"passed", "skipped"}


@every_kind
@pytest.mark.parametrize("cap", [0, 1, 3])
def test_the_cap_holds(kind, cap):
    estimator = kind(cap).fit(*problem(kind))
    assert min(cap, 1) <= estimator.n_conditions_ <= cap


@every_kind
def test_whole_weights_are_repeats_and_others_have_no_scale(kind):
    X, y = problem(kind, 300)
    weights = np.random.default_rng(1).integers(0, 4, 300)
    repeated = kind(6).fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    np.testing.assert_allclose(outputs(kind(6).fit(X, y, weights), X), outputs(repeated, X), atol=1e-6)
    small, large = (kind(6).fit(X[["flag", "colour"]], y, (weights + 0.3) * scale) for scale in (2**-20, 2**10))
    np.testing.assert_allclose(outputs(small, X), outputs(large, X), atol=1e-6)


@every_kind
def test_uneven_weights_count_for_their_effective_rows(kind):
    X, y = problem(kind)
    weights = np.random.default_rng(1).lognormal(size=len(y))
    rows = kind(0).fit(X, y, weights).rules()["rows"].max()
    assert rows == pytest.approx(weights.sum() ** 2 / (weights @ weights), abs=0.5)


@pytest.mark.parametrize("kind", [cl.RuleListClassifier, cl.TreeClassifier, cl.RuleSumClassifier])
def test_a_table_of_frequencies_is_learned(kind):
    cells = np.array(list(itertools.product([0, 1], repeat=4)))
    X, y = cells[:, :3], cells[:, 3]
    truth = np.where(X[:, 0] & X[:, 1], 0.9, np.where(X[:, 2], 0.5, 0.2))
    estimator = kind().fit(X, y, np.rint(5000 * np.where(y, truth, 1 - truth)))
    np.testing.assert_allclose(estimator.predict_proba(X)[:, 1], truth, atol=0.02)


@every_kind
def test_blocks_and_threads_do_not_change_the_model(kind, monkeypatch):
    for module in (lists, sums, trees):
        monkeypatch.setattr(module, "SEARCH_ROWS", 1000)
    X, y = problem(kind, 1500)
    whole = kind(8, n_jobs=1).fit(X, y)
    monkeypatch.setattr(sample, "BLOCK_ROWS", 256)
    monkeypatch.setattr("cubelearn.rules.selection._THREADED_CELLS", 0)
    assert str(kind(8, n_jobs=2).fit(X, y).model_) == str(whole.model_)
    assert whole.rules()["rows"].max() == 1500 if whole.model_.additive else whole.rules()["rows"].sum() == 1500


@every_kind
@pytest.mark.parametrize("classes", [2, 3])
def test_tables_spectra_and_files_agree_with_the_predictions(kind, classes, tmp_path):
    X, y = problem(kind, classes=classes)
    estimator = kind(6).fit(X, y)
    model, rules, terms = estimator.model_, estimator.rules(), estimator.terms()
    counts = pd.Series(itertools.chain.from_iterable(estimator.fired(X))).value_counts()
    assert dict(zip(rules["rule"], rules["rows"], strict=True)) | {"always": 0} == counts.to_dict() | {"always": 0}
    value = rules["probability" if is_classifier(estimator) else "mean"]
    assert ((rules["low"] <= value) & (value <= rules["high"])).all()
    assert terms["share"].is_monotonic_decreasing
    assert terms["share"].sum() == pytest.approx(3 if "class" in terms else 1)

    spectra, bits = estimator.to_spectrum(), model.encoding.transform(X)
    found = np.column_stack([own(bits) for own in spectra]) if isinstance(spectra, list) else spectra(bits)
    expected = outputs(estimator, X)
    expected = expected[:, 1] if expected.ndim > found.ndim else expected
    np.testing.assert_allclose(model.link.mean(found) if model.additive else found, expected, atol=1e-9)

    estimator.save(tmp_path / "model.json")
    loaded = cl.load(tmp_path / "model.json")
    assert (type(loaded), loaded.n_conditions_, str(loaded.model_)) == (kind, estimator.n_conditions_, str(model))
    np.testing.assert_array_equal(outputs(loaded, X), outputs(estimator, X))


@every_kind
def test_a_search_keeps_its_best_model_when_the_clock_runs_out(kind, monkeypatch):
    X, y = problem(kind)
    ticks = itertools.count()
    monkeypatch.setattr(time, "time", lambda: 1e9 + next(ticks))
    unlimited = kind(n_jobs=1, time_limit=1e6).fit(X, y)
    needed = next(ticks)
    limited = kind(n_jobs=1, time_limit=needed / 3).fit(X, y)
    assert next(ticks) - needed <= 1.1 * needed / 3 + 10
    assert limited.n_conditions_ > 0
    assert limited.score(X, y) > 0.6 * unlimited.score(X, y)
    assert kind(time_limit=1e-9).fit(X, y).n_conditions_ == 0


@every_kind
@pytest.mark.parametrize("rows", [2, 3, 7])
def test_a_handful_of_rows_gives_a_model(kind, rows):
    X, y = np.arange(2.0 * rows).reshape(rows, 2), np.arange(rows) % 2
    estimator = kind().fit(X, y)
    assert np.isfinite(outputs(estimator, X)).all()
    assert "always" in str(estimator.model_) or estimator.n_conditions_


@pytest.mark.parametrize("kind", [cl.RuleListClassifier, cl.TreeClassifier, cl.RuleSumClassifier])
def test_a_class_of_one_row_is_unlikely_but_possible(kind):
    X, y = problem(kind)
    y.iloc[0] = "z"
    chances = kind(4).fit(X, y).predict_proba(X)[:, 2]
    assert chances.min() > 0
    assert chances.mean() < 0.01


@pytest.mark.parametrize(
    "setting", [{"max_conditions": -1}, {"max_conditions": 2.5}, {"time_limit": "soon"}, {"max_thresholds": 0}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(cl.InputError, match=next(iter(setting))):
        cl.TreeRegressor(**setting).fit(*problem(cl.TreeRegressor, 50))
