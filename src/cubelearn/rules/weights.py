"""The weights of a fixed set of rules.

A design is a block whose bits say which rules hold, with the constant first. Weights are (outputs, rules).
"""

from collections.abc import Callable

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block
from cubelearn.bits.products import gram
from cubelearn.bits.weighted import weighted_gram
from cubelearn.pursuit.likelihoods import Likelihood

_STEPS = 50
_LONGEST_STEP = 4.0
_CONSTANT_PRECISION = 0.002
_SCALE, _TAILS = 1.0, 2.0  # Of the prior on a rule's weight: in log-odds, or in standard deviations of the target.
NEW_PRECISION = (_TAILS + 1) / (_TAILS * _SCALE**2)  # That of the prior at zero, where a new rule starts.


def linear(design: Block, weights: Floats) -> Floats:
    """Give each row's sum of weights, with a column for each output if there are several."""
    if len(weights) == 1:
        return design.bits.dot(weights[0])
    return np.array([design.bits.dot(output) for output in weights]).T


def total_loss(design: Block, likelihood: Likelihood, eta: Floats) -> float:
    """Add up the rows' losses."""
    losses = likelihood.loss(design.y, eta)
    return float(losses.sum() if design.weight is None else losses @ design.weight)


def row_newton(design: Block, likelihood: Likelihood, eta: Floats) -> tuple[Floats, Floats]:
    """Give the weighted scores and curvatures, each as (outputs, rows)."""
    score, curvature = (np.atleast_2d(part.T) for part in likelihood.newton(design.y, eta))
    return (score, curvature) if design.weight is None else (score * design.weight, curvature * design.weight)


def loss_and_score(design: Block, likelihood: Likelihood, weights: Floats) -> tuple[float, Floats]:
    """Give the loss, and its slope downhill in each weight."""
    eta = linear(design, weights)
    scores = row_newton(design, likelihood, eta)[0]
    return total_loss(design, likelihood, eta), np.array([design.bits.sums(score) for score in scores])


def curvatures(design: Block, likelihood: Likelihood, weights: Floats) -> Floats:
    """Give each output's own block of the Hessian."""
    return np.array(
        [weighted_gram(design.bits, row) for row in row_newton(design, likelihood, linear(design, weights))[1]]
    )


def prior(weights: Floats) -> tuple[float, Floats]:
    """Give the penalty on the weights, and for each rule the precision of a Gaussian with the same slope there.

    The prior is Student's t on the length of a rule's weights. It pulls a modest weight toward zero and lets one that
    decides the outcome grow.
    """
    squares = (weights * weights).sum(axis=0)
    precisions = (_TAILS + 1) / (_TAILS * _SCALE**2 + squares)
    precisions[0] = _CONSTANT_PRECISION
    penalty = 0.5 * (_TAILS + 1) * np.log1p(squares[1:] / (_TAILS * _SCALE**2)).sum()
    return float(penalty + 0.5 * _CONSTANT_PRECISION * squares[0]), precisions


def covariances(curvature: Floats, precisions: Floats) -> Floats:
    """Invert each output's Hessian, with the prior's part added."""
    return np.asarray(np.linalg.inv(curvature + np.diag(precisions)), np.float64)


def damping(weights: Floats) -> float:
    """Give the share of a Newton step to take when each of several classes steps as if the others stood still."""
    return 1 - 1 / len(weights) if len(weights) > 1 else 1.0


def overlaps(design: Block) -> Floats:
    """Weigh the rows that each pair of rules shares."""
    return gram(design.bits).astype(np.float64) if design.weight is None else weighted_gram(design.bits, design.weight)


def least_squares(design: Block) -> Floats:
    """Fit weights that add up to the probability of a label of 0 or 1."""
    products = overlaps(design) + 0.25 * NEW_PRECISION * np.eye(design.bits.columns)
    return np.asarray(np.linalg.solve(products, design.bits.sums(design.weights * design.y))[None], np.float64)


def toward_constant(weights: Floats, curvature: Floats, shrink: float) -> Floats:
    """Scale the rules' weights, and move the constant so that the mean prediction stays where it was."""
    shrunk = weights * shrink
    shrunk[:, 0] += (1 - shrink) * (curvature[:, 0] * weights).sum(axis=1) / (curvature[:, 0, 0] + 1e-12)
    return shrunk


def fit_weights(
    evaluate: Callable[[Floats], tuple[float, Floats]], start: Floats, curvature: Floats, noise: float, tolerance: float
) -> tuple[Floats, float, float]:
    """Minimise loss / noise + penalty by L-BFGS, starting from the Hessian `curvature` of the loss near `start`.

    Only gradients are taken from the rows, and the updates learn how the outputs pull on each other. The result is
    the weights, the loss and the penalty.
    """

    def at(weights: Floats) -> tuple[tuple[Floats, float, float], float, Floats]:
        loss, score = evaluate(weights)
        penalty, precisions = prior(weights)
        return (weights, loss, penalty), loss / noise + penalty, score / noise - precisions * weights

    covariance = covariances(curvature / noise, prior(start)[1]) * damping(start)
    fitted, objective, downhill = at(start)
    memory: list[tuple[Floats, Floats, float]] = []
    for _ in range(_STEPS):
        step = _direction(downhill, covariance, memory)
        if np.vdot(step, downhill) < 2 * tolerance:
            break
        step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
        for _ in range(8):
            trial, lower, slope = at(fitted[0] + step)
            if lower < objective:
                break
            step *= 0.3
        else:
            break
        if (product := float(np.vdot(step, downhill - slope))) > 0:
            memory.append((step, downhill - slope, product))
        fitted, objective, downhill = trial, lower, slope
    return fitted


def _direction(downhill: Floats, covariance: Floats, memory: list[tuple[Floats, Floats, float]]) -> Floats:
    """The two-loop recursion."""
    amounts = []
    for step, change, product in reversed(memory):
        amounts.append(np.vdot(step, downhill) / product)
        downhill = downhill - amounts[-1] * change
    direction = (covariance @ downhill[..., None])[..., 0]
    for (step, change, product), amount in zip(memory, reversed(amounts), strict=True):
        direction += (amount - np.vdot(change, direction) / product) * step
    return direction
