"""Which single variables a fit starts from. A step costs the cube of their number, so many must earn a place."""

from math import log

import numpy as np
from msgspec.structs import replace

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import Block, Sample
from cubelearn.models.basis import Basis
from cubelearn.pursuit.expectations import Expectations
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.pool import Fit, Pool
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.prior import Prior
from cubelearn.pursuit.space import Space

# Up to this many variables all start in the pool.
FEW_SINGLES = 400
# Up to this many do, if small effects are spread over them.
MOST_SINGLES = 2500
# Variables chosen without regard to the target, from which the prior learns how little most of them do.
_WITNESSES = 200
# The z-score that shows an effect of many variables together.
_DIFFUSE = 2.5
_FIRST_NOISE = 0.3


def seed(space: Space, likelihood: Likelihood, weight: float, mean: float, stated: float) -> Fit:
    """Start from the constant."""
    pool = replace(Pool.of(np.full((1, 1), -1, np.int32)), coefficients=np.array([likelihood.start(mean)]))
    prior = Prior.flat(space.spreads, space.columns, max(space.max_degree, 1), likelihood.signal, weight)
    likelihood = likelihood.with_noise(_FIRST_NOISE) if likelihood.noisy else likelihood
    expectations = Expectations.of(space.centres, space.columns, space.gaps)
    basis, seeded = Basis(pool.terms, space.centres), np.append(np.zeros(space.size, bool), True)
    return Fit(pool, basis, prior, likelihood, weight, likelihood.start(mean), stated, expectations, seeded)


def leading(sample: Sample[Block], space: Space, fit: Fit) -> Bools:
    """Choose the variables that are significant beside a fit, and some witnesses."""
    squares = _scores(sample, space, fit) ** 2 * space.nudges[:-1]
    chosen = squares > 2 * log(space.size)
    chosen[np.argsort(-squares)[MOST_SINGLES:]] = False
    chosen[np.argsort(space.nudges[:-1] + ~space.varying)[:_WITNESSES]] = True
    return chosen & space.varying


def diffuse(sample: Sample[Block], space: Space, fit: Fit) -> bool:
    """Say whether the variables that a fit lacks matter together: by their squared scores or, if rare, their sum."""
    left = space.varying & ~fit.seeded[:-1]
    scores = _scores(sample, space, fit) * left
    if scores @ scores - left.sum() > _DIFFUSE * np.sqrt(2 * left.sum()):
        return True
    sizes = np.sqrt(space.spreads) * left * (fit.expectations is not None and fit.expectations.rare >= 0)
    return bool((scores @ sizes) ** 2 > _DIFFUSE**2 * (sizes @ sizes))


def _scores(sample: Sample[Block], space: Space, fit: Fit) -> Floats:
    """Give each variable's z-score against the residual."""
    sums, total, energy = sample.sum(_sums, fit.predictor)
    return (sums - total * space.centres) * space.varying / np.sqrt(energy * space.spreads + 1e-300)


def _sums(block: Block, predictor: Predictor) -> tuple[Floats, float, float]:
    residuals = predictor.residuals(block)
    return block.bits.sums(residuals), float(residuals.sum()), float(residuals @ (residuals / block.weights))
