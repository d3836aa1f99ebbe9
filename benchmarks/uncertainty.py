"""Whether intervals hold what they claim: of predictions on real tables, and of effects on planted ones."""

from collections import Counter
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

import cubelearn as cl
from benchmarks.datasets import split_rows
from benchmarks.measure import print_table
from benchmarks.regression import SATURATING, SEEDS, YES_NO, inputs
from cubelearn.models.links import Identity

PLANTED_SEEDS = range(10)


class Plan(NamedTuple):
    """A planted table: five single effects, four pairs and two triples, each a product of (x - origin)."""

    rows: int
    columns: int
    density: float
    origin: float
    noise: float  # Its standard deviation over that of the signal.
    tails: float | None = None


PLANS = {
    "parities, 150 × 15": Plan(150, 15, 0.5, 0.5, 0.3),
    "parities, 1,000 × 40": Plan(1000, 40, 0.5, 0.5, 1.0),
    "parities, 500 × 30, very noisy": Plan(500, 30, 0.5, 0.5, 2.0),
    "conjunctions, 400 × 20": Plan(400, 20, 0.5, 0.0, 0.5),
    "conjunctions of rare flags, 2,000 × 30": Plan(2000, 30, 0.2, 0.0, 0.5),
    "parities, 400 × 20, heavy tails": Plan(400, 20, 0.5, 0.5, 0.3, tails=2),
}


def covered(X, y, m: int, seed: int) -> list[float]:
    """Give the shares of held-out rows inside the 95% and the 50% intervals, and the former's width over y's spread."""
    train, test = split_rows(len(y), m, 5000, seed)
    model = cl.SpectrumRegressor(n_jobs=1).fit(X.iloc[train], y[train])
    wide, narrow = (model.predict_interval(X.iloc[test], level).T for level in (0.95, 0.5))
    shares = [np.mean((low <= y[test]) & (y[test] <= high)) for low, high in (wide, narrow)]
    return [*shares, np.mean(wide[1] - wide[0]) / y.std()]


def predictions(shared: Path) -> None:
    results = []

    def rows():
        for name, sizes in (YES_NO | SATURATING).items():
            X, _, y = inputs(shared, name)
            for m in sizes:
                wide, narrow, width = np.mean([covered(X, y, m, seed) for seed in SEEDS], axis=0).tolist()
                results.append((wide, narrow))
                yield name, m, f"{wide:.1%}", f"{narrow:.1%}", width
        yield "mean", "", *(f"{share:.1%}" for share in np.mean(results, axis=0)), ""

    header = ["table", "rows", "in the 95% interval", "in the 50% interval", "95% width, in standard deviations of y"]
    print_table("Held-out rows inside prediction intervals", header, rows())


def tally(plan: Plan, seed: int) -> Counter:
    """Fit one planted table, and count what its table of effects gets right and wrong."""
    rng = np.random.default_rng(seed)
    X = rng.random((plan.rows, plan.columns)) < plan.density
    terms = [frozenset(rng.choice(plan.columns, size, replace=False).tolist()) for size in [1] * 5 + [2] * 4 + [3] * 2]
    truth = {term: rng.choice([-1, 1]) * rng.uniform(0.3, 1) * 2.0 ** len(term) for term in terms}
    signal = sum(size * (X[:, list(term)] - plan.origin).prod(axis=1) for term, size in truth.items())
    noise = rng.normal(size=plan.rows) if plan.tails is None else rng.standard_t(plan.tails, plan.rows)
    model = cl.SpectrumRegressor(n_jobs=1).fit(X, signal - signal.mean() + plan.noise * signal.std() * noise).model_
    if not isinstance(model.link, Identity):
        return Counter(linked=1)
    offsets = (np.full(plan.columns, 0.5) if plan.density == 0.5 else X.mean(axis=0)) - plan.origin
    table, counts = model.tables()[0], Counter()
    for term, low, high, significant in zip(table.terms, table.low, table.high, table.significant, strict=True):
        true = sum(size * prod(offsets[list(whole - set(term))]) for whole, size in truth.items() if whole >= set(term))
        inside = low <= true <= high
        facts = {"reported": True, "inside": inside, "true": true != 0, "true_inside": true != 0 and inside}
        if len(term) > 1:
            facts |= {"called": significant, "false": significant and true == 0}
            facts |= {"clear": low * high > 0, "clear_false": low * high > 0 and true == 0}
            facts |= {"found": significant and frozenset(term) in truth}
        counts.update(name for name, holds in facts.items() if holds)
    return counts + Counter(planted=sum(len(term) > 1 for term in truth))


def effects() -> None:
    totals = Counter()

    def line(name: str, counts: Counter) -> list:
        ratios = ("true_inside", "true"), ("inside", "reported"), ("false", "called"), ("clear_false", "clear")
        cells = [(counts[part], counts[whole]) for part, whole in (*ratios, ("found", "planted"))]
        return [name, *(f"{part / max(whole, 1):.1%} of {whole:,}" for part, whole in cells), counts["linked"]]

    def rows():
        for name, plan in PLANS.items():
            counts = sum((tally(plan, seed) for seed in PLANTED_SEEDS), Counter())
            totals.update(counts)
            yield line(name, counts)
        yield line("all", totals)

    header = [
        "planted table",
        "true effects covered",
        "all effects covered",
        "significant interactions that are false",
        "interactions with an interval clear of 0 that are false",
        "planted interactions called significant",
        "fits with another link, left out",
    ]
    print_table("Effects inside their 95% intervals", header, rows())


def run(shared: Path) -> None:
    effects()
    predictions(shared)
