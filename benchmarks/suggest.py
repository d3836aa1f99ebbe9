"""How good suggestions really are, on tables that hold nearly every input."""

from pathlib import Path

import numpy as np
import pandas as pd

import cubelearn as cl
from benchmarks import peers
from benchmarks.datasets import split_rows
from benchmarks.measure import print_table
from benchmarks.regression import SEEDS, inputs

# Training rows, and whether lower is better.
CELLS = {
    "gb1": (2000, False),
    "pard3": (300, False),
    "eqfp611": (200, False),
    "x264": (65, True),
    "hipacc": (250, True),
}
WANTED = 10


def trial(X, numbers, y, m: int, lowest: bool, seed: int) -> list[float]:
    """Give the share of suggestions that the table holds, and the mean true percentile of ours and of LightGBM's."""
    train, rest = split_rows(len(y), m, len(y), seed)
    percentiles = 100 * pd.Series(y).rank(pct=True, ascending=not lowest).to_numpy()
    model = cl.SpectrumRegressor(n_jobs=1).fit(X.iloc[train], y[train])
    found = model.suggest(WANTED, lowest=lowest, familiar=lowest)
    found = found[[name for name in X if name in found]].merge(X.assign(percentile=percentiles))
    boosted = peers.boosted(numbers[train], y[train])(numbers[rest])
    theirs = rest[np.argsort(boosted if lowest else -boosted)[:WANTED]]
    return [len(found) / WANTED, found.percentile.mean(), percentiles[theirs].mean()]


def quality(shared: Path) -> None:
    def rows():
        for name, (m, lowest) in CELLS.items():
            data = inputs(shared, name)
            held, ours, theirs = np.nanmean([trial(*data, m, lowest, seed) for seed in SEEDS], axis=0)
            yield name, m, f"{held:.0%}", f"{ours:.1f}", f"{theirs:.1f}"

    header = ["table", "rows", "suggestions in the table", "their true percentile", "LightGBM's"]
    print_table(f"The {WANTED} best unseen inputs", header, rows())


def run(shared: Path) -> None:
    quality(shared)
