"""The time that a report takes, for each kind of model."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import cubelearn as cl
from benchmarks.measure import best_time, print_table


def _cases(shared: Path):
    titanic, car = (pd.read_csv(shared / f"data/classification/{name}.csv") for name in ("titanic", "car"))
    rng = np.random.default_rng(0)
    bits = rng.random((600, 5000)) < 0.5
    wide = pd.DataFrame(bits).add_prefix("x").assign(y=bits[:, :8] @ np.arange(8) + rng.normal(0, 0.3, 600))
    yield "spectrum, numbers and categories (titanic)", cl.SpectrumClassifier(), titanic
    yield "spectrum, four classes (car)", cl.SpectrumClassifier(), car
    yield "spectrum, sites (pard3)", cl.SpectrumRegressor(), pd.read_csv(shared / "data/regression/pard3.csv")
    yield "spectrum, 5,000 bits", cl.SpectrumRegressor(max_degree=1), wide
    yield "tree (car)", cl.TreeClassifier(), car
    yield "list (titanic)", cl.RuleListClassifier(), titanic
    yield "rule sum (titanic)", cl.RuleSumClassifier(), titanic


def run(shared: Path) -> None:
    rows = []
    with TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        for name, estimator, table in _cases(shared):
            held = table.sample(frac=0.2, random_state=0)
            scores = estimator.fit(table.drop(held.index), "y").evaluate(held)
            seconds = best_time(partial(cl.report.write_report, estimator, scores, page), repeats=1)
            rows.append((name, page.read_text(encoding="utf-8").count("<img"), seconds, page.stat().st_size // 1000))
    print_table("Writing a report, after the imports", ["Model", "Plots", "Seconds", "KB"], rows)
