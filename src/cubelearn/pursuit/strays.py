"""Leaving out large effects of rare variables that rest on a stray row or two.

A sigmoid's loss has several minima. A huge effect can lift one odd row off a plateau while its other rows sit on the
opposite one, and Newton's steps, which see only slopes, neither doubt nor undo that.
"""

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block, Sample
from cubelearn.models.terms import degrees
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.space import Space

_RARE = 0.05
# An effect against the run of the others is doubted from so many usual standard deviations on.
_DOUBTFUL = 2.0
_LEAST_VARIANCE = 2.0
# In log-odds: the most that one row can say, since about one in 400 is mislabelled, and the lead that keeps an effect.
_ONE_ROW, _LEAD = 6.0, 1.0


def without_strays(sample: Sample[Block], space: Space, fit: Fit) -> Fit:
    """Leave each doubtful effect out, unless its rows outweigh the odds against its size."""
    pool, sizes = fit.pool, degrees(fit.pool.terms)
    rare = np.append(space.centres < _RARE, True).take(pool.terms.T).all(axis=0) & (sizes > 0)
    if not (rare & (sizes == 1)).any():
        return fit
    offsets = pool.coefficients - fit.expected
    # The terms' own variances have grown to suit them, so they are no judge.
    squares = offsets**2 / max(np.median(fit.variances[rare & (sizes == 1)]), _LEAST_VARIANCE)
    doubted = np.flatnonzero(rare & (squares > _DOUBTFUL**2) & (pool.coefficients * fit.expected <= 0))
    if not doubted.size:
        return fit
    support = sample.sum(_support, fit.predictor, pool.terms[doubted], offsets[doubted])
    strays = doubted[support < 0.5 * squares[doubted] + _LEAD]
    return fit.with_pool(pool[np.delete(np.arange(len(pool)), strays)]) if strays.size else fit


def _support(block: Block, predictor: Predictor, terms: Ints, offsets: Floats) -> Floats:
    """Give the log-odds by which each term's rows prefer it with its offset. Rare bits need no centring."""
    _, eta, weights = predictor.rows(block)
    term, row = np.nonzero(block.bits.conjunctions(terms).to_rows().T)
    likelihood, y = predictor.likelihood, block.y[row]
    gains = (likelihood.loss(y, eta[row] - offsets[term]) - likelihood.loss(y, eta[row])) / likelihood.noise
    return np.bincount(term, weights[row] * gains.clip(-_ONE_ROW, _ONE_ROW), len(terms)).astype(np.float64)
