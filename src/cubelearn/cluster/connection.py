"""Joining a cluster, or starting a private one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from tempfile import TemporaryDirectory

import dask
from distributed import Client, LocalCluster

from cubelearn.bits.threads import thread_count
from cubelearn.errors import InputError
from cubelearn.tables.phrases import counted

logger = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_CONNECT = 10
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def joined(address: str) -> Iterator[Client]:
    """Connect to a scheduler whose workers run this version."""
    logger.info("Connecting to %s", address)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answered at {address} within {_SECONDS_TO_CONNECT} s. "
            "Check the address, and that `dask scheduler` runs there."
        ) from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{address!r} is not a scheduler's address, such as tcp://host:8786: {error}.") from error
    with client:
        ours = version("cubelearn")
        for worker, theirs in client.run(version, "cubelearn", on_error="return").items():
            if theirs != ours:
                has = f"cubelearn {theirs}" if isinstance(theirs, str) else "no cubelearn"
                raise InputError(f"The worker at {worker} has {has}. Install cubelearn {ours} on every worker.")
        yield client


@contextmanager
def started(workers: int, threads: int | None) -> Iterator[Client]:
    """Start worker processes that nothing outside this machine can reach, and that serve no web pages."""
    if workers < 1:
        raise InputError(f"A cluster needs at least one worker, not {workers}.")
    logger.info("Starting %s", counted(workers, "worker"))
    with (
        dask.config.set(_SETTINGS),
        TemporaryDirectory() as scratch,
        LocalCluster(
            n_workers=workers,
            threads_per_worker=max(1, thread_count(None) // workers) if threads is None else thread_count(threads),
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            memory_limit=0,  # Blocks spill by themselves, and Dask would count their mapped files as memory.
            local_directory=scratch,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
