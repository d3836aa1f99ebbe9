"""A table that is read in batches, as often as needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


class Part(ABC):
    """Consecutive rows of a table. A part is small to pickle, so that another thread or process can read it.

    Attributes:
        exported: Whether the rows are a file's, in which a column that counts them is taken for an identifier.
    """

    exported = True

    @abstractmethod
    def batches(self) -> Iterator["pa.RecordBatch"]:
        """Read the rows from the start. Every batch of every part has the same columns, of the same kinds."""

    def place(self, row: int) -> str:
        """Say where a row is, for a message. `row` counts from 0 within this part."""
        return f"row {row + 1}"


class Source(ABC):
    """A table too large to hold: a stream of typed Arrow record batches that can be read again.

    Every estimator takes one as `X`, with `y`, `sample_weight`, `groups` and `errors` as names of its columns.
    """

    @abstractmethod
    def parts(self) -> Sequence[Part]:
        """The parts, in the order of their rows."""

    def batches(self) -> Iterator["pa.RecordBatch"]:
        """Read every part in turn."""
        for part in self.parts():
            yield from part.batches()
