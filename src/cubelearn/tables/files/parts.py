"""A piece of a file with all that is needed to read it as typed batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from cubelearn.tables.files.conversion import Conversion
from cubelearn.tables.files.evidence import Tally, digest
from cubelearn.tables.files.pieces import Piece
from cubelearn.tables.files.request import Request
from cubelearn.tables.files.spool import Replay, Spool
from cubelearn.tables.source import Part, Source


@dataclass(frozen=True)
class FilePart(Part):
    """A piece of a file.

    Attributes:
        positions: Where the file has each column. One that it lacks is all missing.
        kept: The columns in compact form, so that text is parsed once. It stays behind when the part is pickled.
        converted: Whether `kept` is past conversion.
    """

    piece: Piece
    positions: Mapping[str, int]
    conversions: Mapping[str, Conversion] = field(default_factory=dict)
    kept: Replay | None = None
    converted: bool = False

    def batches(self) -> Iterator[pa.RecordBatch]:
        if self.kept is None:
            unconverted = self.as_written([name for name in self.conversions if name in self.positions])
        elif self.converted:
            yield from self.kept()
            return
        else:
            unconverted = iter(self.kept())
        for batch in unconverted:
            cells = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns = [
                convert(cells[name]) if name in cells else pa.nulls(len(batch), convert.type)
                for name, convert in self.conversions.items()
            ]
            if len(batch):
                yield pa.record_batch(columns, names=list(self.conversions))

    def as_written(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Read columns with no change to their cells."""
        for cells in self.piece.read([self.positions[name] for name in names]):
            yield pa.record_batch(cells.columns, names=names)

    def place(self, row: int) -> str:
        return self.piece.place(row)

    def settled(self, spool: Spool) -> "FilePart":
        """Read the piece again, and keep the result."""
        return replace(self, kept=spool.keep(list(replace(self, kept=None).batches())), converted=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return FilePart, (self.piece, self.positions, self.conversions)


@dataclass(frozen=True)
class Excerpt(Source, Part):
    """One batch of a part, as a table of its own that still knows where its rows are.

    Attributes:
        carried: Other columns of the same rows, as the file has them.
    """

    batch: pa.RecordBatch
    part: Part
    start: int
    carried: Mapping[str, pa.Array]

    def parts(self) -> Sequence[Part]:
        return [self]

    def batches(self) -> Iterator[pa.RecordBatch]:
        yield self.batch

    def place(self, row: int) -> str:
        return self.part.place(self.start + row)


@dataclass(frozen=True)
class Findings:
    """What the first pass over a part found."""

    part: FilePart
    tallies: dict[str, Tally]
    rows: int
    notes: list[str]


def examine(part: FilePart, names: Sequence[str], request: Request, spool: Spool | None) -> Findings:
    """Tally some columns of text. With a spool, keep them: that is for a piece of one batch, and all its columns."""
    missing = frozenset(request.missing_words)
    as_text = {name for name, expected in request.expected.items() if expected.kind == "text"}
    tallies: dict[str, Tally] = {}
    notes: list[str] = []
    rows = 0
    for cells in part.piece.read([part.positions[name] for name in names]) if names else ():
        compact = []
        for name, column in zip(names, cells.columns, strict=True):
            array, tally = digest(column, cells.place, missing, name in as_text)
            compact.append(array)
            if name in tallies:
                tallies[name].add(tally)
            else:
                tallies[name] = tally
        rows, notes = rows + len(cells.numbers), notes + cells.notes
        if spool is not None:
            part = replace(part, kept=spool.keep([pa.record_batch(compact, names=names)]))
    return Findings(part, tallies, rows, notes)
