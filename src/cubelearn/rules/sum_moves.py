"""What every change to a rule sum would gain, to second order, once the other weights have made room for it."""

from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits.jit import kernel
from cubelearn.rules.gains import STEP
from cubelearn.rules.weights import NEW_PRECISION, covariances, damping


class Start(NamedTuple):
    """Where a refit starts: the places of the rules, among rules and candidates, with their weights and covariance."""

    places: list[int]
    weights: Floats
    covariance: Floats

    def without(self, out: int) -> "Start":
        """Take a rule out, and let the others make up for it."""
        return Start(self.places[:out] + self.places[out + 1 :], *_take_out(self.weights, self.covariance, out))

    def cheapest(self) -> tuple[int, float]:
        """Find the rule that matters least, and how much the loss would rise without it."""
        costs = (self.weights**2 / self.covariance.diagonal(0, 1, 2)).sum(axis=0).astype(np.float32)
        out = 1 + int(costs[1:].argmin())
        return out, 0.5 * costs.item(out)


class Moves:
    """Putting one candidate in, taking one rule out, or both at once.

    Args:
        weights: The fitted weights, (outputs, rules), with the constant first.
        sums: For the rules and then the candidates, the score and curvature of each output in the rows that they share
            with each rule.

    Attributes:
        changes: The change in loss, as (candidates + 1, rules). The last row puts nothing in. The first column takes
            nothing out, since the constant stays.
        curvatures: Those of `sums`, as (outputs, rules and candidates, rules).
        pulls: How each rule's weight gives way to a unit of each candidate's, as (outputs, candidates, rules).
    """

    def __init__(self, weights: Floats, sums: Floats) -> None:
        count = weights.shape[1]
        self.curvatures = sums[:, :count, 1::2].transpose(2, 0, 1).copy()
        self.now = Start([*range(count)], weights, covariances(self.curvatures[:, :count], weights))
        self.pulls = self.curvatures[:, count:] @ self.now.covariance
        # The curvature that is left to each candidate once the rules have given way, and its weight then.
        self._residual, self._steps = np.empty(self.pulls.shape[:2]), np.empty(self.pulls.shape[:2])
        changes = np.zeros((len(sums) - count + 1, count))
        _score(weights, self.now.covariance, sums, self.pulls, damping(weights), self._residual, self._steps, changes)
        self.changes = changes.astype(np.float32)

    def restatements(self) -> list[int]:
        """List the candidates that the rules nearly add up to, as `a` and `a and not b` do to `a and b`."""
        own = self.curvatures[0, len(self.now.places) :, 0]
        return (self._residual[0] < np.minimum(0.02 * own + 4 * NEW_PRECISION, 0.5 * own)).nonzero()[0].tolist()

    def apply(self, candidate: int, out: int) -> Start:
        """Make a move."""
        start = places, weights, covariance = self.now
        if candidate < len(self.changes) - 1:
            widened = _put_in(weights, covariance, self.pulls, self._residual, self._steps, candidate)
            start = Start([*places, len(places) + candidate], *widened)
        return start.without(out) if out else start


@kernel
def _score(
    weights: Floats,
    covariance: Floats,
    sums: Floats,
    pulls: Floats,
    share: float,
    residual: Floats,
    steps: Floats,
    changes: Floats,
) -> None:
    """Fill the last three arrays. A candidate takes `share` of a Newton step, and then each rule in turn goes to 0."""
    outputs, candidates, count = pulls.shape
    for output in range(outputs):
        own, spread = weights[output], covariance[output]
        for out in range(1, count):
            changes[-1, out] += 0.5 * own[out] ** 2 / spread[out, out]
        for candidate in range(candidates):
            shared, pull = sums[count + candidate], pulls[output, candidate]
            score, left = shared[0, 2 * output], shared[0, 2 * output + 1]
            for rule in range(count):
                left -= pull[rule] * shared[rule, 2 * output + 1]
            left = max(left, 0.0) + NEW_PRECISION
            step = min(max(score / left, -STEP), STEP)
            residual[output, candidate], steps[output, candidate] = left, share * step
            gain = share * step * (score - 0.5 * step * left)
            changes[candidate, 0] -= gain
            for out in range(1, count):
                cost = 0.5 * (own[out] - pull[out] * step) ** 2 / (spread[out, out] + pull[out] ** 2 / left)
                changes[candidate, out] += cost - gain


@kernel
def _put_in(
    weights: Floats, covariance: Floats, pulls: Floats, residual: Floats, steps: Floats, candidate: int
) -> tuple[Floats, Floats]:
    """Give the weights and their covariance with a candidate last."""
    outputs, count = weights.shape
    moved, wider = np.empty((outputs, count + 1)), np.empty((outputs, count + 1, count + 1))
    for output in range(outputs):
        pull, step, variance = pulls[output, candidate], steps[output, candidate], 1 / residual[output, candidate]
        moved[output, count], wider[output, count, count] = step, variance
        for i in range(count):
            moved[output, i] = weights[output, i] - step * pull[i]
            wider[output, i, count] = wider[output, count, i] = -variance * pull[i]
            for j in range(count):
                wider[output, i, j] = covariance[output, i, j] + variance * pull[i] * pull[j]
    return moved, wider


@kernel
def _take_out(weights: Floats, covariance: Floats, out: int) -> tuple[Floats, Floats]:
    """Give the other weights and their covariance, once one weight is held at zero."""
    outputs, count = weights.shape[0], weights.shape[1] - 1
    moved, narrower = np.empty((outputs, count)), np.empty((outputs, count, count))
    for output in range(outputs):
        lost = covariance[output, out]
        for i in range(count):
            old = i + (i >= out)
            pull = lost[old] / lost[out]
            moved[output, i] = weights[output, old] - pull * weights[output, out]
            for j in range(count):
                narrower[output, i, j] = covariance[output, old, j + (j >= out)] - pull * lost[j + (j >= out)]
    return moved, narrower
