"""Inputs that may not be what their user meant. A name decides nothing about a model, but it is worth a remark."""

import re
from collections.abc import Collection, Iterator

from cubelearn.tables import Column, Encoding

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ERRORS = frozenset({"std", "stdev", "stddev", "stderr", "sd", "se", "sem", "sigma", "err", "error", "uncertainty"})
_QUALIFIERS = frozenset({"standard", "dev"})
_DATES = frozenset({"date", "datetime", "dob", "timestamp"})
# A spreadsheet's numbers for the first days of 1920 and of 2100.
_SERIAL_DAYS = (7306, 73051)


def hints(encoding: Encoding, target: str, chosen: Collection[str]) -> Iterator[str]:
    """Remark on the numeric inputs, but for those that the user has `chosen` by name."""
    for column in encoding.columns:
        if column.kind != "number" or column.name in chosen:
            continue
        words = _words(column.name)
        if _is_error(column, words - _words(target)):
            yield (
                f"Warning: {column.name!r} is used as an input, so predictions will need it. If it is the error of "
                f"{target!r}, pass it as --error-column, or leave it out with --ignore."
            )
        elif words & _DATES and all(_SERIAL_DAYS[0] <= float(x) < _SERIAL_DAYS[1] for x in column.examples):
            yield (
                f"{column.name!r} is read as numbers. If these are a spreadsheet's dates, format them as dates and "
                "save the file again: thresholds will then print as dates."
            )


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORDS.findall(name)}


def _is_error(column: Column, words: set[str]) -> bool:
    """`std` and `fitness_se` may be the target's error, but `dose_sd` is that of something else."""
    return bool(words & _ERRORS) and words <= _ERRORS | _QUALIFIERS and float(column.examples[0]) >= 0
