"""Parse a chunk of a text file into columns of text."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cubelearn.errors import InputError
from cubelearn.tables.files.dialect import Record
from cubelearn.tables.files.furniture import Grid, find_furniture
from cubelearn.tables.files.layout import Layout
from cubelearn.tables.files.pieces import Cells, Piece
from cubelearn.tables.files.spool import Stored
from cubelearn.tables.phrases import counted
from cubelearn.tables.values import unchunked

_MOST_PADDING = 10_000_000  # Cells added to short rows, in case they are titles or remarks.


@dataclass(frozen=True)
class Chunk(Piece):
    """Whole rows of a text file, in UTF-8.

    Attributes:
        keep_empty: Whether a row of bare delimiters among other rows is a row, as it is when each gets a prediction.
    """

    stored: Stored
    layout: Layout
    label: str
    first_line: int
    lines: int
    first: bool
    last: bool
    keep_empty: bool

    def read(self, columns: Sequence[int]) -> Iterator[Cells]:
        data = self.stored.read()
        grid = self._parse_regular(data) or self._parse_irregular(data)
        furniture = find_furniture(grid, self.layout.header, self.first, self.last, self.keep_empty)
        for row, count in grid.misfits.items():
            if row not in furniture:
                raise self._misfit(int(grid.lines[row]), count)
        chosen, lines = [grid.columns[index] for index in columns], grid.lines
        notes = [
            f"{self.label}, line {lines[row]}: left out {what}." for row, what in sorted(furniture.items()) if what
        ]
        if furniture:
            rows = np.delete(np.arange(len(lines)), list(furniture))
            taken = pa.array(rows)
            chosen, lines = [column.take(taken) for column in chosen], lines[rows]
        yield Cells(chosen, lines, f"{self.label}, line", notes)  # type: ignore[arg-type]

    def place(self, row: int) -> str:
        return next(self.read([])).place(row)

    def _parse_regular(self, data: bytes) -> Grid | None:
        """Parse with Arrow, if every line is one row of the right width."""
        delimiter, quote = self.layout.dialect.delimiter, self.layout.dialect.quote
        if self.lines * len(self.layout.names) > 2 * len(data):  # Mostly blank lines, which Arrow would fill out.
            return None
        quoted = quote.encode() in data
        if delimiter == " " and (data[:1] == b" " or any(gap in data for gap in (b"  ", b"\t", b"\n "))):
            return None
        if not delimiter.isascii() or (quoted and f"{delimiter} {quote}".encode() in data):
            return None
        if quoted and self.last and data.rstrip().rpartition(b"\n")[2].count(quote.encode()) % 2:
            return None
        names = [str(index) for index in range(len(self.layout.names))]
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(delimiter=delimiter, quote_char=quoted and quote, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != self.lines:
            return None
        columns = [unchunked(column) for column in table.columns]
        return Grid(columns, self.first_line + np.arange(self.lines), {}, lambda: _blank_lines(data))

    def _parse_irregular(self, data: bytes) -> Grid:
        """Parse row by row, which is slower, but knows each row's line and takes any width."""
        width, padding = len(self.layout.names), 0
        text = chain(io.StringIO(data.decode(), newline=None), ["\n"])  # An open quote swallows this blank line.
        records = self.layout.dialect.records(text, self.label, self.first_line)
        rows: list[list[str]] = []
        lines, misfits, blank = [], {}, set()
        for record, following in pairwise(chain(records, [Record(-1, [])])):
            cells, row = record.cells, len(rows)
            if cells and following.line != record.line + 1:
                self._check_quotes(record, closed=following.line >= 0)
            if len(cells) <= 1 and not record.filled and (not cells or width > 1):
                if following.line < 0 or (row - 1 in blank and width > 1):
                    continue
                blank.add(row)
            elif len(cells) < self.layout.required or "".join(cells[width:]).strip():
                misfits[row] = len(cells)
            padding += width - len(cells)
            if padding > _MOST_PADDING and row in misfits:
                raise self._misfit(self.first_line + record.line, len(cells))
            rows.append(cells if len(cells) == width else cells[:width] + [""] * (width - len(cells)))
            lines.append(self.first_line + record.line)
        columns = [pa.array(column, pa.string()) for column in (zip(*rows, strict=True) if rows else [()] * width)]
        return Grid(columns, np.array(lines), misfits, lambda: blank)

    def _check_quotes(self, record: Record, closed: bool) -> None:
        """A quote that opens by mistake swallows the rows up to the next, and may leave a row of the right width."""
        delimiter, gaps = self.layout.dialect.delimiter, self.layout.required - 1
        swallowed = delimiter != " " and any(
            "\n" in cell and cell.count(delimiter) == gaps * cell.count("\n") and gaps > 1 for cell in record.cells
        )
        if swallowed or not closed:
            raise InputError(
                f"{self.label}, line {self.first_line + record.line}: a quote opens and is not closed on that line, "
                "so the rows after it would be lost. Close or remove it."
            )

    def _misfit(self, line: int, count: int) -> InputError:
        width = len(self.layout.names) if count > len(self.layout.names) else self.layout.required
        cause = (
            "A cell is missing, and there is no telling which." if count < width else "Is a cell missing its quotes?"
        )
        return InputError(
            f"{self.label}, line {line} has {counted(count, 'field')}, but the table has {width}. "
            f"{cause} Mend or remove that line."
        )


def _blank_lines(data: bytes) -> set[int]:
    return {index for index, line in enumerate(data.splitlines()) if not line}
