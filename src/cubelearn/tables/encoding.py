"""How a table's columns become bits."""

from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Ints
from cubelearn.tables.columns import Column
from cubelearn.tables.conditions import Condition


class Expansion(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column of text that stands for many sites.

    Attributes:
        template: For sequences, the commonest letter at each site. Sites that never vary have no `Column`.
        separator: For mutation lists, what the training rows put between two mutations.
    """

    name: str
    kind: Literal["sequence", "mutations"]
    template: str = ""
    separator: str = ":"


class Unused(Struct, frozen=True, forbid_unknown_fields=True):
    """A column that gives no bits, with its index among the inputs."""

    name: str
    index: int
    reason: str


class Encoding(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """The columns of a table, and the named bits that they become. Each column's bits are consecutive.

    Attributes:
        named: Whether the training table had column names. If not, columns are x0, x1... and matched by position.
    """

    columns: tuple[Column, ...]
    expansions: tuple[Expansion, ...] = ()
    unused: tuple[Unused, ...] = ()
    named: bool = False

    @classmethod
    def of_bits(cls, n: int) -> "Encoding":
        """The encoding of n plain bits, x0, x1 and so on."""
        return cls(tuple(Column(f"x{index}") for index in range(n)))

    @cached_property
    def starts(self) -> Ints:
        """Column c has the bits from `starts[c]` up to `starts[c + 1]`."""
        return np.cumsum([0, *(column.width for column in self.columns)])

    @cached_property
    def width(self) -> int:
        """The number of bits."""
        return int(self.starts[-1])

    @cached_property
    def bit_columns(self) -> Ints:
        """For each bit, the index of its column."""
        return np.repeat(np.arange(len(self.columns)), np.diff(self.starts))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """For each bit, what it says when set."""
        return tuple(str(self.condition(bit)) for bit in range(self.width))

    def condition(self, bit: int, value: bool = True) -> Condition:
        """The test that a row passes exactly when `bit` has this value."""
        index = self.bit_columns[bit]
        column = self.columns[index]
        condition = Condition(column, frozenset(column.cells_of(int(bit - self.starts[index]))))
        return condition if value else ~condition
