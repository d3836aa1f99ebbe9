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
    seen, before = np.zeros(shared.size, np.int64), {}
    for start, counts in hashed.sum(_count_shared, shared) if shared.size else []:
        before[start] = seen
        seen = seen + counts
    return hashed.map(_deal, table, count, shared, before)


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


def _count_shared(hashed: tuple[Block, Ints], shared: Ints) -> list[tuple[int, Ints]]:
    block, buckets = hashed
    return [(block.start, np.bincount(buckets, minlength=_BUCKETS)[shared])] if block.rows else []


def _deal(hashed: tuple[Block, Ints], table: Ints, count: int, shared: Ints, before: dict[int, Ints]) -> Block:
    """Look up each row's fold. The rows of a shared input go round the folds in turn."""
    block, buckets = hashed
    folds = table[buckets].astype(np.uint8)
    if shared.size and block.rows:
        order = np.argsort(buckets, kind="stable")
        firsts, lasts = np.searchsorted(buckets[order], [shared, shared + 1])
        for bucket, seen, first, last in zip(shared, before[block.start], firsts, lasts, strict=True):
            folds[order[first:last]] = (table[bucket] + seen + np.arange(last - first)) % count
    return replace(block, fold=folds)


def _in_fold(block: Block, fold: int, inside: bool) -> Bools:
    assert block.fold is not None
    return (block.fold == fold) == inside
