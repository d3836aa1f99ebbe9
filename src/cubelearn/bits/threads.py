"""Running work on threads. Pools are made per call, so none outlives a fork."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from numbers import Integral
from threading import Lock
from typing import Any, ClassVar, TypeVar

from numba import config
from threadpoolctl import ThreadpoolController

from cubelearn.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs`: None or -1 is every core that this process may use, -2 all but one, and so on."""
    cores: int = config.NUMBA_DEFAULT_NUM_THREADS
    if n_jobs is None:
        return cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}: give a number of threads, or None for all cores.")
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def thread_map(function: Callable[[T], R], items: Iterable[T], n_jobs: int | None = None) -> Iterator[R]:
    """Yield `function(item)` for each item, in order, with only a few results in memory at once."""
    threads = thread_count(n_jobs)
    rest = iter(items)
    first = list(islice(rest, min(threads, 2)))
    if len(first) < 2:
        yield from map(function, chain(first, rest))
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(first, rest):
            pending.append(pool.submit(function, item))
            if len(pending) >= 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """The limit is one for the whole process, so the first user sets it and the last lifts it."""

    lock: ClassVar = Lock()
    users: ClassVar[int] = 0
    limiter: ClassVar[Any] = None


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its rounding then does not depend on the cores, nor do its threads fight ours."""
    with _BlasLimit.lock:
        if not _BlasLimit.users:
            _BlasLimit.limiter = _blas().limit(limits=1)
        _BlasLimit.users += 1
    try:
        yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.users -= 1
            if not _BlasLimit.users:
                _BlasLimit.limiter.restore_original_limits()
