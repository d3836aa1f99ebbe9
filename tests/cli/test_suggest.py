import json

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl


@pytest.fixture
def saved(command, trial):
    """A model that has not seen the east site at the highest dose."""
    rows = trial.query("not (site == 'east' and dose > 1000)")
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(rows[["a", "b", "site", "dose"]], rows.y)
    model.save("model.json")
    return model


def test_the_command_gives_the_methods_table_and_predict_reads_it(command, saved):
    result = command("suggest model.json -n 3 --out next.csv")
    written = pd.read_csv("next.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(written, saved.suggest(3), check_dtype=False)
    assert written.iloc[0, :4].tolist() == [1, "Yes", "east", 1500.25]
    assert "Every candidate was scored" in result.err and "3 of 3 carry a caution" in result.err
    predicted = [float(row["prediction"]) for row in command("predict model.json next.csv").rows]
    np.testing.assert_allclose(predicted, written.prediction)
    assert not set(written.changed) & {row["changed"] for row in command("suggest model.json --exclude next.csv").rows}


def test_options_reach_the_search(command, saved):
    line = "suggest model.json --json --lowest --reference site=east --reference a=1 --freeze a,site --freeze dose=1400"
    found = json.loads(command(line + " --max-changes 2 --level 0.5").out)
    reference = {"a": 1, "b": "No" if saved.model_.encoding.columns[1].fill == 0 else "Yes", "site": "east"}
    frozen = {"a": ..., "site": ..., "dose": 1400}
    expected = saved.suggest(lowest=True, reference=reference, frozen=frozen, level=0.5)
    assert found["exact"] and found["max_changes"] == 2 and len(expected) == 2
    pd.testing.assert_frame_equal(
        pd.DataFrame(found["suggestions"]).iloc[:, :7], expected.iloc[:, :7], check_dtype=False
    )


def test_when_nothing_is_left_the_header_is_printed_with_a_note(command, saved):
    result = command("suggest model.json --familiar --freeze site=east --freeze dose=1500.25")
    assert result.out == "a,b,site,dose,prediction,low,high,changes,changed,caution\n"
    assert "No unseen input meets the conditions" in result.err


def test_mutation_lists_and_sites_are_typed_as_they_are(command):
    rng = np.random.default_rng(0)
    taken = rng.random((200, 12)) < 0.15
    lists = [",".join(f"A{site + 1}D" for site in np.flatnonzero(row)) for row in taken]
    pd.DataFrame({"variant": lists, "y": taken @ np.arange(-6.0, 6) + rng.normal(0, 0.1, 200)}).to_csv(
        "t.csv", index=False
    )
    command("fit t.csv --target y --link identity --out model.json --jobs 1")
    rows = command("suggest model.json --reference A1D,A2D --freeze A1 --freeze A12=A --max-changes 3").rows
    assert rows[0]["variant"] == "A1D,A10D,A11D" and rows[0]["changed"] == "A2 = A, A10D, A11D"
    shown = command("show model.json --reference WT").out
    assert "as in the reference" in shown and shown == command("show model.json --reference base").out


def test_dates_are_written_so_that_they_read_back(command):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (60, 5)), columns=list("abcde"))
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 4, 60) * 30, "D")
    cl.SpectrumClassifier(link="logit", n_jobs=1).fit(X, np.where(X.a, "on", "off")).save("model.json")
    found = json.loads(command("suggest model.json --class off --json").out)["suggestions"]
    assert {row["day"] for row in found} <= set(X.day.dt.strftime("%Y-%m-%d"))
    assert all(row["a"] == 0 and row["probability"] > 0.5 for row in found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--freeze sight", "Did you mean 'site'"),
        ("--freeze site=moon", "no level 'moon'"),
        ("--class pass", "is a number"),
        ("--level 95", "between 0 and 1"),
        ("--out model.json", "also an input"),
        ("--json --out next.csv", "Choose one"),
    ],
)
def test_a_bad_request_gets_one_message(command, saved, options, message):
    assert message in command(f"suggest model.json {options}", status=2).err


def test_other_models_are_refused(command, trial):
    cl.TreeRegressor(n_jobs=1).fit(trial[["a", "b"]], trial.y).save("tree.json")
    assert "--model spectrum" in command("suggest tree.json", status=2).err


def test_a_complete_table_is_said_to_leave_nothing(command):
    X = pd.DataFrame([[a, b] for a in (0, 1) for b in (0, 1)] * 10, columns=["a", "b"])
    cl.SpectrumRegressor().fit(X, X.a + 2.0 * X.b).save("m.json")
    assert "hold every possible input" in command("suggest m.json").err


def test_saturation_is_pointed_out_in_scores_and_suggestions(command):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (600, 12)), columns=list("abcdefghijkl"))
    X.assign(y=1 / (1 + np.exp(18 - 3 * X.sum(axis=1))) + rng.normal(0, 0.01, 600)).to_csv("t.csv", index=False)
    assert "baseline does not saturate" in command("fit t.csv --target y --link sigmoid --out m.json").out
    assert "end of the sigmoid" in command("suggest m.json").err
    half = "".join(f" --freeze {name}=0" for name in "abcde")
    assert "end of the sigmoid" not in command("suggest m.json" + half).err
    assert "saturate" not in command("fit t.csv --target y --link identity --max-degree 1").out
