"""Tasks over the partitions of a table, each with the same rows of its labels and weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import dask
import numpy as np

from cubelearn.cluster import OnWorkers, is_dask
from cubelearn.cluster.tasks import current_client, worker_threads
from cubelearn.errors import InputError
from cubelearn.tables import Part, Source


@dataclass(frozen=True)
class _Run(Source):
    members: Sequence[Part]

    def parts(self) -> Sequence[Part]:
        return self.members


@dataclass(frozen=True, eq=False)
class _Partition:
    """A piece of a table and of its vectors. As one object, Dask does not look inside it."""

    table: Any
    vectors: dict[str, Any]


class Partitions:
    """A Dask array or frame, or a table on workers, with vectors that have one value for each row.

    A vector is None, a column's name, a Dask array or series, or values in memory. Rows are matched by position.
    """

    def __init__(self, X: Any, **vectors: Any) -> None:
        self._names = {role: value for role, value in vectors.items() if value is None or isinstance(value, str)}
        given = {role: value for role, value in vectors.items() if role not in self._names}
        self._numbered = not isinstance(X, OnWorkers)
        if isinstance(X, OnWorkers):
            for role in given:
                raise InputError(f"With a table that workers read, {role} must be the name of one of its columns.")
            self._tasks = [dask.delayed(_Partition(run, {}), traverse=False) for run in _runs(X.source)]
        else:
            self._tasks = _aligned(whole_rows(X), given)

    def map(self, function: Callable[..., Any]) -> list[Any]:
        """Give, for each partition, the delayed `function(table, **vectors)`."""
        visit = dask.delayed(_Visit(function, self._names), traverse=False, pure=False)
        return [visit(task, number if self._numbered else None) for number, task in enumerate(self._tasks)]


def whole_rows(X: Any) -> Any:
    """Check that a Dask collection is a table, and cut it by rows only."""
    if getattr(X, "ndim", None) != 2:
        raise InputError(f"X must be a Dask array or frame of rows by columns, but it is {type(X).__name__} {X!r:.80}.")
    return X if hasattr(X, "columns") or X.numblocks[1] == 1 else X.rechunk({1: -1})


class _Visit:
    __name__ = "cubelearn-read"

    def __init__(self, function: Callable[..., Any], names: dict[str, Any]) -> None:
        self.function, self.names = function, names

    def __call__(self, partition: _Partition, number: int | None) -> Any:
        try:
            return self.function(partition.table, **self.names, **partition.vectors)
        except InputError as error:
            if number is None:
                raise
            raise InputError(f"In partition {number}: {error}") from None


def _runs(source: Source) -> list[Source]:
    """Deal a table's parts into one run for each worker thread, so that a worker keeps the rows that it reads."""
    client, parts = current_client(), source.parts()
    if client is None:
        raise InputError("There are no workers to read the table: use it inside `with cluster.connect(...)`.")
    count = max(1, min(len(parts), len(worker_threads(client))))
    return [_Run(parts[first:last]) for first, last in pairwise(len(parts) * run // count for run in range(count + 1))]


def _aligned(X: Any, vectors: dict[str, Any]) -> list[Any]:
    roles: tuple[str, ...] = ()
    if hasattr(X, "columns"):
        # One expression computes a shared shuffle once. Apart, each could put the rows in an order of its own.
        roles = tuple(role for role, value in vectors.items() if getattr(value, "divisions", None) == X.divisions)
        joint = X.map_partitions(
            _together,
            *(vectors[role] for role in roles),
            roles=roles,
            meta=X._meta,
            enforce_metadata=False,
            transform_divisions=False,
            align_dataframes=False,
        )
        tasks = joint.to_delayed()
    else:
        tasks = [dask.delayed(_together)(block, roles=()) for block in X.to_delayed().ravel()]
    others = {role: value for role, value in vectors.items() if role not in roles}
    sizes = _sizes(X) if others else ()
    for role, vector in others.items():
        pieces = _cut(role, vector, sizes)
        tasks = [dask.delayed(_with)(task, role, piece) for task, piece in zip(tasks, pieces, strict=True)]
    return tasks


def _together(table: Any, *vectors: Any, roles: tuple[str, ...]) -> _Partition:
    return _Partition(table, dict(zip(roles, vectors, strict=True)))


def _with(partition: _Partition, role: str, vector: Any) -> _Partition:
    return _Partition(partition.table, partition.vectors | {role: vector})


def _sizes(collection: Any) -> tuple[int, ...]:
    if not hasattr(collection, "chunks"):
        return tuple(collection.map_partitions(len).compute())
    if np.isnan(collection.shape[0]):
        return dask.compute(*map(dask.delayed(len), collection.to_delayed().ravel()))
    return collection.chunks[0]


def _cut(role: str, vector: Any, sizes: tuple[int, ...]) -> list[Any]:
    """Cut a vector into delayed pieces of the given sizes."""
    if np.ndim(vector) != 1:
        raise InputError(f"{role} must hold one value for each row, but it has {np.ndim(vector)} dimensions.")
    own = _sizes(vector) if is_dask(vector) else (len(vector),)
    if sum(own) != sum(sizes):
        raise InputError(f"X has {sum(sizes):,} rows, but {role} has {sum(own):,} values.")
    if not is_dask(vector):
        values = getattr(vector, "iloc", vector)
        return [dask.delayed(values[a:b], traverse=False) for a, b in pairwise([0, *accumulate(sizes)])]
    if own == sizes:
        return list(np.ravel(vector.to_delayed()) if hasattr(vector, "chunks") else vector.to_delayed())
    array = vector.copy().compute_chunk_sizes() if hasattr(vector, "chunks") else vector.to_dask_array(own)
    return list(array.rechunk((sizes,)).to_delayed())
