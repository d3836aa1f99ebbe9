"""Thresholds for learners that are given rows alone."""

import numpy as np
from scipy.special import chdtrc, chdtri

from cubelearn.arrays import Floats, Ints

LEVEL = 0.05


def critical_square(tests: int, freedom: int = 1) -> float:
    """Give the chi-square value that noise alone passes, in any of this many tests, with probability `LEVEL`."""
    return float(chdtri(freedom, LEVEL / max(tests, 1)))


def discoveries(scores: Floats) -> Ints:
    """Pick the z-scores that Benjamini and Hochberg's rule accepts: the more there are, the lower the bar."""
    hopeful = np.flatnonzero(scores**2 > critical_square(1))
    order = hopeful[np.argsort(-np.abs(scores[hopeful]), kind="stable")]
    passed = np.flatnonzero(chdtrc(1, scores[order] ** 2) <= LEVEL * np.arange(1, len(order) + 1) / len(scores))
    return order[: passed.max(initial=-1) + 1]
