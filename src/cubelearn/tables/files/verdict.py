"""Settle how to read a column from the tally of all its cells, or say which cell stands in the way."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from cubelearn.errors import InputError
from cubelearn.tables.files import bulk
from cubelearn.tables.files.conversion import TIME, Conversion, Levels, Values
from cubelearn.tables.files.evidence import LEVELS, MISSING, Sort, Tally, digest
from cubelearn.tables.files.forms import Kind, form_of
from cubelearn.tables.files.request import Expected, Request
from cubelearn.tables.files.spelling import DateOrder, Mark, Spelling
from cubelearn.tables.files.words import MISSING as MISSING_WORDS
from cubelearn.tables.files.words import real_values, spelling_groups
from cubelearn.tables.phrases import listed, quoted

_MANY = 12  # Up to this many distinct numbers could be codes.


@dataclass
class Judge:
    """Reads the tallies of one table.

    Attributes:
        marks: The decimal marks that the table's columns of numbers show beyond doubt.
        notes: What a user should know about the verdicts.
        gaps: The spellings that were taken to mean missing.
    """

    request: Request
    delimiter: str
    marks: set[Mark]
    notes: list[str] = field(default_factory=list)
    gaps: set[str] = field(default_factory=set)

    def verdict(self, name: str, tally: Tally, numeric: bool, categorical: bool, is_target: bool) -> Conversion | None:
        """How to read a column of a table that no model has seen. None if it is empty."""
        if numeric:
            return self._numbers(name, tally, ("truth",))
        present = tally.counts.total() - tally.counts[MISSING]
        if present and tally.count("truth") == present and (tally.stored or not is_target):  # Labels stay as spelled.
            return self._values(tally, pa.bool_())
        if present and tally.count("time") == present and (tally.distinct > _MANY or tally.stored):
            return self._values(tally, TIME)
        if _holds(tally, "date", present, strict=not categorical):
            return self._dates(name, tally)
        if _holds(tally, "number", present, strict=not categorical) and not _is_code(tally):
            return self._numbers(name, tally, ())
        words = [example for sort, example in tally.examples.items() if sort.kind != "missing" and not sort.plain]
        if words and not categorical and 2 * sum(n for sort, n in tally.counts.items() if sort.plain) > present:
            place, text = words[0]
            self.notes.append(
                f"{quoted(name)}: read as text, as numbers mix with words such as {quoted(text)} ({place})."
            )
        return self._text(name, tally)

    def expected_verdict(self, name: str, tally: Tally, expected: Expected) -> Conversion:
        """How to read a column that a model knows."""
        if expected.kind == "text":
            stored = self.request.reading.spellings.get(name, Spelling())
            real = real_values((*expected.levels, expected.like))
            return Levels(expected.levels, real, self.request.missing_words, True, stored.decimal)
        if expected.kind == "date":
            return self._dates(name, tally)
        if expected.kind == "time":
            self._refuse_strays(name, tally, lambda sort: sort.kind == "time", "a time of day")
            return self._values(tally, TIME)
        return self._numbers(name, tally, ("truth", "answer") if expected.kind == "flag" else ("truth",))

    def _values(self, tally: Tally, kind: pa.DataType, spelling: Spelling | None = None) -> Values:
        self.gaps.update(level for level in tally.levels if form_of(level).kind == "missing")
        return Values(tally.stored or kind, spelling or Spelling(), self.request.missing_words)

    def _numbers(self, name: str, tally: Tally, others: tuple[Kind, ...]) -> Values:
        stored = self.request.reading.spellings.get(name, Spelling())
        unit = _unit(tally)
        if self.request.expected and unit and unit != stored.unit and (stored.unit or unit == "%"):
            unit = stored.unit
        if unit[:1].isalpha() and self.request.expected and not stored.unit:
            unit = "" if any(sort.kind == "number" and not sort.unit for sort in tally.counts) else unit
        decimal = self._decimal(name, tally, stored)
        wrong = "second" if decimal == "." else "first"

        def fits(sort: Sort) -> bool:
            if sort.kind != "number":
                return sort.kind in others
            return sort.side != wrong and (sort.unit == unit or (not sort.unit and unit != "%"))

        details = [f"a decimal {'point' if decimal == '.' else 'comma'}"] * any(s.side == wrong for s in tally.counts)
        details += [f"the unit {unit}"] * bool(unit)
        self._refuse_strays(
            name, tally, fits, " with ".join(["a number", " and ".join(details)]) if details else "a number"
        )
        if unit:
            self.notes.append(f"{quoted(name)}: read as numbers, without the {unit}.")
        elif stored.unit:
            self.notes.append(
                f"{quoted(name)}: the model's table had {stored.unit} here, so 12 is read as 12 {stored.unit}."
            )
        return self._values(tally, tally.number_type, Spelling(decimal=decimal, unit=unit))

    def _decimal(self, name: str, tally: Tally, stored: Spelling) -> Mark:
        """The user's word goes first, then the column's own cells, the other columns', the model's, and habit."""
        if mark := self.request.decimal or shown_mark(tally):
            return mark
        unclear = [sort for sort in tally.counts if sort.mark]
        foreign = self.marks == {","} and self.delimiter == "," and any(sort.mark == "." for sort in unclear)
        if len(self.marks) == 1 and not foreign:
            return next(iter(self.marks))
        if self.request.expected and self.delimiter in ("", self.request.reading.delimiter):
            return stored.decimal
        doubtful = [
            sort for sort in unclear if foreign or self.delimiter == ";" or (sort.mark == "," and self.delimiter != ",")
        ]
        if doubtful and not all(sort.unit in ("$", "£") for sort in doubtful):
            place, text = tally.examples[doubtful[0]]
            raise InputError(
                f"{place}: {quoted(text)} in column {quoted(name)} could have decimals or thousands, and no other "
                "cell settles it. Say which is the decimal mark, with --decimal point or --decimal comma."
            )
        if any(sort.mark == "," for sort in unclear):
            self.notes.append(f"{quoted(name)}: read commas as marking thousands. If not, use --decimal comma.")
        return "."

    def _dates(self, name: str, tally: Tally) -> Values:
        sides = _sides(tally, "date")
        order: DateOrder | None = self.request.dates
        if order is None and (sides["first"] or sides["second"]):
            order = "dmy" if sides["first"] >= sides["second"] else "mdy"
        order = order or self.request.reading.spellings.get(name, Spelling()).dates
        if order is None and sides["unclear"]:
            place, text = tally.examples[Sort("date", "unclear")]
            raise InputError(
                f"{place}: {quoted(text)} in column {quoted(name)} could have the day or the month first, and no "
                "other cell settles it. Say which, with --dates dmy or --dates mdy."
            )
        wrong = "first" if order == "mdy" else "second"
        what = f"a date with the {'month' if order == 'mdy' else 'day'} first" if sides[wrong] else "a date"
        self._refuse_strays(name, tally, lambda sort: sort.kind == "date" and sort.side != wrong, what)
        return self._values(tally, bulk.MOMENT, Spelling(dates=order))

    def _text(self, name: str, tally: Tally) -> Levels | None:
        real, declared = real_values(tally.levels), self.request.missing_words
        gaps = {level for level in tally.levels if level.lower() in MISSING_WORDS and level not in real}
        self.gaps |= gaps
        counts = {level: count for level, count in tally.levels.items() if level not in gaps and level not in declared}
        if not counts and tally.counts.total() == tally.counts[MISSING]:
            return None
        if kept := sorted(real.intersection(counts)):
            self.notes.append(
                f"{quoted(name)}: read {listed(kept)} as a value, like its others. If not, use --missing."
            )
        if len(tally.levels) > LEVELS:
            return Levels((), real, declared)
        groups = spelling_groups(counts)
        if merged := [f"{listed(group[1:])} as {quoted(group[0])}" for group in groups if len(group) > 1]:
            more = f"; and {len(merged) - 5} more" if len(merged) > 5 else ""
            self.notes.append(f"{quoted(name)}: read {'; '.join(merged[:5])}{more}.")
        return Levels(tuple(group[0] for group in groups) if merged else (), real, declared)

    def _refuse_strays(self, name: str, tally: Tally, fits: Callable[[Sort], bool], what: str) -> None:
        strays = [sort for sort in tally.examples if sort != MISSING and not fits(sort)]
        if not strays:
            return
        place, text = tally.examples[strays[0]]
        others = sum(tally.counts[sort] for sort in strays) - 1
        also = f", nor {'is 1 other cell' if others == 1 else f'are {others:,} other cells'}" if others else ""
        remedy = "" if self.request.expected else " If the column holds codes, use --categorical, or else --ignore."
        raise InputError(
            f"{place}: {quoted(text)} in column {quoted(name)} is not {what}{also}. "
            f"Correct it or, if it means that there is no value, pass it to --missing.{remedy}"
        )


def shown_marks(tallies: Iterable[Tally]) -> set[Mark]:
    """The decimal marks that columns of numbers show beyond doubt."""
    numeric = (tally for tally in tallies if tally.count("number") > 10 * tally.count("word"))
    return {mark for mark in map(shown_mark, numeric) if mark}


def shown_mark(tally: Tally) -> Mark | None:
    sides = _sides(tally, "number")
    if not sides["first"] and not sides["second"]:
        return None
    return "." if sides["first"] >= sides["second"] else ","


def _sides(tally: Tally, kind: Kind) -> Counter[str]:
    sides = Counter[str]()
    for sort, count in tally.counts.items():
        sides[sort.side] += count * (sort.kind == kind)
    return sides


def _unit(tally: Tally) -> str:
    """The unit of a column: a sign that many of its numbers have, or a word that most have."""
    units = Counter[str]()
    for sort, count in tally.counts.items():
        units[sort.unit] += count * (sort.kind == "number")
    unit = max((unit for unit in units if unit), key=lambda unit: units[unit], default="")
    needs_majority = unit[:1].isalpha() or unit == "%"
    return "" if needs_majority and 2 * units[unit] <= units.total() else unit


def _holds(tally: Tally, kind: Kind, present: int, strict: bool) -> bool:
    """Whether a column is one of numbers, or of dates. If `strict`, it is even with strays, which are then errors.

    `2, 4, more` are levels. Words among many distinct numbers are strays, as are very few words among any numbers.
    """
    unit = _unit(tally) if kind == "number" else ""
    if unit[:1].isalpha() and tally.distinct <= _MANY:  # Such as 2A and 3A.
        return False
    fitting = sum(count for sort, count in tally.counts.items() if sort.kind == kind and sort.unit in ("", unit))
    strays = present - fitting
    if not strays or not strict:
        return fitting > 0 and not strays
    if strays <= max(2, present // 100):
        return fitting >= 3 * strays
    words = sum(form_of(level).kind not in (kind, "missing") for level in tally.levels)
    measurements = kind == "date" or not tally.whole or words <= 3
    varied = tally.distinct > (2.5 * _MANY if tally.whole else min(_MANY, fitting // 2))
    return fitting > strays and varied and measurements


def _is_code(tally: Tally) -> bool:
    """Whether digits are labels: genotypes, postcodes or long identifiers, which reading as numbers would spoil."""
    if tally.digits < tally.count("number") or tally.digits < tally.counts.total() - tally.counts[MISSING]:
        return False
    if len(tally.widths) > 1:
        return tally.padded > max(1, tally.digits // 20) and max(tally.widths) > 2
    width = max(tally.widths)
    if tally.padded:
        return width > 2 or tally.distinct <= _MANY
    return width > 15 or (width > 4 and not tally.beyond_bits and tally.distinct > 2)


def read_settings(cells: Mapping[str, str], request: Request) -> dict[str, pa.Array]:
    """Read single cells that a user typed, each as the column of that name that a model expects."""
    judge, values = Judge(request, "", set()), {}
    for name, cell in cells.items():
        expected = request.expected[name]
        _, tally = digest(pa.array([cell]), lambda _: "On the command line", (), expected.kind == "text")
        values[name] = judge.expected_verdict(name, tally, expected)(pa.array([cell]))
    return values
