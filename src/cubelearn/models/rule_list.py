"""A probabilistic decision list."""

from collections.abc import Iterable
from typing import Self

from cubelearn.models.conjunctions import Conjunction, Written, conjunction_of
from cubelearn.models.expansion import Subcubes
from cubelearn.models.links import both_classes
from cubelearn.models.rule_model import BINARY, RuleModel
from cubelearn.models.rule_text import Line, layout, outcome_columns
from cubelearn.tables import Encoding
from cubelearn.tables.phrases import counted


class RuleList(RuleModel, frozen=True, kw_only=True, tag="rule_list"):
    """If / else-if rules. A row takes the values of the first rule that holds, or else the last row of `values`."""

    rules: tuple[Conjunction, ...]

    @classmethod
    def of(cls, n: int, rules: Iterable[tuple[Written, float]], default: float) -> Self:
        """Write a list over `n` plain bits by hand: `RuleList.of(4, [({0: 1, 2: 0}, 0.9), ({1: 1}, 0.2)], 0.5)`."""
        listed = list(rules)
        return cls(
            encoding=Encoding.of_bits(n),
            target=BINARY,
            rules=tuple(conjunction_of(rule) for rule, _ in listed),
            values=both_classes([*(probability for _, probability in listed), default]),
        )

    @property
    def conjunctions(self) -> tuple[Conjunction, ...]:
        return (*self.rules, ())

    @property
    def ordered(self) -> bool:
        return True

    def summary(self, limit: int | None = 20) -> str:
        shown = self.texts[:-1][:limit]
        lines: list[Line] = [(place, f"{'else if' if place else 'if'} {text}") for place, text in enumerate(shown)]
        if len(shown) == len(self.rules):
            lines.append((len(shown), "else" if shown else "always"))
        title = self._title("Rule list", counted(len(self.rules), "rule"))
        return layout(title, outcome_columns(self), lines, len(self.rules) - len(shown))

    def subcubes(self, output: int = -1) -> Subcubes:
        cubes, values = self._cubes(output)
        return Subcubes.of_list(self.encoding.width, cubes[:-1], values)
