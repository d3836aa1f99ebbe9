"""Large tables: memory, time, threads, workers and traffic. For one part: python -m benchmarks.scale PART --rows N."""

import argparse
import os
import pickle
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import cubelearn as cl
from benchmarks.measure import print_table, python_process, timed
from benchmarks.peers import early_stopped
from cubelearn import cluster
from cubelearn.bits import pack
from cubelearn.tables.files import Request, open_table

COLUMNS = 100
GROUP = 1 << 17
CONCEPT = cl.fourier.random_weighted_dnf(COLUMNS, 8, 3)
ESTIMATORS = {
    "spectrum": "SpectrumClassifier",
    "list": "RuleListClassifier",
    "tree": "TreeClassifier",
    "rules": "RuleSumClassifier",
}


def batches(rows):
    """Yield fair bits with labels from a weighted 3-DNF, as Arrow booleans."""
    rng = np.random.default_rng(0)
    for start in range(0, rows, GROUP):
        bits = cl.BitMatrix(rng.integers(0, 2**64, (COLUMNS, GROUP // 64), np.uint64), GROUP)
        columns = [*bits.words, pack(rng.random(GROUP) < CONCEPT.probability(bits))]
        arrays = [pa.Array.from_buffers(pa.bool_(), GROUP, [None, pa.py_buffer(words)]) for words in columns]
        yield pa.record_batch(arrays, names=[*(f"x{j}" for j in range(COLUMNS)), "y"]).slice(0, rows - start)


def parquet(folder, rows):
    path = folder / f"{rows}.parquet"
    if not path.exists():
        with pq.ParquetWriter(path, next(batches(1)).schema) as writer:
            for batch in batches(rows):
                writer.write_batch(batch)
    return path


def error(predict):
    X, _ = cl.fourier.draw(CONCEPT, 20_000)
    return float(np.abs(predict(X) - CONCEPT.probability(X)).mean())


def lightgbm_within(seconds, rows):
    """Fit LightGBM, early-stopped, on rows already in memory. Cut it short once it has had as long as we took."""
    import lightgbm

    data = np.concatenate([np.array([c.to_numpy(False) for c in batch.columns]).T for batch in batches(rows)])
    X, y = data[:, :-1].astype(np.float32), data[:, -1]
    start = time.perf_counter()

    def stop(state):
        if time.perf_counter() - start > seconds:
            raise lightgbm.callback.EarlyStopException(state.iteration, state.evaluation_result_list)

    model = early_stopped(X, y, callbacks=[stop], num_threads=os.cpu_count())
    spent = time.perf_counter() - start
    state = "cut short" if spent > seconds else "finished"
    return f"LightGBM, {state} at {model.best_iteration} rounds", f"{rows:,}", spent, "", error(model.predict)


def memory(folder, model, rows=50_000_000):
    def results():
        saved = folder / "model.json"
        for size in (rows // 5, rows):
            seconds, megabytes = python_process(
                "-m", "cubelearn", "fit", parquet(folder, size), "--target", "y", "--model", model, "--out", saved
            )
            found = error(lambda X: cl.load(saved).predict_proba(X)[:, 1])
            yield f"`cubelearn fit --model {model}`", f"{size:,}", seconds, f"{megabytes:,.0f}", found
        yield lightgbm_within(seconds, rows // 5)

    print_table("From Parquet, all cores", ["Fit", "Rows", "Seconds", "Peak MB", "Mean error"], results())


def fit(path, model, n_jobs=1, on_workers=False):
    with open_table([path], Request(target="y"), n_jobs=n_jobs) as table:
        return getattr(cl, ESTIMATORS[model])(n_jobs=n_jobs).fit(cluster.OnWorkers(table) if on_workers else table, "y")


def speed_up(folder, rows, title, seconds):
    warm, path = parquet(folder, 3 * GROUP), parquet(folder, rows)
    one, two = (seconds(count, warm, path) for count in (1, 2))
    print_table(f"{title}, {rows:,} rows", ["Seconds with one", "With two", "Speed-up"], [(one, two, one / two)])


def threads(folder, model, rows=20_000_000):
    def seconds(count, warm, path):
        fit(warm, model)
        return timed(partial(fit, path, model, n_jobs=count))[1]

    speed_up(folder, rows, "Threads", seconds)


def workers(folder, model, rows=20_000_000):
    def seconds(count, warm, path):
        with cluster.connect(workers=count, threads=1):
            fit(warm, model, on_workers=True)
            return timed(partial(fit, path, model, n_jobs=count, on_workers=True))[1]

    speed_up(folder, rows, "One-thread Dask workers", seconds)


def traffic(folder, model, rows=4_000_000):
    from cubelearn.cluster.sample import ClusterSample

    def measured(size):
        rounds, pilots = [], []
        plain_sum, plain_derived, plain_merged = ClusterSample.sum, ClusterSample._derived, ClusterSample.merged

        def summing(sample, *call):
            result = plain_sum(sample, *call)
            rounds.append(len(pickle.dumps(call)) + len(pickle.dumps(result)))
            return result

        def deriving(sample, *call):
            rounds.append(len(pickle.dumps(call)))
            return plain_derived(sample, *call)

        def merging(sample):
            pilot = plain_merged(sample)
            pilots.append(len(pickle.dumps(pilot.blocks)))
            return pilot

        with patch.multiple(ClusterSample, sum=summing, _derived=deriving, merged=merging):
            fit(parquet(folder, size), model, on_workers=True)
        kilobytes = (f"{value / 1000:,.1f}" for value in (np.median(rounds), max(rounds), sum(rounds), sum(pilots)))
        return ESTIMATORS[model], f"{size:,}", len(rounds), *kilobytes

    header = ["Estimator", "Rows", "Rounds", "Median kB a round", "Largest", "All rounds", "Pilots, kB"]
    with cluster.connect(workers=2, threads=1):
        results = map(measured, (rows // 4, rows))
        print_table("Arguments and results for each shard", header, results)


PARTS = {part.__name__: part for part in (memory, threads, workers, traffic)}


def run(shared: Path) -> None:
    with TemporaryDirectory() as folder:
        for part in PARTS.values():
            part(Path(folder), "spectrum")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--model", choices=ESTIMATORS, default="spectrum")
    parser.add_argument("--rows", type=int, help="the largest table's rows, in place of each part's own")
    parser.add_argument("--folder", type=Path, help="keep the tables here, and use them again")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in given.parts:
            PARTS[name](given.folder or Path(scratch), given.model, *filter(None, [given.rows]))
