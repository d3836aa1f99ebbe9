"""Tally how a column is written, piece by piece."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cubelearn.arrays import Ints
from cubelearn.tables.files import bulk, limits
from cubelearn.tables.files.dialect import long_cell
from cubelearn.tables.files.forms import Form, Kind, Side, form_of
from cubelearn.tables.files.spelling import Mark

LEVELS = 5_000  # More distinct values than these are identifiers, sequences or measurements, not levels.
_PROBE = 24
_UNITS = 20
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"

Place = Callable[[int], str]


class Sort(NamedTuple):
    """Cells that are alike for the purpose of reading them. `mark` is the point or comma in an unclear number."""

    kind: Kind
    side: Side = "both"
    unit: str = ""
    mark: str = ""

    @property
    def plain(self) -> bool:
        """Whether these are numbers with no unit."""
        return self.kind == "number" and not self.unit

    @classmethod
    def of(cls, form: Form) -> "Sort":
        unclear = form.kind == "number" and form.side == "unclear"
        return cls(form.kind, form.side, form.unit, ("," if "," in form.text else ".") if unclear else "")


NUMBER, MISSING, WORD = Sort("number"), Sort("missing"), Sort("word")


@dataclass(slots=True)
class Tally:
    """What some rows of a column hold.

    Attributes:
        examples: For each sort, in the order met, the place and text of a cell.
        levels: The rows with each clean spelling, as far as `LEVELS` of them. Bulk numbers are not listed.
        distinct: The most distinct numbers, dates or times in one piece.
        widths: The lengths of the cells that are digits alone.
        digits: How many cells those are. `padded` of them start with a needless zero.
        beyond_bits: Whether those cells have a digit other than 0 and 1.
        whole: Whether every number is a whole one, of at most `longest` characters.
        cast: Whether some cells were kept as values only, so that their text must be read again if it is needed.
        stored: The type that a Parquet file gives the column.
    """

    counts: Counter[Sort] = field(default_factory=Counter)
    examples: dict[Sort, tuple[str, str]] = field(default_factory=dict)
    levels: Counter[str] = field(default_factory=Counter)
    distinct: int = 0
    widths: set[int] = field(default_factory=set)
    digits: int = 0
    padded: int = 0
    beyond_bits: bool = False
    whole: bool = True
    longest: int = 0
    cast: bool = False
    stored: pa.DataType | None = None

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        for sort, example in other.examples.items():
            self.examples.setdefault(sort, example)
        if len(self.levels) <= LEVELS:
            self.levels.update(other.levels)
        self.distinct, self.longest = max(self.distinct, other.distinct), max(self.longest, other.longest)
        self.widths |= other.widths
        self.digits += other.digits
        self.padded += other.padded
        self.beyond_bits |= other.beyond_bits
        self.whole &= other.whole
        self.cast |= other.cast

    @property
    def number_type(self) -> pa.DataType:
        """A small type that holds every number."""
        if not self.whole or self.longest > 15:
            return pa.float64()
        return pa.int8() if self.longest <= 2 else pa.int32() if self.longest <= 9 else pa.int64()

    def count(self, kind: Kind) -> int:
        return sum(count for sort, count in self.counts.items() if sort.kind == kind)


def digest(cells: pa.Array, place: Place, missing: Collection[str], as_text: bool) -> tuple[pa.Array, Tally]:
    """Tally a column of text, and put it in a compact form: values where it is plainly written, else a dictionary."""
    if not as_text and len(cells):
        if (digits := bulk.read_digits(cells)) is not None:
            return digits, _digit_tally(digits, place)
        if plain := _digest_plain(cells, place, missing):
            return plain
    coded = pc.dictionary_encode(cells.fill_null("") if cells.null_count else cells)
    indices = coded.indices.to_numpy()
    lengths = np.diff(bulk.offsets_of(coded.dictionary))
    for index in np.flatnonzero(lengths > limits.CELL_LENGTH):
        if len(coded.dictionary[index].as_py()) > limits.CELL_LENGTH:
            raise long_cell(place(int(np.argmax(indices == index))))
    small = pa.int8() if len(lengths) < 128 else pa.int32()
    tally = _spelling_tally(coded.dictionary, indices, place, missing, as_text)
    return pa.DictionaryArray.from_arrays(coded.indices.cast(small), coded.dictionary, safe=False), tally


def stored_tally(kind: pa.DataType, rows: int, label: str) -> Tally:
    """The tally of a column whose type the file gives."""
    types = pa.types
    sort = Sort(
        "missing" if types.is_null(kind)
        else "truth" if types.is_boolean(kind)
        else "time" if types.is_time(kind)
        else "date" if types.is_date(kind) or types.is_timestamp(kind)
        else "number"
    )  # fmt: skip
    examples = {sort: (label, f"<{kind}>")}
    return Tally(Counter({sort: rows}), examples, distinct=rows, whole=types.is_integer(kind), longest=15, stored=kind)


def _digit_tally(digits: pa.Array, place: Place) -> Tally:
    tally = Tally(widths={1}, digits=len(digits), distinct=2, longest=1, cast=True)
    tally.counts[NUMBER] = len(digits)
    tally.examples[NUMBER] = place(0), str(digits[0])
    return tally


def _digest_plain(cells: pa.Array, place: Place, missing: Collection[str]) -> tuple[pa.Array, Tally] | None:
    """Try the bulk readers, if the first cells suggest that they will succeed."""
    probe = [form_of(cell or "") for cell in cells.slice(0, _PROBE).to_pylist()]
    kinds = {form.kind for form in probe if form.text not in missing} - {"missing"}
    if kinds not in ({"number"}, {"date"}) or any(
        form.unit or form.side == "unclear" for form in probe if form.kind == "date" or form.unit
    ):
        return None
    decimal: Mark = "," if any("," in form.text for form in probe) else "."
    codes, lengths = bulk.bytes_of(cells), np.diff(bulk.offsets_of(cells))
    tally, values = Tally(cast=True), None
    if kinds == {"number"} and lengths.min() and codes.min() > 32 and codes.max() <= 57:
        digits = codes.min() >= ord("0") and lengths.max() <= 15  # Integers are quicker to read.
        values = cells.cast(pa.int64()) if digits else bulk.read_numbers(cells, decimal)
    if values is None:
        cells, found = bulk.without_missing(cells)
        tally.levels.update(found)
        values = bulk.read_numbers(cells, decimal) if kinds == {"number"} else bulk.read_moments(cells)
    if values is None or lengths.max() > 400:
        return None
    first = next(row for row, form in enumerate(probe) if form.kind in kinds)
    tally.counts[MISSING] = values.null_count
    tally.distinct = len(pc.unique(values.slice(0, 512)))
    if kinds == {"date"}:
        tally.counts[Sort("date")] = len(values) - values.null_count
        tally.examples[Sort("date")] = place(first), probe[first].text
        return values, tally
    cells = cells.drop_null() if cells.null_count else cells
    rows = np.flatnonzero(values.is_valid()) if values.null_count else np.arange(len(values))
    _tally_numbers(tally, cells, lambda row: place(int(rows[row])), decimal, probe)
    return values.cast(tally.number_type, safe=False), tally


def _tally_numbers(tally: Tally, cells: pa.Array, place: Place, decimal: Mark, probe: list[Form]) -> None:
    """Tally cells that are all plain numbers. One that shows the decimal mark speaks for the others."""
    codes, offsets = bulk.bytes_of(cells), bulk.offsets_of(cells)
    lengths = np.diff(offsets)
    shown = Sort("number", "first" if decimal == "." else "second")
    sort, row = NUMBER, 0
    if any(Sort.of(form) == shown for form in probe):
        sort, row = shown, [Sort.of(form) for form in probe if form.kind == "number"].index(shown)
    elif (codes == ord(decimal)).any():
        marked = pc.match_substring(cells, decimal)
        clear = pc.and_not(marked, pc.match_substring_regex(cells, _GROUPED))
        sort = shown if clear.true_count else Sort("number", "unclear", "", decimal)
        row = pc.index(clear if clear.true_count else marked, True).as_py()
    tally.counts[sort] = len(cells)
    tally.examples[sort] = place(row), cells[row].as_py()
    tally.longest = int(lengths.max())
    tally.whole = sort == NUMBER and codes.max() <= 57
    if tally.whole:
        leading = codes[offsets[:-1] - offsets[0]]
        unsigned = leading >= 48
        tally.digits = int(np.count_nonzero(unsigned))
        tally.padded = int(np.count_nonzero((leading == 48) & (lengths > 1)))
        tally.widths = {int(lengths.min()), tally.longest}
        tally.beyond_bits = bool(codes.max() > 49)


def _spelling_tally(spellings: pa.Array, indices: Ints, place: Place, missing: Collection[str], as_text: bool) -> Tally:
    tally = Tally()
    counts = np.bincount(indices, minlength=len(spellings))
    if len(spellings) > LEVELS:
        probe = [form_of(cell) for cell in spellings.slice(0, 200).to_pylist()]
        if as_text or sum(form.kind == "word" for form in probe) > len(probe) // 2:  # No need to read each.
            tally.counts[WORD] = len(indices)
            word = next((index for index, form in enumerate(probe) if form.kind == "word"), 0)
            tally.examples[WORD] = place(int(np.argmax(indices == word))), probe[word].text
            tally.levels.update(spellings.slice(0, LEVELS + 1).to_pylist())
            return tally
    for index, (cell, count) in enumerate(zip(spellings.to_pylist(), counts.tolist(), strict=True)):
        form = form_of(cell)
        sort = MISSING if form.text in missing else Sort.of(form)
        if sort not in tally.counts and len(tally.counts) > _UNITS and sort.unit:
            sort = WORD
        if sort not in tally.counts:
            tally.examples[sort] = place(int(np.argmax(indices == index))), form.text
        tally.counts[sort] += count
        if len(tally.levels) <= LEVELS:
            tally.levels[form.text] += count
        tally.distinct += sort.kind in ("number", "date", "time")
        if sort.kind == "number":
            _tally_number(tally, form, count)
    return tally


def _tally_number(tally: Tally, form: Form, count: int) -> None:
    text = form.text
    tally.longest = max(tally.longest, len(text))
    if text.isascii() and text.isdigit():
        tally.widths.add(len(text))
        tally.digits += count
        tally.padded += count * (text[0] == "0" and len(text) > 1)
        tally.beyond_bits |= bool(text.strip("01"))
    elif not text.removeprefix("-").isdigit():
        tally.whole = False
