"""The default learner beside the lasso, LightGBM and others on real tables. One thread."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import cubelearn as cl
from benchmarks import peers
from benchmarks.datasets import split_rows, table
from benchmarks.measure import geometric_mean, peak_memory, print_table, timed

YES_NO = {
    "eqfp611": (65, 819),
    "ace2": (75, 2000),
    "cr6261_h1": (55, 189),
    "cr9114_h3": (80, 2000),
    "butyrate": (125, 156),
    "llvm": (50, 102),
    "x264": (65, 115),
    "bdbc": (80, 256),
    "hipacc": (250, 1348),
}
SATURATING = {"pard3": (300, 788), "gb1": (400, 2000), "avgfp_mutations": (1165, 2000)}
SYSTEMS = ("x264", "bdbc", "llvm", "hipacc")
SEEDS = (0, 1, 2)


def ours(X, y):
    return cl.SpectrumRegressor(n_jobs=1).fit(X, y).predict


def inputs(shared: Path, name: str):
    """Give a table as cubelearn takes it, as its peers do, and its target. avGFP becomes one bit a site."""
    X, y = table(shared, "regression", name)
    if "mutations" in X:
        X = X["mutations"].fillna("").str.replace(r"[^\d:]", "", regex=True).str.get_dummies(":")
    return X, peers.one_hot(X), y.to_numpy()


def unexplained(y, predicted) -> float:
    return np.mean((y - predicted) ** 2) / y.var() + 0.001


def relative_error(y, predicted) -> float:
    return 100 * np.mean(np.abs(predicted / y - 1))


def trial(learner, X, y, m: int, measure=unexplained, seeds=SEEDS) -> tuple[float, float]:
    """Give a learner's mean error and mean seconds to fit."""
    rows = X.iloc if isinstance(X, pd.DataFrame) else X
    results = []
    for seed in seeds:
        train, test = split_rows(len(y), m, 5000, seed)
        predict, seconds = timed(partial(learner, rows[train], y[train]))
        results.append((measure(y[test], predict(rows[test])), seconds))
    error, seconds = np.mean(results, axis=0).tolist()
    return error, seconds


def against(shared: Path, title: str, cells: dict, rival, seeds=SEEDS) -> None:
    """Print R² beside one rival's and LightGBM's, and the ratios of errors and times."""
    ratios = []

    def rows():
        for name, sizes in cells.items():
            X, numbers, y = inputs(shared, name)
            for m in sizes:
                (mine, seconds), (other, _), (boosted, boosted_seconds) = (
                    trial(learner, given, y, m, seeds=seeds)
                    for learner, given in ((ours, X), (rival, numbers), (peers.boosted, numbers))
                )
                ratios.append((mine / other, mine / boosted, seconds / boosted_seconds, mine / min(other, boosted)))
                yield name, m, *(f"{1.001 - error:.3f}" for error in (mine, other, boosted)), seconds, boosted_seconds

    print_table(title, ["table", "rows", "cubelearn", rival.__name__, "LightGBM", "seconds", "LightGBM's"], rows())
    *means, worst = zip(*ratios, strict=True)
    other, boosted, seconds = map(geometric_mean, means)
    print(
        f"\nError: {other:.3f}× the {rival.__name__}'s and {boosted:.3f}× LightGBM's. Time: {seconds:.2f}× LightGBM's."
    )
    print(f"In the worst cell the error is {max(worst):.2f}× that of the better peer.")


def systems(shared: Path) -> None:
    def rows():
        for name in SYSTEMS:
            (X, numbers, y), m = inputs(shared, name), YES_NO[name][0]
            pairs = (ours, X), (peers.log_process, numbers)
            yield name, m, *(trial(learner, given, y, m, relative_error)[0] for learner, given in pairs)

    print_table("Mean relative error, percent", ["system", "rows", "cubelearn", "ARD on log y"], rows())


def whole_library(shared: Path) -> None:
    """Fit the avGFP variants from their strings, but for 5,000 that score the fit."""
    X, y = table(shared, "regression", "avgfp_mutations")
    X, y = X[["mutations"]], y.to_numpy()
    train, test = split_rows(len(y), len(y) - 5000, 5000, 0)
    predict, seconds, megabytes = peak_memory(lambda: ours(X.iloc[train], y[train]))
    bits = sparse.csr_matrix(cl.Binarizer().fit_transform(X)).astype(np.float32)
    boosted, boosted_seconds, boosted_megabytes = peak_memory(lambda: peers.boosted(bits[train], y[train]))
    rows = [
        ("cubelearn", 1.001 - unexplained(y[test], predict(X.iloc[test])), seconds, round(megabytes)),
        ("LightGBM", 1.001 - unexplained(y[test], boosted(bits[test])), boosted_seconds, round(boosted_megabytes)),
    ]
    print_table(f"avGFP, {len(train):,} variants", ["learner", "R²", "seconds", "MB added"], rows)


def run(shared: Path) -> None:
    X, _, y = inputs(shared, "llvm")
    ours(X, y)  # Compile.
    with threadpool_limits(1):
        against(shared, "Yes/no tables, R²", YES_NO, peers.lasso)
        against(shared, "Saturating assays, R²", SATURATING, peers.sigmoid)
        halfway = {name: (round(geometric_mean(sizes) * 1.5),) for name, sizes in YES_NO.items()}
        against(shared, "Other sizes and seeds, R²", halfway, peers.lasso, seeds=(21, 22, 23))
        systems(shared)
        whole_library(shared)
