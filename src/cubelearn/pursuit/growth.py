"""Growing a pool: fit it, score its neighbours against the residual, admit the best and drop the useless.

A term earns its place in one of two ways. The prior may expect it to matter, whatever the residual says: only such
terms, and clearly significant ones, teach the prior, which would otherwise learn from luck. Or it may explain much.
"""

from dataclasses import replace
from math import log

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block, Sample
from cubelearn.models.basis import Basis
from cubelearn.models.terms import degrees, term_keys, tidy
from cubelearn.pursuit.extensions import extension_slopes
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.pool import Fit, Pool
from cubelearn.pursuit.prior import Prior
from cubelearn.pursuit.scans import scan
from cubelearn.pursuit.solver import improve
from cubelearn.pursuit.space import Space

# Up to this many variables all start in the pool, and take no room from the interactions.
MOST_SINGLES = 2500
# The least that the prior must expect of a term, or that a term must explain, in units of the noise.
LEAST_EXPECTED = 0.02
LEAST_EXPLAINED = 0.3
BASE = 160
MOST_ROOM = 800
GROW = 4.0
EXTRA = 0.5
UPDATES = 3
PARENTS = 0.5
START_NOISE = 0.3


def seed(space: Space, likelihood: Likelihood, mean: float, stated: float = 0.0) -> Fit:
    """Start from the constant and the single variables."""
    singles = np.flatnonzero(space.varying) if space.size <= MOST_SINGLES and space.max_degree else []
    pool = Pool.of(np.append(-1, singles).astype(np.int32)[:, None])
    pool = replace(pool, coefficients=np.append(likelihood.start(mean), pool.coefficients[1:]))
    prior = Prior.flat(space.spreads, space.columns, max(space.max_degree, 1), likelihood.signal)
    likelihood = replace(likelihood, noise=START_NOISE) if likelihood.noisy else likelihood
    return Fit(pool, Basis(pool.terms, space.centres), prior, likelihood, likelihood.start(mean), stated)


def pursue(sample: Sample[Block], space: Space, fit: Fit, weight: float, rounds: int, scans: bool = True) -> Fit:
    """Grow a fit for some rounds, and on for as long as significant terms keep turning up."""
    room = room_for(weight)
    for done in range(1, 4 * rounds + 1):
        candidates = _neighbours(sample, space, fit, room)
        if scans and done == min(2, rounds):
            candidates += _scanned(sample, space, fit)
        before = fit
        fit = improve(sample, _admit(space, fit, candidates, room), UPDATES)
        if done >= rounds and not _found_much(space, before, fit, room):
            break
    return fit


def room_for(weight: float) -> int:
    """Give the number of interactions that a pool may hold for the prior's sake, with so many rows."""
    return int(min(BASE + GROW * weight**0.5, MOST_ROOM))


def significance(space: Space, room: int) -> float:
    """Give the squared z-score that luck alone rarely reaches among the neighbours of a pool."""
    return 2 * log(max(space.size, 2) * room) + 2


def _found_much(space: Space, before: Fit, after: Fit, room: int) -> bool:
    fresh = ~np.isin(term_keys(after.pool.terms, space.size), term_keys(before.pool.terms, space.size))
    found = after.pool.surprise[fresh]
    return bool(found[found > significance(space, room)].sum() > 0.5 * after.pool.shares.sum() + 1)


def _neighbours(sample: Sample[Block], space: Space, fit: Fit, room: int) -> Pool:
    """Give the most promising extensions of the leading terms by one variable."""
    pool, prior = fit.pool, fit.prior
    standing = np.maximum(prior.variances(pool.terms) * pool.information, pool.shares * pool.surprise)
    standing *= space.nudges[pool.terms].prod(axis=1)
    standing[0] = np.inf
    most = min(int(PARENTS * room), max(8, 2_000_000 // max(space.size, 1)))
    parents = pool[_largest(np.where(degrees(pool.terms) < space.max_degree, standing, 0), most)]
    if not len(parents):
        return parents
    slopes = extension_slopes(sample, space, fit.predictor, Basis(parents.terms, space.centres))
    relevance = prior.relevance * space.nudges
    scales = prior.scales[degrees(parents.terms) + 1] * relevance[parents.terms].prod(axis=1)
    allowed = space.joinable(parents.terms)
    information = np.outer(parents.information, space.spreads) + 1e-300
    expected = np.outer(scales * parents.information, relevance[:-1] * space.spreads) * allowed
    surprise = (slopes / fit.likelihood.noise) ** 2 / information * allowed
    shares = np.where(surprise > significance(space, room), 1.0, expected / (1 + expected))
    best = np.union1d(_largest(expected.ravel(), 3 * room), _largest((shares * surprise).ravel(), 2 * room))
    parent, variable = np.divmod(best, space.size)
    found = Pool.of(tidy(np.column_stack([parents.terms[parent], variable])))
    return replace(found, information=information.flat[best], surprise=surprise.flat[best], shares=shares.flat[best])


def _scanned(sample: Sample[Block], space: Space, fit: Fit) -> Pool:
    found = []
    for degree in (2, 3):
        terms, surprise = scan(sample, space, fit.predictor, degree)
        information = fit.pool.information[0] * space.spreads[terms].prod(axis=1)
        found.append(replace(Pool.of(terms), information=information, surprise=surprise, shares=np.ones(len(terms))))
    return found[0] + found[1]


def _admit(space: Space, fit: Fit, candidates: Pool, room: int) -> Fit:
    """Choose the next pool from the present one and the candidates."""
    # A term reached from several parents keeps its most cautious reading.
    candidates = candidates[np.argsort(candidates.shares * candidates.surprise, kind="stable")]
    offered = fit.pool + candidates
    places = np.sort(np.unique(term_keys(offered.terms, space.size), return_index=True)[1])
    offered, fresh = offered[places], places >= len(fit.pool)
    nudges = space.nudges[offered.terms].prod(axis=1)
    expected = fit.prior.variances(offered.terms) * offered.information * nudges
    explained = offered.shares * offered.surprise * nudges
    kept = degrees(offered.terms) <= (space.size <= MOST_SINGLES)
    teaching = kept.copy()
    teaching[_largest(expected * ~kept, room, LEAST_EXPECTED)] = True
    significant = ~teaching & (explained > significance(space, room))
    kept = teaching | (significant & ~fresh)
    kept[_largest(explained * ~kept, int(EXTRA * room), LEAST_EXPLAINED)] = True
    # A significant newcomer starts with the variance that its own score asks for.
    boost = np.maximum(1, offered.surprise / np.maximum(expected, 1e-12))
    adaptation = np.where(fresh & (offered.shares == 1), boost, offered.adaptation)
    return fit.with_pool(replace(offered, adaptation=adaptation, teaching=teaching)[kept])


def _largest(values: Floats, count: int, least: float = 0.0) -> Ints:
    """Give the places of the largest values above `least`, at most `count` of them, in no order."""
    places = np.flatnonzero(values > least)
    return places if places.size <= count else places[np.argpartition(-values[places], count)[:count]]
