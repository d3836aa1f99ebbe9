"""Printing readings, and ranking the gaps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.measure import print_table
from benchmarks.speed.case import Case, Reading

HEADER = "Case", "Ours", "Peer", "Its time", "Speed-up", "MB", "Peer's MB", "Error", "Peer's error"
_ABSENT = Reading(math.nan, math.nan)
_SLOWEST = 10


class Result(NamedTuple):
    case: Case
    ours: Reading
    theirs: Reading

    @classmethod
    def of(cls, case: Case) -> "Result":
        return cls(case, case.ours(), case.theirs() if case.theirs else _ABSENT)

    @property
    def gap(self) -> float:
        """How many times faster we must become to meet the target."""
        return self.case.target * self.ours.seconds / self.theirs.seconds

    def cells(self) -> list[str]:
        case, ours, theirs = self
        times = [_time(ours.seconds), case.peer, _time(theirs.seconds), _figure(theirs.seconds / ours.seconds, "×")]
        sizes = [_figure(round(side.megabytes, 1)) for side in (ours, theirs)]
        return [case.name, *times, *sizes, _figure(ours.error), _figure(theirs.error)]


def print_gaps(results: Sequence[Result]) -> None:
    alone = sorted((each for each in results if not each.case.theirs), key=lambda each: -each.ours.seconds)
    rows = ((each.case.name, each.case.size, _time(each.ours.seconds)) for each in alone[:_SLOWEST])
    if alone:
        print_table("The slowest cases without a peer", ["Case", "Size", "Ours"], rows)
    behind = sorted((each for each in results if each.gap > 1), key=lambda each: -each.gap)
    rows = ((_figure(each.gap, "×"), f"{each.case.target}×", *each.cells()) for each in behind)
    title = f"Gaps, worst first: {len(behind)} of the {len(results) - len(alone)} cases with a peer miss their target"
    print_table(title, ["Gap", "Target", *HEADER], rows)


def _time(seconds: float) -> str:
    scale, unit = (1e6, " µs") if seconds < 1e-3 else (1e3, " ms") if seconds < 1 else (1, " s")
    return _figure(scale * seconds, unit)


def _figure(value: float, unit: str = "") -> str:
    return "" if math.isnan(value) else f"{value:{',.0f' if value >= 100 else '.3g'}}{unit}"
