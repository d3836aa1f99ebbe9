"""Suggestions by brute force, from nothing but a table and `predict`, and models that are made to measure."""

from itertools import combinations, product

import numpy as np
import pandas as pd

import cubelearn as cl
from cubelearn.bits import Sample
from cubelearn.models.centred import CentredSum
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Identity
from cubelearn.models.scatter import Scatter
from cubelearn.models.terms import as_terms
from cubelearn.pursuit.coverage import coverage_of
from cubelearn.pursuit.space import Space
from cubelearn.pursuit.survey import design_of
from cubelearn.tables import Target


def grid(levels):
    """Every combination of the columns' levels."""
    return pd.DataFrame(product(*levels.values()), columns=list(levels))


def rows_of(table, columns=None):
    return list(table[list(table if columns is None else columns)].itertuples(index=False, name=None))


def unseen(candidates, training):
    seen = set(rows_of(training, candidates))
    return candidates[[row not in seen for row in rows_of(candidates)]]


def best(values, n, lowest=False):
    return np.sort(values)[:: 1 if lowest else -1][:n]


def strange_pairs(row, training):
    """The pairs of columns whose values in this row never meet in the training rows."""
    same = {name: training[name].to_numpy() == row[name] for name in training}
    return [(a, b) for a, b in combinations(training, 2) if not (same[a] & same[b]).any()]


def planted_model(X, coefficients):
    """The model with these centred terms, {bits: coefficient}, as if it had been fitted to X."""
    encoding = cl.Binarizer().fit(X)._encoding
    sample = Sample.of(encoding.transform(X), np.zeros(len(X)), n_jobs=1)
    space = Space.of(sample, encoding)
    design, values = design_of(sample, space, encoding), np.array([0.0, *coefficients.values()])
    sums = (CentredSum.of(as_terms([(), *coefficients]), values, 0 * values, 0 * values, np.ones((values.size, 1))),)
    coverage = coverage_of(sample, space, encoding, design, sums)
    return EffectModel(encoding, Target(), Identity(), design, sums, Scatter(1.0, 1.0, np.ones(1)), coverage=coverage)


def rugged(rng, bits, count, degrees):
    """Random terms over these bits, all of about one size on balanced inputs."""
    terms = [tuple(sorted(rng.choice(bits, rng.choice(degrees), replace=False))) for _ in range(count)]
    return {term: rng.normal() * 2.0 ** len(term) for term in terms}
