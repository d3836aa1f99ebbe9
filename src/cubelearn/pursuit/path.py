"""One likelihood's way from a seed to three fits of different richness, which validation then blends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cubelearn.bits import Block, Sample
from cubelearn.pursuit.growth import pursue, room_for, seed, significance
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.solver import settle
from cubelearn.pursuit.space import Space

ROUNDS = 4
FIRST_UPDATES = 3
FIRST_STEPS = 15
SPARSE = 0.8


class Path(NamedTuple):
    """All the terms that the search kept, single variables alone, and only the terms that stand out."""

    full: Fit
    additive: Fit
    sparse: Fit


@dataclass(frozen=True)
class Search:
    """The rows to fit, and the limits of the search."""

    sample: Sample[Block]
    space: Space
    max_terms: int | None

    @property
    def weight(self) -> float:
        """The number of rows, counted by their weights."""
        return self.sample.sum(_weight)

    def start(self, likelihood: Likelihood) -> Fit:
        """Fit single variables, and the link with them."""
        total, stated, count = self.sample.sum(_target_totals, likelihood)
        fit = seed(self.space, likelihood, total / self.weight, stated / max(count, 1e-300))
        return settle(self.sample, fit, FIRST_STEPS, FIRST_UPDATES if likelihood.quadratic else 2, relink=True)

    def grow(self, fit: Fit, rounds: int | None = None, scans: bool = True) -> Fit:
        """Add interactions."""
        if self.space.max_degree < 2 and len(fit.pool) > 1:
            return settle(self.sample, fit, 2, 2)
        fit = pursue(self.sample, self.space, fit, self.weight, rounds or ROUNDS, scans)
        return fit if fit.exact else settle(self.sample, fit, 3)

    def path(self, additive: Fit, full: Fit) -> Path:
        """Complete a path, within the cap on terms."""
        full = self.capped(full)
        strong = full.pool.shares * full.pool.surprise > SPARSE * significance(self.space, room_for(self.weight))
        strong[0] = True
        sparse = settle(self.sample, full.with_pool(full.pool[strong]), 3)
        return Path(full, additive if self.max_terms is None else full, sparse)

    def capped(self, fit: Fit) -> Fit:
        """Drop the terms whose loss the others make up for best, a few at a time, and refit."""
        while self.max_terms is not None and len(fit.pool) - 1 > self.max_terms:
            pool = fit.pool
            worth = (pool.shares * pool.surprise * self.space.nudges[pool.terms].prod(axis=1))[1:]
            count = max(self.max_terms, int(0.8 * len(worth)))
            kept = np.append(0, 1 + np.sort(np.argsort(-worth)[:count]))
            fit = settle(self.sample, fit.with_pool(pool[kept]), 4 if count == self.max_terms else 1, 1)
        return fit


def _weight(block: Block) -> float:
    return float(block.rows if block.weight is None else block.weight.sum())


def _target_totals(block: Block, likelihood: Likelihood) -> tuple[float, float, float]:
    total = float(block.weights @ likelihood.outcome(block.y))
    if block.error is None:
        return total, 0.0, 0.0
    stated = likelihood.stated_variance(block.y, block.error)
    known = block.weights * ~np.isnan(stated)
    return total, float(known @ np.nan_to_num(stated)), float(known.sum())
