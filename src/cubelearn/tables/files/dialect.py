"""How a text file separates and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cubelearn.errors import InputError
from cubelearn.tables.files import limits
from cubelearn.tables.files.words import name_key
from cubelearn.tables.limits import MAX_COLUMNS

# Of several that fit, the first is taken: commas and spaces also occur inside cells.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_HINT = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)


class Record(NamedTuple):
    """The cells of one row, and the index of the line where it starts."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def remark(self) -> bool:
        """Whether the row starts as a comment or a code fence does."""
        return bool(self.cells) and self.cells[0].startswith(("#", "```", "//"))


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'

    def records(self, lines: Iterable[str], label: str, first_line: int) -> Iterator[Record]:
        """Split lines, which keep their ends, into rows. A blank line is a row of no cells."""
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote, skipinitialspace=True)
        line = 0
        try:
            for cells in reader:
                yield Record(line, cells)
                line = reader.line_num
        except csv.Error as error:
            raise long_cell(f"{label}, line {first_line + line}") from error


def long_cell(place: str) -> InputError:
    return InputError(
        f"{place}: a cell is longer than the limit of {limits.CELL_LENGTH:,} characters, or a quote is never closed."
    )


def check_width(width: int, label: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{label} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def usual_width(records: Iterable[Record]) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of rows that have it. Titles do not count."""
    widths = [len(record.cells) for record in records if not (record.blank or record.remark)]
    counts = Counter(widths[min(len(widths) // 2, 50) :])
    if not counts:
        return 0, 0.0
    width = max(counts, key=lambda width: (counts[width], width))
    return width, counts[width] / counts.total()


def find_dialect(lines: Sequence[str], sought: Sequence[str], label: str) -> Dialect:
    """The dialect that shows most of the sought names in one row and, after that, gives rows of one width."""
    quote = _find_quote("".join(lines[:200]))
    if hint := _HINT.fullmatch(lines[0]):
        return Dialect(hint[1], quote)
    check_width(1 + max(line.count(delimiter) for line in lines for delimiter in DELIMITERS if delimiter != " "), label)
    keys = set(map(name_key, sought))
    text = "".join(lines)

    def merit(dialect: Dialect) -> tuple[int, bool, bool, float]:
        try:
            records = list(dialect.records(lines, label, 1))
        except InputError:  # Under the wrong delimiter, a wide row is one long cell.
            return -1, False, False, 0.0
        width, share = usual_width(records)
        rows = [record.cells for record in records if len(record.cells) >= width - 1][:20] if keys else []
        held = ((len(keys.intersection(map(name_key, set(cells)))), len(cells) == width) for cells in rows)
        found, aligned = max(held, default=(0, False))
        if dialect.delimiter == " " and share < 0.8:  # Words of a sentence, which could hold a name by chance.
            return 0, False, False, 0.0
        return found, aligned and found > 0, width > 1, min(share, 0.8)

    candidates = [Dialect(delimiter, quote) for delimiter in DELIMITERS if delimiter in text or delimiter == "\t"]
    return max(candidates, key=merit)


def _find_quote(text: str) -> str:
    """Single quotes are quotes only where nearly all of them stand at the edges of cells, and no double ones do."""
    if "'" not in text or re.search(r'(?:^|[,;|\t\r]) ?"', text, re.MULTILINE):
        return '"'
    pairs = len(re.findall(r"(?<![^,;|\s])'[^'\r\n]*'(?![^,;|\s])", text))
    return "'" if 2 * pairs >= 0.9 * text.count("'") else '"'
