"""Choosing the cases, and reading them in turn."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import suppress

from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table
from benchmarks.speed import commands, encoding, estimators, files, fourier, games, kernels, onebit, results
from benchmarks.speed.case import Case
from benchmarks.speed.ranking import HEADER, Result, print_gaps

_PARTS = estimators, encoding, files, results, kernels, games, fourier, onebit, commands
_KEY = """Calls run on one thread, and commands on all cores.
MB is the peak that a call adds to the resident set, or a command's whole peak.
A fit's error is 1 − R² or the log loss, on fresh rows.
A gap is the factor by which a case misses its target speed-up."""


def run(sizes: Sequence[str], only: Sequence[str], skip: Sequence[str], listing: bool) -> None:
    cases = [case for size in sizes for part in _PARTS for case in part.cases(size)]
    cases = [case for case in cases if _matches(case, only) and not _matches(case, skip)]
    if not cases:
        raise SystemExit("No case matches. `python -m benchmarks speed --list` names them all.")
    if listing:
        print("\n".join(f"{case.size:10}{case.name}" for case in cases))
        return
    found: list[Result] = []

    def rows(size: str) -> Iterator[list[str]]:
        for case in cases:
            if case.size == size:
                found.append(Result.of(case))
                yield found[-1].cells()

    print(_KEY)
    gc.freeze()  # Each reading starts with a collection, which need not walk the imported modules.
    with threadpool_limits(1), suppress(KeyboardInterrupt):  # Ctrl-C ranks the cases so far.
        for size in dict.fromkeys(case.size for case in cases):
            print_table(f"Speed on {size} inputs", HEADER, rows(size))
    print_gaps(found)


def _matches(case: Case, phrases: Sequence[str]) -> bool:
    return any(all(word in case.name.lower() for word in phrase.lower().split()) for phrase in phrases)
