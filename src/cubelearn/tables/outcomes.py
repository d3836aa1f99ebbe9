"""The target's values: which task they suggest, what the classes are, and each row's number."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cubelearn.arrays import Floats
from cubelearn.errors import InputError
from cubelearn.tables.limits import MAX_CLASSES, MAX_NUMBER
from cubelearn.tables.target import Label, Target
from cubelearn.tables.values import BadValue, Numbers, Values, label_text

Task: TypeAlias = Literal["regression", "classification"]


@dataclass(frozen=True)
class Outcomes:
    """A summary of the target that adds up over rows.

    Attributes:
        labels: The weight of each value, or None if there are too many to be classes.
        numeric: Whether the column's type is one of numbers.
    """

    labels: Counter[Label] | None
    numeric: bool

    @classmethod
    def of(cls, y: Values, weight: Floats | None) -> "Outcomes":
        """Summarise a target. Rows of weight zero play no part."""
        numeric = isinstance(y, Numbers)
        if isinstance(y, Numbers):
            values = y.as_numbers().values
            if np.unique((values if weight is None else values[weight > 0])[: 4 * MAX_CLASSES]).size > MAX_CLASSES:
                return cls(None, numeric)
        labels, totals = y.as_labels(), Counter[Label]()
        weights = np.bincount(labels.codes.astype(np.intp) + 1, weight, len(labels.levels) + 1)[1:]
        for level in np.flatnonzero(weights).tolist():
            totals[_label(labels.levels[level])] += weights[level].item()
        return cls(totals if len(totals) <= MAX_CLASSES else None, numeric)

    def __add__(self, other: "Outcomes") -> "Outcomes":
        labels = None if self.labels is None or other.labels is None else self.labels + other.labels
        numeric = all(part.numeric or part.labels == Counter() for part in (self, other))
        return Outcomes(None if labels is None or len(labels) > MAX_CLASSES else labels, numeric)

    def task(self, rows: int) -> Task:
        """Classification for text, for two values, and for a few codes that count up from 0 or 1."""
        if not self.numeric:
            return "classification"
        if self.labels is None:
            return "regression"
        count = len(self.labels)
        codes = any(self.labels.keys() == set(range(first, first + count)) for first in (0, 1))
        return "classification" if count <= 2 or (codes and count <= 10 and rows >= 5 * count) else "regression"

    def target(self, name: str, task: Task) -> Target:
        """Describe the target for a task, or say why it does not suit it."""
        if task == "regression":
            return Target(name)
        labels = list(self.labels or ())
        fractional = any(isinstance(label, float) and not label.is_integer() for label in labels)
        if (self.numeric and not labels) or (fractional and self.numeric and len(labels) > 2):
            raise InputError(
                f"Unknown label type: the target {name!r} is continuous, or has more than the limit of "
                f"{MAX_CLASSES} classes. Use regression, or give the classes as text."
            )
        if not labels:
            raise InputError(f"The target {name!r} has more than the limit of {MAX_CLASSES} classes.")
        if any(isinstance(label, str) for label in labels):
            labels = list(set(map(label_text, labels)))
        if len(labels) < 2:
            raise InputError(f"The target {name!r} has only one class, {labels[0]!r}: there is nothing to tell apart.")
        return Target(name, tuple(sorted(labels)))


def target_values(y: Values, target: Target, weight: Floats | None) -> NDArray[Any]:
    """Give each row's number or class code. Rows of weight zero may get any."""
    if target.classes is None:
        values = y.as_numbers().values.astype(np.float64)
        wild = ~(np.abs(values) <= MAX_NUMBER)
        for row in np.flatnonzero(wild if weight is None else wild & (weight > 0))[:1]:
            raise BadValue(f"{values[row]} is not a finite number within ±{MAX_NUMBER:g}.", int(row))
        return values
    labels = y.as_labels()
    codes = labels.lookup(labels.places_among(target.classes, -1), -1, np.int16)
    for row in np.flatnonzero((codes < 0) if weight is None else (codes < 0) & (weight > 0))[:1]:
        raise BadValue(f"{labels.texts[labels.codes[row]]!r:.60} is not one of the model's classes.", int(row))
    return codes.astype(np.uint8)


def _label(level: Any) -> Label:
    level = level.item() if isinstance(level, np.generic) else level
    return level if isinstance(level, bool | int | float | str) else str(level)
