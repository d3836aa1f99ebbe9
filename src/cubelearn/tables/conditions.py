"""A test of one column, and the one way to print it."""

import json
import re
from itertools import groupby

from msgspec import Struct

from cubelearn.tables.columns import Column

_NEEDS_QUOTES = re.compile(r'^\s|\s$|[,{}"]|\s(and|or)\s')


class Condition(Struct, frozen=True):
    """A test of one column: the set of its cells that pass. Combine tests of one column with `~`, `&` and `|`.

    The text mentions missing values only if the column had some in training. Otherwise a missing value is read as
    the column's typical value or, in a category, as one more unseen level. `missing` and `other` always say what
    the test does.
    """

    column: Column
    cells: frozenset[int]

    def __invert__(self) -> "Condition":
        return Condition(self.column, frozenset(range(self.column.size + self.column.missing)) - self.cells)

    def __and__(self, other: "Condition") -> "Condition":
        if other.column != self.column:
            raise ValueError(f"a condition tests one column, not {self.column.name!r} and {other.column.name!r}")
        return Condition(self.column, self.cells & other.cells)

    def __or__(self, other: "Condition") -> "Condition":
        return ~(~self & ~other)

    @property
    def missing(self) -> bool:
        """Whether a missing value passes."""
        return self.column.missing_cell in self.cells

    @property
    def other(self) -> bool:
        """Whether a level that is not among the column's passes."""
        return not self.column.numeric and self.column.other_cell in self.cells

    @property
    def levels(self) -> tuple[str, ...]:
        """The column's levels that pass."""
        return tuple(level for cell, level in enumerate(self.column.levels) if cell in self.cells)

    @property
    def intervals(self) -> list[tuple[float | None, float | None]]:
        """The ranges `low < x ≤ high` of a numeric column that pass. None stands for no bound."""
        edges = (None, *self.column.cuts, None)
        return [(edges[first], edges[last + 1]) for first, last in self._runs()]

    @property
    def count(self) -> int:
        """How many tests against one threshold or one set of levels this is: 2 for `30 < age ≤ 42`."""
        if not self.cells or not (~self).cells:
            return 0
        if not self.column.ordered:
            return 1
        return max(1, sum((first > 0) + (last < self.column.size - 1) for first, last in self._runs()))

    def __str__(self) -> str:
        column = self.column
        has_missing = column.size in self.cells
        present = len(self.cells) - has_missing
        if present == 0:
            return f"{column.name} is missing" if has_missing else "never"
        if present == column.size:
            return f"{column.name} is not missing" if column.missing and not has_missing else "always"
        if column.ordered:
            tests = [self._range(first, last) for first, last in self._runs()]
        elif self.other:  # A missing value differs from every level, so it goes without saying.
            text = self._membership((~self).levels, negated=True)
            return f"{text} and {column.name} is not missing" if column.missing and not has_missing else text
        else:
            tests = [self._membership(self.levels, negated=False)]
        if has_missing:
            tests.append("missing")
        return tests[0] if len(tests) == 1 else f"({' or '.join(tests)})"

    def _runs(self) -> list[tuple[int, int]]:
        """The first and last of each stretch of neighbouring cells that pass."""
        stretches = groupby(range(self.column.size), self.cells.__contains__)
        return [(cells[0], cells[-1]) for cells in (list(cells) for passes, cells in stretches if passes)]

    def _range(self, first: int, last: int) -> str:
        column, name = self.column, self.column.name
        if column.kind == "flag":
            return f"{name} = {first}" if column.missing else name if first else f"not {name}"
        if column.numeric:
            edges = [column.text(cut) for cut in column.cuts[max(first - 1, 0) : last + 1]]
        else:
            edges = [_quoted(level) for level in column.levels[max(first - 1, 0) : last + 1]]
            if first == last:
                return f"{name} = {edges[-1]}"
        if first == 0:
            return f"{name} ≤ {edges[-1]}"
        return f"{name} > {edges[0]}" if last == column.size - 1 else f"{edges[0]} < {name} ≤ {edges[-1]}"

    def _membership(self, levels: tuple[str, ...], negated: bool) -> str:
        name = self.column.name
        if len(levels) > 1:
            return f"{name} {'not in' if negated else 'in'} {{{', '.join(map(_quoted, levels))}}}"
        if self.column.kind == "mutation" and levels[0] != self.column.levels[0]:
            return f"{'not ' if negated else ''}{name}{levels[0]}"
        return f"{name} {'≠' if negated else '='} {_quoted(levels[0])}"


def _quoted(level: str) -> str:
    return json.dumps(level, ensure_ascii=False) if _NEEDS_QUOTES.search(level) else level
