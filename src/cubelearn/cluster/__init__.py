"""Learning from rows that Dask workers read, pack and keep.

Estimators and learners come here by themselves when they are given a Dask array or frame. Dask is imported only then.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.tables import Source
    from cubelearn.tables.ingest import Survey

F = TypeVar("F", bound=Callable[..., Any])

__all__ = ["OnWorkers", "connect"]


@dataclass(frozen=True)
class OnWorkers:
    """A table, such as one from `open_table`, for the current Dask client's workers to read. Give it to `fit` as X."""

    source: "Source"


@contextmanager
def connect(scheduler: str | None = None, *, workers: int | None = None, threads: int | None = None) -> Iterator[Any]:
    """Give a Dask client, which fits use inside the `with` block.

    Args:
        scheduler: The address of a running scheduler.
        workers: Or how many worker processes to start here. They listen on loopback only, and end with the block.
        threads: The threads of each worker started here. By default they share out the cores.
    """
    if (scheduler is None) == (workers is None):
        raise InputError("Give either a scheduler's address or a number of workers to start, and not both.")
    if not find_spec("distributed"):
        raise InputError("A cluster needs Dask: pip install 'cubelearn[dask]'.")
    from cubelearn.cluster.connection import joined, started

    with joined(scheduler) if scheduler is not None else started(cast(int, workers), threads) as client:
        yield client


def is_dask(X: Any) -> bool:
    """Whether this is a Dask collection."""
    return hasattr(type(X), "__dask_graph__")


def survey(X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> "Survey":
    """Read a table once, as `tables.ingest.survey` does, but on the workers if its rows belong there."""
    if not (is_dask(X) or isinstance(X, OnWorkers)):
        from cubelearn.tables import ingest

        return ingest.survey(X, y, sample_weight, **options)
    from cubelearn.cluster.reading import survey_partitions

    return survey_partitions(X, y, sample_weight, **options)


def lazy(method: F) -> F:
    """Make an estimator's method of rows X answer a Dask collection with another, partition by partition."""

    @wraps(method)
    def dispatch(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if type(X) is np.ndarray or not is_dask(X):  # A failed look-up shows in the time for one row.
            return method(self, X, *args, **kwargs)
        from cubelearn.cluster.predicting import by_partition

        return by_partition(self, method.__name__, X, args, kwargs)

    return cast(F, dispatch)
