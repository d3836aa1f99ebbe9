import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from naive_encode import Pieces, RidgeClassifier, RidgeRegressor, mixed_table, mixed_target
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import cubelearn as cl
from cubelearn.store.schema import ESTIMATORS

TABLE = mixed_table(200)
COST = mixed_target(TABLE)
BAND = np.where(COST > 1.5, "high", "low")


@parametrize_with_checks([cl.Binarizer(), RidgeRegressor(), RidgeClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "labels", [["b", "a"], [True, False], [7, -3], [1.0, 0.0], [0.5, 1.5], [2**62 + 1, 2**62], ["1", "01"]]
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_labels_come_back_as_they_went_in(labels, container):
    X, y = [[0], [1]] * 5, labels * 5
    estimator = RidgeClassifier().fit(X, container(y))
    predicted = estimator.predict(X).tolist()
    assert estimator.classes_.tolist() == sorted(labels)
    assert (predicted, type(predicted[0])) == (y, type(y[0]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_target_left_among_the_inputs_is_refused(frame):
    table = frame({"a": [0, 1] * 10, "cost": np.arange(20.0)})
    with pytest.raises(cl.InputError, match="still holds the target 'cost'"):
        RidgeRegressor().fit(table, table["cost"])
    assert RidgeRegressor().fit(table, table["cost"] * 2).n_features_in_ == 2


def test_weights_equal_repeated_rows():
    weight = np.random.default_rng(0).integers(0, 4, len(TABLE))
    repeated = RidgeRegressor().fit(TABLE.loc[TABLE.index.repeat(weight)], np.repeat(COST, weight))
    weighted = RidgeRegressor().fit(TABLE, COST, weight)
    assert weighted.model_.encoding == repeated.model_.encoding
    np.testing.assert_allclose(weighted.predict(TABLE), repeated.predict(TABLE))


def test_class_weights_multiply_the_rows_weights():
    def seen(class_weight):
        block = RidgeClassifier(class_weight).fit(TABLE, BAND, np.full(200, 2)).model_.seen
        return np.bincount(block.y, block.weight, 2), block.rows

    high = np.count_nonzero(BAND == "high")
    np.testing.assert_allclose(seen("balanced")[0], [200, 200])
    np.testing.assert_allclose(seen({"high": 3})[0], [6 * high, 2 * (200 - high)])
    assert seen({"low": 0})[1] == high
    for wrong in ({"hihg": 3}, {"high": -1}, "even"):
        with pytest.raises(cl.InputError, match="class_weight"):
            seen(wrong)


def test_a_source_fits_and_predicts_as_the_table_does():
    expected = RidgeRegressor().fit(TABLE, COST)
    source = Pieces(TABLE.assign(cost=COST), [3, 100])
    estimator = RidgeRegressor(n_jobs=2).fit(source, "cost")
    assert estimator.model_.target.name == expected.model_.target.name == "cost"
    assert estimator.feature_names_in_.tolist() == TABLE.columns.tolist()
    assert np.array_equal(estimator.predict(source), expected.predict(TABLE))
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).predict(TABLE), expected.predict(TABLE))
    assert estimator.predict(TABLE[:0]).shape == (0,)


def test_packed_bits_fit_as_their_rows_do():
    X = np.random.default_rng(0).random((70_000, 3)) < 0.5
    y, bits = X @ [1.0, 2.0, 3.0], cl.BitMatrix.from_rows(X)
    assert np.array_equal(RidgeRegressor().fit(bits, y).predict(bits), RidgeRegressor().fit(X, y).predict(X))


def test_a_search_over_a_pipeline_on_a_frame():
    pipeline = make_pipeline(cl.Binarizer().set_output(transform="pandas"), RidgeClassifier())
    search = GridSearchCV(pipeline, {"binarizer__max_thresholds": [1, 8]}, cv=2).fit(TABLE, BAND)
    assert search.best_score_ > 0.8
    assert "smoker = yes" in search.best_estimator_[-1].feature_names_in_


def test_bits_of_an_array_take_the_names_given():
    binarizer = cl.Binarizer().fit([[0, 5, 7], [1, 5, 20]])
    assert binarizer.get_feature_names_out(["on", "lab", "dose"]).tolist() == ["on", "dose > 10"]
    both = make_column_transformer((cl.Binarizer(), ["flag", "smoker"])).fit(TABLE)
    assert both.get_feature_names_out().tolist() == ["binarizer__flag", "binarizer__smoker = yes"]


def test_a_column_that_is_left_out_is_logged_and_the_last_one_is_an_error(caplog):
    table = TABLE.assign(who=[f"p{row}" for row in range(200)])
    RidgeRegressor().fit(table, COST)
    assert "'who' is left out (identifier)" in caplog.text
    with pytest.raises(cl.InputError, match=r"No column is left to learn from.*'who' \(identifier\)"):
        RidgeRegressor().fit(table[["who"]], COST)


@pytest.mark.parametrize("estimator", [RidgeRegressor, RidgeClassifier])
def test_score_takes_the_names_of_columns_as_fit_does(estimator):
    X = mixed_table(200)
    y, weight = mixed_target(X) if estimator is RidgeRegressor else mixed_target(X) > 1, np.arange(200) % 3
    table = X.assign(y=y, weight=weight)
    fitted = estimator().fit(table, "y", "weight")
    assert fitted.score(table, "y") == pytest.approx(fitted.score(X, y))
    assert fitted.score(table, "y", "weight") == pytest.approx(fitted.score(X, y, weight))


@pytest.mark.parametrize("name", sorted(ESTIMATORS))
def test_a_learner_has_the_parameters_and_defaults_of_its_estimator(name):
    estimator = getattr(cl, name)()
    assert estimator._learner_type().parameters(estimator._task) == estimator.get_params()
