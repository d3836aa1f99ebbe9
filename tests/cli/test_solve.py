import json

import numpy as np
import pandas as pd
import pytest
from naive_onebit import random_signs

from cubelearn.cli.main import run

U = random_signs(0, 30, 61)


@pytest.mark.parametrize("entries", [U, (U > 0).astype(int)])
def test_a_bare_matrix_is_solved(entries, tmp_path, capsys):
    np.savetxt(tmp_path / "u.csv", entries, fmt="%d", delimiter=",")
    assert run(["solve", str(tmp_path / "u.csv"), "--time-limit", "120"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "0 violations in 30 rows" in lines[0]
    assert (U @ np.array(lines[-1].split(","), int)).min() >= 0


def test_labels_a_margin_and_a_file_of_weights(tmp_path):
    y = random_signs(1, 20)
    pd.DataFrame(U[:20]).add_prefix("v").assign(label=(y > 0).astype(int), id=range(20)).to_csv(
        tmp_path / "u.csv", index=False
    )
    options = ["--target", "label", "--ignore", "id", "--margin", "3", "--out", str(tmp_path / "w.csv")]
    assert run(["solve", str(tmp_path / "u.csv"), "--time-limit", "120", *options]) == 0
    weights = pd.read_csv(tmp_path / "w.csv")
    assert weights["column"].tolist() == [f"v{i}" for i in range(61)]
    assert (y * (U[:20] @ weights["weight"])).min() >= 3


def test_unmet_rows_exit_with_one(tmp_path, capsys):
    (tmp_path / "u.csv").write_text("1,1,1\n1,1,1\n-1,-1,-1\n")
    assert run(["solve", str(tmp_path / "u.csv"), "--time-limit", "0.1", "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["solved"], found["violations"], found["unmet_rows"]) == (False, 1, [3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,1\n1,2\n", "line 3: column 'b' holds 2"),
        ("a,b\n1,1\n1,x\n-1,1\n", "line 3: column 'b' holds 'x'"),
        ("a,b\n1,1\n1,\n", "line 3: column 'b' has no value"),
        ("1,2,-1\n1,1,1\n-1,1,1\n1,-1,1\n", "line 1"),
        ("1,x,-1\n1,1,1\n-1,1,1\n1,-1,1\n", "line 1"),
        ("1,,-1\n1,1,1\n-1,1,1\n1,-1,1\n", "line 1"),
        ("1,0,1\n1,-1,1\n", "both 0 and"),
        ("1,1,1\n1,1\n1,1,1\n", "line 2"),
    ],
)
def test_bad_tables_exit_with_two(text, message, tmp_path, capsys):
    (tmp_path / "u.csv").write_text(text)
    (tmp_path / "w.csv").write_text("earlier")
    assert run(["solve", str(tmp_path / "u.csv"), "--out", str(tmp_path / "w.csv")]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert (tmp_path / "w.csv").read_text() == "earlier"
