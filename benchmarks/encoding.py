"""Turning tables into bits, beside LightGBM's binning of the same table."""

from functools import partial
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

import cubelearn as cl
from benchmarks.measure import best_time, peak_memory, print_table, timed
from cubelearn.tables.ingest import survey


def tables(shared):
    rng = np.random.default_rng(0)
    tall = rng.integers(0, 2, (1_000_000, 100), np.uint8)
    yield "1,000,000 × 100 bool", tall.view(bool)
    yield "1,000,000 × 100 float64, all 0 or 1", tall.astype(float)
    yield "1,000,000 × 100 pandas bool", pd.DataFrame(tall.view(bool))
    yield "1,000,000 × 100 Arrow int8", pa.table({f"c{j}": tall[:, j].astype(np.int8) for j in range(100)})
    yield "10,000 × 20,000 uint8", rng.integers(0, 2, (10_000, 20_000), np.uint8)
    yield "100,000 × 1,000 sparse, 0.2% ones", sparse.csr_matrix(sparse.random_array((100_000, 1000), density=2e-3) > 0)
    yield "200,000 × 100 real", rng.normal(size=(200_000, 100))
    yield "1,000 × 2,000 real", rng.normal(size=(1000, 2000))
    yield "adult, 32,561 × 15 mixed", pd.read_csv(shared / "data/classification/adult.csv.gz")


def encode(X, y):
    found = survey(X, y, n_jobs=1)
    return found.sample(found.encoding(16), found.target("regression"), n_jobs=1)


def bin_with_lightgbm(X, y):
    if isinstance(X, pd.DataFrame):
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    return lgb.Dataset(X, y, params={"num_threads": 1, "verbose": -1}).construct()


def compare(name, X):
    y = np.random.default_rng(1).normal(size=X.shape[0])
    encode(X[:300], y[:300])
    megabytes = peak_memory(lambda: encode(X, y))[2]
    ours = best_time(lambda: encode(X, y), 1)
    theirs = timed(lambda: bin_with_lightgbm(X.astype(np.float32) if sparse.issparse(X) else X, y))[1]
    return name, ours, megabytes, theirs, theirs / ours


def predictions():
    rng = np.random.default_rng(0)
    for name, X in ("100 bits", rng.integers(0, 2, (200_000, 100), np.uint8)), ("20 reals", rng.random((200_000, 20))):
        train = X[:3000]
        y = (train[:, :8:2] > 0.5) * (train[:, 1:8:2] > 0.3) @ [1, 2, 3, 4] + rng.normal(size=3000)
        peer = lgb.train({"num_threads": 1, "verbose": -1}, lgb.Dataset(train, y), 100)
        yield name, "LightGBM, 100 trees", *prediction_times(partial(peer.predict, num_threads=1), X)
        for kind in cl.SpectrumRegressor, cl.RuleSumRegressor:
            yield name, kind.__name__, *prediction_times(kind(n_jobs=1).fit(train, y).predict, X)


def prediction_times(predict, X):
    row = X[:1]
    return 1e3 * best_time(lambda: [predict(row) for _ in range(1000)]), 1e3 * best_time(lambda: predict(X), 1)


def run(shared: Path) -> None:
    header = ["Table", "Encoding, s", "Extra MB", "LightGBM's Dataset, s", "Ratio"]
    print_table("From a table to bits, one thread", header, (compare(*table) for table in tables(shared)))
    print_table(
        "Predicting from an array, one thread", ["Columns", "Model", "One row, µs", "200,000 rows, ms"], predictions()
    )
