"""Dealing rows into folds.

A row's fold follows from its contents. So replicates stay together, a weight acts as repeated rows do, and neither
the partitioning nor the order of rows or columns plays a part.
"""

from dataclasses import replace

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits.block import Block
from cubelearn.bits.hashing import mix
from cubelearn.bits.identity import column_ranks, grades, row_keys, target_scale
from cubelearn.bits.sample import Sample

_BUCKET_BITS = 14
_BUCKETS = 1 << _BUCKET_BITS


def with_folds(sample: Sample[Block], count: int, seed: int = 0, ranks: Ints | None = None) -> Sample[Block]:
    """Give every row a fold below `count`, with the target spread evenly over the folds.

    Rows of one group share a fold. Without groups so do rows with equal inputs, unless the inputs are so few that a
    fold could not be predicted from the others. With fewer distinct rows than folds, the last folds stay empty.
    `ranks` are the sample's `column_ranks`, for a caller that has them already.
    """
    hashed = sample.map(_with_buckets, column_ranks(sample) if ranks is None else ranks, seed)
    rows, weights, totals, grouped = hashed.sum(_tally, *target_scale(sample)[1:])
    used = np.flatnonzero(rows)
    strata = np.floor(totals[used] / weights[used] / 64 + 0.318)
    table = np.zeros(_BUCKETS, np.uint8)
    table[used[np.argsort(strata, kind="stable")]] = np.arange(used.size) % count
    shared = used[:0] if grouped else used[_too_common(rows[used], weights[used], sample.columns)]
    seen, before, starts, total = np.zeros(shared.size, np.int64), {}, {}, 0
    for start, size, counts in hashed.sum(_count_shared, shared, count):
        before[start], starts[start] = seen, total
        seen, total = seen + counts, total + size
    return hashed.reblock(total, _deal, table, count, shared, before, starts)


def split(folded: Sample[Block], fold: int) -> tuple[Sample[Block], Sample[Block]]:
    """Give the rows outside a fold, to fit on, and the rows in it."""
    return folded.where(_in_fold, fold, False), folded.where(_in_fold, fold, True)


def _too_common(rows: Floats, weights: Floats, columns: int) -> Bools:
    """Say which inputs must be shared among the folds: any that dominates, and all when a new row would repeat one."""
    unrepeated = np.count_nonzero((rows == 1) & (weights <= 1))
    if rows.size <= max(64, 2 * columns) and unrepeated < 0.02 * max(weights.sum(), rows.sum()):
        return np.ones(rows.size, bool)
    return (rows > 32) & (weights > 0.05 * weights.sum())


def _with_buckets(block: Block, ranks: Ints, seed: int) -> tuple[Block, Ints]:
    keys = row_keys(block.bits, ranks) if block.group is None else block.group
    return block, (mix(keys, seed) >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint16)


def _tally(hashed: tuple[Block, Ints], mean: float, spread: float) -> tuple[Floats, Floats, Floats, int]:
    block, buckets = hashed
    rows, weights, totals = (
        np.bincount(buckets, values, _BUCKETS).astype(np.float64)
        for values in (None, block.weight, block.weights * grades(block, mean, spread))
    )
    return rows, weights, totals, int(block.group is not None)


def _repeats(block: Block, rows: Ints) -> Ints:
    """Count how often some rows occur: a whole weight is that many, and any other is one."""
    weights = block.weights[rows]
    return np.where(weights == np.rint(weights), weights, 1).astype(np.int64)


def _shared_rows(buckets: Ints, shared: Ints) -> tuple[Ints, Ints]:
    """Give the rows of shared inputs, grouped by input, and each one's place in `shared`."""
    rows = np.flatnonzero(np.isin(buckets, shared)) if shared.size else shared
    rows = rows[np.argsort(buckets[rows], kind="stable")]
    return rows, np.searchsorted(shared, buckets[rows])


def _count_shared(hashed: tuple[Block, Ints], shared: Ints, count: int) -> list[tuple[int, int, Ints]]:
    block, buckets = hashed
    rows, places = _shared_rows(buckets, shared)
    repeats = _repeats(block, rows)
    size = block.rows + int((np.minimum(repeats, count) - 1).sum())
    return [(block.start, size, np.bincount(places, repeats, shared.size).astype(np.int64))] if block.rows else []


def _deal(
    hashed: tuple[Block, Ints], table: Ints, count: int, shared: Ints, before: dict[int, Ints], starts: dict[int, int]
) -> Block:
    """Look up each row's fold. A shared input's occurrences go round the folds, so a weighted row may be split."""
    block, buckets = hashed
    folds = table[buckets].astype(np.uint8)
    rows, places = _shared_rows(buckets, shared)
    if not rows.size:
        return replace(block, fold=folds, start=starts.get(block.start, 0))
    repeats = _repeats(block, rows)
    earlier = np.cumsum(repeats) - repeats
    earlier += before[block.start][places] - earlier[np.searchsorted(places, places)]
    folds[rows] = (folds[rows] + earlier) % count
    block = replace(block, fold=folds, start=starts[block.start])
    if (repeats == 1).all():
        return block
    copies = np.ones(block.rows, np.int64)
    copies[rows] = np.minimum(repeats, count)
    block, turns = block.repeat(copies), np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
    weights = np.where(np.repeat(copies, copies) > 1, np.ceil((block.weights - turns) / count), block.weights)
    return replace(block, weight=weights, fold=((np.repeat(folds, copies) + turns) % count).astype(np.uint8))


def _in_fold(block: Block, fold: int, inside: bool) -> Bools:
    assert block.fold is not None
    return (block.fold == fold) == inside
