import pickle
import re
import tempfile

import naive_games
import numpy as np
import pytest
from naive_games import lookup, network, relative_error

import cubelearn as cl
from cubelearn.blackbox import Queries, learner


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


class Recorder:
    """A black box that notes its inputs, and raises `error` at one call."""

    def __init__(self, f, error=None, at=None):
        self.f, self.error, self.at, self.batches = f, error, at, []

    def __call__(self, x):
        if len(self.batches) == self.at:
            self.at = None
            raise self.error
        self.batches.append(x.copy())
        return self.f(x)

    def count(self):
        rows = np.concatenate(self.batches)
        assert len(np.unique(rows, axis=0)) == len(rows)
        return len(rows)


def planted(n, count, seed):
    rng = np.random.default_rng(seed)
    return cl.Spectrum.from_dict(
        n, {tuple(rng.choice(n, 1 + k % 3, replace=False)): rng.normal() for k in range(count)}
    )


@pytest.fixture
def small_limits(monkeypatch):
    """Shrink the process, so that a small budget overflows it."""
    monkeypatch.setattr(learner, "MOST_CONDITIONED", 200)
    for module in ("learner", "run"):
        monkeypatch.setattr(f"cubelearn.blackbox.{module}.MOST_CHOSEN", 128)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5])
def test_every_budget_works_and_the_last_is_exact(n):
    values = np.random.default_rng(n).normal(size=1 << n)
    for budget in range(min(n + 2, 1 << n), (1 << n) + 2):
        box = Recorder(lookup(values))
        e = cl.explain(box, n, budget)
        assert box.count() == e.queries == min(budget, 1 << n)
        assert e.shapley.sum() == pytest.approx(values[-1] - values[0])
        assert np.isfinite([*e.shapley_std, e.r2]).all()
        assert e.spectrum.shapley() == pytest.approx(e.shapley)
    assert e.exact and not e.shapley_std.any()
    assert e.shapley == pytest.approx(naive_games.shapley(values, n))


@pytest.mark.parametrize(("n", "budget"), [(3, 5), (12, 200), (30, 32), (30, 1200)])
def test_a_constant_has_no_effects(n, budget):
    e = cl.explain(lambda x: np.full(len(x), 0.1), n, budget)
    assert not e.shapley.any() and not e.shapley_std.any()
    assert dict(e.spectrum.items()) == pytest.approx({(): 0.1})
    assert e.r2 == 1


def test_networks_are_explained_within_honest_intervals():
    errors, covered = [], []
    for seed in range(12):
        values = network(12, seed)
        truth, e = naive_games.shapley(values, 12), cl.explain(lookup(values), 12, 256, random_state=seed)
        low, high = e.interval()
        errors.append(relative_error(e.shapley, truth))
        covered.extend((low < truth) & (truth < high))
    assert np.median(errors) < 1e-3
    assert 0.88 < np.mean(covered) < 1  # With 144 values, 95% has a standard error of 1.8%.


def test_the_spectrum_passes_through_the_queries_and_gives_the_pairs():
    values = network(11, 0)
    e = cl.explain(lookup(values), 11, 400)
    assert e.spectrum(e.paid.inputs) == pytest.approx(e.paid.values, abs=1e-5)
    found, truth = e.interactions("k-SII", 2), cl.Spectrum.from_values(values).interactions("k-SII", 2)
    pairs = naive_games.sets_up_to(range(11), 2, smallest=2)
    assert relative_error(*np.array([(found[pair], truth[pair]) for pair in pairs]).T) < 0.02


def test_a_wide_spectrum_keeps_the_pairs_of_a_smooth_function():
    values = network(10, 1)
    e = cl.explain(lambda x: lookup(values)(x[:, :10]), 24, 500)
    found, truth = e.interactions("k-SII", 2), cl.Spectrum.from_values(values).interactions("k-SII", 2)
    pairs = naive_games.sets_up_to(range(24), 2, smallest=2)
    assert relative_error(*np.array([(found[pair], truth[pair]) for pair in pairs]).T) < 0.05
    assert e.spectrum.shapley() == pytest.approx(e.shapley)


def test_held_out_r2_tells_signal_from_noise():
    noise = np.random.default_rng(0).normal(size=1 << 14)
    assert cl.explain(lookup(noise), 14, 500).r2 < 0.2
    assert cl.explain(lookup(network(14, 0)), 14, 500).r2 > 0.9


def test_a_sparse_spectrum_is_recovered():
    truth = planted(60, 20, seed=0)
    assert cl.explain(truth, 60, 900).spectrum.distance(truth) < 1e-3


def test_terms_are_found_from_more_queries_than_the_process_holds(small_limits):
    truth = planted(100, 60, seed=1)
    assert cl.explain(truth, 100, 3000).spectrum.distance(truth) < 1e-2


def test_queries_beyond_the_process_still_cut_the_error(small_limits):
    values = network(12, 0) + np.random.default_rng(0).normal(0, 0.1, 4096)
    truth = naive_games.shapley(values, 12)
    few, many = (cl.explain(lookup(values), 12, budget) for budget in (200, 3500))
    assert relative_error(many.shapley, truth) < relative_error(few.shapley, truth) / 20
    assert (np.abs(many.shapley - truth) < 4 * many.shapley_std).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_units_do_not_matter(scale, shift):
    values = network(10, 2)
    e = cl.explain(lookup(scale * values + shift), 10, 200)
    assert relative_error(e.shapley / scale, naive_games.shapley(values, 10)) < 3e-3


def test_a_seed_repeats_the_run_whatever_the_batches():
    f, box = lookup(network(12, 0)), Recorder(lookup(network(12, 0)))
    first = cl.explain(f, 12, 150, random_state=3)
    assert cl.explain(box, 12, 150, random_state=3, batch_size=7).shapley.tolist() == first.shapley.tolist()
    assert max(map(len, box.batches)) == 7
    assert cl.explain(f, 12, 150, random_state=4).shapley.tolist() != first.shapley.tolist()


def test_it_stops_at_a_precision_and_asks_nothing_more_when_resumed():
    box = Recorder(lookup(network(13, 0)))
    e = cl.explain(box, 13, precision=0.004)
    assert e.shapley_std.max() <= 0.004 and box.count() == e.queries < 1000
    assert cl.explain(box, 13, precision=0.02, resume=e).queries <= e.queries + 2
    assert cl.explain(box.f, 8, precision=1e-12).exact


def test_a_resumed_run_pays_only_for_new_queries():
    values = network(10, 0)
    box, e = Recorder(lookup(values)), None
    for budget in (60, 60, 61, 300, 1024):
        e = pickle.loads(pickle.dumps(cl.explain(box, 10, budget, resume=e)))
        assert box.count() == e.queries == budget
    assert e.shapley == pytest.approx(naive_games.shapley(values, 10))


@pytest.mark.parametrize("error", [KeyboardInterrupt(), TimeoutError("no answer")])
@pytest.mark.parametrize("budget", [200, 512])
def test_queries_survive_an_error(error, budget):
    box = Recorder(lookup(network(9, 0)), error, at=5)
    with pytest.raises(type(error)) as caught:
        cl.explain(box, 9, budget, batch_size=20)
    path = re.search(r"resume= '(.*)'", caught.value.__notes__[-1])[1]
    assert len(caught.value.paid) == len(Queries.load(path)) == box.count()
    assert cl.explain(box, 9, budget, resume=path).queries == box.count() == budget


def test_a_nan_names_its_input_and_the_rest_of_the_batch_is_kept():
    with pytest.raises(cl.InputError, match=r"NaN for the input with variables \[0, 2\] on") as caught:
        cl.explain(lookup(np.where(np.arange(16) == 5, np.nan, 1)), 4)
    assert len(caught.value.paid) == 15


def test_an_additive_function_needs_few_more_queries_than_variables():
    weights = np.random.default_rng(0).normal(size=30)
    assert relative_error(cl.explain(lambda x: x @ weights, 30, 45).shapley, weights) < 1e-3


def test_f_may_overwrite_its_input():
    def careless(x):
        total = x @ np.arange(12.0)
        x[:] = False
        return total

    assert cl.explain(careless, 12, 100).shapley == pytest.approx(np.arange(12), abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"budget": 11}, "minimum of 12"),
        ({"budget": 20.5}, "whole number"),
        ({"n": 0}, "n must be a whole number from 1 to 2,048, not 0"),
        ({"n": 10**6}, "n must be a whole number from 1 to 2,048, not 1000000"),
        ({"precision": 0}, "above 0"),
        ({"names": "ab"}, "2 names for 10"),
        ({"resume": Queries.none(3)}, "have 3 variables"),
        ({"resume": __file__}, "not a file of saved queries"),
        ({"f": lambda x: 1.0}, r"shape \(\) for a batch of 2 inputs"),
        ({"f": lambda x: x}, r"shape \(2, 10\)"),
        ({"f": lambda x: None}, "got None"),
        ({"f": lambda x: ["yes"] * len(x)}, "real numbers"),
    ],
)
def test_bad_input_names_the_cause(changes, message):
    with pytest.raises(cl.InputError, match=message):
        cl.explain(**{"f": lambda x: x.sum(axis=1), "n": 10, "budget": 50, **changes})


def test_the_result_prints_and_shows_progress(capsys):
    e = cl.explain(lambda x: x @ [1, -3], 2, names=["salt", "heat"], progress=True)
    assert "4/4" in capsys.readouterr().err
    assert str(e).splitlines()[2].split() == ["heat", "-3"]
    assert e.table()["name"].tolist() == ["heat", "salt"]
