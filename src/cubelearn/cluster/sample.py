"""The sample whose blocks stay on Dask workers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, TypeVar

import dask
import numpy as np

from cubelearn.bits import Block, LocalSample, Sample
from cubelearn.bits.sample import BLOCK_ROWS, add
from cubelearn.bits.spill import Spill
from cubelearn.cluster.tasks import current_client, each, gathered, reduced, worker_threads
from cubelearn.errors import InputError
from cubelearn.tables.ingest import even_blocks

B = TypeVar("B")
C = TypeVar("C")
T = TypeVar("T")


@dataclass(eq=False, repr=False)
class ClusterSample(Sample[B]):
    """Blocks in shards, one shard for each worker thread. A sum is one task for each shard.

    A shard is a future, so Dask makes it again from its source if its worker dies.

    Attributes:
        shards: Futures of lists of consecutive blocks.
        n_jobs: The threads that answer for a pilot, which is brought to this machine.
    """

    client: Any
    shards: Sequence[Any]
    rows: int
    columns: int
    n_jobs: int | None = None

    def sum(self, function: Callable[..., T], *args: Any) -> T:
        return reduced(self.client, add, each(self.client, _sum, self.shards, function, args))

    def map(self, function: Callable[..., C], *args: Any) -> "ClusterSample[C]":
        return ClusterSample(self.client, self._derived(_map, function, args), self.rows, self.columns, self.n_jobs)

    def merged(self: "ClusterSample[Block]") -> "LocalSample[Block]":
        whole = Block.stack(list(chain.from_iterable(gathered(self.client, self.shards))))
        return LocalSample([whole], self.rows, self.columns, self.n_jobs)

    def reblock(
        self: "ClusterSample[Block]", rows: int, function: Callable[..., Block], *args: Any
    ) -> "ClusterSample[Block]":
        return replace(self, shards=self._derived(_map_and_keep, function, args), rows=rows)

    def _derived(self, how: Callable[..., list[Any]], function: Callable[..., Any], args: tuple[Any, ...]) -> list[Any]:
        from distributed import wait

        shards = each(self.client, how, self.shards, function, args)
        # With two tasks waiting for one thread, Dask would hand one to another worker, and copy the shard there.
        wait(shards)
        gathered(self.client, [shard for shard in shards if shard.status in ("error", "cancelled")])
        return shards


class _Extent(NamedTuple):
    rows: int
    columns: int
    weighted: bool


def kept(blocks: Iterator[Block]) -> list[Block]:
    """Hold blocks within this process's memory budget."""
    return list(map(_spill().keep, blocks))


def sample_of(parts: Sequence[Any], n_jobs: int | None) -> Sample[Block]:
    """Make a sample from delayed lists of blocks. Its blocks are those that one machine would cut from these rows.

    Without a cluster, or with one block in all, the sample is a local one.
    """
    client = current_client()
    if client is None:
        parts = dask.compute(*parts)
        extents = list(map(_extent, parts))
    else:
        threads, parts = worker_threads(client), client.compute(list(parts))
        extents = gathered(client, each(client, _extent, parts))
    starts = [0, *accumulate(extent.rows for extent in extents)]
    rows, weighted = starts[-1], any(extent.weighted for extent in extents)
    widths = {extent.columns for extent in extents if extent.rows}
    if len(widths) != 1:
        raise InputError(f"The partitions differ in their columns: {sorted(widths)}." if rows else "There are no rows.")
    (columns,) = widths
    if client is None or rows <= BLOCK_ROWS:
        here = parts if client is None else gathered(client, parts)
        return LocalSample(_shard(0, 0, rows, weighted, *here), rows, columns, n_jobs, _spill().keep)
    return ClusterSample(client, _dealt(client, threads, parts, starts, weighted), rows, columns, n_jobs)


def _dealt(client: Any, threads: list[str], parts: Sequence[Any], starts: list[int], weighted: bool) -> list[Any]:
    """Start one shard of whole blocks on each thread, choosing the free thread that has most of its rows already."""
    blocks = -(-starts[-1] // BLOCK_ROWS)
    count, holders = min(blocks, len(threads)), client.who_has(parts)
    free, shards = list(threads), []
    for start, stop in pairwise(blocks * shard // count * BLOCK_ROWS for shard in range(count + 1)):
        shares = np.diff(np.clip(starts, start, stop))
        inside: list[int] = np.flatnonzero(shares).tolist()
        held = Counter[str]()
        for part in inside:
            for worker in holders.get(parts[part].key, ()):
                held[worker] += shares[part]
        free.remove(worker := max(free, key=held.__getitem__))
        arguments = starts[inside[0]], start, stop, weighted, *(parts[part] for part in inside)
        shards.append(client.submit(_shard, *arguments, workers=[worker], allow_other_workers=True, pure=False))
    return shards


@cache
def _spill() -> Spill:
    return Spill()


def _extent(blocks: list[Block]) -> _Extent:
    columns = blocks[0].bits.columns if blocks else 0
    return _Extent(sum(block.rows for block in blocks), columns, any(block.weight is not None for block in blocks))


def _shard(first: int, start: int, stop: int, weighted: bool, *parts: list[Block]) -> list[Block]:
    """Cut the rows from `start` to `stop` out of parts that begin at row `first`."""

    def pieces() -> Iterator[Block]:
        at = first
        for block in chain.from_iterable(parts):
            wanted = np.zeros(block.rows, bool)
            wanted[max(start - at, 0) : max(stop - at, 0)] = True
            at += block.rows
            if wanted.any():
                yield block if wanted.all() else block.select(wanted)

    return kept(
        replace(block, start=start + block.start, weight=block.weights if weighted else None)
        for block in even_blocks(pieces())
    )


def _sum(shard: list[Any], function: Callable[..., T], args: tuple[Any, ...]) -> T:
    return reduce(add, (function(block, *args) for block in shard))


def _map(shard: list[Any], function: Callable[..., T], args: tuple[Any, ...]) -> list[T]:
    return [function(block, *args) for block in shard]


def _map_and_keep(shard: list[Block], function: Callable[..., Block], args: tuple[Any, ...]) -> list[Block]:
    return kept(function(block, *args) for block in shard)
