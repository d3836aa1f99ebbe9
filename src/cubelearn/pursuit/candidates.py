"""The terms that might join a pool: its neighbours, and what scans find."""

import numpy as np
from msgspec.structs import replace

from cubelearn.bits import Block, Sample
from cubelearn.models.basis import Basis
from cubelearn.models.terms import degrees, multiplied, tidy
from cubelearn.pursuit.admission import NEARLY, largest, significance
from cubelearn.pursuit.extensions import extension_slopes
from cubelearn.pursuit.pool import Fit, Pool
from cubelearn.pursuit.scans import scan
from cubelearn.pursuit.space import Space

# A round scores at most so many extensions, and so many extensions times rows.
_MOST_SCORES, _MOST_WORK = 2e6, 5e10


def neighbours(sample: Sample[Block], space: Space, fit: Fit, room: int) -> Pool:
    """Give the most promising extensions of the leading terms by one variable."""
    pool, prior = fit.pool, fit.prior
    standing = np.maximum(prior.variances(pool.terms) * pool.information, pool.explained)
    standing *= space.nudged(pool.terms)
    standing[0] = np.inf
    most = min(room // 2, max(8, int(min(_MOST_SCORES, _MOST_WORK / sample.rows) / max(space.size, 1))))
    parents = pool[largest(np.where(degrees(pool.terms) < space.max_degree, standing, 0), most)]
    if not len(parents):
        return parents
    slopes = extension_slopes(sample, space, fit.predictor, Basis(parents.terms, space.centres))
    allowed = space.joinable(parents.terms)
    information = np.outer(parents.information, space.spreads) + 1e-300
    nudges = np.outer(space.nudged(parents.terms), space.nudges[:-1])
    expected = prior.extended(parents.terms) * information * nudges * allowed
    surprise = (slopes / fit.likelihood.noise) ** 2 / information * allowed
    shares = np.where(
        surprise > significance(space, room) * (NEARLY if space.lean else 1), 1.0, expected / (1 + expected)
    )
    chosen = np.zeros(expected.size, bool)
    singles = expected * (degrees(parents.terms)[:, None] == 0)
    for scores, count in (singles, room), (expected - singles, 3 * room), (shares * surprise, 2 * room):
        chosen[largest(scores.ravel(), count)] = True
    best = np.flatnonzero(chosen)
    parent, variable = np.divmod(best, space.size)
    found = Pool.of(tidy(np.column_stack([parents.terms.take(parent, axis=0), variable])))
    return replace(found, information=information.take(best), surprise=surprise.take(best), shares=shares.take(best))


def scanned(sample: Sample[Block], space: Space, fit: Fit) -> Pool:
    """Give the pairs and triples that are significant among all of their degree."""
    found = []
    for degree in (2, 3):
        terms, surprise = scan(sample, space, fit, degree)
        information = fit.pool.information[0] * multiplied(space.spreads, terms)
        found.append(replace(Pool.of(terms), information=information, surprise=surprise, shares=np.ones(len(terms))))
    return found[0] + found[1]
