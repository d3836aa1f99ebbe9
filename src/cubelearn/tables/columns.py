"""What one column of a table is, once its thresholds or levels are fixed."""

from datetime import datetime, timedelta
from math import inf
from operator import lt
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Bools
from cubelearn.tables.limits import MAX_LEVELS

Kind: TypeAlias = Literal["flag", "number", "date", "time", "binary", "ordinal", "category", "mutation"]

EPOCH = datetime(1970, 1, 1)
# Just outside the years 1 to 9999, in seconds.
CALENDAR = (-62_135_596_801, 253_402_300_800)
NUMERIC = frozenset({"flag", "number", "date", "time"})
_UNORDERED = frozenset({"category", "mutation"})


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A column of the table, or one site of a column of sequences.

    Every value falls in exactly one *cell*, and every bit is a set of cells. A column that had missing values in
    training has one more cell and one more bit, both last, for them.

    | kind | cells | bit i |
    |---|---|---|
    | flag | 0 or false, 1 or true | cell 1 |
    | number, date, time | the intervals between thresholds, closed above | cells above i |
    | binary, ordinal | the levels | cells above i |
    | category | the levels, then any other value | cell i |
    | mutation | the wild type, the mutants, then any other | cell i + 1 |

    Attributes:
        thresholds: Ascending. Dates are seconds since 1970 (UTC), and times are seconds since midnight.
        values: A training value for each of the last cells. An earlier cell's is its own threshold.
        missing: Whether missing values have a cell of their own.
        fill: The cell of an ordered column that stands in for a value with no cell: the typical one in training.
        source: For a site, the column of sequences or mutation lists that it comes from.
        position: For a site, its number. Sequences count from 1.
    """

    name: str
    kind: Kind = "flag"
    levels: tuple[str, ...] = ()
    thresholds: tuple[int | float, ...] = ()
    values: tuple[int | float, ...] = ()
    missing: bool = False
    fill: int = 0
    source: str | None = None
    position: int = 0

    def __post_init__(self) -> None:
        if self.kind == "flag":
            sound = not (self.levels or self.thresholds or self.values)
        elif self.numeric:
            least, most = (-inf, inf) if self.kind == "number" else CALENDAR
            sound = (
                not self.levels
                and 1 <= len(self.values) <= self.size
                and all(least < x < most for x in self.values)
                and all(map(lt, (least, *self.thresholds), (*self.thresholds, most)))
            )
        else:
            sound = (
                not (self.thresholds or self.values)
                and 0 < len(set(self.levels)) == len(self.levels) <= MAX_LEVELS
                and (self.kind != "binary" or len(self.levels) == 2)
            )
        if not (sound and 0 <= self.fill < self.size and self.width > 0):
            raise ValueError(f"the levels or thresholds of column {self.name!r} are inconsistent")

    @property
    def numeric(self) -> bool:
        """Whether cells are told apart by thresholds, not by levels."""
        return self.kind in NUMERIC

    @property
    def ordered(self) -> bool:
        """Whether the bits are nested, each implying the one before."""
        return self.kind not in _UNORDERED

    @property
    def input(self) -> str:
        """The name of the user's column that this one is read from."""
        return self.name if self.source is None else self.source

    @property
    def cuts(self) -> tuple[float, ...]:
        """The numbers that the bits of a numeric column compare with: bit i is `x > cuts[i]`."""
        return (0,) if self.kind == "flag" else self.thresholds

    @property
    def size(self) -> int:
        """The number of cells, without the one for missing values, whose index this is."""
        return len(self.cuts) + 1 if self.numeric else len(self.levels) + (not self.ordered)

    @property
    def width(self) -> int:
        """The number of bits."""
        return self.size - 1 - (self.kind == "mutation") + self.missing

    @property
    def other_cell(self) -> int:
        """The cell of a level that training never showed."""
        return self.fill if self.ordered else self.size - 1

    @property
    def missing_cell(self) -> int:
        """The cell of a missing value. In a list of mutations, nothing means the wild type."""
        if self.missing:
            return self.size
        return 0 if self.kind == "mutation" else self.other_cell

    @property
    def patterns(self) -> Bools:
        """The bits of each cell, as (cells, width): all the settings of this column's bits that can exist."""
        patterns = np.zeros((self.size + self.missing, self.width), dtype=np.bool_)
        for bit in range(self.width):
            cells = self.cells_of(bit)
            patterns[cells.start : cells.stop, bit] = True
        return patterns

    @property
    def examples(self) -> tuple[float | str, ...]:
        """A value in each cell, but for the cells of other and of missing values."""
        if self.kind == "flag":
            return (0, 1)
        return self.thresholds[: self.size - len(self.values)] + self.values if self.numeric else self.levels

    def cells_of(self, bit: int) -> range:
        """The cells in which a bit, counted from this column's first, is set."""
        if self.missing and bit == self.width - 1:
            return range(self.size, self.size + 1)
        if self.ordered:
            return range(bit + 1, self.size)
        cell = bit + (self.kind == "mutation")
        return range(cell, cell + 1)

    def bits_of(self, cell: int) -> range:
        """The bits, counted from this column's first, that are set in a cell."""
        if cell == self.size:
            return range(self.width - 1, self.width)
        if self.ordered:
            return range(cell)
        bit = cell - (self.kind == "mutation")
        return range(bit, bit + 1) if bit >= 0 and cell != self.other_cell else range(0)

    def text(self, number: float) -> str:
        """Write a threshold or value of a numeric column, exactly."""
        if self.kind not in ("date", "time"):
            return number_text(number)
        moment = EPOCH + timedelta(seconds=number)
        clock = moment.time().isoformat("minutes" if number % 60 == 0 else "auto")
        if self.kind == "time":
            return clock
        return moment.date().isoformat() + (f" {clock}" if number % 86400 else "")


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

    def holds(self, site: Column) -> bool:
        """Say whether a column could be one of this one's sites."""
        if site.source is None:
            return False
        if self.kind == "mutations":
            return site.kind == "mutation" and not site.missing
        return site.kind in ("binary", "category") and 1 <= site.position <= len(self.template)


def number_text(number: float) -> str:
    """The shortest text that reads back as `number`, with no `.0` on a whole one."""
    return str(plain(number))


def plain(number: float) -> int | float:
    """A Python number, and an int where it is whole, which prints and stores shorter."""
    if type(number) is not float and isinstance(number, int | np.integer):
        return int(number)
    number = float(number)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
