"""The weights of a fixed set of rules.

A design is a block whose bits say which rules hold, with the constant first. Weights are (outputs, rules).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block
from cubelearn.bits.jit import kernel
from cubelearn.models import links
from cubelearn.pursuit.likelihoods import Gaussian
from cubelearn.rules.gains import softmax_terms
from cubelearn.rules.histograms import Bundles
from cubelearn.rules.tallies import totals_of

_STEPS = 50
_LONGEST_STEP = 4.0
_CONSTANT_PRECISION = 0.002
_SCALE, _TAILS = 1.0, 2.0  # Of the prior on a rule's weight: in log-odds, or in standard deviations of the target.
NEW_PRECISION = (_TAILS + 1) / (_TAILS * _SCALE**2)  # That of the prior at zero, where a new rule starts.


@dataclass(frozen=True)
class Categorical:
    """The likelihood of class codes, under a softmax. Two classes have one output, the log-odds of the second."""

    classes: int

    def link(self) -> tuple[links.Link, float, float]:
        """Give the link, with no offset or scale."""
        return links.Logit() if self.classes == 2 else links.Softmax(), 0.0, 1.0


Family: TypeAlias = Categorical | Gaussian


def linear(design: Block, weights: Floats) -> Floats:
    """Give each row's sum of weights, as (outputs, rows)."""
    return design.bits.dot(weights[0])[None] if len(weights) == 1 else np.array([*map(design.bits.dot, weights)])


def row_terms(design: Block, family: Family, eta: Floats) -> tuple[float, Floats, Floats]:
    """Give the loss, and the rows' weighted scores and curvatures, which are shaped like `eta`."""
    if isinstance(family, Gaussian):
        residuals, weights = family.standard(design.y) - eta, design.weights[None]
        scores = residuals * weights
        return 0.5 * float(np.vdot(scores, residuals)), scores, weights
    scores, curvatures = np.empty(eta.shape), np.empty(eta.shape)
    return softmax_terms(eta, design.y, design.weights, scores, curvatures), scores, curvatures


def loss_and_score(design: Block, family: Family, weights: Floats) -> tuple[float, Floats]:
    """Give the loss, and its slope downhill in each weight."""
    loss, scores, _ = row_terms(design, family, linear(design, weights))
    return loss, np.array([design.bits.sums(scores[output]) for output in range(len(scores))])


def curvatures(design: Block, family: Family, weights: Floats) -> Floats:
    """Give each output's own block of the Hessian."""
    return _shared(design, row_terms(design, family, linear(design, weights))[2])


@kernel
def prior(weights: Floats) -> tuple[float, Floats]:
    """Give the penalty on the weights, and for each rule the precision of a Gaussian with the same slope there.

    The prior is Student's t on the length of a rule's weights. It pulls a modest weight toward zero and lets one that
    decides the outcome grow.
    """
    penalty, precisions = 0.0, np.empty(weights.shape[1])
    for rule in range(precisions.size):
        squares = 0.0
        for output in range(len(weights)):
            squares += weights[output, rule] ** 2
        if rule:
            penalty += 0.5 * (_TAILS + 1) * math.log1p(squares / (_TAILS * _SCALE**2))
            precisions[rule] = (_TAILS + 1) / (_TAILS * _SCALE**2 + squares)
        else:
            penalty, precisions[0] = 0.5 * _CONSTANT_PRECISION * squares, _CONSTANT_PRECISION
    return penalty, precisions


def covariances(curvature: Floats, weights: Floats) -> Floats:
    """Invert each output's Hessian, with the prior's part at these weights added."""
    return np.asarray(np.linalg.inv(curvature + np.diag(prior(weights)[1])), np.float64)


def damping(weights: Floats) -> float:
    """Give the share of a Newton step to take when each of several classes steps as if the others stood still."""
    return 1 - 1 / len(weights) if len(weights) > 1 else 1.0


def overlaps(design: Block) -> Floats:
    """Weigh the rows that each pair of rules shares."""
    return totals_of(design.bits, design.bits) if design.weight is None else _shared(design, design.weight[None])[0]


def _shared(design: Block, layers: Floats) -> Floats:
    """Sum each layer of row values over the rows that each pair of rules shares."""
    return Bundles.of(design.bits).sums(design.bits.words, layers.T.copy())[:, :-1].transpose(2, 0, 1)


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
    evaluate: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    covariance: Floats,
    noise: float,
    tolerance: float,
) -> tuple[Floats, float, float]:
    """Minimise loss / noise + penalty by Newton steps that all use the `covariances` near `start`.

    Only gradients are taken from the rows, so each step is stretched by how far the last fell short. The result is
    the weights, the loss and the penalty.
    """

    def at(weights: Floats) -> tuple[tuple[Floats, float, float], float, Floats]:
        loss, score = evaluate(weights)
        penalty, precisions = prior(weights)
        return (weights, loss, penalty), loss / noise + penalty, score / noise - precisions * weights

    (fitted, objective, downhill), stretch = at(start), damping(start)
    for _ in range(_STEPS):
        step = (covariance @ downhill[..., None])[..., 0]
        promise = float(np.vdot(step, downhill))
        if max(stretch, damping(start)) * promise < 2 * tolerance:
            break
        stretch = min(stretch, _LONGEST_STEP / np.abs(step).max())
        trial, lower, slope = at(fitted[0] + stretch * step)
        if lower < objective:
            stretch /= max(1 - float(np.vdot(step, slope)) / promise, 0.25)
            fitted, objective, downhill = trial, lower, slope
        else:
            stretch *= 0.3
    return fitted
