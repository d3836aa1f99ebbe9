"""From a table's summary to its encoding: what each column is, and which are left out. The target plays no part."""

from collections import Counter
from collections.abc import Collection
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from cubelearn.checks import whole
from cubelearn.errors import InputError
from cubelearn.tables.categories import ordinal_column, text_column
from cubelearn.tables.columns import Column, Expansion
from cubelearn.tables.encoding import Encoding, Unused
from cubelearn.tables.histogram import Histogram
from cubelearn.tables.limits import MAX_BITS, MAX_DISTINCT, MAX_LEVELS
from cubelearn.tables.summary import Summary
from cubelearn.tables.tally import Tally
from cubelearn.tables.thresholds import numeric_column
from cubelearn.tables.values import parse_number

CONSTANT, EMPTY, ROW_NUMBER = "constant", "empty", "row number"

# A column, the sites that it stands for, or the reason to leave it out.
_Choice: TypeAlias = Column | tuple[Expansion, list[Column]] | str


def choose_encoding(
    summary: Summary, thresholds: int, categorical: Collection[str] = (), keep: Collection[str] = ()
) -> Encoding:
    """Decide on every column's bits.

    Args:
        summary: Of all the training rows.
        thresholds: The most for one numeric column.
        categorical: Columns whose values are levels, whatever they look like.
        keep: Columns to use even if they look like identifiers or free text.
    """
    whole("The number of thresholds", thresholds)
    for name in sorted({*categorical, *keep}.difference(summary.names)):
        raise InputError(f"There is no input column named {name!r}.")
    # A weight counts as so many rows, unless the weights are too small to mean that.
    once = min(1.0, summary.weight / summary.rows)
    only_flags = all(_is_flag(profile) for profile in summary.profiles.values())
    varies, mostly_set = (summary.ones > 0) & (summary.zeros > 0), summary.ones > 1.000004 * summary.zeros

    def choose(index: int, name: str) -> _Choice:
        profile = summary.profiles.get(index)
        if profile is None:
            return Column(name, fill=int(mostly_set[index])) if only_flags or varies[index] else CONSTANT
        if not profile.present:
            return EMPTY
        if isinstance(profile, Tally):
            return _choose_text(name, profile, once, name in categorical, name in keep)
        if profile.low.size == 1 and not profile.missing:
            return Column(name, fill=int(profile.low[0])) if only_flags else CONSTANT
        if summary.exported and len(summary.names) > 1 and name not in keep and _counts_rows(profile, once):
            return ROW_NUMBER
        return numeric_column(name, profile, thresholds)

    return _assemble(summary, [choose(index, name) for index, name in enumerate(summary.names)])


def _assemble(summary: Summary, choices: list[_Choice]) -> Encoding:
    columns, expansions, unused = [], [], []
    for index, choice in enumerate(choices):
        if isinstance(choice, Column):
            columns.append(choice)
        elif isinstance(choice, str):
            unused.append(Unused(summary.names[index], index, choice))
        else:
            expansions.append(choice[0])
            columns.extend(choice[1])
    if sum(expansion.kind == "mutations" for expansion in expansions) > 1 or _names_clash(columns, expansions):
        columns = [replace(c, name=f"{c.source}:{c.name}") if c.source is not None else c for c in columns]
    encoding = Encoding(tuple(columns), tuple(expansions), tuple(unused), summary.named)
    if encoding.width > MAX_BITS:
        raise InputError(f"The columns come to {encoding.width:,} bits, and the limit is {MAX_BITS:,}: use fewer.")
    return encoding


def _names_clash(columns: list[Column], expansions: list[Expansion]) -> bool:
    return bool(expansions) and len({column.name for column in columns}) < len(columns)


def _is_flag(profile: Histogram | Tally) -> bool:
    if isinstance(profile, Tally) or profile.missing or profile.scale != "number" or not 0 < profile.low.size <= 2:
        return False
    return {*profile.low, *profile.high} <= {0, 1}


def _counts_rows(histogram: Histogram, once: float) -> bool:
    """Say whether a column numbers its rows: whole numbers, each seen once, with few gaps.

    A short run that starts elsewhere than at 0 or 1 is more likely years or doses.
    """
    if histogram.scale != "number" or not histogram.whole or histogram.missing:
        return False
    rows, first = histogram.present / once, histogram.low[0]
    if rows < (30 if first in (0, 1) else 200) or np.abs(histogram.low).max() > 2**53:
        return False
    density = rows / (histogram.high[-1] - first + 1)
    distinct = (histogram.weight <= 1.000001 * once * (histogram.high - histogram.low + 1)).all()
    return bool(distinct) and density >= (0.98 if histogram.shift else 0.5)  # Coarse buckets can hide repeats.


def _choose_text(name: str, tally: Tally, once: float, categorical: bool, keep: bool) -> _Choice:
    levels, missing = tally.levels, tally.missing > 0
    if levels is not None and len(levels) == 1 and not missing:
        return CONSTANT
    if levels and 1 < len(tally.order) <= MAX_LEVELS:
        return ordinal_column(name, tally.order, levels, missing)
    distinct, unaligned = MAX_DISTINCT if levels is None else len(levels), False
    if not categorical:
        sites = tally.sites
        if expanded := tally.mutations.expand(name, tally.present) or sites.expand(name, distinct, missing):
            return expanded
        unaligned = sites.resembles(distinct)
    if levels is None:
        if categorical or keep:
            raise InputError(f"Column {name!r} has over {MAX_DISTINCT:,} levels, which is the limit: group them.")
        return f"over {MAX_DISTINCT:,} different values"
    if not (categorical or keep) and (reason := _unrepeated(levels, once, tally.present)):
        return "sequences of unequal length" if unaligned else reason
    return text_column(name, levels, missing, once)


def _unrepeated(levels: Counter[str], once: float, present: float) -> str | None:
    """Name the kind of text whose values say nothing about other rows, if this is such."""
    if len(levels) < 10:
        return None
    single = sum(weight for weight in levels.values() if weight < 1.5 * once) / present
    if single >= 0.5 and sum(text.count(" ") for text in levels) >= 3 * len(levels):
        return "free text"
    if single < 0.9:
        return None
    decimals = sum("." in text and parse_number(text) is not None for text in levels)
    return "numbers stored as text" if decimals > len(levels) / 2 else "identifier"
