"""Timing, peak memory, and tables of results."""

import ctypes
import gc
import math
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

_PROCESS = Path("/proc/self")
# A process's peak starts at the size of its parent, so a bare interpreter stands between us and the one measured.
_LAUNCHER = """
import os, sys, time
quiet, start = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)], time.perf_counter()
child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """Give a call's result and its wall-clock seconds."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def peak_memory(call: Callable[[], Any]) -> tuple[Any, float, float]:
    """Give a call's result, its seconds, and the most megabytes that it added to the resident set (NaN off Linux).

    Freed memory goes back to the system first. Otherwise the call would reuse what earlier ones left, and add nothing.
    """
    if sys.platform != "linux":
        return *timed(call), math.nan
    gc.collect()
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    (_PROCESS / "clear_refs").write_text("5")  # Resets the high-water mark.
    before = _high_water()
    return *timed(call), max(0.0, _high_water() - before)


def _high_water() -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", (_PROCESS / "status").read_text())[1]) * 1024 / 1e6


def python_process(*arguments: object, **options: Any) -> tuple[float, float]:
    """Run Python with these arguments, and give its seconds and peak megabytes. `options` go to `subprocess.run`."""
    words = list(map(str, arguments))
    done = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *words], capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"python {' '.join(words)} failed:\n{done.stderr}")
    seconds, size = map(float, done.stdout.split())
    return seconds, size / 1e6


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print Markdown, each row as soon as it is ready."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
