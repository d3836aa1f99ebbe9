"""A probabilistic decision tree, or a regression tree."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self, TypeAlias

from cubelearn.errors import InputError
from cubelearn.models.conjunctions import Conjunction, Literal
from cubelearn.models.expansion import Subcubes
from cubelearn.models.links import both_classes
from cubelearn.models.rule_model import BINARY, RuleModel
from cubelearn.models.rule_text import Line, layout, outcome_columns
from cubelearn.tables import Condition, Encoding
from cubelearn.tables.phrases import counted

Nested: TypeAlias = "float | tuple[int, Nested, Nested]"


class Tree(RuleModel, frozen=True, kw_only=True, tag="tree"):
    """A binary tree. `values` has a row for each leaf, in the order of `nodes`.

    Attributes:
        nodes: In preorder: a node's test, then the subtree where it passes, then the other. None is a leaf.
    """

    nodes: tuple[Literal | None, ...]

    @classmethod
    def of(cls, n: int, root: Nested) -> Self:
        """Write a tree over `n` plain bits by hand. A node is a probability, or `(bit, where it is 0, where 1)`."""
        nodes = list(_preorder(root))
        return cls(
            encoding=Encoding.of_bits(n),
            target=BINARY,
            nodes=tuple(node if isinstance(node, Literal) else None for node in nodes),
            values=both_classes([node for node in nodes if not isinstance(node, Literal)]),
        )

    @cached_property
    def paths(self) -> tuple[Conjunction, ...]:
        """For each node, the tests that lead to it from the root."""
        return paths_of(self.nodes)

    @property
    def conjunctions(self) -> tuple[Conjunction, ...]:
        return tuple(path for path, test in zip(self.paths, self.nodes, strict=True) if test is None)

    @property
    def n_conditions(self) -> int:
        return len(self.nodes) // 2

    def branch(self, path: Conjunction) -> Condition:
        """Give the last test of a path. It does not admit missing values that an earlier test has sent elsewhere."""
        *earlier, last = (literal.condition(self.encoding) for literal in path)
        if last.column.ordered and any(test.column == last.column and not test.missing for test in earlier):
            return Condition(last.column, last.cells - {last.column.size})
        return last

    def summary(self, limit: int | None = 20) -> str:
        lines: list[Line] = []
        leaves, stems, opened = 0, [""], set()
        for path, test in zip(self.paths, self.nodes, strict=True):
            if leaves == limit:
                break
            text = "always"
            if path:
                second = path[:-1] in opened
                opened.add(path[:-1])
                stem = stems[len(path) - 1]
                text = f"{stem}{'└─' if second else '├─'} {self.branch(path)}"
                stems[len(path) :] = [stem + ("   " if second else "│  ")]
            if path or test is None:
                lines.append((leaves if test is None else None, text))
            leaves += test is None
        title = self._title("Tree", counted(len(self.values), "leaf", "leaves"))
        return layout(title, outcome_columns(self), lines, len(self.values) - leaves)

    def subcubes(self, output: int = -1) -> Subcubes:
        return Subcubes.of_partition(self.encoding.width, *self._cubes(output))


def paths_of(nodes: tuple[Literal | None, ...]) -> tuple[Conjunction, ...]:
    """Give the tests that lead to each of some nodes in preorder."""
    paths: list[Conjunction] = []
    waiting: list[Conjunction] = [()]
    for test in nodes:
        if not waiting:
            raise InputError("The tree has nodes after its last leaf.")
        paths.append(path := waiting.pop())
        if test is not None:
            waiting += [(*path, ~test), (*path, test)]
    if waiting:
        raise InputError("The tree has a split with a side missing.")
    return tuple(paths)


def _preorder(node: Nested) -> Iterator[Literal | float]:
    if isinstance(node, tuple):
        bit, zero, one = node
        yield Literal((int(bit),))
        yield from _preorder(one)
        yield from _preorder(zero)
    else:
        yield float(node)
