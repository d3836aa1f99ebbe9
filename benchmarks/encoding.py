"""Turning tables into bits, beside LightGBM's binning of the same table."""

from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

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
    yield "200,000 × 5,000 sparse, 0.2% ones", sparse.csr_matrix(sparse.random_array((200_000, 5000), density=2e-3) > 0)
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
    megabytes = peak_memory(lambda: encode(X, y))[2]
    ours = best_time(lambda: encode(X, y), 1)
    theirs = timed(lambda: bin_with_lightgbm(X.astype(np.float32) if sparse.issparse(X) else X, y))[1]
    return name, ours, megabytes, theirs, theirs / ours


def run(shared: Path) -> None:
    header = ["Table", "Encoding, s", "Extra MB", "LightGBM's Dataset, s", "Ratio"]
    print_table("From a table to bits, one thread", header, (compare(*table) for table in tables(shared)))
