"""The default estimator from each kind of input, on one thread, and each command, cold and warm, on all."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import psutil
from scipy import sparse

from benchmarks.measure import best_time, peak_memory, print_table, timed
from benchmarks.peers import boosted_classes
from cubelearn import SpectrumClassifier

_DEMO = Path(__file__).parent.parent / "examples" / "gcc_flags" / "sizes.csv"
_KINDS = {
    "NumPy": np.asarray,
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "Polars": pl.DataFrame,
    "sparse": sparse.csr_matrix,
}


def _inputs(train: int = 5000, test: int = 30_000, columns: int = 40) -> Iterator[tuple]:
    rng = np.random.default_rng(0)
    X = (rng.random((train + test, columns)) < 0.3).astype(np.float32)
    y = (X[:, 0] * X[:, 1] + X[:, 2] - X[:, 3] * X[:, 4] + rng.normal(0, 0.5, len(X)) > 0.3)[:train].astype(int)
    SpectrumClassifier(n_jobs=1).fit(X[:train], y)
    for kind, convert in _KINDS.items():
        rows, batch, one = convert(X[:train]), convert(X[train:]), convert(X[-1:])
        model, seconds, megabytes = peak_memory(partial(SpectrumClassifier(n_jobs=1).fit, rows, y))
        peer, peer_seconds = timed(partial(boosted_classes, rows, y))
        batches = (1e3 * best_time(partial(call, batch)) for call in (model.predict_proba, peer))
        singles = (round(1e6 * best_time(partial(call, one), 50)) for call in (model.predict_proba, peer))
        yield kind, seconds, peer_seconds, round(megabytes), *batches, *singles


def _command(arguments: list, cache: Path) -> tuple[float, int]:
    """Give a command's seconds and peak megabytes."""

    def watch() -> int:
        command = [sys.executable, "-m", "cubelearn", *map(str, arguments)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        child, peak = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        return round(peak / 1e6)

    megabytes, seconds = timed(watch)
    return seconds, megabytes


def _commands() -> Iterator[tuple]:
    with tempfile.TemporaryDirectory() as name:
        model = Path(name, "model.json")
        for arguments in (
            ["--help"],
            ["fit", _DEMO, "--target", "bytes", "--out", model],
            ["show", model],
            ["predict", model, _DEMO],
            ["score", model, _DEMO],
        ):
            cold, warm = (_command(arguments, Path(name, arguments[0])) for _ in range(2))
            yield f"`{arguments[0]}`", cold[0], *warm


def run(shared: Path) -> None:
    header = ["Input", "Fit, s", "LightGBM", "Fit, extra MB", "30,000 rows, ms", "LightGBM", "One row, µs", "LightGBM"]
    print_table("SpectrumClassifier on 5,000 × 40 bits", header, _inputs())
    print_table("Commands on the demo", ["Command", "Empty Numba cache, s", "Warm, s", "Peak MB"], _commands())
