import csv
import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cubelearn.cli.main import run
from cubelearn.fitting import holdout


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(holdout, "_ENOUGH_SCORED", 1)  # One fold, not five: scoring has tests of its own.

    def command(line, *more, status=0):
        ended = run([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert ended == status, err
        return SimpleNamespace(out=out, err=err, rows=list(csv.DictReader(io.StringIO(out))))

    return command


@pytest.fixture
def trial():
    """A small table with each kind of column. `y` and `good` depend on an interaction, a level and a threshold."""
    rng = np.random.default_rng(0)
    rows = 240
    table = pd.DataFrame(
        {
            "id": [f"{i:05}-{'xyz'[i % 3] * (1 + i % 2)}" for i in rng.permutation(rows)],
            "a": rng.integers(0, 2, rows),
            "b": rng.choice(["Yes", "No"], rows),
            "site": rng.choice(["north", "south", "east"], rows),
            "dose": rng.choice([0.5, 1.25, 750.5, 1500.25], rows),
        }
    )
    signal = 3.0 * table.a * (table.b == "Yes") + 2 * (table.site == "east") + (table.dose > 100)
    y = (signal + rng.normal(0, 0.3, rows)).round(4)
    return table.assign(y=y, good=np.where(y > 2.4, "pass", "fail"))


@pytest.fixture
def files(command, trial):
    """The table as `numbers.csv` and `classes.csv`, each with its target last."""
    trial.drop(columns="good").to_csv("numbers.csv", index=False)
    trial.drop(columns="y").to_csv("classes.csv", index=False)
