"""What one cell could be."""

from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from cubelearn.tables.files.dates import read_date, read_time
from cubelearn.tables.files.numerals import read_number
from cubelearn.tables.files.words import ANSWERS, MISSING_NUMBER, TRUTHS, clean

Kind: TypeAlias = Literal["missing", "number", "date", "time", "truth", "answer", "word"]
Side: TypeAlias = Literal["both", "first", "second", "unclear"]


class Form(NamedTuple):
    """A cell, read under each of two conventions: a decimal point or comma, the day first or the month first."""

    text: str
    kind: Kind
    first: float | None = None
    second: float | None = None
    unit: str = ""

    @property
    def side(self) -> Side:
        """Which conventions the cell fits. It is unclear if it fits both, with different values, as `1,234` does."""
        if self.first == self.second:
            return "both"
        return "second" if self.first is None else "first" if self.second is None else "unclear"

    def value(self, second: bool) -> float | None:
        """The value under one convention or, if the cell does not fit that, under the other."""
        return self.second if self.first is None or (second and self.second is not None) else self.first

    @property
    def measured(self) -> bool:
        """Whether this is a number, a date or a time, as no name of a column is likely to be."""
        return self.kind in ("number", "date", "time") and not self.unit[:1].isalpha()


def form_of(cell: str) -> Form:
    """Read a cell in every way that fits."""
    return _form_of(cell) if len(cell) <= 500 else Form(clean(cell), "word")


@lru_cache(maxsize=1 << 14)
def _form_of(cell: str) -> Form:
    text = clean(cell)
    lower = text.lower()
    if lower in MISSING_NUMBER:
        return Form(text, "missing")
    if lower in TRUTHS:
        return Form(text, "truth", TRUTHS[lower], TRUTHS[lower])
    if lower in ANSWERS:
        return Form(text, "answer", ANSWERS[lower], ANSWERS[lower])
    point, comma, unit = read_number(text)
    if point is not None or comma is not None:
        return Form(text, "number", point, comma, unit)
    if (dates := read_date(text)) != (None, None):
        return Form(text, "date", *dates)
    seconds = read_time(text)
    return Form(text, "word") if seconds is None else Form(text, "time", seconds, seconds)
