"""What every change to a rule sum would gain, to second order, once the other weights have made room for it."""

from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.rules.gains import STEP
from cubelearn.rules.weights import NEW_PRECISION, covariances, damping, prior


class Moves:
    """Putting one candidate in, taking one rule out, or both at once.

    Args:
        weights: The fitted weights, (outputs, rules), with the constant first.
        sums: For the rules and then the candidates, the score and curvature of each output in the rows that they share
            with each rule.

    Attributes:
        changes: The change in loss, as (candidates + 1, rules). The last row puts nothing in. The first column takes
            nothing out, since the constant stays.
    """

    def __init__(self, weights: Floats, sums: Floats) -> None:
        count = weights.shape[1]
        self.weights, self.curvatures = weights, sums[:, :count, 1::2].transpose(2, 0, 1)
        self.covariance = covariances(self.curvatures[:, :count], prior(weights)[1])
        cross, scores = self.curvatures[:, count:], sums[count:, 0, ::2].T
        # How each rule's weight gives way to a unit of each candidate's, and the curvature that is left after that.
        self.pulls = cross @ self.covariance
        self.residual = np.maximum(cross[..., 0] - (self.pulls * cross).sum(axis=2), 0) + NEW_PRECISION
        self.steps = np.minimum(np.maximum(scores / self.residual, -STEP), STEP)
        gains = damping(weights) * (self.steps * (scores - 0.5 * self.steps * self.residual)).sum(axis=0)
        variances = self.covariance.diagonal(axis1=1, axis2=2)
        after = weights[:, None] - self.pulls * self.steps[..., None]
        changes = np.empty((len(gains) + 1, count))
        changes[:-1] = 0.5 * (after**2 / (variances[:, None] + self.pulls**2 / self.residual[..., None])).sum(axis=0)
        changes[-1] = 0.5 * (weights**2 / variances).sum(axis=0)
        changes[:, 0] = 0
        changes[:-1] -= gains[:, None]
        self.changes = changes.astype(np.float32)

    def restatements(self) -> list[int]:
        """List the candidates that the rules nearly add up to, as `a` and `a and not b` do to `a and b`."""
        own = self.curvatures[0, self.weights.shape[1] :, 0]
        return np.flatnonzero(self.residual[0] < np.minimum(0.02 * own + 4 * NEW_PRECISION, 0.5 * own)).tolist()

    def apply(self, candidate: int, out: int) -> "Start":
        """Make a move."""
        outputs, count = self.weights.shape
        places, weights, curvature = [*range(count)], self.weights, self.curvatures[:, :count]
        column = self.covariance[:, out]
        if candidate < len(self.changes) - 1:
            places.append(count + candidate)
            edge, curvature = self.curvatures[:, places[-1]], np.empty((outputs, count + 1, count + 1))
            curvature[:, :, :count] = self.curvatures[:, places]
            curvature[:, :count, count], curvature[:, count, count] = edge, edge[:, 0]
            direction = np.concatenate([-self.pulls[:, candidate], np.ones((outputs, 1))], axis=1)
            weights = direction * (damping(weights) * self.steps[:, candidate, None])
            weights[:, :count] += self.weights
            widened = direction * (direction[:, out] / self.residual[:, candidate])[:, None]
            widened[:, :count] += column
            column = widened
        start = Start(places, weights, curvature)
        return start.without(out, column) if out else start


class Start(NamedTuple):
    """Where a refit starts: the places of the rules, among rules and candidates, with their weights and Hessian."""

    places: list[int]
    weights: Floats
    curvature: Floats

    def without(self, out: int, covariance: Floats) -> "Start":
        """Take a rule out, given its weight's covariance with each of the others."""
        kept = [*range(out), *range(out + 1, len(self.places))]
        weights = self.weights - covariance * (self.weights[:, out] / covariance[:, out])[:, None]
        return Start([self.places[place] for place in kept], weights[:, kept], self.curvature[:, kept][:, :, kept])

    def pruned(self) -> tuple["Start", float]:
        """Take out the rule that matters least, and say how much the loss rises."""
        covariance = covariances(self.curvature, prior(self.weights)[1])
        costs = 0.5 * (self.weights**2 / covariance.diagonal(axis1=1, axis2=2)).sum(axis=0).astype(np.float32)
        out = 1 + int(costs[1:].argmin())
        return self.without(out, covariance[:, out]), float(costs[out])
