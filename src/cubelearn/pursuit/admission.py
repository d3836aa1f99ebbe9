"""Choosing the next pool.

A term earns its place in one of two ways. The prior may expect it to matter, whatever the residual says: only such
terms, and clearly significant ones, teach the prior, which would otherwise learn from luck. Or it may explain much.
"""

from math import log

import numpy as np
from msgspec.structs import replace

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.models.terms import degrees, term_keys
from cubelearn.pursuit.pool import Fit, Pool
from cubelearn.pursuit.space import Space

# The least that the prior must expect of a term, or that a term must explain, in units of the noise.
_LEAST_EXPECTED = 0.02
_LEAST_EXPLAINED = 2.0
# A term in the pool gives way only to one of which this many times as much is expected.
_TENURE = 2.0
# Single variables that the fit did not start from get so small a part of the room: thousands would fill it.
_SINGLES = 8
# The squared z-score asked of a term whose variables are already known to act together. Such terms are few.
_LEAST_FAMILIAR = 4.0
# The part of a significant squared z-score that is enough where only what stands out is kept.
NEARLY = 0.8


def room_for(weight: float) -> int:
    """Give the number of interactions that a pool may hold for the prior's sake, with so many rows."""
    return int(min(160 + 4 * weight**0.5, 30 + 4 * weight, 800))


def significance(space: Space, room: int) -> float:
    """Give the squared z-score that luck alone rarely reaches among the neighbours of a pool."""
    return 2 * log(max(space.size, 2) * room) + 2


def standing_out(space: Space, fit: Fit, part: float = 1.0) -> Bools:
    """Say which of a fit's terms have this part of a significant squared z-score."""
    return fit.pool.explained > significance(space, room_for(fit.weight)) * part


def admit(space: Space, fit: Fit, candidates: Pool, room: int) -> Fit:
    """Choose the next pool from the present one and the candidates."""
    # A term reached from several parents keeps its most cautious reading.
    offered = fit.pool + candidates
    order = np.concatenate([np.arange(len(fit.pool)), len(fit.pool) + candidates.explained.argsort()])
    places = order[np.sort(np.unique(term_keys(offered.terms, space.size)[order], return_index=True)[1])]
    offered, fresh = offered[places], places >= len(fit.pool)
    nudges = space.nudged(offered.terms)
    expected = fit.prior.variances(offered.terms) * offered.information * nudges
    explained = (offered.worth if space.lean else offered.explained) * nudges
    sizes, strong = degrees(offered.terms), significance(space, room)
    if space.lean:
        teaching = (sizes == 0) | ((sizes == 1) & (explained > 2 * log(space.size + 1)))
        familiar = _familiar(offered.terms, offered.terms[~fresh & (explained > strong)], space.size)
        teaching[largest(offered.surprise * familiar, room, _LEAST_FAMILIAR)] = True
    else:
        teaching = (sizes <= 1) & fit.seeded.take(offered.terms.T).all(axis=0)
        claims = expected * np.where(fresh, 1, _TENURE) * ~teaching
        teaching[largest(claims * (sizes > 1), room, _LEAST_EXPECTED)] = True
        teaching[largest(claims * (sizes == 1), room // _SINGLES, _LEAST_EXPECTED)] = True
    kept = teaching.copy()
    kept[largest(explained * ~(kept | fresh), room * (1 + space.lean), strong)] = True
    kept[largest(explained * ~kept, room // 2, NEARLY * strong if space.lean else _LEAST_EXPLAINED)] = True
    # A significant newcomer starts with the variance that its own score asks for.
    boost = np.maximum(1, offered.surprise / np.maximum(expected, 1e-12))
    adaptation = np.where(fresh & (offered.shares == 1), boost, offered.adaptation)
    return fit.with_pool(replace(offered, adaptation=adaptation, teaching=teaching)[kept])


def _familiar(terms: Ints, known: Ints, n: int) -> Bools:
    """Say which terms have no variable, and no pair of variables, that is not in some known term."""
    first, second = np.triu_indices(terms.shape[1])
    seen = np.isin(terms[:, first] * np.int64(n) + terms[:, second], known[:, first] * np.int64(n) + known[:, second])
    return np.logical_and.reduce(seen | (terms[:, second] < 0), axis=1)


def largest(values: Floats, count: int, least: float = 0.0) -> Ints:
    """Give the places of the largest values above `least`, at most `count` of them, in no order."""
    places = np.flatnonzero(values > least)
    return places if places.size <= count else places[np.argpartition(-values[places], count)[:count]]
