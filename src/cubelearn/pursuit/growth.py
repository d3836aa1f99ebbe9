"""Growing a pool: fit it, score its neighbours against the residual, admit the best and drop the useless."""

import numpy as np
from msgspec.structs import replace

from cubelearn.bits import Block, Sample
from cubelearn.models.terms import term_keys
from cubelearn.pursuit.admission import admit, room_for
from cubelearn.pursuit.candidates import neighbours, scanned
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.solver import improve
from cubelearn.pursuit.space import Space

# With more of the variance unexplained, a rough search would find little but noise by going deeper or wider.
_NOISY = 0.15
# On more rows than this there are few folds, and the final fit may go on from one.
FEW_ROUGH = 1000
_FEW_ROWS = 300
_MOST_ROUNDS = 12
# With a larger pool each round takes about a second, and there are fewer.
_LARGE_POOL, _MOST_LARGE_ROUNDS = 1500, 2


def pursue(sample: Sample[Block], space: Space, fit: Fit, rounds: int, scans: bool = True, rough: bool = False) -> Fit:
    """Grow a fit for some rounds, or fewer if it is to be `rough`, and on for as long as that pays."""
    weight, room = fit.weight, room_for(fit.weight)
    if rough and weight < FEW_ROUGH and _unexplained(fit) > _NOISY:
        room //= 2
    most = _MOST_LARGE_ROUNDS if len(fit.pool) > _LARGE_POOL and not space.lean else _MOST_ROUNDS
    # A scan is stronger once pairs are in. On few rows they would soak up a hidden triple, and only one that dominates
    # the target could stand out.
    scan_round = min(2, rounds) if weight >= _FEW_ROWS else int(fit.likelihood.noise > 0.45)
    fit = replace(fit, prior=fit.prior.open_to_pairs(fit.likelihood.noise)) if fit.pool.terms.shape[1] < 2 else fit
    for done in range(1, most + 1):
        candidates = neighbours(sample, space, fit, room)
        if scans and done == scan_round:
            candidates += scanned(sample, space, fit)
        before, fit = fit, admit(space, fit, candidates, room)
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


def _found_much(before: Fit, after: Fit, cost: float) -> bool:
    """Say whether a round gained more than its added freedom accounts for, and enough for a pass over `cost` rows."""
    freedom, earlier, size = after.pool.shares.sum(), before.pool.shares.sum(), before.basis.centres.size
    # The step also won back what the terms that were dropped had explained.
    dropped = ~np.isin(term_keys(before.pool.terms, size), term_keys(after.pool.terms, size))
    lost = 0.5 * before.pool.explained[dropped].sum()
    gain = after.gain - lost - max(freedom - earlier, 0)
    return bool(gain > max(2.5 * freedom**0.5, 1e-5 * cost * freedom))
