"""Floating search: add the conditions that pay best, and step back whenever that beats the best model of a size."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from cubelearn.arrays import Floats
from cubelearn.rules.pool import Rows, Rule

import numpy as np

MARGIN = 0.25  # The log loss that a step back must save, or else this share of what the last condition saved:
SHARE = 0.03
LEAST = 0.5
OVERSHOOT = 2


@dataclass(eq=False)
class Model:
    """Some rules and their loss on the training rows.

    Attributes:
        successor: Where the search went on from here.
        held: The loss of each variant on the rows left out, once it is known.
    """

    rules: tuple[Rule, ...]
    loss: float
    successor: Any = None
    held: Floats | None = None

    @property
    def size(self) -> int:
        """The number of conditions."""
        return sum(map(len, self.rules))


M = TypeVar("M", bound=Model)


class FloatingSearch(ABC, Generic[M]):
    """The best model found for each size. A subclass says which models lie one move from another."""

    def __init__(self, rows: Rows, empty: M) -> None:
        self.rows = rows
        self.best = [empty]
        self.current = empty
        self.margin = MARGIN
        self.reached = 0
        self.finished = not rows.pool.sets
        # About what the best of all tests saves on pure noise. Large samples need not look at such conditions.
        self.least = LEAST if rows.block.rows < 20_000 else np.log(2 * len(rows.pool.sets) + 1)

    @abstractmethod
    def neighbours(self, model: M) -> Iterable[M]:
        """Offer the most promising models one move away: first any that are no larger."""

    @abstractmethod
    def held_out_losses(self, model: M, held: Rows) -> Floats:
        """Give the loss of each variant of a model."""

    def at(self, size: int) -> M:
        """Give the best model of at most this size."""
        return self.best[min(size, len(self.best) - 1)]

    def bar(self, size: int) -> float:
        """Give the loss that a step back to this size must get under."""
        return self.at(size).loss - self.margin

    def grow(self, size: int, deadline: float) -> int:
        """Search a little past `size`, since the best way there is often from above."""
        while size and not self.finished and self.current.size < size + OVERSHOOT and time.time() < deadline:
            following = self.current.successor or self._step(self.current)
            self.finished = following is None
            self.current = following or self.current
        return max(self.current.size, len(self.best) - 1)

    def losses(self, held: Rows, size: int) -> Floats:
        """Give the loss on other rows for each size up to `size`, and each variant."""
        models = [self.at(conditions) for conditions in range(size + 1)]
        for model in models:
            if model.held is None:
                model.held = self.held_out_losses(model, held)
        return np.array([model.held for model in models])

    def _step(self, model: M) -> M | None:
        forward, rate = None, self.least
        for other in self.neighbours(model):
            if other.size <= model.size:
                if other.loss < self.bar(other.size):
                    self._record(other)
                    return other
            else:
                self._record(other)
                if (saved := (model.loss - other.loss) / (other.size - model.size)) > rate + 1e-6:
                    forward, rate = other, saved
        if forward is None:
            return None
        self.margin = max(MARGIN, SHARE * rate)
        model.successor = forward
        # A model found earlier may be better still. Its loss is lower than this one's, so the search cannot cycle.
        return self.at(forward.size)

    def _record(self, model: M) -> None:
        self.best += self.best[-1:] * (model.size + 1 - len(self.best))
        for size in range(model.size, len(self.best)):
            if model.loss < self.best[size].loss + (1e-6 if model.size < self.best[size].size else -1e-6):
                self.best[size] = model
