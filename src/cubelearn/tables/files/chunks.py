"""Cut a text file into chunks of whole rows, which threads or workers parse independently."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from cubelearn.errors import InputError
from cubelearn.tables.files import limits
from cubelearn.tables.files.decoding import Text
from cubelearn.tables.files.dialect import DELIMITERS, Dialect, find_dialect
from cubelearn.tables.files.layout import Layout, find_layout
from cubelearn.tables.files.parsing import Chunk
from cubelearn.tables.files.pieces import File
from cubelearn.tables.files.request import Request
from cubelearn.tables.files.spool import FileRange, Spool

CHUNK_BYTES = 8 * limits.MEGABYTE
_CHUNK_LINES = 1 << 17
_STEP_BYTES = 1 << 18  # Scanned at once: little enough to stay in the processor's cache.
_TAIL_BYTES = 1 << 16  # The last chunk is at least this long, so that it holds all that stands below the table.
_HEAD_BYTES = 1 << 17
_LINE_END = re.compile(rb"[\r\n]")


def open_text(text: Text, path: Path | None, request: Request, spool: Spool, dialect: Dialect | None = None) -> File:
    """Find the table in a text, and its chunks. Only what cannot be read again from `path` goes to the spool."""
    window = _Window(text)
    lines = window.head()
    dialect = dialect or find_dialect(lines, request.sought, text.label)
    layout = find_layout(lines, dialect, request.sought, text.label)
    window.drop(len("".join(lines[: layout.start]).encode()))
    chunks = list(_chunks(window, layout, path, spool, keep_empty=bool(request.expected)))
    several = len(layout.names) > 1
    form = [DELIMITERS.get(dialect.delimiter, repr(dialect.delimiter)) if several else "one column"]
    form += [] if text.encoding in (None, "utf-8") else [str(text.encoding)]
    form += [] if layout.header else ["no header"]
    written = layout.header or [""] * len(layout.names)
    return File(
        text.label,
        layout.names,
        chunks,
        ", ".join(form),
        headed=bool(layout.header),
        delimiter=dialect.delimiter if several else "",
        unnamed=frozenset(name for name, cell in zip(layout.names, written, strict=True) if not cell),
        notes=layout.notes,
    )


class _Window:
    """The text from some position on, read as far as has been asked."""

    def __init__(self, text: Text) -> None:
        self.text, self.blocks = text, iter(text)
        self.data, self.position, self.line = bytearray(), 0, 1

    def fill(self, size: int) -> bool:
        """Read until there are `size` bytes, and say whether there are."""
        while len(self.data) < size and (block := next(self.blocks, None)) is not None:
            self.data += block
        return len(self.data) >= size

    def rows(self, size: int, quote: bytes) -> tuple[int, bool]:
        """Where whole rows of about `size` bytes end, and whether the text ends there too."""
        if self.fill(size + _TAIL_BYTES) and not _LINE_END.search(self.data, 0, size - 1):
            size = limits.LINE_BYTES
        return (self.row_end(size, quote), False) if self.fill(size + _TAIL_BYTES) else (len(self.data), True)

    def drop(self, size: int) -> None:
        """Move on by whole lines, and count them. The last line of all may have no end."""
        codes = np.frombuffer(self.data, np.uint8, size)
        feeds = codes == ord("\n")
        self.line += int(np.count_nonzero(feeds[:-1])) + (size > 0)
        if self.data.find(b"\r", 0, size) >= 0:
            self.line += int(np.count_nonzero((codes[:-1] == ord("\r")) > feeds[1:]))
        del codes
        del self.data[:size]
        self.position += size

    def head(self) -> list[str]:
        """Enough whole lines to find the header in."""
        more = self.fill(limits.MEGABYTE)
        if more and self.data.count(b"\n") + self.data.count(b"\r") < 20:
            more = self.fill(3 * limits.LINE_BYTES)
        size = self.line_end(len(self.data)) if more else len(self.data)
        lines: list[str] = []
        total = 0
        for line in islice(io.TextIOWrapper(io.BytesIO(self.data[:size]), "utf-8", newline=""), limits.HEADER_LINE):
            if len(line) > limits.LINE_BYTES:
                raise self.long_line(len(lines))
            lines.append(line)
            total += len(line)
            if total > _HEAD_BYTES and len(lines) >= 12:
                break
        if not lines:
            raise InputError(f"{self.text.label} is empty.")
        return lines

    def line_end(self, size: int) -> int:
        """The end of the last whole line within `size` bytes."""
        end = self.data.rfind(b"\n", 0, size) + 1 or self.data.rfind(b"\r", 0, size - 1) + 1
        if not end:
            raise self.long_line(0)
        return end

    def row_end(self, size: int, quote: bytes) -> int:
        """The same, but outside quotes. A stray quote upsets the count, so the search back is a short one."""
        last = end = self.line_end(size)
        if self.data.find(quote, 0, end) < 0:
            return end
        inside = np.count_nonzero(np.frombuffer(self.data, np.uint8, end) == quote[0]) % 2
        newline = self.data[end - 1 : end]
        while inside and end > max(0, last - 4 * limits.CELL_LENGTH):
            before = self.data.rfind(newline, 0, end - 1) + 1
            inside, end = (inside + self.data.count(quote, before, end)) % 2, before
        return last if inside or not end else end

    def long_line(self, ahead: int) -> InputError:
        return InputError(
            f"{self.text.label}, line {self.line + ahead} is longer than the limit of "
            f"{limits.LINE_BYTES // limits.MEGABYTE} MB. A table has one row on each line."
        )


def _chunks(window: _Window, layout: Layout, path: Path | None, spool: Spool, keep_empty: bool) -> Iterator[Chunk]:
    size = CHUNK_BYTES * min(6, 1 + len(layout.names) // 1000)  # Each column of each chunk has a fixed cost.
    step, quote = min(size, _STEP_BYTES), layout.dialect.quote.encode()
    first, last = True, False
    while not last:
        start, line, offset = window.position, window.line, window.text.offset
        copy = bytearray() if path is None or offset is None else None
        while not last and window.position - start < size and window.line - line < _CHUNK_LINES:
            end, ends_text = window.rows(step, quote)
            if window.text.offset != offset:  # From here on the text is not the file's own bytes.
                break
            if copy is not None:
                copy += window.data[:end]
            window.drop(end)
            last = ends_text
        if length := window.position - start:
            stored = FileRange(path, offset + start, length) if path and offset is not None else spool.put(copy or b"")
            yield Chunk(stored, layout, window.text.label, line, window.line - line, first, last, keep_empty)
            first = False
