"""How one side of a case is read, so that neither side pays for warming up."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from numba.core.event import install_recorder

from benchmarks.measure import peak_memory, timed
from benchmarks.speed.case import Reading

# Any call but a slow one is repeated, until it has had so many seconds, and its best time is kept.
_SLOW, _PATIENCE = 1.0, 0.25
_MOST_CALLS = 500


def warm(call: Callable[[], Any]) -> tuple[Any, Reading]:
    """Give a call's result and reading. A call that imported a module or loaded a kernel does not count."""
    modules = len(sys.modules)
    with install_recorder("numba:compiler_lock") as compiling:
        result, seconds, megabytes = peak_memory(call)
    if compiling.buffer or len(sys.modules) > modules:
        del result
        result, seconds, megabytes = peak_memory(call)
    times = [seconds]
    while len(times) < _MOST_CALLS and sum(times) < (_PATIENCE if times[1:] else _SLOW):
        del result  # The next call then gets the same pages. Ones never touched before are slow on a virtual machine.
        result, seconds = timed(call)
        times.append(seconds)
    return result, Reading(min(times), megabytes)


def side(prepare: Callable[..., Any], *arguments: Any) -> Callable[[], Reading]:
    """Make a side from a function that sets it up, untimed.

    `prepare` gives the call to time, or that call and a function from its result to its error.
    """
    return partial(_read, prepare, arguments)


def _read(prepare: Callable[..., Any], arguments: tuple) -> Reading:
    prepared = prepare(*arguments)
    call, error = prepared if isinstance(prepared, tuple) else (prepared, lambda _: math.nan)
    result, reading = warm(call)
    return reading._replace(error=float(error(result)))
