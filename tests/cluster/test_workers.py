"""On real worker processes, results equal those of one machine."""

import os
import signal
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest

import cubelearn as cl
from cubelearn import cluster, fourier
from cubelearn.bits.folds import split, with_folds
from cubelearn.bits.products import gram
from cubelearn.bits.sample import BLOCK_ROWS
from cubelearn.cli.main import run
from cubelearn.cluster.sample import ClusterSample
from cubelearn.tables.files import Request, open_table

pytestmark = pytest.mark.usefixtures("client")

ROWS = 2 * BLOCK_ROWS + 1000
CONCEPT = cl.fourier.RuleList.of(6, [({0: 1}, 0.9), ({3: 0}, 0.2), ({4: 1}, 0.7)], 0.4)
X, Y = fourier.draw(CONCEPT, ROWS)
UNEVEN = (0, 1, 70_000, 0, ROWS - 70_001, 0)
MANY = (*[6000] * 20, ROWS - 120_000)


def make_frame():
    """Sorted by age, with one job that only the last rows have."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": np.sort(rng.integers(18, 90, ROWS)), "member": X[:, 0], "urban": X[:, 1]})
    frame["job"] = rng.choice(["clerk", "cook", "nurse"], ROWS)
    frame.loc[ROWS - 900 :, "job"] = "pilot"
    p = 0.2 + 0.4 * (frame.member & (frame.age > 50)) + 0.2 * frame.job.isin(["cook", "pilot"])
    return frame.assign(y=np.where(rng.random(ROWS) < p, "yes", "no")), p + rng.normal(0, 0.3, ROWS)


FRAME, AMOUNT = make_frame()


def in_parts(frame, sizes):
    parts = [dask.delayed(frame.iloc[a:b]) for a, b in pairwise(np.cumsum([0, *sizes]))]
    return dd.from_delayed(parts, meta=frame.iloc[:0])


def in_chunks(array, sizes):
    return da.from_array(array, (sizes, *[4] * (array.ndim - 1)))


def packed(*args, **options):
    found = cluster.survey(*args, **options)
    return found.sample(found.encoding(4), found.target(found.task))


def whole(sample):
    (block,) = sample.merged().blocks
    return block.bits.words, block.y, block.weights


def counts(sample):
    return sample.sum(lambda block: (gram(block.bits), np.bincount(block.y, minlength=2), [(block.start, block.rows)]))


@pytest.mark.parametrize("sizes", [(ROWS,), UNEVEN, MANY])
def test_blocks_and_counts_do_not_depend_on_the_partitions(sizes):
    local, spread = packed(FRAME, "y"), packed(in_parts(FRAME, sizes), "y")
    assert isinstance(spread, ClusterSample)
    np.testing.assert_equal(counts(spread), counts(local))
    np.testing.assert_equal(whole(spread), whole(local))


def test_each_worker_keeps_a_shard_through_folds_and_pilots(client):
    spread, local = (split(with_folds(packed(X, "y"), 3), 1)[0] for X in (in_parts(FRAME, UNEVEN), FRAME))
    np.testing.assert_equal(counts(spread), counts(local))
    np.testing.assert_equal(whole(spread.thin(500)), whole(local.thin(500)))
    holders = list(client.who_has(spread.shards).values())
    assert sorted(worker for (worker,) in holders) == sorted(client.nthreads())


def test_each_round_gets_its_own_large_arguments():
    sample, values = packed(in_parts(FRAME, (ROWS,)), "y"), np.ones(100_000)
    states = [sample.map(lambda block, large: block.rows * large[0], k * values) for k in range(3)]
    assert [state.sum(lambda rows, large: rows * large[0], 2 * values) for state in states] == [0, 2 * ROWS, 4 * ROWS]


@pytest.mark.parametrize("kind", ["memory", "array", "other chunks", "series", "other partitions"])
def test_labels_and_weights_are_matched_by_position(kind):
    weights = np.where(np.arange(ROWS) < 100_000, 1.0, np.arange(ROWS) % 3)
    cut = {
        "memory": lambda values: values,
        "array": lambda values: in_chunks(values, UNEVEN),
        "other chunks": lambda values: in_chunks(values, (7, ROWS - 7)),
        "series": lambda values: in_parts(pd.Series(values), UNEVEN),
        "other partitions": lambda values: in_parts(pd.Series(values), (5, ROWS - 5)),
    }[kind]
    expected = whole(packed(X, Y, weights))
    for table in (in_chunks(X, UNEVEN), in_parts(pd.DataFrame(X), UNEVEN)):
        np.testing.assert_equal(whole(packed(table, cut(Y), cut(weights))), expected)


def test_a_shuffled_frame_keeps_each_row_with_its_label():
    frame = pd.DataFrame({"key": np.arange(4000) % 97, "a": X[:4000, 0], "b": X[:4000, 1], "y": X[:4000, 0]})
    shuffled = dd.from_pandas(frame, 5).shuffle("key")
    words, y, _ = whole(packed(shuffled[["a", "b"]], shuffled["y"]))
    assert np.array_equal(cl.BitMatrix(words, 4000).to_rows()[:, 0], y)


@pytest.mark.parametrize(
    "name",
    [
        "SpectrumClassifier",
        "SpectrumRegressor",
        "RuleListClassifier",
        "TreeClassifier",
        "TreeRegressor",
        "RuleSumClassifier",
        "RuleSumRegressor",
    ],
)
def test_estimators_equal_the_local_ones(name):
    frame = FRAME.assign(y=AMOUNT) if "Regressor" in name else FRAME
    local, spread = getattr(cl, name)().fit(frame, "y"), getattr(cl, name)().fit(in_parts(frame, UNEVEN), "y")
    method, rows = "predict" if "Regressor" in name else "predict_proba", frame.iloc[::97]
    np.testing.assert_allclose(getattr(spread, method)(rows), getattr(local, method)(rows), atol=1e-7)


@pytest.mark.parametrize(
    "learn",
    [
        fourier.coefficients,
        fourier.learn_low_degree,
        fourier.learn_decision_list,
        fourier.learn_read_once_tree,
        fourier.learn_weighted_dnf,
    ],
)
def test_fourier_learners_equal_the_local_ones(learn):
    assert learn(in_chunks(X, UNEVEN), in_chunks(Y, UNEVEN)).distance(learn(X, Y)) < 1e-12


def test_majority_rule_merges_exactly():
    U = np.random.default_rng(0).choice([-1, 1], (101, 70))
    learner = cl.onebit.MajorityRule(70).partial_fit(U[:1]).partial_fit(da.from_array(U[1:], ((0, *[5] * 20), 70)))
    assert learner.count_ == 101
    assert np.array_equal(learner.weights_, np.sign(U.sum(axis=0)))


def test_harmonic_update_copies_each_example_equally_often():
    n, sizes = 100_000, (0, 1, 10, *[1] * 19)
    U = np.repeat(np.where(np.arange(30) < 11, 1, -1).astype(np.int8)[:, None], n, axis=1)
    learner = cl.onebit.HarmonicUpdate(n).partial_fit(da.from_array(U, (sizes, n)))
    assert learner.count_ == 30
    assert np.mean(learner.weights_ > 0) == pytest.approx(11 / 30, abs=4 * 0.5 / n**0.5)


def test_predictions_are_lazy_and_keep_the_partitions():
    rows = FRAME.iloc[::50]
    fitted, spread = cl.TreeClassifier().fit(rows, "y"), in_parts(rows, (0, 1000, len(rows) - 1000))
    chances, labels = fitted.predict_proba(spread), fitted.predict(spread)
    assert labels.map_partitions(len).compute().tolist() == [0, 1000, len(rows) - 1000]
    assert spread.assign(guess=labels).guess.compute().tolist() == fitted.predict(rows).tolist()
    expected = pd.DataFrame(fitted.predict_proba(rows), rows.index, ["no", "yes"])
    pd.testing.assert_frame_equal(chances.compute(), expected, check_column_type=False)
    fitted.predict(spread.map_partitions(lambda part: 1 / 0, meta=rows.iloc[:0]))
    with pytest.raises(cl.InputError, match="member"):
        fitted.predict(spread.drop(columns="member"))

    fitted = cl.TreeClassifier().fit(X[:3000], Y[:3000])
    for method in (fitted.predict, fitted.predict_proba, cl.Binarizer().fit(X).transform):
        result = method(in_chunks(X, UNEVEN))
        assert result.chunks[0] == UNEVEN
        np.testing.assert_array_equal(result.compute(), method(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: (in_chunks(X, MANY), Y[1:]), f"{ROWS:,} rows, but y has {ROWS - 1:,}"),
        (lambda: (in_chunks(X, UNEVEN), np.where(np.arange(ROWS) == 8, np.nan, Y)), "partition 2: y, row 7"),
        (lambda: (in_parts(FRAME, (0, 0)), "y"), "no rows"),
        (lambda: (in_parts(FRAME, (5,)), "z"), "no column named 'z'"),
        (lambda: (in_chunks(Y, MANY), Y), "rows by columns"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(cl.InputError, match=message):
        cl.TreeClassifier().fit(*arguments())


@pytest.mark.parametrize("suffix", ["parquet", "csv", "csv.gz"])
def test_workers_read_files_named_from_another_folder(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, part in (("a", FRAME[:50_000]), ("b", FRAME[50_000:])):
        (part.to_parquet if suffix == "parquet" else part.to_csv)(f"{name}.{suffix}", index=False)
    with open_table([f"*.{suffix}"], Request(target="y")) as table:
        np.testing.assert_equal(whole(packed(cluster.OnWorkers(table), "y")), whole(packed(table, "y")))


def test_the_command_fits_and_scores_on_a_scheduler(client, tmp_path, capsys):
    data, model = str(tmp_path / "t.parquet"), str(tmp_path / "m.json")
    FRAME.to_parquet(data, row_group_size=30_000)
    printed = []
    for where in ([], ["--scheduler", client.scheduler.address]):
        assert run(["fit", data, "--target", "y", "--model", "tree", "--out", model, *where]) == 0
        assert run(["score", model, data, *where]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]


def test_a_damaged_file_is_named(client, tmp_path, capsys):
    for name in ("good", "torn"):
        pd.DataFrame({"a": AMOUNT, "y": Y}).to_parquet(tmp_path / f"{name}.parquet")
    with (tmp_path / "torn.parquet").open("r+b") as file:  # The footer stays whole, so only a worker can notice.
        file.seek(4)
        file.write(bytes(5000))
    assert run(["fit", str(tmp_path), "--target", "y", "--scheduler", client.scheduler.address]) == 2
    assert "torn.parquet cannot be read" in capsys.readouterr().err


def test_a_local_cluster_listens_on_loopback_only():
    processes = [psutil.Process(), *psutil.Process().children()]
    sockets = [found for process in processes for found in process.net_connections() if found.status == "LISTEN"]
    assert {found.laddr.ip for found in sockets} == {"127.0.0.1"}


def test_a_worker_killed_during_a_fit_changes_nothing(client, monkeypatch):
    expected = cl.TreeClassifier().fit(FRAME, "y").predict_proba(FRAME[::97])
    plain, calls = ClusterSample.sum, []

    def fatal(sample, function, *args):
        calls.append(function)
        if len(calls) == 3:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
        return plain(sample, function, *args)

    monkeypatch.setattr(ClusterSample, "sum", fatal)
    fitted = cl.TreeClassifier().fit(in_parts(FRAME, UNEVEN), "y")
    assert len(calls) > 3
    np.testing.assert_allclose(fitted.predict_proba(FRAME[::97]), expected, atol=1e-7)
