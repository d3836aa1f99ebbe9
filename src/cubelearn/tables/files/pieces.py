"""What every format hands on: pieces of a file that can be read on their own."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True)
class Cells:
    """Some columns of consecutive rows, as the file has them: text, or the types that a Parquet file gives.

    Attributes:
        numbers: Each row's line in a text file, or its row in a Parquet file, from 1.
        notes: What was left out.
    """

    columns: list[pa.Array]
    numbers: Sequence[int]
    origin: str
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.origin} {self.numbers[row]}"


class Piece(ABC):
    """Consecutive rows of one file. A piece can be pickled."""

    @abstractmethod
    def read(self, columns: Sequence[int]) -> Iterator[Cells]:
        """Read the columns at these positions."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Say where a row is, counted from 0 within this piece."""


@dataclass(frozen=True)
class File:
    """One file, opened.

    Attributes:
        delimiter: Empty where the format has none, or the table has one column.
        types: Each column's type, if the file stores types. Such a file is quick to read again.
        unnamed: The columns whose names we made up.
        form: How the file is written, in words.
        rows: The number of rows, if the file stores it.
        fingerprint: A hash that tells files apart well enough for a warning. A pipe has none.
    """

    label: str
    names: tuple[str, ...]
    pieces: Sequence[Piece]
    form: str
    headed: bool = True
    delimiter: str = ""
    types: tuple[pa.DataType, ...] | None = None
    unnamed: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    rows: int = 0
    fingerprint: str = ""
