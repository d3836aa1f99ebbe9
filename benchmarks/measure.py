"""Timing, peak memory, and tables of results."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import psutil


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """Give a call's result and its wall-clock seconds."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def best_time(call: Callable[[], Any], repeats: int = 3) -> float:
    """Give the fastest of some calls, after one that warms up."""
    call()
    return min(timed(call)[1] for _ in range(repeats))


def peak_memory(call: Callable[[], Any]) -> tuple[Any, float, float]:
    """Give a call's result, its seconds, and the most megabytes that it added to the resident set."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result, seconds = timed(call)
    finally:
        done.set()
        watcher.join()
    return result, seconds, (max(sizes) - sizes[0]) / 1e6


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print Markdown, each row as soon as it is ready."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
