"""What one block adds to a Newton step: its loss, and the slopes and curvatures of that."""

from typing import Any

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.sample import drawn
from cubelearn.bits.weighted import weighted_gram
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.predictor import Predictor

# In variances.
_FARTHEST = 9.0


def total_loss(block: Block, predictor: Predictor) -> tuple[float, Floats]:
    """Give a block's loss, and the likelihood's sums of misfit."""
    return _totals(block, predictor, *predictor.rows(block)[1:])


def _totals(block: Block, predictor: Predictor, eta: Floats, weights: Floats) -> tuple[float, Floats]:
    likelihood = predictor.likelihood
    # A row whose stated error swamps the noise says little about the noise: its trust counts twice.
    telling = weights if block.error is None else weights**2 / block.weights
    return float(weights @ likelihood.loss(block.y, eta)), likelihood.misfit(block.y, eta, telling)


def _newton(block: Block, likelihood: Likelihood, eta: Floats) -> tuple[Floats, Floats]:
    """Give scores and curvatures, with no row pulling from farther than a few standard deviations.

    A row that is predicted wrongly and surely has next to no curvature. The quadratic would promise a boundless gain
    from it, and the prior would be fitted to that promise.
    """
    score, curvature = likelihood.newton(block.y, eta)
    if likelihood.quadratic:
        return score, curvature
    return score, np.maximum(curvature, score**2 / (_FARTHEST * likelihood.noise))


def curvatures_of(block: Block, predictor: Predictor, share: float) -> Floats:
    """Sum the curvature within each conjunction, over a share of the rows."""
    block = block.select(drawn(block, share, 2))
    conjunctions, eta, weights = predictor.rows(block)
    return conjunctions.sums(weights * _newton(block, predictor.likelihood, eta)[1])


def roots_of(block: Block, predictor: Predictor) -> tuple[Any, ...]:
    """Give the loss and misfit, then in lists a root of the Hessian, terms by rows, and the rows' residuals."""
    conjunctions, eta, weights = predictor.rows(block)
    score, curvature = _newton(block, predictor.likelihood, eta)
    scales = np.sqrt(weights * curvature)
    root = predictor.basis.products(scales * conjunctions.to_rows().T)
    return *_totals(block, predictor, eta, weights), [root], [weights * score / scales]


def moments_of(block: Block, predictor: Predictor, rounded: bool, chances: Floats | None) -> tuple[Any, ...]:
    """Give the loss and misfit, then the conjunctions' gradient and Hessian. `chances` draw the Hessian's rows."""
    conjunctions, eta, weights = predictor.rows(block)
    score, curvature = _newton(block, predictor.likelihood, eta)
    gradient, curvature = conjunctions.sums(weights * score), weights * curvature
    if chances is not None:
        curvature = _rounded(block, curvature, np.exp2(2 * np.floor(-np.log2(conjunctions.dot(chances)) / 2)))
    elif rounded:
        curvature = _rounded(block, curvature, 0.0)
    return *_totals(block, predictor, eta, weights), gradient, weighted_gram(conjunctions, curvature)


def _rounded(block: Block, curvature: Floats, least: Floats | float) -> Floats:
    """Round at random, without bias, to powers of 2, whose rows popcounts can sum. Below `least`, round to it or 0."""
    step = np.maximum(np.ldexp(0.5, np.frexp(curvature)[1]), least)
    return step * np.floor(curvature / step + uniforms(block.index, seed=1))
