"""The Fourier learners: their errors on planted concepts, under three distributions."""

from functools import partial
from pathlib import Path

import numpy as np

import cubelearn as cl
from benchmarks.datasets import planted
from benchmarks.measure import print_table
from cubelearn import fourier

ROWS = 100_000


def independent(density):
    return lambda rng, rows, n: rng.random((rows, n), np.float32) < density


def chained(rng, rows, n):
    """Fair bits, each equal to the one before it four times in five."""
    flips = rng.random((rows, n), np.float32) < 0.2
    flips[:, 0] = rng.random(rows) < 0.5
    return np.logical_xor.accumulate(flips, axis=1)


def errors(make, n, bits, learn, seeds):
    """Give the error of each seed's concept on fresh rows. `learn` returns a function from rows to probabilities."""
    found = []
    for rng in map(np.random.default_rng, range(seeds)):
        p, X, fresh = make(rng, n), bits(rng, ROWS, n), bits(rng, 20_000, n)
        found.append(np.abs(learn(X, rng.random(ROWS) < p(X))(fresh) - p(fresh)).mean())
    return np.array(found)


def from_function(learner, **options):
    return lambda X, y: learner(X, y, **options).probability


def from_estimator(kind):
    def learn(X, y):
        fitted = kind().fit(X, y)
        return lambda rows: fitted.predict_proba(rows)[:, 1]

    return learn


def accuracy(concepts):
    as_list, as_tree = from_function(fourier.learn_decision_list), from_function(fourier.learn_read_once_tree)
    as_dnf = from_function(fourier.learn_weighted_dnf, k=3)
    for title, *setting in (
        ("List of 8 rules, n = 50", concepts.decision_list, 50, independent(0.5), as_list),
        ("Read-once tree of depth 5, n = 50", concepts.tree, 50, independent(0.5), as_tree),
        (
            "The same, siblings of equal mean",
            partial(concepts.tree, equal_siblings=True),
            50,
            independent(0.5),
            as_tree,
        ),
        ("3-DNF of 8 terms, n = 20, P(bit) = 0.8", concepts.weighted_dnf, 20, independent(0.8), as_dnf),
        ("The same, n = 50", concepts.weighted_dnf, 50, independent(0.8), as_dnf),
    ):
        found = errors(*setting, seeds=10)
        yield title, found.mean(), found.max()


def distributions(concepts):
    for title, make, learner, kind in (
        ("List", concepts.decision_list, fourier.learn_decision_list, cl.RuleListClassifier),
        ("Tree", concepts.tree, fourier.learn_read_once_tree, cl.TreeClassifier),
    ):
        for name, bits in (("uniform", independent(0.5)), ("P(bit) = 0.8", independent(0.8)), ("chained", chained)):
            cells = []
            for learn in (from_function(learner), from_estimator(cl.SpectrumClassifier), from_estimator(kind)):
                try:
                    cells.append(errors(make, 50, bits, learn, seeds=3).mean())
                except cl.InputError:
                    cells.append("refuses")
            yield title, name, *cells


def run(shared: Path) -> None:
    concepts = planted(shared)
    print_table("Mean |p̂ − p| from 100,000 rows alone", ["Concept", "Mean of 10 seeds", "Worst"], accuracy(concepts))
    header = ["Concept", "Bits", "Fourier learner", "SpectrumClassifier", "RuleListClassifier or TreeClassifier"]
    print_table("Other distributions, n = 50, mean of 3 seeds", header, distributions(concepts))
