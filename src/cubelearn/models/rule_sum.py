"""A weighted sum of conjunctions: Aiello and Mihail's weighted DNF, under a link."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix
from cubelearn.models.conjunctions import Conjunction, Written, conjunction_of
from cubelearn.models.expansion import Subcubes
from cubelearn.models.rule_model import BINARY, RuleModel, both_classes
from cubelearn.tables import Encoding


class RuleSum(RuleModel, frozen=True, kw_only=True, tag="rule_sum"):
    """Every rule that holds adds its weight. `values` holds the weights, and last the constant."""

    rules: tuple[Conjunction, ...]

    @classmethod
    def of(cls, n: int, rules: Iterable[tuple[Written, float]], constant: float = 0.0) -> Self:
        """Write a weighted DNF over `n` plain bits by hand: `RuleSum.of(4, [({0: 1, 2: 0}, 0.6), ({1: 1}, 0.4)])`."""
        listed = list(rules)
        return cls(
            encoding=Encoding.of_bits(n),
            target=BINARY,
            rules=tuple(conjunction_of(rule) for rule, _ in listed),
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

    def predict(self, bits: BitMatrix) -> Floats:
        return both_classes(np.clip(self.firing(bits).dot(self.values[:, 0]), 0, 1))

    def subcubes(self, output: int = -1) -> Subcubes:
        cubes, weights = self._cubes(output)
        return Subcubes.of_sum(self.encoding.width, cubes[:-1], weights[:-1], weights[-1])
