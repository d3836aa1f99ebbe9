"""What the caller knows about a table before it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cubelearn.tables.files.spelling import DateOrder, Mark, Reading


@dataclass(frozen=True)
class Expected:
    """A column that a model needs.

    Attributes:
        kind: flag, number, date, time or text.
        levels: The levels that the model knows.
        like: For sequences, one of them.
    """

    kind: str
    levels: tuple[str, ...] = ()
    like: str = ""


@dataclass(frozen=True)
class Request:
    """How to read a table. Everything is optional.

    Attributes:
        target: A column's name. The header is the first row that holds it.
        target_index: The target's position, from 1, for a file that may have no header.
        sheet: A workbook's sheet, by name or by number from 1.
        missing: More spellings of a missing value, such as `-999`.
        features: Read only these columns, the target and `extras`.
        categorical: Columns in which numbers and words may mix.
        numeric: Columns that must hold numbers.
        numeric_target: Whether the target is one of those.
        extras: Columns to read whatever `features` says: weights, errors, groups.
        header: Names that the header is likely to hold.
        expected: Read just these columns, as these kinds, and keep every row.
        reading: How the table that `expected` comes from was read.
    """

    target: str | None = None
    target_index: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    dates: DateOrder | None = None
    missing: Sequence[str] = ()
    ignore: Sequence[str] = ()
    features: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    numeric_target: bool = False
    extras: Sequence[str] = ()
    header: Sequence[str] = ()
    expected: Mapping[str, Expected] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)

    @property
    def sought(self) -> list[str]:
        """The names by which to find the header."""
        return list(self.expected or self.header) or ([] if self.target is None else [self.target])

    @property
    def missing_words(self) -> tuple[str, ...]:
        """The spellings of missing that the user declared, now or for the training file."""
        return tuple(dict.fromkeys((*self.reading.missing, *self.missing)))
