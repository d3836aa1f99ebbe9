"""Running functions on a cluster, and bringing small results back."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import reduce
from typing import Any
from uuid import uuid4

import cloudpickle  # type: ignore[import-untyped]
import dask

from cubelearn.errors import InputError

# The most results that one task, or the client, combines.
_FAN_IN = 16
_SECONDS_FOR_A_WORKER = 30


def current_client() -> Any:
    """Give the Dask client in use, or None if Dask computes in this process."""
    try:
        from distributed import get_client

        return get_client()
    except (ImportError, ValueError):
        return None


def worker_threads(client: Any) -> list[str]:
    """List each worker's address once for each of its threads, taking the workers in turn."""
    if not client.nthreads():
        try:
            client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
        except TimeoutError:
            address = client.scheduler.address
            raise InputError(f"The scheduler at {address} has no workers. Start some: dask worker {address}") from None
    threads = sorted(client.nthreads().items())
    return [worker for _, worker in sorted((turn, worker) for worker, count in threads for turn in range(count))]


def each(client: Any, function: Callable[..., Any], futures: Sequence[Any], *args: Any) -> list[Any]:
    """Start `function(value, *args)` beside the value of each future."""
    name = f"cubelearn-{uuid4().hex}"
    return client.map(_Call(function, args), futures, key=[(name, number) for number in range(len(futures))])


def gathered(client: Any, futures: Sequence[Any]) -> list[Any]:
    """Wait for results, and fetch them."""
    with _naming(client):
        return client.gather(list(futures))


def reduced(client: Any, combine: Callable[[Any, Any], Any], futures: Sequence[Any]) -> Any:
    """Combine results in their order, by a tree, so that only a few reach the client."""
    while len(futures) > _FAN_IN:
        runs = [futures[first : first + _FAN_IN] for first in range(0, len(futures), _FAN_IN)]
        futures = [client.submit(_fold, combine, *run, pure=False) for run in runs]
    return reduce(combine, gathered(client, futures))


def computed(combine: Callable[[Any, Any], Any], tasks: Sequence[Any]) -> Any:
    """Compute delayed values and combine them in their order, on the cluster if there is one."""
    client = current_client()
    if client is None:
        return reduce(combine, dask.compute(*tasks))
    worker_threads(client)  # With no worker, the tasks would wait for ever.
    return reduced(client, combine, client.compute(list(tasks)))


class _Call:
    """A function with its later arguments, as bytes that the scheduler need not open.

    They must not be keywords of `Client.map`, which keeps a large one under its name, where calls would collide.
    """

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.pickled = cloudpickle.dumps((function, args))

    def __call__(self, value: Any) -> Any:
        function, args = pickle.loads(self.pickled)
        return function(value, *args)


def _fold(combine: Callable[[Any, Any], Any], *values: Any) -> Any:
    return reduce(combine, values)


@contextmanager
def _naming(client: Any) -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    scheduler = getattr(client.scheduler, "address", "its address")
    try:
        yield
    except KilledWorker as error:
        raise InputError(
            f"Workers kept dying on the same rows, the last at {error.last_worker.address}. "
            "They may lack memory: add workers, or use smaller partitions."
        ) from error
    except (CancelledError, CommClosedError) as error:
        raise InputError(f"Lost the connection to the scheduler at {scheduler}.") from error
