"""How a table is arranged, named, written or scaled does not change what is learned from it."""

import numpy as np
import pandas as pd
import pytest


def random_table(seed):
    rng = np.random.default_rng(seed)
    rows = 150
    table = pd.DataFrame({f"flag{i}": rng.integers(0, 2, rows) for i in range(4)})
    table["size"] = rng.uniform(0, 3000, rows).round(2)
    table["kind"] = rng.choice(["crème", "ivory", "slate", None], rows)
    signal = table.flag0 * table.flag1 * 2 + (table["size"] > 1200) + 1.5 * (table.kind == "ivory")
    return table.assign(y=((signal + rng.normal(0, 0.3, rows)) * 1024).round() / 1024)  # Exact after any shift.


@pytest.fixture
def learn(command):
    def learn(table, options, target="y", name="t.csv", **dialect):
        if name.endswith(".parquet"):
            table.to_parquet(name)
        elif name.endswith(".xlsx"):
            table.to_excel(name, index=False)
        else:
            table.to_csv(name, index=False, **dialect)
        command(f"fit {name} --out m.json --jobs 1 {options} --target", target)
        return np.array([float(list(row.values())[-1]) for row in command(f"predict m.json {name}").rows])

    return learn


@pytest.mark.parametrize(("seed", "model"), list(enumerate(["spectrum", "tree", "rules", "list"])))
def test_column_order_names_and_dialect_leave_predictions_the_same(learn, seed, model):
    table, rng, options = random_table(seed), np.random.default_rng(seed), f"--model {model}"
    if model == "list":
        table["y"] = np.where(table.y > 1.2, "high", "low")
    plain = learn(table, options)
    names = {name: f"{rng.integers(1000)} µ, ({name[::-1]})" for name in table}
    others = {
        "shuffled": learn(table[rng.permutation(table.columns)], options),
        "renamed": learn(table.rename(columns=names), options, names["y"]),
        "european": learn(table, options, sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n", na_rep="?"),
        "other format": learn(table, options, name=["t.parquet", "t.xlsx"][seed % 2]),
    }
    for change, values in others.items():
        np.testing.assert_allclose(values, plain, atol=1e-6, err_msg=change)


@pytest.mark.parametrize("model", ["spectrum", "tree", "rules"])
def test_scaling_the_target_scales_predictions(learn, model):
    table, options = random_table(7), f"--model {model}"
    plain = learn(table, options)
    for factor in 1e-12, 1e12:
        np.testing.assert_allclose(learn(table.assign(y=table.y * factor), options) / factor, plain, atol=1e-5)


@pytest.mark.parametrize("options", ["--link identity", "--model tree", "--model rules"])
def test_shifting_the_target_shifts_predictions(learn, options):
    table = random_table(8)
    np.testing.assert_allclose(learn(table.assign(y=table.y + 1e9), options) - 1e9, learn(table, options), atol=1e-4)
