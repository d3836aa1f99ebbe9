"""The default learner beside LightGBM where the true probabilities are known. One thread."""

from functools import partial
from pathlib import Path

import numpy as np

import cubelearn as cl
from benchmarks import datasets, peers
from benchmarks.measure import geometric_mean, peak_memory, print_table


def ours(X, y):
    estimator = cl.SpectrumClassifier(n_jobs=1).fit(X, y)
    return lambda rows: estimator.predict_proba(rows)[:, 1]


def concepts(shared: Path, rows: int, n: int, seeds: range) -> None:
    planted, ratios = datasets.planted(shared), []

    def trial(name: str, seed: int):
        rng = np.random.default_rng(seed)
        p = getattr(planted, name)(rng, n)
        (X, y), (fresh, _) = planted.draw(rng, p, rows, n), planted.draw(rng, p, 20_000, n)
        for learner in (ours, peers.boosted_classes):
            predict, seconds, megabytes = peak_memory(partial(learner, X, y))
            yield from (planted.l1(predict(fresh), p, fresh), seconds, megabytes)

    def results():
        for name in ("tree", "parities", "weighted_dnf"):
            error, seconds, megabytes, rival, rival_seconds, _ = np.mean([[*trial(name, seed)] for seed in seeds], 0)
            ratios.append(error / rival)
            yield name, error, rival, seconds, rival_seconds, round(megabytes)

    header = ["concept", "mean error in p", "LightGBM's", "seconds", "LightGBM's", "MB added"]
    print_table(f"Planted concepts, {rows:,} × {n}", header, results())
    print(f"\nError: {geometric_mean(ratios):.2f}× LightGBM's.")


def wide(rows: int = 10_000, n: int = 20_000) -> None:
    """Hide one pair, with no main effects, among very many columns."""
    rng = np.random.default_rng(0)
    X, (a, b) = rng.integers(0, 2, (rows, n), np.uint8), sorted(rng.choice(n, 2, replace=False))
    y = (X[:, a] ^ X[:, b]) + rng.normal(size=rows)
    estimator, seconds, megabytes = peak_memory(lambda: cl.SpectrumRegressor(n_jobs=1).fit(X, y))
    result = f"x{a} × x{b}", ", ".join(estimator.terms()["term"][:3]), seconds, round(megabytes)
    print_table(f"A hidden pair, {rows:,} × {n:,}", ["planted", "found", "seconds", "MB added"], [result])


def run(shared: Path) -> None:
    wide(2000, 600)  # This compiles too.
    concepts(shared, 10_000, 60, range(3))
    concepts(shared, 1_000_000, 100, range(1))
    wide()
