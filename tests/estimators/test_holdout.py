import numpy as np
import pytest
from naive_encode import Ridge, RidgeClassifier, RidgeRegressor, mixed_table, mixed_target
from sklearn.metrics import accuracy_score, log_loss, mean_absolute_error, r2_score

import cubelearn as cl
from cubelearn.estimators import holdout
from cubelearn.tables.ingest import survey

RNG = np.random.default_rng(0)


class Memoriser(RidgeRegressor):
    """Notes the rows of every fit."""

    @property
    def _learner(self):
        fits = self.__dict__.setdefault("fits", [])

        class Noting(Ridge):
            def _learn(self, sample, encoding, target):
                model = super()._learn(sample, encoding, target)
                fits.append(model.seen)
                return model

        return Noting(n_jobs=1)


def test_scores_on_new_rows_are_those_of_scikit_learn():
    train, new = mixed_table(300), mixed_table(200, seed=1)
    y, weight = mixed_target(new) + 1e9, RNG.integers(0, 3, 200)
    regressor = RidgeRegressor().fit(train, mixed_target(train) + 1e9)
    scores, predicted = regressor.evaluate(new.assign(cost=y), sample_weight=weight), regressor.predict(new)
    assert scores.score == pytest.approx(r2_score(y, predicted, sample_weight=weight))
    assert scores.companion == pytest.approx(mean_absolute_error(y, predicted, sample_weight=weight))
    assert scores.baseline == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(scores.observed, y[weight > 0], atol=1e-3, rtol=0)

    def bands(table):
        return np.digitize(mixed_target(table), [0.5, 1.5])

    classifier = RidgeClassifier().fit(train, bands(train))
    scores = classifier.evaluate(new, bands(new))
    assert scores.score == pytest.approx(log_loss(bands(new), classifier.predict_proba(new)))
    assert scores.companion == pytest.approx(accuracy_score(bands(new), classifier.predict(new)))
    assert sum(rows * right for rows, _, right in scores.calibration) / 200 == pytest.approx(scores.companion, abs=1e-3)
    with pytest.raises(cl.InputError, match="row 0: '9' is not one of the model's classes"):
        classifier.evaluate(new, np.full(200, 9))


@pytest.mark.parametrize(("rows", "fits"), [(5, 1), (60, 6), (600, 3), (3000, 2)])
def test_a_small_table_ends_with_the_model_of_all_rows(rows, fits):
    X, y = RNG.integers(0, 2, (rows, 20)), RNG.normal(size=rows)
    estimator = Memoriser()
    assert holdout.fit_scored(estimator, survey(X, y)).rows == rows
    assert len(estimator.fits) == fits
    assert np.array_equal(estimator.predict(X), RidgeRegressor().fit(X, y).predict(X))
    if fits == 1:
        assert estimator.scores_ is None
    else:
        assert estimator.scores_.rows == sum(rows - block.rows for block in estimator.fits)


@pytest.mark.parametrize("grouped", [False, True])
def test_replicates_and_groups_cannot_flatter_the_score(grouped):
    """Each of 60 units has its own bit and a target that is noise, which can only be memorised."""
    units = np.repeat(np.arange(60), 4)
    X = np.eye(60)[units]
    if grouped:
        X = np.column_stack([X, RNG.integers(0, 2, (240, 8))])
    else:
        X, units = np.vstack([X, np.eye(60)[:10] + np.eye(60)[10:20]]), np.append(units, np.arange(60, 70))
    y, estimator = RNG.normal(size=70)[units], RidgeRegressor()
    holdout.fit_scored(estimator, survey(X, y, groups=units if grouped else None))
    assert estimator.score(X, y) > 0.8
    assert estimator.scores_.score < 0.2


@pytest.mark.parametrize(("large", "wide"), [(10_000, 1000), (50_000, 30)])
def test_a_large_table_is_fitted_once_and_scored_on_the_rest(large, wide, monkeypatch):
    monkeypatch.setattr("cubelearn.fitting.holdout._LARGE", large)
    monkeypatch.setattr("cubelearn.fitting.holdout._WIDE", wide)
    X = RNG.integers(0, 2, (20_000, 30))
    y, estimator = X[:, 0] + RNG.normal(0, 0.5, 20_000), Memoriser()
    holdout.fit_scored(estimator, survey(X, y))
    (seen,), scores = estimator.fits, estimator.scores_
    unseen = ~np.isin(y, seen.y)
    assert 800 < scores.rows == unseen.sum() < 1200
    assert scores.score == pytest.approx(r2_score(y[unseen], estimator.predict(X[unseen])))
    assert 400 < len(scores.observed) < 600


def test_the_regression_baseline_is_additive():
    """Main effects explain two thirds of the variance of an AND of two fair bits."""
    X = RNG.integers(0, 2, (2000, 16))
    estimator = RidgeRegressor()
    holdout.fit_scored(estimator, survey(X, X[:, 0] * X[:, 1] + RNG.normal(0, 0.01, 2000)))
    assert estimator.scores_.baseline == pytest.approx(2 / 3, abs=0.1)


def test_the_baseline_follows_the_model_onto_a_log_scale():
    X = RNG.integers(0, 2, (1200, 12))
    estimator = cl.SpectrumRegressor(max_degree=1, link="log", n_jobs=1)
    holdout.fit_scored(estimator, survey(X, np.exp(X.sum(axis=1) + RNG.normal(0, 0.01, 1200))))
    assert estimator.scores_.baseline > 0.99


def test_the_baseline_misses_an_interaction():
    X = RNG.integers(0, 2, (1200, 12))
    estimator = cl.TreeClassifier(n_jobs=1)
    holdout.fit_scored(estimator, survey(X, X[:, 0] ^ X[:, 1]))
    scores = estimator.scores_
    assert scores.score < 0.1
    assert scores.baseline == pytest.approx(np.log(2), abs=0.03)
    assert f"this model         log loss {scores.score:.3f}   accuracy 100.0%" in str(scores)


@pytest.mark.parametrize("estimator", [RidgeRegressor, RidgeClassifier])
def test_the_margin_is_how_far_a_score_moves_between_sets_of_rows(estimator):
    """The spread of 200 scores is known to 5%."""
    rng = np.random.default_rng(1)
    X = rng.integers(0, 2, (201, 200, 3))
    y = X.sum(axis=2) + rng.normal(0, 0.8, (201, 200))
    y = y if estimator is RidgeRegressor else y > 1.5
    fitted = estimator().fit(X[0], y[0])
    scores = [fitted.evaluate(*rows) for rows in zip(X[1:], y[1:], strict=True)]
    figures = [each.score if estimator is RidgeRegressor else each.companion for each in scores]
    assert np.mean([each.margin for each in scores]) == pytest.approx(1.96 * np.std(figures), rel=0.2)
    assert "is known to about ±" in str(scores[0])
