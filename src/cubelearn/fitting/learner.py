"""The one path from a surveyed table to a model."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import Block, Sample
from cubelearn.bits.weights import as_counts
from cubelearn.errors import InputError
from cubelearn.tables import Encoding, Target
from cubelearn.tables.ingest import Survey
from cubelearn.tables.outcomes import Task
from cubelearn.tables.phrases import counted


@dataclass(frozen=True, kw_only=True)
class Learner:
    """A kind of model, with its settings. These have the names and defaults of its estimators' parameters.

    A subclass adds its own settings and `_learn`, which checks them.
    """

    class_weight: Any = None
    random_state: Any = 0
    n_jobs: int | None = None

    @classmethod
    def settings(cls) -> list[str]:
        """The names of the settings."""
        return [field.name for field in fields(cls) if field.compare]

    def parameters(self, task: Task) -> dict[str, Any]:
        """The settings that apply to a task."""
        names = set(self.settings()) - ({"class_weight"} if task == "regression" else set())
        return {name: getattr(self, name) for name in sorted(names)}

    @property
    def thresholds(self) -> int:
        """The most thresholds for one numeric column."""
        return 16

    def begun(self) -> Self:
        """Start the clock of a time limit now, and not with each search."""
        return self

    def prepare(self, found: Survey, task: Task) -> tuple[Sample[Block], Encoding, Target]:
        """Choose the target and the bits, and pack every row."""
        target, encoding = found.target(task), found.encoding(self.thresholds)
        if not encoding.columns:
            reasons = ", ".join(f"{name!r} ({reason})" for name, reason in list(encoding.left_out.items())[:5])
            rows = found.summary.rows
            raise InputError(f"No column is left to learn from, in {counted(rows, 'sample')}: {reasons}.")
        return found.sample(encoding, target, self.n_jobs), encoding, target

    def learn(self, sample: Sample[Block], encoding: Encoding, target: Target) -> Any:
        """Give the model of some packed rows."""
        return self._learn(self.weighted(as_counts(sample), target), encoding, target)

    def weighted(self, sample: Sample[Block], target: Target) -> Sample[Block]:
        """Multiply each row's weight by its class's."""
        if self.class_weight is None:
            return sample
        factors = _class_factors(self.class_weight, sample, target)
        return (sample if factors.all() else sample.where(_counts, factors)).map(_reweighted, factors)

    def _learn(self, sample: Sample[Block], encoding: Encoding, target: Target) -> Any:
        raise NotImplementedError


def class_totals(block: Block, classes: int) -> Floats:
    """The weight of each class."""
    return np.bincount(block.y, block.weight, classes).astype(np.float64)


def _class_factors(class_weight: Any, sample: Sample[Block], target: Target) -> Floats:
    classes = target.classes or ()
    totals = sample.sum(class_totals, len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, totals.sum())
    if not isinstance(class_weight, dict):
        raise InputError(f"class_weight is {class_weight!r}: give None, 'balanced' or a dict from class to weight.")
    strangers = [label for label in class_weight if label not in classes]
    if strangers and not all(label in class_weight for label in classes):
        raise InputError(f"class_weight names {strangers[0]!r}, but the classes are {list(classes)}.")
    factors = np.array([class_weight.get(label, 1.0) for label in classes], np.float64)
    if not (np.isfinite(factors).all() and (factors >= 0).all() and factors @ totals > 0):
        raise InputError("Every class_weight must be a number, 0 or more, and some class must have weight.")
    return factors


def _counts(block: Block, factors: Floats) -> Bools:
    return factors[block.y] > 0


def _reweighted(block: Block, factors: Floats) -> Block:
    return replace(block, weight=block.weights * factors[block.y])
