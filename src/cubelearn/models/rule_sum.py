"""A weighted sum of conjunctions: Aiello and Mihail's weighted DNF, under a link."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix
from cubelearn.errors import InputError
from cubelearn.models.conjunctions import Conjunction, Written, conjunction_of
from cubelearn.models.expansion import Subcubes
from cubelearn.models.links import Identity, Link, Logit, Probability, Softmax, both_classes
from cubelearn.models.rule_model import BINARY, RuleModel
from cubelearn.models.rule_text import Line, layout, numbers, outcome_columns
from cubelearn.tables import Encoding
from cubelearn.tables.phrases import counted


class RuleSum(RuleModel, frozen=True, kw_only=True, tag="rule_sum"):
    """Every rule that holds adds its weight, and the link turns the sum into the prediction.

    Attributes:
        values: The rules' weights and last the constant: one for each class if there are more than two, or else one.
        errors: The standard error of each weight, with the rules taken as given. A model written by hand has none.
        shares: Each rule's covariance with the whole sum on the training rows, over that sum's variance.
    """

    rules: tuple[Conjunction, ...]
    link: Link
    errors: Floats | None = None
    shares: Floats | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        links = (Identity,) if not self.target.classes else (Softmax,) if self.outputs > 1 else (Logit, Probability)
        if not isinstance(self.link, links):
            raise InputError("The rule sum's link does not suit its target.")
        if any(part is not None and part.shape != self.values.shape for part in (self.errors, self.shares)):
            raise InputError("The rule sum needs one standard error and one share for each weight.")

    @classmethod
    def of(cls, n: int, rules: Iterable[tuple[Written, float]], constant: float = 0.0) -> Self:
        """Write a weighted DNF over `n` plain bits by hand: `RuleSum.of(4, [({0: 1, 2: 0}, 0.6), ({1: 1}, 0.4)])`."""
        listed = list(rules)
        return cls(
            encoding=Encoding.of_bits(n),
            target=BINARY,
            rules=tuple(conjunction_of(rule) for rule, _ in listed),
            link=Probability(),
            values=np.array([*(weight for _, weight in listed), constant], np.float64)[:, None],
        )

    @property
    def conjunctions(self) -> tuple[Conjunction, ...]:
        return (*self.rules, ())

    @property
    def additive(self) -> bool:
        return True

    @property
    def outputs(self) -> int:
        classes = self.target.classes or ()
        return len(classes) if len(classes) > 2 else 1

    @cached_property
    def _sums(self) -> list[tuple[slice, Floats]]:
        return [(slice(None), weights) for weights in self.values.T.copy()]

    def predict(self, bits: BitMatrix) -> Floats:
        firing = self.firing(bits)
        if self.outputs > 1:
            return self.link.mean(firing.dots(self._sums))
        means = self.link.mean(firing.dot(self.values[:, 0]))
        return both_classes(means) if self.target.classes else means

    def intervals(self) -> tuple[Floats, Floats]:
        """Give the ends of each weight's 95% interval."""
        reach = 0.0 if self.errors is None else 1.96 * self.errors
        return self.values - reach, self.values + reach

    def summary(self, limit: int | None = 20) -> str:
        scale = np.append(self.values[:-1], 0) if self.rules else self.values
        headings = self.target.classes if self.target.classes and self.outputs > 1 else ["weight"]
        columns = [(str(name), numbers(own, scale, True)) for name, own in zip(headings, self.values.T, strict=True)]
        if self.support is not None:
            columns += outcome_columns(self)
        shown = self.texts[:-1][:limit]
        lines: list[Line] = [(len(self.rules), "always"), *enumerate(shown)]
        title = self._title("Rule sum", counted(len(self.rules), "rule"))
        of = f" of {self.target.classes[-1]}" if self.target.classes and self.outputs == 1 else ""
        return layout(f"{title}; {self.link}{of}", columns, lines, len(self.rules) - len(shown))

    def subcubes(self, output: int = -1) -> Subcubes:
        cubes, weights = self._cubes(output)
        return Subcubes.of_sum(self.encoding.width, cubes[:-1], weights[:-1], weights[-1])
