"""Indices of a game by their definitions. A game is its 2**n values; bit j of the position is player j."""

from itertools import combinations
from math import comb

import numpy as np
from scipy.special import bernoulli


def cube(n):
    return (np.arange(1 << n)[:, None] >> np.arange(n) & 1).astype(bool)


def parity_sum(terms, coefficients):
    return lambda x: sum(
        a * (-1.0) ** x[:, [j for j in t if j >= 0]].sum(axis=1) for t, a in zip(terms, coefficients, strict=True)
    )


def sets_up_to(players, order, smallest=0):
    return [s for size in range(smallest, order + 1) for s in combinations(players, size)]


def derivative(values, players, at):
    return sum(
        (-1) ** (len(players) - len(part)) * values[sum(1 << j for j in part + at)]
        for part in sets_up_to(players, len(players))
    )


def mean_derivative(values, n, players, weight):
    others = [j for j in range(n) if j not in players]
    return sum(weight(len(at)) * derivative(values, players, at) for at in sets_up_to(others, n))


def shapley_interaction(values, n, players):
    rest = n - len(players)
    return mean_derivative(values, n, players, lambda size: 1 / ((rest + 1) * comb(rest, size)))


def shapley(values, n):
    codes = np.arange(1 << n)
    weights = np.array([1 / (n * comb(n - 1, size)) for size in range(n)])
    absent = [codes[codes >> j & 1 == 0] for j in range(n)]
    return np.array([weights[np.bitwise_count(c)] @ (values[c | 1 << j] - values[c]) for j, c in enumerate(absent)])


def faithful(values, n, order):
    """Fit by least squares with the Shapley kernel, exactly at the empty and the full set."""
    sets = sets_up_to(range(n), order)
    design = np.array([cube(n)[:, list(s)].all(axis=1) for s in sets], float).T
    weights = np.array([1 / (comb(n, s) * s * (n - s)) if 0 < s < n else 0 for s in cube(n).sum(axis=1)])
    ends = design[[0, -1]]
    system = np.block([[design.T * weights @ design, ends.T], [ends, np.zeros((2, 2))]])
    solved = np.linalg.solve(system, np.r_[design.T * weights @ values, values[[0, -1]]])
    return dict(zip(sets[1:], solved[1:-2], strict=True))


def index(values, n, name, order):
    sets = sets_up_to(range(n), order, smallest=1)
    if name == "mobius":
        return {s: derivative(values, s, ()) for s in sets}
    if name == "banzhaf":
        return {s: mean_derivative(values, n, s, lambda _: 1) / 2 ** (n - len(s)) for s in sets}
    if name == "STII":
        top = {s: mean_derivative(values, n, s, lambda t: order / n / comb(n - 1, t)) for s in sets if len(s) == order}
        return index(values, n, "mobius", order) | top
    if name == "FSII":
        return faithful(values, n, order)
    plain = {s: shapley_interaction(values, n, s) for s in sets}
    if name == "shapley":
        return plain
    numbers = bernoulli(order)
    return {s: sum(numbers[len(r) - len(s)] * plain[r] for r in sets if set(s) <= set(r)) for s in sets}


def lookup(values):
    return lambda x: values[x @ (1 << np.arange(x.shape[1]))]


def network(n, seed):
    """Give the values of a small random network whose output saturates."""
    rng = np.random.default_rng(seed)
    hidden = np.maximum(cube(n) * rng.gamma(2, 0.5, n) @ rng.normal(size=(n, 16)) + rng.normal(size=16), 0)
    score = hidden @ rng.normal(size=16)
    return 1 / (1 + np.exp(-1 - 2 * (score - score.mean()) / score.std()))


def relative_error(found, truth):
    return np.sum((found - truth) ** 2) / np.sum(truth**2)
