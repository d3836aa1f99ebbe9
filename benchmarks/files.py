"""What it costs to fit from a CSV file and not from memory, beside PyArrow's time to read the file.

The model is a tree, whose fit is quick enough not to hide the reading.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv

import cubelearn as cl
from benchmarks.measure import best_time, print_table, timed
from cubelearn.estimators.holdout import fit_scored
from cubelearn.tables.files import Request, open_table
from cubelearn.tables.ingest import survey


def flags(rows: int, rng: np.random.Generator) -> pa.Table:
    X = rng.integers(0, 2, (100, rows), dtype=np.int8)
    y = rng.random(rows) < 0.2 + 0.5 * (X[0] ^ X[1]) + 0.2 * X[2]
    return pa.table({f"x{index}": column for index, column in enumerate(X)} | {"y": y.astype(np.int8)})


def mixed(rows: int, rng: np.random.Generator) -> pa.Table:
    columns = {f"real{i}": rng.normal(size=rows).round(4) for i in range(8)}
    columns |= {f"count{i}": rng.integers(0, 10 ** (i + 2), rows) for i in range(4)}
    for i in range(6):
        columns[f"kind{i}"] = pa.array([f"level{k}" for k in range(3 + 4 * i)]).take(rng.integers(0, 3 + 4 * i, rows))
    columns["gappy"] = pa.array(rng.normal(size=rows).round(2), mask=rng.random(rows) < 0.1)
    chance = 0.2 + 0.5 * (columns["real0"] > 0) * (columns["count0"] > 49)
    return pa.table(columns | {"y": (rng.random(rows) < chance).astype(np.int8)})


def read(path: Path) -> None:
    """All that a fit does with a file: the first pass, and two more over typed batches."""
    with open_table([path], Request(target="y")) as table:
        for _ in range(2):
            assert sum(map(len, table.batches())) == table.rows


def command(*arguments: object) -> float:
    line = [sys.executable, "-m", "cubelearn", *map(str, arguments)]
    return timed(lambda: subprocess.run(line, check=True, capture_output=True))[1]


def compare(name: str, table: pa.Table, folder: Path) -> list[object]:
    large, tiny = folder / "large.csv", folder / "tiny.csv"
    for path, rows in (large, table), (tiny, table.select([0, "y"]).slice(0, 9)):
        csv.write_csv(rows, path, csv.WriteOptions(quoting_style="none"))
    arrow, ours = best_time(lambda: csv.read_csv(large), 2), best_time(lambda: read(large), 2)
    fit_scored(cl.TreeClassifier(), survey(table.slice(0, 1500), "y"))
    fit = timed(lambda: cl.TreeClassifier().fit(table, "y"))[1]
    scored = timed(lambda: fit_scored(cl.TreeClassifier(), survey(table, "y")))[1]
    start, whole = (command("fit", path, "--target", "y", "--model", "tree") for path in (tiny, large))
    return [name, arrow, ours, ours / arrow, fit, scored, start, whole, 2 * arrow + fit + start]


def run(shared: Path) -> None:
    rng = np.random.default_rng(0)
    header = ["Columns", "PyArrow", "Our reading", "Ratio", "Fit in memory", "With scoring", "Start-up"]
    header += ["Whole command", "2 × PyArrow + fit + start-up"]
    with TemporaryDirectory() as folder:
        tables = {"100 flags": flags, "19 numbers and categories": mixed}
        rows = (compare(name, make(1_000_000, rng), Path(folder)) for name, make in tables.items())
        print_table("A CSV file of a million rows, in seconds", header, rows)
    print(f"\n`cubelearn --help` takes {min(command('--help') for _ in range(5)):.2f} s.")
