from functools import cache

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl

MARKUP = "<script>alert(1)</script><b id=x>&amp;"
DOLLARS = r"cost $\frac{ in $"
LONG = "a_very_long_name_" * 12 + "end"
JAPANESE = "温度の設定"


def awkward_table(rows, seed):
    """A table whose names and levels are hard to draw, and its target."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.integers(0, 2, rows) for name in (MARKUP, DOLLARS, LONG, "_bell\a")})
    X[JAPANESE] = rng.integers(0, 100, rows).astype(float)
    X["Größe"] = rng.choice(["<i>малый</i>", "$5 to $9", "{{ 7 * 7 }}"], rows)
    y = 3 * X[MARKUP] - 2 * X[DOLLARS] + 4 * X[MARKUP] * X[LONG] + X["_bell\a"] + X[JAPANESE] / 25
    X.loc[rng.random(rows) < 0.05, JAPANESE] = np.nan
    return X, (y + 2 * (X["Größe"] == "$5 to $9") + rng.normal(0, 0.3, rows)).rename("<y> in $, or $")


def labels(y, names):
    return pd.Series(np.array(names)[np.digitize(y, [5] if len(names) == 2 else [3, 7])], name=y.name)


def mutation_table(rows, seed):
    rng = np.random.default_rng(seed)
    sites, levels = rng.integers(0, 40, (rows, 2)), rng.integers(0, 3, (rows, 2))
    sites[:, 1] += 40
    lists = [
        ":".join(f"A{s + 1}{'DKP'[level]}" for s, level in zip(*row, strict=True))
        for row in zip(sites, levels, strict=True)
    ]
    y = -((levels == 2) * (sites % 2)).sum(axis=1) + rng.normal(0, 0.05, rows)
    return pd.DataFrame({"mutations": lists}), pd.Series(y, name="fitness")


def changed(change):
    def table(rows, seed):
        X, y = awkward_table(rows, seed)
        return X, change(y)

    return table


two, three = (changed(lambda y, names=names: labels(y, names)) for names in (["<no>", "$yes$"], ["<a>", "$b$", "丙"]))
noise = changed(lambda y: pd.Series(np.random.default_rng(len(y)).normal(size=len(y)), name=y.name))
RECIPES = {
    "effects": (lambda: cl.SpectrumRegressor(link="identity", max_degree=2), awkward_table),
    "additive": (lambda: cl.SpectrumRegressor(link="identity", max_degree=1), awkward_table),
    "log": (lambda: cl.SpectrumRegressor(link="log", max_degree=2), changed(lambda y: np.exp(y / 2))),
    "censored": (lambda: cl.SpectrumRegressor(link="censored", max_degree=1), changed(lambda y: y.clip(lower=3))),
    "constant": (lambda: cl.SpectrumRegressor(), changed(lambda y: 0 * y + 7.5)),
    "binary": (lambda: cl.SpectrumClassifier(max_degree=1), two),
    "classes": (lambda: cl.SpectrumClassifier(max_degree=1), three),
    "mutations": (lambda: cl.SpectrumRegressor(link="identity", max_degree=1), mutation_table),
    "list": (lambda: cl.RuleListClassifier(max_conditions=6), three),
    "tree": (lambda: cl.TreeClassifier(max_conditions=7), two),
    "stump": (lambda: cl.TreeRegressor(), noise),
    "sum": (lambda: cl.RuleSumRegressor(max_conditions=6), awkward_table),
    "onebit": (lambda: cl.OneBitClassifier(), three),
}


@cache
def _fitted(kind):
    make, table = RECIPES[kind]
    estimator = make().set_params(n_jobs=1).fit(*table(1500 if kind == "mutations" else 500, 0))
    unseen = table(200, 1)
    return estimator, estimator.evaluate(*unseen), *unseen


@pytest.fixture(scope="session")
def fitted():
    """Give, for a key of RECIPES: the estimator, its scores on unseen rows, and those rows' X and y."""
    return _fitted


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """The text of each recipe's report."""
    folder = tmp_path_factory.mktemp("pages")
    for kind in RECIPES:
        cl.report.write_report(*_fitted(kind)[:2], folder / f"{kind}.html")
    return {kind: (folder / f"{kind}.html").read_text(encoding="utf-8") for kind in RECIPES}


@pytest.fixture(scope="session")
def names():
    return {"markup": MARKUP, "dollars": DOLLARS, "long": LONG, "number": JAPANESE}
