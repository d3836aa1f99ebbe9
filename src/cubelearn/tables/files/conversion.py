"""Turn a column's cells into values, once it is settled how they are written."""

from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from cubelearn.tables.columns import number_text
from cubelearn.tables.files import bulk
from cubelearn.tables.files.evidence import LEVELS
from cubelearn.tables.files.forms import form_of
from cubelearn.tables.files.spelling import Spelling
from cubelearn.tables.files.words import MISSING, clean, fold, level_key

TEXT = pa.dictionary(pa.int32(), pa.string())
TIME = pa.time64("us")
_UNTIDY = r"^\s|\s$|\s\s|[^!-~ ]|^'"


@dataclass(frozen=True)
class Values:
    """Reads numbers, flags, dates or times. Every cell is known to fit.

    Attributes:
        missing: The user's spellings of missing. One that is a number stands for that value, however it is written.
    """

    type: pa.DataType
    spelling: Spelling = field(default_factory=Spelling)
    missing: tuple[str, ...] = ()

    def __call__(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(cells.type) or pa.types.is_string(cells.type):
            coded = pc.dictionary_encode(cells)
            cells = self._read(coded.dictionary).take(coded.indices)
        if cells.type != self.type:
            cells = cells.cast(self.type, safe=False)
        if self.missing and (pa.types.is_integer(self.type) or pa.types.is_floating(self.type)):
            forms = (form for form in map(form_of, self.missing) if form.kind == "number")
            codes = [form.value(self.spelling.decimal == ",") for form in forms]
            gaps = pc.is_in(cells.cast(pa.float64(), safe=False), pa.array(codes, pa.float64()))
            cells = pc.if_else(gaps, None, cells)
        return cells

    def _read(self, spellings: pa.Array) -> pa.Array:
        temporal = pa.types.is_temporal(self.type)
        if len(spellings) > LEVELS and not temporal:
            values = bulk.read_numbers(bulk.without_missing(spellings)[0], self.spelling.decimal)
            if values is not None:
                return values
        second = self.spelling.dates == "mdy" if temporal else self.spelling.decimal == ","
        forms = map(form_of, spellings.to_pylist())
        numbers = [None if form.text in self.missing else form.value(second) for form in forms]
        values = pa.array(numbers, pa.float64())
        if not temporal:
            return values
        ticks = pc.round(pc.multiply(values, 1e6)).cast(pa.int64())
        return ticks.cast(TIME if pa.types.is_time(self.type) else bulk.MOMENT)


@dataclass(frozen=True)
class Levels:
    """Reads text.

    Attributes:
        levels: The spelling to give each level that is known.
        real: The spellings of missing that are values in this column.
        by_value: Whether `1.0` is the level `1`.
    """

    levels: tuple[str, ...] = ()
    real: frozenset[str] = frozenset()
    missing: tuple[str, ...] = ()
    by_value: bool = False
    decimal: str = "."

    @property
    def type(self) -> pa.DataType:
        return TEXT

    def __call__(self, cells: pa.Array) -> pa.Array:
        if cells.null_count == len(cells):
            return pa.nulls(len(cells), TEXT)
        coded = pc.dictionary_encode(cells)
        spellings = coded.dictionary.cast(pa.string())
        if len(spellings) > LEVELS and not self.levels and not self.missing:
            levels = self._tidy(spellings)
        else:
            levels = pa.array([self._level(cell) for cell in spellings.to_pylist()], pa.string())
        merged = pc.dictionary_encode(levels)
        return pa.DictionaryArray.from_arrays(merged.indices.take(coded.indices), merged.dictionary, safe=False)

    def _tidy(self, spellings: pa.Array) -> pa.Array:
        """Read many distinct values, of which few need any change."""
        suspect = pc.or_(
            pc.match_substring_regex(spellings, _UNTIDY), pc.is_in(pc.ascii_lower(spellings), pa.array(sorted(MISSING)))
        )
        changed = [self._level(cell) for cell in spellings.filter(suspect).to_pylist()]
        return pc.replace_with_mask(spellings, suspect, pa.array(changed, pa.string()))

    def _level(self, cell: str) -> str | None:
        if cell in self._exact:
            return cell
        text = clean(cell)
        if text in self._exact:
            return text
        if text in self.missing or (text.lower() in MISSING and text not in self.real):
            return None
        if not self.levels:
            return text
        level = self._by_key.get(level_key(text, self._folded))
        if level is None and self.by_value and (form := form_of(text)).kind == "number" and not form.unit:
            level = self._by_number.get(number_text(form.value(self.decimal == ",") or 0.0))
        return text if level is None else level

    @cached_property
    def _exact(self) -> frozenset[str]:
        return frozenset(self.levels)

    @cached_property
    def _folded(self) -> frozenset[str]:
        return frozenset(fold(clean(level)) for level in self.levels)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {level_key(clean(level), self._folded): level for level in reversed(self.levels)}

    @cached_property
    def _by_number(self) -> dict[str, str | None]:
        """The level with each value, or None where two have it, as `01` and `1` do."""
        found: dict[str, str | None] = {}
        for level, form in zip(self.levels, map(form_of, self.levels), strict=True):
            if form.kind == "number" and form.first is not None and not form.unit and abs(form.first) < 1e15:
                key = number_text(form.first)
                found[key] = None if key in found else level
        return found


Conversion = Values | Levels
