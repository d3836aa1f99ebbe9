"""How a table's columns become bits."""

from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Ints
from cubelearn.bits import BitMatrix, unpack
from cubelearn.errors import InputError
from cubelearn.tables.columns import Column, Expansion
from cubelearn.tables.conditions import Condition
from cubelearn.tables.decoding import cells_from_bits, column_values, expansion_values
from cubelearn.tables.inputs import as_table, batches
from cubelearn.tables.transform import Packer

if TYPE_CHECKING:
    import pandas as pd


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

    def __post_init__(self) -> None:
        expansions = {expansion.name: expansion for expansion in self.expansions}
        if len(set(self.inputs)) < len(self.inputs) or len({c.name for c in self.columns}) < len(self.columns):
            raise ValueError("two columns have one name")
        if expansions.keys() != {column.source for column in self.columns} - {None}:
            raise ValueError("the sites do not match the columns that they come from")
        for column in self.columns:
            if not (
                expansions[column.input].holds(column) if column.input in expansions else column.kind != "mutation"
            ):
                raise ValueError(f"site {column.name!r} does not suit the column that it comes from")

    @classmethod
    def of_bits(cls, n: int) -> "Encoding":
        """The encoding of n plain bits, x0, x1 and so on."""
        return cls(tuple(Column(f"x{index}") for index in range(n)))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names of the training table's columns, in order, whether in use or not."""
        names = [name for name, _ in groupby(column.input for column in self.columns)]
        for unused in self.unused:
            names.insert(min(max(unused.index, 0), len(names)), unused.name)
        return tuple(names)

    @property
    def input_kinds(self) -> dict[str, str]:
        """What each input in use must hold: "flag" (booleans or numbers), "number", "date", "time" or "text"."""
        return {column.input: column.kind if column.numeric else "text" for column in self.columns}

    @property
    def left_out(self) -> dict[str, str]:
        """Why each of the other inputs gives no bits."""
        return {unused.name: unused.reason for unused in self.unused}

    @cached_property
    def packer(self) -> Packer:
        """What applies this encoding to one batch."""
        return Packer(self.inputs, self.columns, self.expansions, self.named)

    def packer_of(self, bits: Ints) -> Packer:
        """As `packer`, but quicker, since it may leave all bits but these at zero."""
        return Packer(self.inputs, self.columns, self.expansions, self.named, bits)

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

    def transform(self, X: Any, owner: str = "the model") -> BitMatrix:
        """Turn any table into bits. `owner` is who to name if it has the wrong number of columns."""
        bits = self.packer.quick(X)
        if bits is not None:
            return bits
        parts = [self.packer.pack(batch, owner) for batch in batches(as_table(X))]
        return parts[0] if len(parts) == 1 else BitMatrix.stack(parts or [BitMatrix.zeros(0, self.width)])

    def cells(self, bits: Any) -> list[Ints]:
        """For each column, the cell that each row of `bits` stands for. Bits that no value gives are an error."""
        bits = BitMatrix.from_rows(bits)
        if bits.columns != self.width:
            raise InputError(f"Got {bits.columns:,} bits a row, but the encoding has {self.width:,}.")
        return [
            cells_from_bits(column, unpack(bits.words[start : start + column.width], bits.rows))
            for column, start in zip(self.columns, self.starts, strict=False)
        ]

    def decode(self, bits: Any) -> "pd.DataFrame":
        """Give a table of the inputs in use that transforms to `bits`, a `BitMatrix` or 0/1 rows.

        A number is a training value from its interval. Sites come back as sequences or mutation lists.
        """
        from pandas import DataFrame

        cells, table = iter(self.cells(bits)), {}
        for _, sites, _ in self.packer.spans:
            name, own = sites[0].input, [next(cells) for _ in sites]
            expansion = self.packer.expansions.get(name)
            table[name] = expansion_values(expansion, sites, own) if expansion else column_values(sites[0], own[0])
        return DataFrame(table)
