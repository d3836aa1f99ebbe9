"""Brute-force views of concepts on small cubes."""

import numpy as np
from naive import cube, transform


def spectrum_of(concept, n):
    return transform(concept.probability(cube(n)))


def chances(n, density=0.5):
    """The probability of each point of the cube."""
    return np.where(cube(n), density, 1 - np.asarray(density)).prod(axis=1)


def counted_rows(concept, n, rows, rng, distribution=None):
    """Any number of labelled rows, as each point of the cube with each label and how often that was drawn."""
    X, distribution = cube(n), chances(n) if distribution is None else distribution
    p = np.clip(concept.probability(X), 0, 1)
    counts = rng.multinomial(rows, np.concatenate([distribution * (1 - p), distribution * p]))
    return np.vstack([X, X]), np.repeat([0, 1], len(X)), counts


def error(hypothesis, concept, n, distribution=None):
    gaps = np.abs(hypothesis.probability(cube(n)) - concept.probability(cube(n)))
    return np.average(gaps, weights=distribution)


def list_order(concept):
    """The variables of a list of single tests, from the top."""
    return [rule[0].bits[0] for rule in concept.rules]


def ancestors(tree):
    """For each variable of a read-once tree, the variables above it with their values, from the root down."""
    nodes = zip(tree.nodes, tree.paths, strict=True)
    return {node.bits[0]: {up.bits[0]: up.value for up in path} for node, path in nodes if node is not None}
