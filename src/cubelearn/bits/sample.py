"""The seam between learners and rows: a learner hands over a function of one block, and gets back its sum."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from cubelearn.arrays import Bools
from cubelearn.bits.block import Block
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.matrix import BitMatrix
from cubelearn.bits.threads import thread_map
from cubelearn.errors import InputError

B = TypeVar("B")
C = TypeVar("C")
T = TypeVar("T")

# Fixed, and not set by the number of threads: sums then round the same way on any machine.
BLOCK_ROWS = 1 << 16


def add(a: Any, b: Any) -> Any:
    """Add two blocks' results: tuples place by place, and anything else by its own `+`, which joins lists."""
    if isinstance(a, tuple):
        parts = [add(x, y) for x, y in zip(a, b, strict=True)]
        return type(a)(*parts) if hasattr(a, "_fields") else tuple(parts)
    return a + b


class Sample(ABC, Generic[B]):
    """Rows in blocks, wherever those are kept. There is always at least one block, and any may be empty.

    The functions given to a sample are pure and defined at module level, since they may run in another process, and
    run again there after a failure. What they return for a sum does not grow with the rows.
    """

    rows: int
    columns: int

    @staticmethod
    def of(
        bits: BitMatrix,
        y: Any,
        weight: Any = None,
        *,
        error: Any = None,
        group: Any = None,
        n_jobs: int | None = None,
    ) -> "LocalSample[Block]":
        """Make a sample of rows in memory. Rows of weight zero are left out."""
        y = np.asarray(y)
        whole = Block(
            bits,
            np.ascontiguousarray(y, y.dtype if y.dtype.kind == "u" else np.float64),
            None if weight is None else np.ascontiguousarray(weight, np.float64),
            None if error is None else np.ascontiguousarray(error, np.float64),
            group,
        )
        for name, values in (("y", y), ("weight", whole.weight), ("error", whole.error), ("group", group)):
            if values is not None and values.shape != (bits.rows,):
                raise InputError(f"There are {bits.rows:,} rows, but {name} has shape {values.shape}.")
        if whole.weight is not None and not whole.weight.all():
            whole = whole.select(whole.weight != 0)
        return LocalSample(whole.chunks(BLOCK_ROWS), whole.rows, bits.columns, n_jobs)

    @abstractmethod
    def sum(self, function: Callable[..., T], *args: Any) -> T:
        """Add up `function(block, *args)` over the blocks, in their order."""

    @abstractmethod
    def map(self, function: Callable[..., C], *args: Any) -> "Sample[C]":
        """Give the sample whose blocks are `function(block, *args)`: state for the same rows, kept beside them."""

    @abstractmethod
    def merged(self: "Sample[Block]") -> "Sample[Block]":
        """Give the same rows as a single block."""

    @abstractmethod
    def reblock(self, rows: int, function: Callable[..., Block], *args: Any) -> "Sample[Block]":
        """As `map`, for new blocks that hold `rows` rows in all."""

    def sums(self, function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Yield `sum(function, *job)` for each job."""
        return (self.sum(function, *job) for job in jobs)

    def where(self: "Sample[Block]", test: Callable[..., Bools], *args: Any) -> "Sample[Block]":
        """Keep the rows for which `test(block, *args)` is true."""
        starts, rows = {}, 0
        for start, count in self.sum(_count_kept, test, args):
            starts[start] = rows
            rows += count
        return self.reblock(rows, _keep, test, args, starts)

    def thin(self: "Sample[Block]", rows: int, seed: int = 0) -> "Sample[Block]":
        """Give about `rows` random rows, or all if there are no more, as one block. Partitioning plays no part."""
        return (self if rows >= self.rows else self.where(drawn, rows / self.rows, seed)).merged()


@dataclass(eq=False, repr=False)
class LocalSample(Sample[B]):
    """A sample on this machine, answered by a pool of threads.

    Attributes:
        keep: Called on each new block of rows. It may return a copy that lies outside memory.
    """

    blocks: Sequence[B]
    rows: int
    columns: int
    n_jobs: int | None = None
    keep: Callable[[Block], Block] | None = None

    def sum(self, function: Callable[..., T], *args: Any) -> T:
        return reduce(add, self._each(function, args))

    def sums(self, function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        if len(self.blocks) > 1:
            return super().sums(function, jobs)
        return thread_map(lambda job: function(self.blocks[0], *job), jobs, self.n_jobs)

    def map(self, function: Callable[..., C], *args: Any) -> "LocalSample[C]":
        return LocalSample(list(self._each(function, args)), self.rows, self.columns, self.n_jobs, self.keep)

    def merged(self: "LocalSample[Block]") -> "LocalSample[Block]":
        return self if len(self.blocks) == 1 else replace(self, blocks=[Block.stack(self.blocks)])

    def reblock(self, rows: int, function: Callable[..., Block], *args: Any) -> "LocalSample[Block]":
        blocks = self._each(function, args)
        kept = list(map(self.keep, blocks) if self.keep else blocks)
        return LocalSample(kept, rows, self.columns, self.n_jobs, self.keep)

    def _each(self, function: Callable[..., T], args: tuple[Any, ...]) -> Iterable[T]:
        if len(self.blocks) == 1:
            return [function(self.blocks[0], *args)]
        return thread_map(lambda block: function(block, *args), self.blocks, self.n_jobs)


def _count_kept(block: Block, test: Callable[..., Bools], args: tuple[Any, ...]) -> list[tuple[int, int]]:
    return [(block.start, int(np.count_nonzero(test(block, *args))))] if block.rows else []


def _keep(block: Block, test: Callable[..., Bools], args: tuple[Any, ...], starts: dict[int, int]) -> Block:
    return block.select(test(block, *args), starts[block.start]) if block.rows else block


def drawn(block: Block, share: float, seed: int) -> Bools:
    """Draw each row with probability `share`, by its place in the sample."""
    return uniforms(block.index, seed) < share
