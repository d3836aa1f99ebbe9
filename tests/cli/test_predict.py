import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl
from cubelearn.tables.files import chunks

pytestmark = pytest.mark.usefixtures("files")


def predictions(shown):
    return [float(row["prediction"]) for row in shown.rows]


def test_rows_keep_their_order_and_identifiers_across_chunks_and_files(command, trial, monkeypatch):
    command("fit numbers.csv --target y --model rules --out m.json")
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(chunks, "_TAIL_BYTES", 100)
    trial.iloc[:, ::-1].to_parquet("more.parquet", row_group_size=50)
    shown = command("predict m.json numbers.csv more.parquet --keep id,a --rules")
    assert [row["id"] for row in shown.rows] == list(trial.id) * 2
    assert predictions(shown) == list(cl.load("m.json").predict(trial)) * 2
    assert [row["rules"] for row in shown.rows[:240]] == ["; ".join(rules) for rules in cl.load("m.json").fired(trial)]


def test_unseen_levels_missing_values_and_empty_rows_are_predicted(command):
    command("fit numbers.csv --target y --model tree --out m.json")
    Path("new.csv").write_text("a,b,site,dose\n1,Yes,west,1\n,,,\nNA,?,east,\n1, YES,North,1\n1,Yes,north,1\n")
    values = predictions(command("predict m.json new.csv"))
    assert len(values) == 5 and np.isfinite(values).all() and values[3] == values[4]


def test_a_missing_column_and_a_stray_word_are_named(command):
    command("fit numbers.csv --target y --model tree --out m.json")
    Path("new.csv").write_text("a,b,dose\n1,Yes,1\n")
    assert "no column 'site', which the model needs" in command("predict m.json new.csv", status=2).err
    Path("new.csv").write_text("a,b,site,dose\n1,Yes,east,1\n1,Yes,east,lots\n")
    assert "line 3: 'lots'" in command("predict m.json new.csv", status=2).err


def test_a_file_is_read_as_the_training_file_was(command):
    days = pd.date_range("2024-01-01", periods=200)
    rows = [
        f"{day:%d/%m/%Y};{i % 7},{i % 4 * 250};{i % 16:04b};{9 * (day.month > 3) + 3 * (i % 7 > 2) + (i % 16 > 7)}"
        for i, day in enumerate(days)
    ]
    Path("t.csv").write_text("day;size;code;y\n" + "\n".join(rows))
    command("fit t.csv --target y --model tree --task regression --out m.json")
    Path("new.csv").write_text("day;size;code\n01/06/2024;1,250;1100\n06/01/2024;5,500;1000\n")
    assert predictions(command("predict m.json new.csv")) == pytest.approx([10, 4], abs=0.5)


def test_no_header_goes_by_position_with_or_without_the_target(command, trial):
    table = trial[["a", "y", "b", "site", "dose"]]
    table.to_csv("t.csv", header=False, index=False)
    table.drop(columns="y").iloc[:1].to_csv("one.csv", header=False, index=False)
    table.to_csv("named.csv", index=False)
    command("fit t.csv --target-index 2 --model tree --out m.json")
    values = predictions(command("predict m.json t.csv"))
    assert np.corrcoef(values, trial.y)[0, 1] > 0.9
    assert predictions(command("predict m.json one.csv")) == values[:1]
    assert predictions(command("predict m.json named.csv")) == values
    assert json.loads(command("score m.json t.csv --json").out)["rows"] == 240
    assert "go by position" in command("predict m.json numbers.csv", status=2).err


def test_a_model_from_an_array(command, trial):
    X = np.c_[trial.a, np.ones(240), trial.dose]
    fitted = cl.TreeRegressor().fit(X, trial.y)
    fitted.save("m.json")
    np.savetxt("x.txt", X)
    assert predictions(command("predict m.json x.txt")) == list(fitted.predict(X))


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.csv.gz", "p.parquet"])
def test_output_formats_and_intervals(command, trial, name):
    cl.SpectrumRegressor(max_degree=1, link="identity").fit(trial[["a", "site"]], trial.y).save("m.json")
    command("predict m.json numbers.csv --intervals --level 0.8 --out", name)
    written = pd.read_parquet(name) if "parquet" in name else pd.read_csv(name, sep="\t" if "tsv" in name else ",")
    np.testing.assert_allclose(written[["low", "high"]], cl.load("m.json").predict_interval(trial, 0.8))


def test_formulas_stay_text_and_control_characters_stay_off_the_terminal(command, trial):
    table = trial.assign(good=trial.good.map({"pass": "=1+1", "fail": "-2"}), id="@SUM(A1)")
    table = table.assign(site=table.site + "\x1b[2J").rename(columns={"a": "a\x1b]0;x\x07", "id": "+id"})
    table.drop(columns="y").to_csv("t.csv", index=False)
    shown = command("fit t.csv --target good --model tree --out m.json")
    assert "a\\x1b]0;x\\x07" in shown.out
    predicted = command("predict m.json t.csv --keep +id --rules")
    assert {row["prediction"] for row in predicted.rows} == {"'=1+1", "-2"}
    assert predicted.rows[0]["'+id"] == "'@SUM(A1)"
    for output in shown, predicted, command("show m.json"), command("fit t.csv --target absent", status=2):
        assert not {"\x1b", "\x07"} & set(output.out + output.err)
