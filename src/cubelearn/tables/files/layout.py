"""Where a table starts in a text file, and what its columns are called."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from cubelearn.errors import InputError
from cubelearn.tables.files.dialect import DELIMITERS, Dialect, Record, check_width, usual_width
from cubelearn.tables.files.forms import form_of
from cubelearn.tables.files.words import clean, name_key
from cubelearn.tables.phrases import quoted

_EVIDENCE_ROWS = 30
_EVIDENCE_COLUMNS = 300


@dataclass(frozen=True)
class Layout:
    """The shape of a text file's table.

    Attributes:
        header: The header's cells as written, or nothing if there is no header.
        required: The cells that a row must have. Those after them have no name.
        start: The number of lines before the first row.
    """

    dialect: Dialect
    names: tuple[str, ...]
    header: tuple[str, ...]
    required: int
    start: int
    notes: tuple[str, ...]


def find_layout(lines: Sequence[str], dialect: Dialect, sought: Sequence[str], label: str) -> Layout:
    """Find the header: the first row with the most sought names or, failing that, one that is unlike the rest."""
    records = [record for record in dialect.records(lines, label, 1) if not record.blank]
    if not records or not "".join(lines).strip("".join(DELIMITERS) + "\r\n"):
        raise InputError(f"{label} is empty.")
    check_width(max(len(record.cells) for record in records), label)
    width, _ = usual_width(records)
    if width == 1:
        _refuse_quoted_lines(records, sought, label)
    top = _first_full_row(records)
    head = _row_with_names(records, sought, top, width)
    guessed = head is None
    if guessed:
        head = _row_unlike_the_rest(records, top)
    if head is None:
        first = records[top]
        width = max(width, len(first.cells))
        required = max(_reach(record.cells) for record in records[top:])
        notes = _skipped(records[:top], label)
        return Layout(dialect, unique_names([""] * width), (), min(width, required), first.line, notes)

    header, body = records[head], records[head + 1 :]
    cells = [clean(cell) for cell in header.cells]
    if cells[0] == "#" and len(cells) == width + 1:  # As numpy.savetxt writes a header.
        del cells[0]
    elif cells[0].startswith("# ") and cells[0] not in sought and head == top - 1:
        cells[0] = cells[0][2:]
    if _has_row_names(header, body, dialect, lines[header.line]):
        cells.insert(0, "")
    required = _reach(cells)
    if body and not any("".join(record.cells[len(cells) :]).strip() for record in body):
        cells += [""] * (width - len(cells))
    above = records[head - 1] if head and records[head - 1].line == header.line - 1 else None
    groups = above.cells if above and above.filled > 1 and not above.remark else []
    notes = _skipped(records[:head], label)
    if guessed:
        notes += (f"{label}, line {header.line + 1}: read as the header.",)
    last, named = header, cells
    if body and _holds_units(body[0], body[1:]):
        last = body[0]
        notes += (f"{label}, line {last.line + 1}: left out a row of units or second names.",)
        if not groups:
            repeated = {cell for cell, count in Counter(cells).items() if count > 1 or not cell}
            pairs = zip_longest(cells, map(clean, last.cells[: len(cells)]), fillvalue="")
            named = [f"{cell} {under}".strip() if cell in repeated else cell for cell, under in pairs]
    start = last.line + 1 + sum(cell.count("\n") for cell in last.cells)
    return Layout(dialect, unique_names(named, groups), tuple(cells), required, start, notes)


def unique_names(cells: Sequence[str], groups: Sequence[str] = ()) -> tuple[str, ...]:
    """Name every column. A repeated name takes the name of the group above it or else a number."""
    counts, group, names = Counter(cells), "", []
    for index, cell in enumerate(cells):
        above = clean(groups[index]) if index < len(groups) else ""
        group = above or group  # A merged cell leaves those to its right empty.
        names.append(f"{group} {cell}".strip() if cell and counts[cell] > 1 else cell or above or f"column {index + 1}")
    taken, uses = set(names), Counter[str]()
    for index, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            names[index] = f"{name} ({uses[name]})"
    return tuple(names)


def _reach(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def _skipped(records: Sequence[Record], label: str) -> tuple[str, ...]:
    if not records:
        return ()
    first, last = records[0].line + 1, records[-1].line + 1
    return (f"{label}, {f'line {first}' if first == last else f'lines {first} to {last}'}: left out, above the table.",)


def _first_full_row(records: Sequence[Record]) -> int:
    """Titles and remarks fill few cells, and with words."""
    typical = sorted(record.filled for record in records)[len(records) // 2]
    width, _ = usual_width(records)
    for index, record in enumerate(records):
        values = len(record.cells) >= width and any(form_of(cell).measured for cell in record.cells)
        apart = index + 1 < len(records) and records[index + 1].line > record.line + 1
        short = len(record.cells) < width - (not apart)
        if not record.remark and (values or (2 * record.filled > typical and not short)):
            return index
    return 0


def _row_with_names(records: Sequence[Record], sought: Sequence[str], top: int, width: int) -> int | None:
    keys = set(map(name_key, sought))
    best, most = None, 0
    for index, record in enumerate(records if keys else ()):
        if _follows_data(records, index, top, width) or (most == len(keys) and index > top):
            break
        if len(record.cells) >= width - 1 and (record.filled > 1 or index >= top):
            found = len(keys.intersection(name_key(cell.removeprefix("# ")) for cell in set(record.cells)))
            if found > most or (found == most > 0 and index == top):  # A full row goes before a caption.
                best, most = index, found
    return best


def _follows_data(records: Sequence[Record], index: int, top: int, width: int) -> bool:
    """Whether several full rows stand right above this one, so that a name in it is a value that looks like one."""
    above = records[max(top, index - 4) : index]
    touching = len(above) == 4 and above[0].line == records[index].line - 4
    return touching and width > 2 and all(len(row.cells) == width and 2 * row.filled > width for row in above)


def _columns(records: Sequence[Record], count: int) -> list[list[str]]:
    rows = [record.cells for record in records[:_EVIDENCE_ROWS]]
    return [[row[index] for row in rows if index < len(row)] for index in range(min(count, _EVIDENCE_COLUMNS))]


def _is_measured(cells: Sequence[str]) -> bool:
    forms = [form for form in map(form_of, cells) if form.kind != "missing"]
    return bool(forms) and sum(form.kind in ("number", "date", "time") for form in forms) >= 0.8 * len(forms)


def _over_numbers(record: Record, below: Sequence[Record]) -> tuple[list[str], list[str]]:
    """A row's cells that stand over columns of numbers or dates, and its other cells."""
    over: tuple[list[str], list[str]] = [], []
    for cell, column in zip(record.cells, _columns(below, len(record.cells)), strict=False):
        over[not _is_measured(column)].append(cell)
    return over


def _row_unlike_the_rest(records: Sequence[Record], top: int) -> int | None:
    first, below = records[top], records[top + 1 :]
    if not below:
        return None
    forms = [form_of(cell) for cell in _over_numbers(first, below[1:] or below)[0]]
    words = sum(form.kind == "word" or (form.kind == "number" and form.unit[:1].isalpha()) for form in forms)
    if any(form_of(cell).unit[:1].isalpha() for cell in below[0].cells[:_EVIDENCE_COLUMNS]):
        words = sum(form.kind == "word" for form in forms)
    if _counts_up(first.cells) and not _counts_up(below[0].cells):  # As pandas writes an array.
        return top
    if forms:
        return top if 2 * words > len(forms) else None
    columns = _columns(below, len(first.cells))
    repetitive = [cell in column for cell, column in zip(first.cells, columns, strict=False) if _repeats(column)]
    return top if len(repetitive) > 2 and not any(repetitive) else None


def _counts_up(cells: Sequence[str]) -> bool:
    cells = cells[1:] if not cells[0] else cells
    return len(cells) > 2 and all(cell == str(index) for index, cell in enumerate(cells))


def _repeats(column: Sequence[str]) -> bool:
    return len(column) >= 4 * len(set(column)) > 4


def _holds_units(record: Record, below: Sequence[Record]) -> bool:
    """Whether a row has only words over the numbers. One word alone could be a slip in a real row, so it needs more."""
    over_numbers, others = _over_numbers(record, below)
    forms = [form_of(cell) for cell in over_numbers]
    if not forms or any(form.kind not in ("word", "missing") for form in forms):
        return False
    words = sum(form.kind == "word" for form in forms)
    bare = all(not cell.strip() or cell.strip()[0] in "([-" for cell in others)
    dashes = any(form.text == "-" for form in forms) and len(record.cells) > 1
    return words > 1 or (bare and (dashes or (words == 1 and len(record.cells) > 1)))


def _has_row_names(header: Record, body: Sequence[Record], dialect: Dialect, line: str) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    return (
        (dialect.delimiter != "," or line.startswith('"'))
        and len({record.cells[0] for record in body}) == len(body) > 0
        and all(len(record.cells) == len(header.cells) + 1 for record in body[:-1] or body)
        and any(record.cells[-1].strip() for record in body)
        and not header.remark
    )


def _refuse_quoted_lines(records: Sequence[Record], sought: Sequence[str], label: str) -> None:
    cells = [record.cells[0] for record in records[:_EVIDENCE_ROWS]]
    if set(map(name_key, sought)) & set(map(name_key, cells)):
        return
    for delimiter, name in DELIMITERS.items():
        if delimiter != " " and all(delimiter in cell for cell in cells):
            raise InputError(
                f"{label} has only one column, because each whole line is one cell in quotes, such as "
                f"{quoted(cells[0])}. A spreadsheet saves that after opening a file without splitting it at its "
                f"{name}. Use the original file, or split the column (Data > Text to Columns) and save again."
            )
