"""One column's values, from whichever library, in one of two forms: numbers or labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cubelearn.arrays import Ints
from cubelearn.errors import InputError
from cubelearn.tables.columns import CALENDAR, number_text
from cubelearn.tables.limits import MAX_LEVELS

Scale: TypeAlias = Literal["number", "date", "time"]

YES = frozenset({"1", "true", "t", "yes", "y", "on", "present", "enabled", "positive", "pos", "high", "+"})
NO = frozenset({"0", "false", "f", "no", "n", "off", "absent", "disabled", "negative", "neg", "none", "low", "-"})
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class BadValue(InputError):
    """A value that cannot be used. Whoever knows the column's name and where the row lies adds them."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row


class BadType(InputError, TypeError):
    """An object that no table should hold. scikit-learn expects a TypeError."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """Booleans, integers or floats, NaN where missing. Dates and times are in seconds."""

    values: NDArray[Any]
    scale: Scale = "number"

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> NDArray[np.bool_]:
        """Which rows have no value."""
        return self.values != self.values

    def as_numbers(self, scale: Scale = "number") -> "Numbers":
        """The same values, which must be of this scale."""
        if scale != self.scale and not self.missing.all():
            raise BadValue(f"expected {scale}s, but it holds {self.scale}s.")
        return self

    def as_labels(self) -> "Labels":
        """Take each different value as a level."""
        values = self.values
        if values.size and values.min() >= 0 and (most := values.max()) < 128:
            codes: Ints = values.astype(np.int8)
            if values.dtype.kind != "f" or (codes == values).all():  # Codes already.
                return Labels(codes, np.arange(int(most) + 1).astype(values.dtype).tolist())
        levels, codes = np.unique(values, return_inverse=True)
        return Labels.of(codes, levels.tolist())


@dataclass(frozen=True, eq=False)
class Labels:
    """For each row an index into `levels`, or -1 where it is missing. A level need not occur.

    Attributes:
        ordered: Whether the user declared the order of the levels.
    """

    codes: Ints
    levels: Sequence[Any]
    ordered: bool = False

    @classmethod
    def of(cls, codes: Ints, levels: Sequence[Any], ordered: bool = False) -> "Labels":
        """Make labels in which blank text, None and NaN count as missing."""
        present = np.array([not _is_missing(level) for level in levels], dtype=bool)
        if not present.all():
            codes = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)[codes]
            levels = [level for level, kept in zip(levels, present, strict=True) if kept]
        return cls(codes, levels, ordered)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> NDArray[np.bool_]:
        """Which rows have no value."""
        return self.codes < 0

    @cached_property
    def texts(self) -> list[str]:
        """The levels as text."""
        return [level if type(level) is str else label_text(level) for level in self.levels]

    def lookup(self, table: Any, missing: Any, dtype: Any) -> NDArray[Any]:
        """Give each row its level's entry in `table`."""
        return np.array([*table, missing], dtype).take(self.codes)

    def places_among(self, known: Sequence[Any], unseen: int) -> list[int]:
        """Find each level among known ones. Where either side is not text, 1, "1.0", "01" and true are all one."""
        by_text = {label_text(level): place for place, level in enumerate(known)}
        places = [by_text.get(text, -1) for text in self.texts]
        if -1 in places:
            by_number = {parse_number(text): place for text, place in by_text.items()} | {None: -1}
            for at, level in enumerate(self.levels):
                if places[at] < 0 and not (isinstance(level, str) and isinstance(known[0], str)):
                    places[at] = by_number.get(parse_number(self.texts[at]), -1)
        return [unseen if place < 0 else place for place in places]

    def reject(self, problems: dict[int, str]) -> None:
        """Raise for the first row, if there is one, whose level has a problem."""
        if problems:
            for row in np.flatnonzero(np.isin(self.codes, list(problems)))[:1]:
                raise BadValue(problems[self.codes[row]], int(row))

    def as_labels(self) -> "Labels":
        """The same values."""
        return self

    def as_numbers(self, scale: Scale = "number") -> Numbers:
        """Read each level as a number, or as a date or time in ISO form."""
        numbers = [parse_number(text, scale) for text in self.texts]
        self.reject({at: f"{self.texts[at]!r:.60} is not a {scale}." for at, x in enumerate(numbers) if x is None})
        return Numbers(self.lookup(numbers, np.nan, np.float64), scale)


Values: TypeAlias = Numbers | Labels


def label_text(level: Any) -> str:
    """Spell a level so that 3, 3.0 and "3" are one."""
    if isinstance(level, bool | np.bool_):
        return "true" if level else "false"
    level = level.item() if isinstance(level, np.number) else level
    return number_text(level) if isinstance(level, int | float) else str(level)


def parse_number(text: str, scale: Scale = "number") -> float | None:
    """Read text in the plainest spelling of its scale, or give None."""
    try:
        if scale == "number":
            return _TRUTHS[text.lower()] if text.lower() in _TRUTHS else float(text)
        stamp = text if scale == "date" else f"1970-01-01T{text}"
        return float(_seconds(np.array([stamp], "datetime64[us]"))[0])
    except ValueError:
        return None


def read_values(column: Any) -> Values:
    """Read a one-dimensional NumPy array, Arrow array or pandas Series."""
    if isinstance(column, np.ndarray):
        return _from_numpy(column)
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return _from_arrow(column)
    dtype = column.dtype
    if dtype.name.startswith("period"):
        return read_values(column.dt.start_time)
    if dtype.name == "category":
        coded = column.array
        if len(coded.categories) > max(len(coded), MAX_LEVELS):
            coded = coded.remove_unused_categories().as_unordered()
        return Labels.of(coded.codes, coded.categories.tolist(), bool(coded.ordered))
    if isinstance(dtype, np.dtype):
        return _from_numpy(column.to_numpy())
    if hasattr(cells := column.array, "__arrow_array__") and dtype.kind != "O":
        return _from_arrow(pa.array(cells, from_pandas=True))
    return _from_objects(cells if hasattr(dtype, "storage") else np.asarray(cells))


def _from_numpy(array: NDArray[Any]) -> Values:
    kind = array.dtype.kind
    if kind in "biuf":
        return Numbers(np.ascontiguousarray(array))
    if kind in "Mm":
        seconds = _seconds(array)
        return Numbers(seconds.clip(CALENDAR[0] + 1, CALENDAR[1] - 1), "date") if kind == "M" else Numbers(seconds)
    if kind == "c":
        raise BadValue("Complex data not supported.")
    return _from_objects((array.astype(str) if kind == "S" else array).astype(object, copy=False))


def unchunked(array: Any) -> Any:
    """Give an Arrow column as one array, with no copy if it is in one piece."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _from_arrow(array: Any) -> Values:
    kind, types = array.type, pa.types
    if types.is_string_view(kind) or types.is_binary(kind) or types.is_large_binary(kind):
        array = array.cast(pa.large_string())
    array = unchunked(array)
    if types.is_string(array.type) or types.is_large_string(array.type):
        array = array.dictionary_encode()
    if types.is_dictionary(array.type):
        if len(array.dictionary) > max(len(array), MAX_LEVELS):  # A slice brings the whole table's levels along.
            array = array.dictionary_decode().dictionary_encode()
        codes = array.indices if array.type.index_type == pa.int32() else array.indices.cast(pa.int32())
        codes = (codes.fill_null(-1) if codes.null_count else codes).to_numpy()
        return Labels.of(codes, array.dictionary.to_pylist(), array.type.ordered)
    if types.is_time(kind):
        return Numbers(_floats(array.cast(pa.time64("ns")).cast(pa.int64())) / 1e9, "time")
    if types.is_null(kind) or types.is_decimal(kind) or (types.is_boolean(kind) and array.null_count):
        return Numbers(_floats(array))
    if not types.is_primitive(kind) or types.is_interval(kind):
        raise BadValue(f"it holds {kind}, but a column must hold numbers, text, dates or times.")
    return _from_numpy(array.to_numpy(zero_copy_only=False))


def _from_objects(array: Any) -> Values:
    try:
        typed = pa.array(array, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return _from_mixture(array)
    return _from_arrow(typed)


def _from_mixture(array: Any) -> Values:
    """Objects of several types are numbers if they all read as numbers, and labels if they are a few codes."""
    from pandas import isna

    index: dict[Any, int] = {}
    codes = np.full(len(array), -1)
    for row in np.flatnonzero(~isna(array)):
        if not isinstance(array[row], str | Real | Decimal | np.bool_ | date | time | timedelta):
            raise BadType(f"Each argument must be a string, a number or a date, not {type(array[row]).__name__}.")
        codes[row] = index.setdefault(array[row], len(index))
    labels = Labels.of(codes, list(index))
    numbers = sum(parse_number(text) is not None for text in labels.texts)
    words = len(labels.levels) - numbers
    return labels.as_numbers() if not words or numbers > max(10, words) else labels


def _floats(array: Any) -> NDArray[Any]:
    return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _seconds(array: NDArray[Any]) -> NDArray[Any]:
    ticks = array.astype(f"{array.dtype.kind}8[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / 1e6)


def _is_missing(level: Any) -> bool:
    return not level.strip() if isinstance(level, str) else level is None or level != level
