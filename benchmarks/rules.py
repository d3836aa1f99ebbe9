"""Lists, trees and rule sums against CART and LightGBM, on public tables and planted concepts."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cubelearn as cl
from benchmarks.datasets import planted, split_rows, table
from benchmarks.measure import print_table, timed
from benchmarks.peers import by_class, cart, lightgbm

TABLES = [
    *("heart", "vote", "breast_w", "titanic", "tictactoe", "german", "kr_vs_kp", "compas"),
    *("mushroom", "bank", "spambase", "adult", "monks2", "car", "splice"),
]
READABLE = {"list": cl.RuleListClassifier, "tree": cl.TreeClassifier, "sum": cl.RuleSumClassifier}
OURS = {
    **{f"{name} 15": partial(kind, 15) for name, kind in READABLE.items()},
    "sum 40": partial(cl.RuleSumClassifier, 40),
    "spectrum": cl.SpectrumClassifier,
}


def splits(shared: Path, name: str, seeds=(0, 1)):
    """Yield the table as it is, as numbers for the peers, its class codes, and the training and test rows."""
    X, labels = table(shared, "classification", name)
    numbers, y = pd.get_dummies(X).to_numpy(float), np.unique(labels, return_inverse=True)[1]
    for seed in seeds:
        train, test = split_rows(len(y), int(0.7 * len(y)), 10_000, seed)
        yield X, numbers, y, train[:10_000], test


def accuracy(shared: Path) -> Iterator[list]:
    means = []
    for name in TABLES:
        losses = []
        for X, numbers, y, train, test in splits(shared, name):
            chances = [peer(numbers[train], y[train])(numbers[test]) for peer in (cart, lightgbm)]
            fitted = (make(n_jobs=1).fit(X.iloc[train], y[train]) for make in OURS.values())
            chances += [estimator.predict_proba(X.iloc[test]) for estimator in fitted]
            losses.append([-np.log(own[np.arange(len(test)), y[test]].clip(1e-6)).mean() for own in chances])
        means.append(np.mean(losses, axis=0))
        yield [name, *(f"{loss:.3f}" for loss in means[-1])]
    mean = np.mean(means, axis=0)
    yield ["mean", *(f"{loss:.3f}" for loss in mean)]
    yield ["gap closed", *(f"{share:.0%}" for share in (mean[0] - mean) / (mean[0] - mean[1]))]


def drawn(concepts, make, rows: int, n: int, seed: int):
    """Give training rows and labels, then fresh rows and their true probabilities."""
    rng = np.random.default_rng(seed)
    truth = make(rng, n)
    X, y = concepts.draw(rng, truth, rows, n)
    fresh = concepts.draw(rng, truth, 50_000, n)[0]
    return X, y, fresh, truth(fresh)


def planted_lists(shared: Path) -> Iterator[list]:
    concepts = planted(shared)
    for seed in range(10):
        X, y, fresh, truth = drawn(concepts, concepts.rule_list, 100_000, 100, seed)
        estimator = cl.RuleListClassifier(n_jobs=1).fit(X, y)
        excess = (by_class(truth) * np.log(by_class(truth) / estimator.predict_proba(fresh))).sum(axis=1).mean()
        yield [seed, f"{excess:.4f}", estimator.n_conditions_]


def planted_trees(shared: Path) -> Iterator[list]:
    concepts = planted(shared)
    for equal in (False, True):
        errors = []
        for seed in range(3):
            X, y, fresh, truth = drawn(concepts, partial(concepts.tree, equal_siblings=equal), 100_000, 50, seed)
            rivals = [cart(X, y, leaves) for leaves in (32, 64, 160, 640)]
            rivals += [cart(X, y, None, min_samples_leaf=100, ccp_alpha=bits / len(y)) for bits in (5, 8, 12)]
            models = [cl.TreeClassifier(n_jobs=1).fit(X, y).predict_proba, *rivals]
            ours, *others = (np.abs(model(fresh)[:, 1] - truth).mean() for model in models)
            errors.append([ours, min(others)])
        ours, theirs = np.mean(errors, axis=0)
        yield ["siblings of equal mean" if equal else "random leaves", ours, theirs, ours / theirs]


def fit_times(X, y, **settings) -> list[float]:
    return [timed(partial(kind(n_jobs=1, **settings).fit, X, y))[1] for kind in READABLE.values()]


def small_fits(shared: Path) -> Iterator[list]:
    for name in TABLES:
        for X, numbers, y, train, _ in splits(shared, name, [0]):
            peer = timed(partial(lightgbm, numbers[train], y[train], folds=True))[1]
            yield [name, peer, *fit_times(X.iloc[train], y[train])]


def large_fits(shared: Path) -> Iterator[list]:
    concepts = planted(shared)
    for make in (concepts.rule_list, concepts.tree, concepts.weighted_dnf):
        X, y, _, _ = drawn(concepts, make, 1_000_000, 100, 0)
        peer = timed(partial(cart, X, y))[1]
        yield [make.__name__, peer, *(f"{seconds:.2f} ({peer / seconds:.0f}×)" for seconds in fit_times(X, y))]


def warm_up() -> None:
    X = np.random.default_rng(0).normal(size=(400, 4))
    for rows in (X, X > 0, pd.DataFrame(X)):
        fit_times(rows, X[:, 0] * X[:, 1] > 0)


def run(shared: Path) -> None:
    warm_up()
    print_table("Test log loss", ["Table", "CART", "LightGBM", *OURS], accuracy(shared))
    print_table("Planted lists of 21 conditions", ["Seed", "Excess log loss", "Conditions"], planted_lists(shared))
    print_table("Planted trees: mean error", ["Tree", "Ours", "Best CART", "Ratio"], planted_trees(shared))
    print_table("Seconds to fit, with no cap", ["Table", "LightGBM, 3 folds", *READABLE], small_fits(shared))
    print_table("Seconds to fit 1,000,000 × 100 bits", ["Concept", "CART", *READABLE], large_fits(shared))
