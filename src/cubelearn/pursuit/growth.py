"""Growing a pool: fit it, score its neighbours against the residual, admit the best and drop the useless.

A term earns its place in one of two ways. The prior may expect it to matter, whatever the residual says: only such
terms, and clearly significant ones, teach the prior, which would otherwise learn from luck. Or it may explain much.
"""

from math import log

import numpy as np
from msgspec.structs import replace

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import Block, Sample
from cubelearn.models.basis import Basis
from cubelearn.models.terms import degrees, multiplied, term_keys, tidy
from cubelearn.pursuit.expectations import Expectations
from cubelearn.pursuit.extensions import extension_slopes
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.pool import Fit, Pool
from cubelearn.pursuit.prior import Prior
from cubelearn.pursuit.scans import scan
from cubelearn.pursuit.solver import improve
from cubelearn.pursuit.space import Space

# The least that the prior must expect of a term, or that a term must explain, in units of the noise.
_LEAST_EXPECTED = 0.02
_LEAST_EXPLAINED = 2.0
# A term in the pool gives way only to one of which this many times as much is expected.
_TENURE = 2.0
# With more of the variance unexplained, a rough search would find little but noise by going deeper or wider.
_NOISY = 0.15
# Single variables that the fit did not start from get so small a part of the room: thousands would fill it.
_SINGLES = 8
# The squared z-score asked of a term whose variables are already known to act together. Such terms are few.
_LEAST_FAMILIAR = 4.0
# The part of a significant squared z-score that is enough where only what stands out is kept.
_NEARLY = 0.8
_FIRST_NOISE = 0.3
_FEW_ROWS = 300
_MOST_ROUNDS = 12
# A round scores at most so many extensions, and so many extensions times rows.
_MOST_SCORES, _MOST_WORK = 2e6, 5e10
# With a larger pool each round takes about a second, and there are fewer.
_LARGE_POOL, _MOST_LARGE_ROUNDS = 1500, 2


def seed(space: Space, likelihood: Likelihood, weight: float, mean: float, stated: float) -> Fit:
    """Start from the constant."""
    pool = replace(Pool.of(np.full((1, 1), -1, np.int32)), coefficients=np.array([likelihood.start(mean)]))
    prior = Prior.flat(space.spreads, space.columns, max(space.max_degree, 1), likelihood.signal, weight)
    likelihood = likelihood.with_noise(_FIRST_NOISE) if likelihood.noisy else likelihood
    expectations = Expectations.of(space.centres, space.columns, space.gaps)
    basis, anchor = Basis(pool.terms, space.centres), likelihood.start(mean)
    return Fit(
        pool, basis, prior, likelihood, weight, anchor, stated, expectations, np.arange(space.size + 1) == space.size
    )


def pursue(sample: Sample[Block], space: Space, fit: Fit, rounds: int, scans: bool = True, rough: bool = False) -> Fit:
    """Grow a fit for some rounds, or fewer if it is to be `rough`, and on for as long as that pays."""
    weight, room = fit.weight, room_for(fit.weight) // (2 if rough and _unexplained(fit) > _NOISY else 1)
    most = _MOST_LARGE_ROUNDS if len(fit.pool) > _LARGE_POOL and not space.lean else _MOST_ROUNDS
    # A scan is stronger once pairs are in. On few rows they would soak up a hidden triple, and only one that dominates
    # the target could stand out.
    scan_round = min(2, rounds) if weight >= _FEW_ROWS else int(fit.likelihood.noise > 0.45)
    fit = replace(fit, prior=fit.prior.open_to_pairs(fit.likelihood.noise)) if fit.pool.terms.shape[1] < 2 else fit
    for done in range(1, most + 1):
        candidates = _neighbours(sample, space, fit, room)
        if scans and done == scan_round:
            candidates += _scanned(sample, space, fit)
        before, fit = fit, _admit(space, fit, candidates, room)
        fit = improve(sample, fit, _updates(fit, rough))
        enough = (2 if _unexplained(fit) > _NOISY else 3) if rough else rounds
        if done >= enough and not _found_much(before, fit, weight * space.lean):
            break
    return fit


def _updates(fit: Fit, rough: bool) -> int:
    """Say how often to update the prior in a round. Each costs a factorisation, and many overfit few or noisy rows."""
    if len(fit.pool) >= 900:
        return 1
    clear = _unexplained(fit) < 0.3 and fit.weight >= min(_FEW_ROWS / 2, len(fit.pool))
    return 1 + (fit.likelihood.noise < 0.02) + bool(clear and not rough)


def _unexplained(fit: Fit) -> float:
    """Give about the share of the variance that is left. For classes, the constant's information is Σ p·(1 - p)."""
    return fit.likelihood.noise if fit.likelihood.noisy else 4 * float(fit.pool.information[0]) / fit.weight


def room_for(weight: float) -> int:
    """Give the number of interactions that a pool may hold for the prior's sake, with so many rows."""
    return int(min(160 + 4 * weight**0.5, 30 + 4 * weight, 800))


def significance(space: Space, room: int) -> float:
    """Give the squared z-score that luck alone rarely reaches among the neighbours of a pool."""
    return 2 * log(max(space.size, 2) * room) + 2


def standing_out(space: Space, fit: Fit, nearly: bool = False) -> Bools:
    """Say which of a fit's terms are significant, or nearly so."""
    return fit.pool.explained > significance(space, room_for(fit.weight)) * (_NEARLY if nearly else 1)


def _found_much(before: Fit, after: Fit, cost: float) -> bool:
    """Say whether a round gained more than its added freedom accounts for, and enough for a pass over `cost` rows."""
    freedom, earlier, size = after.pool.shares.sum(), before.pool.shares.sum(), before.basis.centres.size
    # The step also won back what the terms that were dropped had explained.
    dropped = ~np.isin(term_keys(before.pool.terms, size), term_keys(after.pool.terms, size))
    lost = 0.5 * before.pool.explained[dropped].sum()
    gain = after.gain - lost - max(freedom - earlier, 0)
    return bool(gain > max(2.5 * freedom**0.5, 1e-5 * cost * freedom))


def _neighbours(sample: Sample[Block], space: Space, fit: Fit, room: int) -> Pool:
    """Give the most promising extensions of the leading terms by one variable."""
    pool, prior = fit.pool, fit.prior
    standing = np.maximum(prior.variances(pool.terms) * pool.information, pool.explained)
    standing *= space.nudged(pool.terms)
    standing[0] = np.inf
    most = min(room // 2, max(8, int(min(_MOST_SCORES, _MOST_WORK / sample.rows) / max(space.size, 1))))
    parents = pool[_largest(np.where(degrees(pool.terms) < space.max_degree, standing, 0), most)]
    if not len(parents):
        return parents
    slopes = extension_slopes(sample, space, fit.predictor, Basis(parents.terms, space.centres))
    allowed = space.joinable(parents.terms)
    information = np.outer(parents.information, space.spreads) + 1e-300
    nudges = np.outer(space.nudged(parents.terms), space.nudges[:-1])
    expected = prior.extended(parents.terms) * information * nudges * allowed
    surprise = (slopes / fit.likelihood.noise) ** 2 / information * allowed
    shares = np.where(
        surprise > significance(space, room) * (_NEARLY if space.lean else 1), 1.0, expected / (1 + expected)
    )
    chosen = np.zeros(expected.size, bool)
    singles = expected * (degrees(parents.terms)[:, None] == 0)
    for scores, count in (singles, room), (expected - singles, 3 * room), (shares * surprise, 2 * room):
        chosen[_largest(scores.ravel(), count)] = True
    best = np.flatnonzero(chosen)
    parent, variable = np.divmod(best, space.size)
    found = Pool.of(tidy(np.column_stack([parents.terms.take(parent, axis=0), variable])))
    return replace(found, information=information.take(best), surprise=surprise.take(best), shares=shares.take(best))


def _scanned(sample: Sample[Block], space: Space, fit: Fit) -> Pool:
    found = []
    for degree in (2, 3):
        terms, surprise = scan(sample, space, fit, degree)
        information = fit.pool.information[0] * multiplied(space.spreads, terms)
        found.append(replace(Pool.of(terms), information=information, surprise=surprise, shares=np.ones(len(terms))))
    return found[0] + found[1]


def _admit(space: Space, fit: Fit, candidates: Pool, room: int) -> Fit:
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
        teaching[_largest(offered.surprise * familiar, room, _LEAST_FAMILIAR)] = True
    else:
        teaching = (sizes <= 1) & fit.seeded.take(offered.terms.T).all(axis=0)
        claims = expected * np.where(fresh, 1, _TENURE) * ~teaching
        teaching[_largest(claims * (sizes > 1), room, _LEAST_EXPECTED)] = True
        teaching[_largest(claims * (sizes == 1), room // _SINGLES, _LEAST_EXPECTED)] = True
    kept = teaching.copy()
    kept[_largest(explained * ~(kept | fresh), room * (1 + space.lean), strong)] = True
    kept[_largest(explained * ~kept, room // 2, _NEARLY * strong if space.lean else _LEAST_EXPLAINED)] = True
    # A significant newcomer starts with the variance that its own score asks for.
    boost = np.maximum(1, offered.surprise / np.maximum(expected, 1e-12))
    adaptation = np.where(fresh & (offered.shares == 1), boost, offered.adaptation)
    return fit.with_pool(replace(offered, adaptation=adaptation, teaching=teaching)[kept])


def _familiar(terms: Ints, known: Ints, n: int) -> Bools:
    """Say which terms have no variable, and no pair of variables, that is not in some known term."""
    first, second = np.triu_indices(terms.shape[1])
    seen = np.isin(terms[:, first] * np.int64(n) + terms[:, second], known[:, first] * np.int64(n) + known[:, second])
    return np.logical_and.reduce(seen | (terms[:, second] < 0), axis=1)


def _largest(values: Floats, count: int, least: float = 0.0) -> Ints:
    """Give the places of the largest values above `least`, at most `count` of them, in no order."""
    places = np.flatnonzero(values > least)
    return places if places.size <= count else places[np.argpartition(-values[places], count)[:count]]
