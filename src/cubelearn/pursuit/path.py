"""One likelihood's way from a seed to three fits of different richness, which validation then blends."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from cubelearn.bits import Block, Sample
from cubelearn.pursuit.admission import NEARLY, standing_out
from cubelearn.pursuit.growth import FEW_ROUGH, pursue
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.singles import FEW_SINGLES, MOST_SINGLES, diffuse, leading, seed
from cubelearn.pursuit.solver import improve, settle
from cubelearn.pursuit.space import Space
from cubelearn.pursuit.strays import without_strays

# On few rows a rough fit has not yet brought its noise down, so its terms look less significant than they will.
_ROUGHLY = 0.5


class Path(NamedTuple):
    """All the terms that the search kept, single variables alone, and only the terms that stand out."""

    full: Fit
    additive: Fit
    sparse: Fit

    def light(self) -> "Path":
        """Give the fits without their Hessians, which would be dear to send between machines."""
        return Path(*(replace(fit, quadratic=None) for fit in self))


@dataclass(frozen=True)
class Search:
    """The rows to fit, and the limits of the search.

    Attributes:
        rough: Whether the fits serve only to be compared. They then get fewer rounds, and are not polished.
    """

    sample: Sample[Block]
    space: Space
    max_terms: int | None
    rough: bool = False

    @cached_property
    def weight(self) -> float:
        """The number of rows, counted by their weights."""
        return self.sample.sum(_weight)

    def start(self, likelihood: Likelihood) -> Fit:
        """Fit single variables, and the link with them."""
        total, stated, count = self.sample.sum(_target_totals, likelihood)
        fit = seed(self.space, likelihood, self.weight, total / self.weight, stated / max(count, 1e-300))
        space = self.space
        if space.size > FEW_SINGLES and space.max_degree:
            screened = self.additive(fit.with_variables(leading(self.sample, space, fit)))
            if space.size > MOST_SINGLES or not diffuse(self.sample, space, screened):
                return screened
        return self.additive(fit.with_variables(space.varying & (space.max_degree > 0)))

    def additive(self, fit: Fit) -> Fit:
        """Settle a pool of single variables and its link, from wherever they stand."""
        updates = 2 if fit.likelihood.quadratic else 1
        return settle(self.sample, replace(fit, weight=self.weight), 15, updates, relink=True)

    def grow(self, fit: Fit, rounds: int = 4, scans: bool = True) -> Fit:
        """Add interactions, and any single variables that the start left out."""
        if self.space.max_degree < 2 and fit.seeded[:-1][self.space.varying].all():
            return settle(self.sample, fit, 2, 2)
        fit = pursue(self.sample, self.space, fit, rounds, scans, self.rough)
        if not self.space.lean:
            return fit if fit.exact or self.rough else settle(self.sample, fit, 2)
        for _ in range(6):
            # The next step gains a small part of what the last did, and a quadratic's next to nothing.
            if fit.exact or fit.gain < fit.weight * (5e-3 if fit.likelihood.quadratic else 2e-4):
                break
            fit = improve(self.sample, fit, 0)
        return fit

    def resumed(self, fit: Fit, rounds: int, scans: bool = True) -> Fit:
        """Go on from a fit of a random part of these rows."""
        if not self.space.lean:
            return self.grow(settle(self.sample, replace(fit, weight=self.weight), 1, 1), rounds, scans)
        factor = self.weight / fit.weight  # A pass over so many rows is dear, and all it would tell can be foretold.
        pool = replace(fit.pool, information=factor * fit.pool.information)
        return self.grow(replace(fit, pool=pool, weight=self.weight), rounds, scans)

    def follow(self, additive: Fit, leader: Path) -> Fit:
        """Fit the terms that another likelihood found, which costs far less than a search."""
        if len(leader.full.pool) == len(leader.additive.pool) == len(additive.pool):
            return self.grow(additive)
        sizes = [float(np.sum(fit.variances[1:])) or 1.0 for fit in (additive, leader.additive)]
        fit = leader.full.stretched((sizes[0] / sizes[1]) ** 0.5).with_constant(additive.pool.coefficients[0])
        likelihood = additive.likelihood
        if likelihood.noisy:
            gain = leader.full.likelihood.noise / leader.additive.likelihood.noise
            likelihood = likelihood.with_noise(likelihood.noise * gain)
        fit = replace(fit, likelihood=likelihood, anchor=additive.anchor, stated=additive.stated)
        return settle(self.sample, fit, 2, 2 if likelihood.quadratic else 1)

    def whole(self, additive: Fit) -> Path:
        """Add interactions, and complete the path."""
        return self.path(additive, self.grow(additive))

    def path(self, additive: Fit, full: Fit) -> Path:
        """Complete a path, within the cap on terms."""
        full = self.capped(full)
        # Among groups, z-scores are too high already.
        lenient = self.rough and self.weight < FEW_ROUGH and not self.sample.sum(_is_grouped)
        strong = standing_out(self.space, full, _ROUGHLY if lenient else NEARLY)
        strong[0] = True
        sparse = settle(self.sample, full.with_pool(full.pool[strong]), 3 if strong[1:].any() and not self.rough else 1)
        return Path(full, additive if self.max_terms is None else full, sparse)

    def checked(self, fit: Fit) -> Fit:
        """Leave out the effects that rest on stray rows, and refit the others."""
        trusted = fit if fit.likelihood.convex else without_strays(self.sample, self.space, fit)
        return fit if trusted is fit else settle(self.sample, trusted, 2)

    def capped(self, fit: Fit) -> Fit:
        """Drop the terms whose loss the others make up for best, a few at a time, and refit."""
        while self.max_terms is not None and len(fit.pool) - 1 > self.max_terms:
            pool = fit.pool
            worth = (pool.explained * self.space.nudged(pool.terms))[1:]
            count = max(self.max_terms, int(0.8 * len(worth)))
            kept = np.append(0, 1 + np.sort(np.argsort(-worth)[:count]))
            fit = settle(self.sample, fit.with_pool(pool[kept]), 4 if count == self.max_terms else 1, 1)
        return fit


def _weight(block: Block) -> float:
    return float(block.rows if block.weight is None else block.weight.sum())


def _is_grouped(block: Block) -> int:
    return int(block.group is not None)


def _target_totals(block: Block, likelihood: Likelihood) -> tuple[float, float, float]:
    total = float(block.weights @ likelihood.outcome(block.y))
    if block.error is None:
        return total, 0.0, 0.0
    stated = likelihood.stated_variance(block.y, block.error)
    known = block.weights * ~np.isnan(stated)
    return total, float(known @ np.nan_to_num(stated)), float(known.sum())
