"""Functions of a query's size: the number of variables that it switches on."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import betaln, gammaln

from cubelearn.arrays import Floats, Ints

PROFILE_KNOTS = 7
NOISE_KNOTS = 9


@dataclass(frozen=True)
class Sizes:
    """Tables by size, from 0 to n, for n of at least 3.

    Attributes:
        weight: A query x of size s enters Shapley value i with the weight `weight[s] * (x[i] - s / n)`. The two ends
            count 0 here: they add the same amount to every value.
        mass: `weight` times the number of queries of that size.
        nodes: Probabilities p at which independent bits are averaged. The Shapley weights are an integral over p.
        steps: The quadrature weights of the nodes.
        blur: Inner sizes by nodes. Weighting the nodes by β equals weighting the sizes by `blur @ β`.
        profile_basis: Nodes by knots, for the logarithm of β.
        noise_basis: Sizes by knots, for the logarithm of the noise. Knots crowd at the ends, where games change fast.
        trend: The covariance of a smooth function of size, with a little freedom for each size.
    """

    weight: Floats
    mass: Floats
    nodes: Floats
    steps: Floats
    blur: Floats
    profile_basis: Floats
    noise_basis: Floats
    trend: Floats


@lru_cache(maxsize=4)
def sizes_of(n: int) -> Sizes:
    """Build the tables for n variables."""
    every, inner = np.arange(n + 1), np.arange(1, n)
    nodes, steps = np.polynomial.legendre.leggauss(int(3 * np.sqrt(n)) + 3)
    nodes, steps = (nodes + 1) / 2, steps / 2
    log_weight = betaln(inner, n - inner)
    log_density = np.outer(inner - 1, np.log(nodes)) + np.outer(n - inner - 1, np.log1p(-nodes)) - log_weight[:, None]
    log_count = gammaln(n + 1) - gammaln(inner + 1) - gammaln(n - inner + 1)
    near, far = _log_odds(1, n), np.linspace(-1, 1, NOISE_KNOTS - 2)
    angle = np.arcsin(np.sqrt(every / n))
    return Sizes(
        weight=np.pad(np.exp(log_weight), 1),
        mass=np.pad(np.exp(log_weight + log_count), 1),
        nodes=nodes,
        steps=steps,
        blur=steps * np.exp(log_density),
        profile_basis=hats(np.arcsin(np.sqrt(nodes)), np.linspace(0, np.pi / 2, PROFILE_KNOTS)),
        noise_basis=hats(_log_odds(every, n), np.r_[_log_odds(0, n), -near * far, _log_odds(n, n)]),
        trend=1 + np.exp(-(np.subtract.outer(angle, angle) ** 2) / 0.15) + 0.3 / n * np.eye(n + 1),
    )


def hats(points: Floats, knots: Floats) -> Floats:
    """Give the weights, points by knots, that interpolate linearly between knots."""
    return np.column_stack([np.interp(points, knots, unit) for unit in np.eye(len(knots))])


def _log_odds(size: Ints | int, n: int) -> Floats:
    shifted = np.asarray(size) + 0.5
    return np.log(shifted / (n + 1 - shifted))
