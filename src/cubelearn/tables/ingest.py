"""From a table to a `Sample`, in two passes: `summarise` every batch, then `pack_rows` every batch.

Both are pure functions of one batch, so threads here and workers elsewhere run the same code.
"""

import logging
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from cubelearn.bits import Block, LocalSample, Sample
from cubelearn.bits.sample import BLOCK_ROWS, add
from cubelearn.bits.spill import Spill, memory_budget
from cubelearn.bits.threads import thread_map
from cubelearn.errors import InputError
from cubelearn.tables.batch import BitBatch
from cubelearn.tables.choice import choose_encoding
from cubelearn.tables.encoding import Encoding
from cubelearn.tables.outcomes import Outcomes, Task, target_values
from cubelearn.tables.rows import Feed, Rows
from cubelearn.tables.summary import Summary
from cubelearn.tables.target import Target

logger = logging.getLogger(__name__)

# The first pass keeps its batches, so that the table is not read again, until they take this much. Batches of plain
# bits are the blocks to be, so they may take the whole budget for those.
_KEPT_BYTES = 128 << 20


def summarise(rows: Rows, categorical: Collection[str] = ()) -> tuple[Summary, Outcomes, int]:
    """The first pass: a batch's inputs, its target, and its rows with no target. Results combine by `add`."""
    outcomes = Outcomes(None, True) if rows.y is None else Outcomes.of(rows.y, rows.weight)
    return Summary.of(rows.batch, rows.weight, categorical), outcomes, rows.unlabelled


def pack_rows(rows: Rows, encoding: Encoding, target: Target) -> Block:
    """The second pass: a batch as a block, without its rows of weight zero."""
    assert rows.y is not None
    with rows.batch.header.blaming(f"The target {target.name!r}"):
        y = target_values(rows.y, target, rows.weight)
    block = Block(encoding.packer.pack(rows.batch), y, rows.weight, rows.error, rows.group)
    if rows.weight is not None and not rows.weight.all():
        block = block.select(rows.weight > 0)
    return replace(block, weight=None) if block.weight is not None and (block.weight == 1).all() else block


def even_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Cut and join blocks to the standard size, and number their rows, so that batch sizes leave no trace."""
    waiting: list[Block] = []
    start = 0
    for block in blocks:
        waiting.append(block)
        while sum(part.rows for part in waiting) >= BLOCK_ROWS:
            full, *waiting = _joined(waiting).chunks(BLOCK_ROWS)
            yield replace(full, start=start)
            start += BLOCK_ROWS
    if waiting and (not start or any(part.rows for part in waiting)):
        yield replace(_joined(waiting), start=start)


def _joined(blocks: list[Block]) -> Block:
    if any(block.weight is not None for block in blocks):
        blocks = [replace(block, weight=block.weights) for block in blocks]
    return blocks[0] if len(blocks) == 1 else Block.stack(blocks)


@dataclass(eq=False)
class Survey:
    """What the first pass found. It chooses the task, the encoding and the target, and runs the second pass.

    Attributes:
        unlabelled: The number of rows left out for having no target.
    """

    feed: Iterable[Any]
    summary: Summary
    outcomes: Outcomes
    unlabelled: int
    target_name: str
    categorical: Collection[str] = ()
    keep: Collection[str] = ()

    def __post_init__(self) -> None:
        if not self.summary.names:
            raise InputError(
                f"The table has no input columns: 0 feature(s) (shape=({self.summary.rows}, 0)) "
                "while a minimum of 1 is required."
            )
        if self.unlabelled and not self.summary.rows:
            raise InputError(f"No row has a value for the target {self.target_name!r}.")
        if not self.summary.rows:
            raise InputError("The table has no rows, or every weight is zero.")

    @property
    def task(self) -> Task:
        """The task that the target's values suggest."""
        return self.outcomes.task(self.summary.rows)

    def target(self, task: Task) -> Target:
        """The target of a task."""
        return self.outcomes.target(self.target_name, task)

    def encoding(self, thresholds: int) -> Encoding:
        """The encoding with at most so many thresholds for a numeric column."""
        return choose_encoding(self.summary, thresholds, self.categorical, self.keep)

    def sample(self, encoding: Encoding, target: Target, n_jobs: int | None = None) -> Sample[Block]:
        """Pack every row."""
        logger.info("Packing %s rows", f"{self.summary.rows:,}")
        sample = self._packed(encoding, target, n_jobs)
        if sample.rows != self.summary.rows:
            raise InputError("The table changed while it was being read.")
        return sample

    def _packed(self, encoding: Encoding, target: Target, n_jobs: int | None) -> Sample[Block]:
        spill = Spill()
        packed = thread_map(lambda rows: pack_rows(rows, encoding, target), self.feed, n_jobs)
        blocks = [spill.keep(block) for block in even_blocks(packed)]
        if any(block.weight is not None for block in blocks):
            blocks = [replace(block, weight=block.weights) for block in blocks]
        return LocalSample(blocks, sum(block.rows for block in blocks), encoding.width, n_jobs, spill.keep)


def column_set(names: Any) -> frozenset[str]:
    """Read an argument that names columns: None, one, or several. An integer is a column of an array."""
    listed = () if names is None else [names] if isinstance(names, str | Integral) else names
    return frozenset(f"x{name}" if isinstance(name, Integral) else name for name in listed)


def survey(
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    errors: Any = None,
    categorical: Collection[str] = (),
    keep: Collection[str] = (),
    n_jobs: int | None = None,
) -> Survey:
    """Read a table once. The arguments are those of an estimator's `fit`."""
    logger.info("Reading the table")
    categorical, keep = column_set(categorical), column_set(keep)
    feed = Feed(X, y, sample_weight, errors, groups, n_jobs)

    def visit(rows: Rows) -> tuple[Any, Rows]:
        found = summarise(rows, categorical)
        return found, rows if categorical else replace(rows, batch=rows.batch.compact())

    total, size, most = None, 0, memory_budget()
    kept: deque[Rows] = deque()
    for found, rows in thread_map(visit, feed, n_jobs):
        total = found if total is None else add(total, found)
        size, most = size + rows.nbytes, most if isinstance(rows.batch, BitBatch) else min(most, _KEPT_BYTES)
        kept.append(rows)
        if size > most:
            kept.clear()
    if total is None:
        raise InputError("The table has no rows.")
    summary, outcomes, unlabelled = total
    return Survey(_Replay(kept, feed), summary, outcomes, unlabelled, feed.target_name, categorical, keep)


@dataclass(eq=False)
class _Replay:
    """Gives the kept batches once, letting each go as it does, and reads the table anew after that."""

    kept: deque[Rows]
    feed: Feed

    def __iter__(self) -> Iterator[Rows]:
        kept, self.kept = self.kept, deque()
        return (kept.popleft() for _ in range(len(kept))) if kept else iter(self.feed)
