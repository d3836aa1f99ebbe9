"""What is new about an input, beyond its being unseen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.errors import InputError
from cubelearn.models.choices import Choices
from cubelearn.models.coverage import Coverage
from cubelearn.models.effects import EffectModel
from cubelearn.suggest.aliases import Aliases
from cubelearn.tables.phrases import counted

_NAMED_PAIRS = 2


@dataclass(frozen=True)
class Novelty:
    """A record of the training rows, read for states."""

    coverage: Coverage
    choices: Choices
    aliases: Aliases

    @classmethod
    def of(cls, model: EffectModel) -> "Novelty":
        """Read a model's record."""
        choices = None if model.coverage is None else Choices(model.encoding, model.design, model.coverage.twins)
        if model.coverage is None or choices is None or not model.coverage.suits(choices):
            raise InputError("This model has no record of its training rows. Fit it again.")
        return cls(model.coverage, choices, Aliases(model))

    @cached_property
    def typical(self) -> Ints:
        """The typical input's state."""
        return self.choices.starts[:-1] + self.coverage.typical

    def strangers(self, states: Ints, options: Ints) -> Floats:
        """Count, states by `options`, the options of the state that each has never met."""
        counts = _one_hot(states, self.choices.owners.size)[:, self.coverage.lonely].astype(np.float32) @ self._apart
        return counts[:, self._places[options]]

    def gaps(self, states: Ints) -> Floats:
        """Count the pairs of each state's options that never met."""
        counts = self.strangers(states, self.coverage.lonely)
        return (_one_hot(states, self.choices.owners.size)[:, self.coverage.lonely] * counts).sum(axis=1) / 2

    def familiar(self, states: Ints) -> Bools:
        """Say which states get no `caution`."""
        near = (states != self.typical).sum(axis=1) <= self.coverage.farthest
        return near & (self.gaps(states) == 0) & ~np.isin(states, self.coverage.absent).any(axis=1)

    def caution(self, state: Ints) -> str:
        """Say in what ways a state is of a kind that no training row is."""
        coverage, remarks = self.coverage, []
        distance = int((state != self.typical).sum())
        if distance > coverage.farthest:
            origin = "the wild type" if self.choices.wild[self.typical].all() else "the typical input"
            remarks.append(f"{distance} changes from {origin}, where no row has more than {coverage.farthest}")
        remarks += [f"no row has {self.choices.label(option)}" for option in np.intersect1d(state, coverage.absent)]
        own = np.flatnonzero(np.isin(coverage.lonely, state))
        pairs = coverage.lonely[own[np.argwhere(np.triu(coverage.apart[np.ix_(own, own)]))]]
        pairs = pairs[np.argsort(np.isin(pairs, self.typical).sum(axis=1), kind="stable")]
        if len(pairs):
            named = [" with ".join(map(self.choices.label, pair)) for pair in pairs[:_NAMED_PAIRS]]
            rest = len(pairs) - len(named)
            remarks.append(f"never seen: {', '.join(named)}" + f" and {counted(rest, 'more pair')}" * (rest > 0))
        return "; ".join(remarks)

    @cached_property
    def _places(self) -> Ints:
        """Each option's column of `_apart`. The last is for options that have met all others."""
        places = np.full(self.choices.owners.size, self.coverage.lonely.size)
        places[self.coverage.lonely] = np.arange(self.coverage.lonely.size)
        return places

    @cached_property
    def _apart(self) -> Floats:
        return np.pad(self.coverage.apart, ((0, 0), (0, 1))).astype(np.float32)


def _one_hot(states: Ints, options: int) -> Any:
    """Give, rows by options and sparse, a 1 for each option that a state takes."""
    ones: Floats = np.ones(states.size)
    return csr_array((ones, states.ravel(), states.shape[1] * np.arange(len(states) + 1)), (len(states), options))
