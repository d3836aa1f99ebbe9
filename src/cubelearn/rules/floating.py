"""Floating search: add the conditions that pay best, and step back whenever that beats the best model of a size."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.rules.lookahead import Pair, hidden_pairs
from cubelearn.rules.pool import Rows, Rule

_MARGIN = 0.4  # The log loss that a step back must save, or else this share of what the last condition saved:
_SHARE = 0.1
_LEAST = 0.4  # Low, because a condition that saves little can open the way to an interaction.
_FINE = 10  # Past this size the margin grows in proportion, since there are ever more small gains to chase.
_NOISE = 1.5  # The margin is never less than this, since smaller gains mostly fit the noise.
_OVERSHOOT = 1
_LARGE = 20_000


@dataclass(eq=False)
class Model:
    """Some rules and their loss on the training rows.

    Attributes:
        size: The number of conditions.
        successor: Where the search went on from here.
        held: The loss of each variant on the rows left out, once it is known.
    """

    rules: tuple[Rule, ...]
    loss: float
    size: int = field(init=False)
    successor: Any = None
    held: Floats | None = None

    def __post_init__(self) -> None:
        self.size = sum(map(len, self.rules))


M = TypeVar("M", bound=Model)


def least_saving(rows: Rows) -> float:
    """Give what a condition must save. A large sample has no need of one that does no better than a test on noise."""
    return _LEAST if rows.weight < _LARGE else rows.chance


class FloatingSearch(ABC, Generic[M]):
    """The best model found for each size. A subclass says which models lie one move from another.

    Attributes:
        pairs: Tests that matter in pairs. They are taken over from the `first` search of these rows, if one is given.
        least: The log loss that a new condition must save for the search to go on.
    """

    def __init__(self, rows: Rows, empty: M, first: "FloatingSearch[M] | None" = None) -> None:
        self.rows = rows
        self.pairs: list[Pair] = first.pairs if first else hidden_pairs(rows, rows.everything) if rows.pool.sets else []
        self.best = [empty]
        self.current = empty
        self.margin = _NOISE
        self.finished = not rows.pool.sets
        self.least = least_saving(rows)
        self.deadline = np.inf
        self._steps = 0
        self._edited: dict[Rule, int] = {}

    @abstractmethod
    def neighbours(self, model: M, thorough: bool) -> Iterable[M]:
        """Offer the most promising models one move away, first any that are no larger. `thorough` is the last try."""

    @abstractmethod
    def held_out_losses(self, model: M, held: Rows) -> Floats:
        """Give the loss of each variant of a model."""

    def worth(self, rate: float, added: int) -> float:
        """Rank a step forward that adds some conditions, each of which saves `rate`."""
        return rate

    def at(self, size: int) -> M:
        """Give the best model of at most this size."""
        return self.best[min(size, len(self.best) - 1)]

    def bar(self, size: int) -> float:
        """Give the loss that a step back to this size must get under."""
        return self.at(size).loss - self.margin

    def stalest(self, rules: Sequence[Rule], count: int) -> list[int]:
        """Choose which rules to edit in this step: new ones, then those that have waited longest."""
        places = sorted(range(len(rules)), key=lambda place: self._edited.get(rules[place], 0))[:count]
        self._edited.update((rules[place], self._steps) for place in places)
        return places

    def grow(self, size: int, deadline: float) -> int:
        """Search a little past `size`, since the best way there is often from above."""
        self.deadline = deadline
        while size and not self.finished and self.current.size < size + _OVERSHOOT and time.time() < deadline:
            model = self.current
            following = self.at(model.successor.size) if model.successor else self._step(model, False)
            following = following or self._step(model, True)
            self.finished = following is None
            self.current = following or model
        return self.current.size if self.finished else size

    def fitted_losses(self, size: int) -> Floats:
        """Give the loss on the training rows for each size up to `size`.

        It stays level once conditions save far less than the search asks of them, so that no luck in validation can
        favour a long way round over a short one.
        """
        losses = np.array([self.at(conditions).loss for conditions in range(size + 1)])
        return np.maximum(losses, losses[(losses + 0.5 * self.least * np.arange(size + 1)).argmin()])

    def losses(self, held: Rows, sizes: Ints) -> Floats:
        """Give the loss on other rows for each of some sizes, and each variant."""
        models = [self.at(size) for size in sizes.tolist()]
        for model in models:
            if model.held is None:
                model.held = self.held_out_losses(model, held)
        return np.array([model.held for model in models])

    def _step(self, model: M, thorough: bool) -> M | None:
        self._steps += 1
        forward, rate, worth = None, 0.0, 0.0
        for other in self.neighbours(model, thorough):
            if other.size <= model.size and other.loss < self.bar(other.size):
                self.record(other)
                return other
            if other.size > model.size:
                added = other.size - model.size
                if (saved := (model.loss - other.loss) / added) > self.least:
                    self.record(other)
                    if (own := self.worth(saved, added)) > worth + 1e-6:
                        forward, rate, worth = other, saved, own
            if time.time() > self.deadline:
                break
        if forward is None:
            return None
        self.margin = max(_NOISE, max(_MARGIN, _SHARE * rate) * max(1.0, model.size / _FINE))
        model.successor = forward
        # A model found earlier may be better still. Its loss is lower than this one's, so the search cannot cycle.
        return self.at(forward.size)

    def record(self, model: M) -> None:
        """Keep a model for each size at which it is the best so far."""
        self.best += self.best[-1:] * (model.size + 1 - len(self.best))
        for size in range(model.size, len(self.best)):
            if model.loss < self.best[size].loss + (1e-6 if model.size < self.best[size].size else -1e-6):
                self.best[size] = model
