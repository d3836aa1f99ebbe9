import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from naive_onebit import harmonic_update, random_signs, within

from cubelearn import BitMatrix, InputError
from cubelearn.onebit import HarmonicUpdate, MajorityRule, Vertices, pack, success_probability

RULES = [HarmonicUpdate, MajorityRule]


def singly(U, seed=0):
    learner = HarmonicUpdate(U.shape[1], random_state=seed)
    for u in pack(U):
        learner.partial_fit(u)
    return learner


def batched(U, seed=0):
    learner = HarmonicUpdate(U.shape[1], random_state=seed)
    for batch in np.split(U, [2, 3, len(U) - 2]):
        learner.partial_fit(batch)
    return learner


def merged(U, seed=0):
    """A balanced tree, all of whose learners have one seed."""
    if len(U) <= 2:
        return singly(U, seed)
    return merged(U[: len(U) // 2], seed).merge(merged(U[len(U) // 2 :], seed))


def lopsided(U, seed=0):
    parts = [HarmonicUpdate(U.shape[1], random_state=seed).partial_fit(part) for part in np.split(U, [0, 1, 2, 5])]
    return parts[0].merge(parts[1]).merge(parts[4].merge(parts[2])).merge(parts[3])


def sources(fit, m, n):
    """Find the example that each weight came from: its number is spelt out by runs that share their coins."""
    digits = range(m.bit_length())
    runs = [np.repeat(np.arange(m)[:, None] >> digit & 1, n, axis=1).astype(np.int8) for digit in digits]
    return sum((fit(U).weights_ > 0).astype(int) << digit for digit, U in zip(digits, runs, strict=True))


@pytest.mark.parametrize("fit", [singly, batched, merged, lopsided])
@pytest.mark.parametrize("m", [8, 100])
def test_each_weight_copies_an_independent_uniform_example(fit, m):
    n = 40_000
    origin = sources(fit, m, n)
    assert within(np.bincount(origin, minlength=m) / n, 1 / m, n)
    for lag in (1, 64):
        assert within(np.mean(origin[lag:] == origin[:-lag]), 1 / m, n)


def test_the_first_and_last_weights_are_replaced_like_the_rest():
    old, trials = HarmonicUpdate(65).partial_fit(np.ones((39, 65))), 6000
    flips = np.zeros(65)
    for seed in range(trials):
        learner = copy.copy(old)
        learner.random_state = seed
        flips += learner.partial_fit(-np.ones(65)).weights_ < 0
    assert within(flips / trials, 1 / 40, trials)


@pytest.mark.parametrize("fit", [singly, batched, merged])
def test_the_law_is_that_of_steps_h1_to_h5(fit):
    column, n = np.array([1, 1, -1, 1, -1, -1, -1])[:, None], 20_000
    U = np.repeat(column, n, axis=1)
    assert within(np.mean(harmonic_update(U, np.random.default_rng(0)) > 0), 3 / 7, n)
    assert within(np.mean(fit(U).weights_ > 0), 3 / 7, n)
    successes = [fit(U, seed).violations(U) == 0 for seed, U in enumerate(random_signs(0, 600, 7, 101))]
    assert within(np.mean(successes), success_probability(101, 7), 600)


@pytest.mark.parametrize("n", [1, 63, 64, 65, 130])
def test_majority_is_the_sign_of_the_sum_however_it_is_split(n):
    U = random_signs(n, 40, n)
    learner = MajorityRule(n).partial_fit(U[0]).partial_fit(U[1:9]).merge(MajorityRule(n).partial_fit(U[9:]))
    assert learner.weights_.tolist() == np.where(U.sum(axis=0) >= 0, 1, -1).tolist()
    assert (learner.count_, learner.violations(U)) == (40, (U @ learner.weights_ < 0).sum())


def test_majority_counts_past_sixteen_bits():
    assert pack(np.ones((70_000, 2), np.int8)).tallies().tolist() == [70_000, 70_000]


@pytest.mark.parametrize("n", [1, 63, 64, 65])
def test_every_form_of_input_packs_alike(n):
    U = random_signs(n, 5, n)
    forms = U.tolist(), U.astype("f4"), U > 0, (U > 0).astype(np.uint8), pd.DataFrame(U), BitMatrix.from_rows(U > 0)
    for form in (*forms, np.asfortranarray(U)):
        assert pack(form).signs().tolist() == U.tolist()
    assert pack(U).margins(U[2]).tolist() == (U @ U[2]).tolist()
    assert pack(U).labelled([1, 0, 0, 1, 0]).signs().tolist() == (U * [[1], [-1], [-1], [1], [-1]]).tolist()
    assert HarmonicUpdate(n).partial_fit(U[0]).weights_.tolist() == U[0].tolist()


@pytest.mark.parametrize("rule", RULES)
def test_a_saved_or_pickled_learner_goes_on_as_the_original(rule, tmp_path):
    U = random_signs(0, 30, 200)
    learner = rule(200).partial_fit(U[:20])
    learner.save(tmp_path / "learner.json")
    twins = [rule.load(tmp_path / "learner.json"), pickle.loads(pickle.dumps(learner)), copy.copy(learner)]
    expected = learner.partial_fit(U[20:]).weights_.tolist()
    for twin in twins:
        assert (twin.partial_fit(U[20:]).weights_.tolist(), twin.count_) == (expected, 30)


def test_harmonic_update_keeps_one_bit_a_weight():
    assert len(pickle.dumps(HarmonicUpdate(80_000).partial_fit(random_signs(0, 3, 80_000)))) < 10_500


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([[1, 1, 1], [1, 2, 1]], r"entry \[1, 1\] is 2"),
        ([[1, 0, 1], [1, -1, 1]], "both 0 and −1"),
        ([1, 0.5, 1], "is 0.5"),
        ([1, np.nan, 1], "is nan"),
        ([1, None, 1], "is None"),
        (pd.DataFrame([[1, None, 1]], dtype="Int8"), "missing|nan"),
        (np.array([1, 255, 1], np.uint8), "is 255"),
        (["1", "1", "1"], "must be numbers"),
        ([[1, 1, 1], [1, 1]], "ragged"),
        ([1, 1], "must have 3 entries"),
        (np.ones((2, 2, 3)), "shape"),
    ],
)
def test_bad_examples_leave_the_learner_as_it_was(rule, bad, message):
    learner = rule(3).partial_fit([[1, -1, 1], [-1, -1, 1]])
    before = pickle.dumps(learner)
    with pytest.raises(InputError, match=message):
        learner.partial_fit(bad)
    assert pickle.dumps(learner) == before


def test_zero_and_minus_one_are_noticed_far_apart():
    U = np.ones((3000, 1000), np.int8)
    U[0, 0], U[-1, -1] = 0, -1
    with pytest.raises(InputError, match="both 0 and −1"):
        pack(U)


def test_bad_merges_and_files_are_refused(tmp_path):
    learner, path = HarmonicUpdate(70).partial_fit(random_signs(0, 4, 70)), tmp_path / "learner.json"
    before = pickle.dumps(learner)
    for other, message in ((HarmonicUpdate(71), "71 weights into one of 70"), (MajorityRule(70), "merges only")):
        with pytest.raises(InputError, match=message):
            learner.merge(other)
    assert pickle.dumps(learner) == before
    with pytest.raises(InputError, match="zeros in the bits after"):
        Vertices(np.array([[8]], np.uint64), 3)
    learner.save(path)
    text = path.read_text()
    with pytest.raises(InputError, match="holds a HarmonicUpdate"):
        MajorityRule.load(path)
    for damaged in (text[:-9], text.replace('"n":70', '"n":9'), text.replace('"version":1', '"version":2')):
        path.write_text(damaged)
        with pytest.raises(InputError, match="cannot be loaded"):
            HarmonicUpdate.load(path)
