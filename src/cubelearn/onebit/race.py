"""Running searches on threads against a clock."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Event, Lock

from cubelearn.arrays import Words
from cubelearn.onebit.system import Search


class Race:
    """Searches taken in order by a few threads, and the best weights that they have met.

    A search that finds a solution stops only those after it. The first solution in that order therefore wins, on any
    number of threads.
    """

    def __init__(self, searches: Iterator[Search], violations: int, weights: Words) -> None:
        self._searches = enumerate(searches)
        self._best = (violations, -1, weights)
        self._lock = Lock()
        self._over = Event()

    def run(self, deadline: float, threads: int) -> Words:
        """Return the best weights, at `deadline` on the monotonic clock if none solves the system before.

        The caller's thread only waits, so neither a long step nor compiling can hold it past the deadline.
        """
        pool = ThreadPoolExecutor(threads)
        try:
            workers = [pool.submit(self._work) for _ in range(threads if time.monotonic() < deadline else 0)]
            left = None if deadline == math.inf else max(0.0, deadline - time.monotonic())
            for worker in wait(workers, left, FIRST_EXCEPTION).done:
                worker.result()
            return self._best[2]
        finally:
            self._over.set()
            pool.shutdown(wait=False)

    def _work(self) -> None:
        while True:
            with self._lock:
                place, search = next(self._searches, (0, None))
            if search is None or self._needless(place):
                return
            for violations, weights in search:
                with self._lock:
                    if (violations, place) < self._best[:2]:
                        self._best = (violations, place, weights.copy())
                if self._needless(place):
                    return

    def _needless(self, place: int) -> bool:
        return self._over.is_set() or self._best[:2] <= (0, place)
