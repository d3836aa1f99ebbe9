import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl
from cubelearn.cli.learners import Model, Task, estimator_name, make_learner

pytestmark = pytest.mark.usefixtures("files")


def test_fit_says_what_it_read_chose_scored_and_found(command):
    shown = command("fit numbers.csv --target y --out m.json")
    assert "Read 240 rows" in shown.err and "Left out (identifier): id" in shown.err
    for words in "Task: regression", "main effects only", "site = east", "×":
        assert words in shown.out
    assert command("show m.json").out.strip() == shown.out.strip()


def test_the_saved_model_is_the_one_that_python_fits(command, trial):
    result = json.loads(command("fit numbers.csv --target y --out m.json --json").out)
    assert (result["rows"], result["task"]) == (240, "regression")
    assert result["baseline"] < 0.9 < result["score"]
    X = trial.drop(columns=["y", "good"])
    np.testing.assert_allclose(cl.load("m.json").predict(X), cl.SpectrumRegressor().fit(X, trial.y).predict(X))


@pytest.mark.parametrize("model", ["spectrum", "list", "tree", "rules", "onebit"])
def test_each_model_fits_predicts_scores_and_shows(command, trial, model):
    result = json.loads(command(f"fit classes.csv --target good --model {model} --out m.json --json").out)
    assert result["task"] == "classification" and result["score"] < 0.6
    rows = command("predict m.json classes.csv").rows
    assert list(rows[0]) == ["prediction", "p_fail", "p_pass"]
    chances = np.array([float(row["p_pass"]) for row in rows])
    np.testing.assert_array_equal(chances, cl.load("m.json").predict_proba(trial)[:, 1])
    scored = command("score m.json classes.csv --json")
    loss = -np.log(np.where(trial.good == "pass", chances, 1 - chances)).mean()
    assert json.loads(scored.out)["score"] == pytest.approx(loss, abs=1e-5)
    assert "fitted on these rows" in scored.err
    assert json.loads(command("show m.json --json").out)["score"] == result["score"]


def test_overrides(command, trial):
    trial.loc[:4, "y"] = None
    trial.assign(w=2, level=trial.a + trial.index % 3).to_csv("t.csv", index=False)
    options = "--ignore good,id --ignore B --categorical level --weight-column w --group site --max-conditions 2"
    result = json.loads(command(f"fit t.csv --target y --model tree --json {options}").out)
    assert result["columns"] == {"a": "yes/no", "dose": "number", "level": "category"}
    assert (result["rows"], result["rows_without_target"], len(result["rules"])) == (235, 5, 3)
    result = json.loads(command("fit t.csv --target a --task regression --features site --model tree --json").out)
    assert (result["task"], list(result["columns"])) == ("regression", ["site"])


def test_effects_relative_to_a_reference(command):
    command("fit numbers.csv --target y --out m.json --link identity")

    def effect_of_a(*reference):
        terms = json.loads(command("show m.json --json --all", *reference).out)["terms"]
        return next(term["effect"] for term in terms if term["term"] == "a")

    Path("row.csv").write_text("a,b,site,dose\n0,Yes,east,1\n")
    assert effect_of_a() == pytest.approx(1.5, abs=0.3)
    assert effect_of_a("--reference", "b=no") == pytest.approx(0, abs=0.2)
    assert effect_of_a("--reference", "b=Yes") == pytest.approx(3, abs=0.2)
    assert effect_of_a("--reference", "row.csv") == pytest.approx(3, abs=0.2)
    assert "reference" in command("show m.json --reference base").out
    assert "no level 'west'" in command("show m.json --reference site=west", status=2).err
    assert "no rules" in command("show m.json --sql", status=2).err


def test_a_report_from_fit_and_from_show(command):
    command("fit classes.csv --target good --model list --out m.json --report fit.html")
    command("show m.json --report show.html")
    assert all("site" in Path(name).read_text("utf-8") for name in ("fit.html", "show.html"))


def test_rules_export_as_code(command):
    command("fit classes.csv --target good --model list --out m.json")
    assert command("show m.json --sql").out.strip() == cl.load("m.json").to_sql().strip()
    assert command("show m.json --python").out.strip() == cl.load("m.json").to_python().strip()
    keyed = command("show m.json --sql --table trials --keep id,site")
    assert keyed.out.strip() == cl.load("m.json").to_sql("trials", ["id", "site"])
    assert "store numbers as numbers" in keyed.err
    assert "only to --sql" in command("show m.json --python --keep id", status=2).err


def test_inputs_that_look_like_errors_or_serial_dates_get_a_remark(command, trial):
    noise = np.random.default_rng(0).random(len(trial))
    days = 45_000 + (50 * noise).round()
    extra = {"y_SE": noise, "Std Dev": noise, "dose_sd": noise, "error": noise - 0.5}
    extra |= {"startDate": days, "update": days, "date_gap": noise}
    trial.drop(columns="good").assign(**extra).to_csv("more.csv", index=False)

    def remarked(options):
        err = command("fit more.csv --target y --max-degree 1 " + options).err
        return re.findall("'(.*)' is used as an input", err), re.findall("'(.*)' is read as numbers", err)

    assert remarked("") == (["y_SE", "Std Dev"], ["startDate"])
    assert remarked("--error-column y_SE --ignore startDate") == (["Std Dev"], [])
    assert remarked("--features a,y_SE,startDate") == ([], [])


def test_help_cuts_no_command_short(command):
    assert "..." not in command("--help").out.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --target y", "absent.csv: No such file"),
        ("fit numbers.csv --target why", "no column 'why'"),
        ("fit numbers.csv", "--target NAME"),
        ("fit numbers.csv --target-index 7", "has 6 columns"),
        ("fit numbers.csv --target y --ignore sight", "Did you mean 'site'"),
        ("fit numbers.csv --target y --features y", "no column to learn from"),
        ("fit numbers.csv --target y --weight-column y", "column of its own"),
        ("fit numbers.csv --target y --weight-column site", "line 2: .* is not a number"),
        ("fit numbers.csv --target y --model list", "predicts classes"),
        ("fit numbers.csv --target y --max-conditions 3", "does not apply"),
        ("fit numbers.csv --target y --link cubic", "cubic"),
        ("fit numbers.csv --target y --encoding morse", "Unknown encoding"),
        ("fit numbers.csv --target y --jobs 0", "threads"),
        ("fit classes.csv --target good --task regression", "line 2: .* is not a number"),
        ("fit one.csv --target y", "only one class"),
        ("fit empty.csv --target y", "is empty"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_earlier_model(command, line, message):
    Path("one.csv").write_text("x,y\n0,a\n1,a\n")
    Path("empty.csv").touch()
    Path("m.json").write_text("earlier")
    shown = command(line + " --out m.json", status=2)
    assert shown.err.count("Error") == 1 and not shown.out
    assert re.search(message, shown.err)
    assert Path("m.json").read_text() == "earlier"


@pytest.mark.parametrize("line", ["show m.json", "predict m.json numbers.csv", "score m.json numbers.csv"])
def test_a_damaged_model_file_is_refused(command, line):
    Path("m.json").write_text('{"format": "cubelearn model", "vers')
    assert "m.json is not a model file" in command(line, status=2).err


def test_help_imports_nothing_heavy():
    code = "import sys; from cubelearn.cli.main import run; run(['fit', '--help']); print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "--target" in shown
    assert not {"numpy", "numba", "pyarrow", "pandas", "sklearn"} & set(shown)


def test_commands_load_neither_scikit_learn_nor_pandas_and_print_the_same(command, trial):
    table = trial.assign(day=pd.date_range("2020-01-01", periods=len(trial)), a=trial.a.mask(trial.index < 9))
    table.drop(columns="y").to_csv("table.csv", index=False)
    lines = ["fit table.csv --target good --model tree --out m.json", "score m.json table.csv"]
    lines += ["predict m.json table.csv --rules --keep id,day", "show m.json"]
    code = (
        "import sys; from cubelearn.cli.main import run; "
        f"assert not any(run(line.split()) for line in {lines}); "
        "assert not {'sklearn', 'pandas', 'scipy.stats'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert shown.endswith("".join(command(line).out for line in lines[1:]))


@pytest.mark.parametrize(
    ("model", "target"),
    [(model, "good") for model in Model] + [(model, "y") for model in ("spectrum", "tree", "rules")],
)
def test_the_command_and_the_estimator_have_the_same_defaults(model, target):
    task = Task.regression if target == "y" else Task.classification
    estimator = getattr(cl, estimator_name(Model(model), task, target))()
    assert make_learner(Model(model), {}, 0, None).parameters(task.value) == estimator.get_params()
