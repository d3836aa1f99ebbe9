"""Plot each Fourier learner's error against its rows: python examples/fourier_curves.py [picture.png]."""

import sys
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from cubelearn import fourier

ROWS = [1_000, 3_000, 10_000, 30_000, 100_000, 300_000]
SEEDS = range(5)


def mixture(rng):
    return fourier.random_mixture([fourier.random_tree(20, 5, rng) for _ in range(4)], rng)


# Title: a maker of concepts, its learner, and P(bit = 1).
CLASSES = {
    "Decision list, n = 50": (partial(fourier.random_list, 50, 50), fourier.learn_decision_list, 0.5),
    "Read-once tree of 32 leaves, n = 50": (
        partial(fourier.random_read_once_tree, 50, 32),
        fourier.learn_read_once_tree,
        0.5,
    ),
    "Tree of 8 leaves, n = 20, degree 5": (
        partial(fourier.random_tree, 20, 8),
        partial(fourier.learn_low_degree, degree=5),
        0.5,
    ),
    "Mixture of 4 trees, n = 20, degree 4": (mixture, partial(fourier.learn_low_degree, degree=4), 0.5),
    "Weighted 3-DNF, n = 20, P(bit) = 0.8": (
        partial(fourier.random_weighted_dnf, 20, 8, 3),
        partial(fourier.learn_weighted_dnf, k=3),
        0.8,
    ),
}


def error(make, learn, density, rows, seed):
    rng = np.random.default_rng(seed)
    concept = make(rng)
    return fourier.mean_error(learn(*fourier.draw(concept, rows, density, rng)), concept, density, 20_000)


def main(path="fourier-curves.png"):
    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axes = figure.subplots()
    for (title, setting), marker in zip(CLASSES.items(), "osD^v", strict=True):
        means = [np.mean([error(*setting, rows, seed) for seed in SEEDS]) for rows in ROWS]
        axes.loglog(ROWS, means, marker=marker, markersize=4, label=title)
    axes.loglog(ROWS, 0.5 / np.sqrt(ROWS), ":", color="grey", label="0.5 / √rows, for the slope")
    axes.set(xlabel="Rows", ylabel=f"Mean |p̂ − p|, over {len(SEEDS)} concepts", title="Learning from rows alone")
    axes.legend(fontsize=8, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
