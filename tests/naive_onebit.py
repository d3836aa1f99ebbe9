"""Slow, literal versions of the one-bit rules and of their laws."""

import itertools
from collections import defaultdict
from fractions import Fraction

import numpy as np


def harmonic_update(U, rng):
    """Steps H1 to H5, as printed."""
    m, n = U.shape
    w = [1] * n  # H1
    for t in range(1, m + 1):
        u = U[t - 1]  # H2
        for i in range(n):  # H3, H5
            if w[i] == -u[i] and rng.random() < 1 / t:  # H4
                w[i] = -w[i]
    return np.array(w)


def agreement_law(m):
    """The law of (X⁽¹⁾, ..., X⁽ᵐ⁾), whether one weight agrees with each example, by following H4 on every input."""
    law = defaultdict(Fraction)
    for inputs in itertools.product((-1, 1), repeat=m):
        state = {1: Fraction(1), -1: Fraction(0)}
        for t, u in enumerate(inputs, 1):
            flipped = state[-u] / t
            state = {u: state[u] + flipped, -u: state[-u] - flipped}
        for w, chance in state.items():
            law[tuple(int(w == u) for u in inputs)] += chance / 2**m
    return law


def margin_law(n, m):
    """The joint law of the m margins, as exact fractions."""
    law, step = {(0,) * m: Fraction(1)}, agreement_law(m)
    for _ in range(n):
        longer = defaultdict(Fraction)
        for (margins, p), (agreements, q) in itertools.product(law.items(), step.items()):
            longer[tuple(a + 2 * x - 1 for a, x in zip(margins, agreements, strict=True))] += p * q
        law = longer
    return law


def all_vertices(n):
    return np.array(list(itertools.product((-1, 1), repeat=n)))


def fewest_violations(U, margin=0):
    return int((all_vertices(U.shape[1]) @ U.T < margin).sum(axis=1).min())


def random_signs(seed, *shape):
    return np.random.default_rng(seed).choice([-1, 1], shape)


def within(observed, expected, trials, errors=4.5):
    """Say whether observed rates lie within so many binomial standard errors of their probabilities."""
    expected = np.asarray(expected, float)
    return bool(np.all(np.abs(observed - expected) <= errors * np.sqrt(expected * (1 - expected) / trials) + 1e-12))
