import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import cubelearn as cl
from cubelearn import InputError, OneBitClassifier

RULES = ["mistakes", "majority", "harmonic"]


@pytest.fixture(scope="module")
def digits():
    return train_test_split(*load_digits(return_X_y=True), test_size=0.3, random_state=0)


@pytest.fixture(scope="module")
def fitted(digits):
    return OneBitClassifier().fit(digits[0], digits[2])


def noisy(rows, seed, columns=6):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    chance = 1 / (1 + np.exp(1 - 1.5 * X[:, 0] + X[:, 1]))
    return X, (rng.random(rows) < chance).astype(int), chance


@parametrize_with_checks([OneBitClassifier(512, n_jobs=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_digits_from_a_small_file(digits, fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    loaded = cl.load(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 16_000
    assert loaded.score(digits[1], digits[3]) >= 0.97
    assert loaded.predict_proba(digits[1]).tolist() == fitted.predict_proba(digits[1]).tolist()
    with pytest.raises(InputError, match="resumable=True"):
        loaded.partial_fit(digits[0], digits[2])


def test_long_decimals_do_not_swell_the_file(digits, tmp_path):
    OneBitClassifier(rule="majority").fit(scale(digits[0]), digits[2]).save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 16 * 1024


def test_popcount_prediction_equals_the_matrix_product(digits, fitted):
    codes, model = fitted.project(digits[1])[1:], fitted.model_
    odds = np.exp(model.slope * (codes.signs() @ fitted.weights_.T) + model.intercepts)
    assert fitted.predict_proba(codes) == pytest.approx(odds / odds.sum(axis=1, keepdims=True))
    assert fitted.predict(codes).tolist() == fitted.predict(digits[1][1:]).tolist()
    with pytest.raises(InputError, match="4,096 entries"):
        fitted.predict(cl.onebit.pack(np.ones(64)))


def test_majority_weights_are_each_classs_majority(digits):
    X, _, y, _ = digits
    classifier = OneBitClassifier(200, rule="majority").fit(X, y)
    codes = classifier.project(X)
    expected = [cl.onebit.MajorityRule(200).partial_fit(codes[y == label]).weights_ for label in range(10)]
    assert classifier.weights_.tolist() == np.array(expected).tolist()


def test_harmonic_weights_copy_a_uniform_row_of_their_class():
    X, y, _ = noisy(1600, 0)
    X[1100:] += 3
    classifier = OneBitClassifier(rule="harmonic").partial_fit(X[:1100], y[:1100]).partial_fit(X[1100:], y[1100:])
    signs = classifier.project(X).signs()
    means = np.array([signs[y == label].mean(axis=0) for label in (0, 1)]).ravel()
    late = np.array([signs[1100:][y[1100:] == label].mean(axis=0) for label in (0, 1)]).ravel()
    errors = classifier.weights_.ravel() - means
    for direction in (means, late - means):  # Each error has a variance of at most 1.
        assert abs(errors @ direction) < 4 * np.linalg.norm(direction)


@pytest.mark.parametrize("rule", RULES)
def test_probabilities_are_calibrated(rule):
    X, y, _ = noisy(1500, 0)
    fresh, _, chance = noisy(5000, 1)
    found = OneBitClassifier(2048, rule=rule).fit(X, y).predict_proba(fresh)[:, 1]
    for group in np.array_split(np.argsort(found), 5):  # 300 training rows a group: a standard error of 0.025.
        assert found[group].mean() == pytest.approx(chance[group].mean(), abs=0.07)


def test_memorised_noise_gives_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1300, 40)), rng.integers(2, size=1300)
    streamed = OneBitClassifier(2048)
    for _ in range(10):
        streamed.partial_fit(X[:1000], y[:1000])
    for classifier in (OneBitClassifier(2048).fit(X[:1000], y[:1000]), streamed):
        assert log_loss(y[1000:], classifier.predict_proba(X[1000:])) < 0.72


def test_groups_stay_out_of_their_own_calibration():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 4)
    X, y = rng.normal(size=(200, 30))[groups] + 0.1 * rng.normal(size=(800, 30)), rng.integers(2, size=200)[groups]
    grouped, leaky = (OneBitClassifier(1024).fit(X, y, groups=given).model_.slope for given in (groups, None))
    assert grouped < leaky / 5


def test_any_table_and_an_exclusive_or():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"colour": rng.choice(["red", "green", "blue"], 600), "on": rng.random(600) < 0.5})
    frame["dose"] = np.where(rng.random(600) < 0.2, np.nan, rng.normal(size=600))
    y = np.where((frame.colour == "red") ^ frame.on, "yes", "no")
    classifier = OneBitClassifier().fit(frame[:400], y[:400])
    assert classifier.score(frame[400:][["dose", "on", "colour"]], y[400:]) > 0.95  # Additive models reach 5/6.
    assert classifier.predict(frame[:1].assign(colour="mauve"))[0] in ("yes", "no")


@pytest.mark.parametrize("rule", RULES)
def test_weights_equal_repeats_in_any_order(rule):
    X, y, _ = noisy(80, 0)
    counts = np.random.default_rng(0).integers(4, size=80)
    order = np.random.default_rng(1).permutation(np.repeat(np.arange(80), counts))
    weighted = OneBitClassifier(300, rule=rule).fit(X, y, counts)
    assert weighted.predict_proba(X) == pytest.approx(
        OneBitClassifier(300, rule=rule).fit(X[order], y[order]).predict_proba(X)
    )


def test_a_stream_may_start_with_one_row_and_reuse_its_buffer(digits):
    X, held, y, answers = digits
    classifier, buffer = OneBitClassifier(), np.empty((50, 64))
    classifier.partial_fit(X[:1], y[:1], classes=range(10))
    assert classifier.predict_proba(held).shape == (540, 10)
    for start in range(1, 1251, 50):
        buffer[:] = X[start : start + 50]
        classifier.partial_fit(buffer, y[start : start + 50])
    assert classifier.model_.encoding == OneBitClassifier(64).fit(X[:1001], y[:1001]).model_.encoding
    assert classifier.score(held, answers) > 0.95


@pytest.mark.parametrize("rule", RULES)
def test_training_resumes_from_a_file_or_a_pickle(rule, tmp_path):
    X, y, _ = noisy(1500, 0)
    classifier = OneBitClassifier(300, rule=rule).partial_fit(X[:1200], y[:1200])
    classifier.save(tmp_path / "model.json", resumable=True)
    twins = [cl.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(classifier))]
    before, after = classifier.weights_, classifier.partial_fit(X[1200:], y[1200:]).predict_proba(X)
    assert (before != classifier.weights_).any()
    for twin in twins:
        assert twin.partial_fit(X[1200:], y[1200:]).predict_proba(X).tolist() == after.tolist()


def test_a_refused_batch_leaves_the_classifier_as_it_was():
    X, y, _ = noisy(60, 0)
    classifier, twin = (OneBitClassifier(128).partial_fit(X[:30], y[:30]) for _ in range(2))
    for bad in ((X, y + 1), (X[:, :3], y), (X, y[:5]), (X, y, [0, 1, 2])):
        with pytest.raises(InputError):
            classifier.partial_fit(*bad)
    assert classifier.partial_fit(X, y).weights_.tolist() == twin.partial_fit(X, y).weights_.tolist()


def test_a_large_table_is_learnt_in_parts(monkeypatch):
    X, y, _ = noisy(3000, 0)
    order = np.argsort(y)
    fresh, answers, _ = noisy(3000, 1)

    def mean_loss(rows):
        """One seed's gap has a standard deviation of 0.008, so the mean's standard error is 0.002."""
        fits = (OneBitClassifier(512, random_state=seed).fit(X[rows], y[rows]) for seed in range(16))
        return np.mean([log_loss(answers, fitted.predict_proba(fresh)) for fitted in fits])

    in_one_part = mean_loss(slice(None))
    whole = OneBitClassifier(512, rule="majority").fit(X, y)
    monkeypatch.setattr("cubelearn.onebit.classifier._PART_BITS", 512 * 700)
    assert OneBitClassifier(512, rule="majority").fit(X, y).weights_.tolist() == whole.weights_.tolist()
    assert mean_loss(order) < in_one_part + 0.03


@pytest.mark.parametrize("options", [{"rule": "best"}, {"n_bits": 0}, {"n_bits": 10**6}, {"random_state": -1}])
def test_bad_parameters_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        OneBitClassifier(**options).fit(*noisy(20, 0)[:2])


def test_a_stream_of_single_rows_learns_at_once_and_keeps_calibrating():
    X, y, _ = noisy(1300, 0)
    classifier = OneBitClassifier(300, rule="majority").partial_fit(X[:1200], y[:1200])
    slopes = set()
    for row in range(1200, 1300):
        slopes.add(classifier.partial_fit(X[[row]], y[[row]]).model_.slope)
    at_once = OneBitClassifier(300, rule="majority").partial_fit(X[:1200], y[:1200]).partial_fit(X[1200:], y[1200:])
    assert classifier.weights_.tolist() == at_once.weights_.tolist()
    assert len(slopes) > 3
    assert classifier.predict_proba(X) == pytest.approx(at_once.predict_proba(X), abs=0.01)
