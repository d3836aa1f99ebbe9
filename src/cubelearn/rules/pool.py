"""The tests that a search may use, and rows seen through them.

In a search a literal is a number: twice a test's place in the pool, plus one if the test must pass. A rule is an
ascending tuple of literals.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Self, TypeAlias

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix, Block
from cubelearn.bits.packing import all_rows
from cubelearn.models.conjunctions import Conjunction, Literal, padded
from cubelearn.rules.histograms import Bundles, Ledger
from cubelearn.rules.tallies import Tally, overall, shrunk, totals_of
from cubelearn.tables import Encoding

Rule: TypeAlias = tuple[int, ...]

LONGEST_RULE = 6
_MOST_THRESHOLDS = 8192  # A table with more keeps evenly spaced ones, and always the middle one of each column.
_FEW_LEVELS = 5  # Up to so many common levels, every way to part them is a test.
_CUTS = 12  # With more, the levels are ordered by the target and cut in at most so many places.
_ORDERS = 4  # The classes that each give such an order.


@dataclass(frozen=True)
class Pool:
    """Tests of one column each: every bit that varies, sets of levels, and thresholds that missing values pass.

    Attributes:
        sets: For each test, the bits of which any must be set. Tests of one column are neighbours.
        columns: For each test, its column.
    """

    sets: list[tuple[int, ...]]
    columns: Ints

    @classmethod
    def of(cls, block: Block, encoding: Encoding, tally: Tally) -> Self:
        """Choose the tests. Sets of levels follow the target, so `block` must hold training rows only."""
        counts = block.bits.counts()
        varying = (counts > 0) & (counts < block.rows)
        ordered = np.array([column.ordered for column in encoding.columns])[encoding.bit_columns]
        if (stride := -(-np.count_nonzero(varying & ordered) // _MOST_THRESHOLDS)) > 1:
            starts, widths = encoding.starts[encoding.bit_columns], np.diff(encoding.starts)[encoding.bit_columns]
            missing = np.zeros(len(varying), bool)
            missing[encoding.starts[1:] - 1] = [column.missing for column in encoding.columns]
            varying &= ~ordered | missing | ((np.arange(len(varying)) - starts - widths // 2) % stride == 0)
        sets: list[tuple[int, ...]] = [(bit,) for bit in np.flatnonzero(varying).tolist()]
        layers = tally.layers(block)
        ends = encoding.starts.tolist()
        for column, start, end in zip(encoding.columns, ends, ends[1:], strict=False):
            if column.ordered and column.missing and varying[end - 1]:
                sets += [(bit, end - 1) for bit in range(start, end - 1) if varying[bit]]
            elif not column.ordered and len(levels := start + np.flatnonzero(varying[start:end])) > 2:
                sets += sorted(set(_level_sets(levels, totals_of(block.bits.take(levels), layers), block, tally)))
        columns = encoding.bit_columns[[bits[0] for bits in sets]]
        order = np.argsort(columns, kind="stable")
        return cls([sets[place] for place in order], columns[order].astype(np.int64))

    def results(self, bits: BitMatrix) -> BitMatrix:
        """Give a column for each test, set in the rows that pass it."""
        tests = bits.take([members[0] for members in self.sets])
        for words, members in zip(tests.words, self.sets, strict=True):
            if len(members) > 1:
                np.bitwise_or.reduce(bits.words[list(members)], out=words)
        return tests

    def literal(self, number: int) -> Literal:
        """Give a literal of the search as a model holds it."""
        return Literal(self.sets[number >> 1], bool(number & 1))

    def conjunction(self, rule: Rule) -> Conjunction:
        """Give a rule of the search as a model holds it."""
        return tuple(map(self.literal, rule))


@dataclass(frozen=True)
class Rows:
    """A block of rows with the results of a pool's tests."""

    block: Block
    pool: Pool
    tally: Tally

    @cached_property
    def tests(self) -> BitMatrix:
        """The result of every test in every row."""
        return self.pool.results(self.block.bits)

    @cached_property
    def bundles(self) -> Bundles:
        """The results, laid out for sums over all the tests at once."""
        return Bundles.of(self.tests)

    @cached_property
    def values(self) -> Floats:
        """What each row adds to a tally."""
        return self.tally.row_values(self.block)

    @cached_property
    def ledger(self) -> Ledger:
        """The tallies of every test, within any masks."""
        return Ledger(self.bundles, self.values)

    @cached_property
    def everything(self) -> Words:
        """The mask of all the rows."""
        return all_rows(self.block.rows)

    @cached_property
    def total(self) -> Floats:
        """The totals of all the rows."""
        return self.totals(self.masks([()]))[0]

    @cached_property
    def weight(self) -> float:
        """The weight of all the rows."""
        return float(self.tally.rows(self.total))

    @property
    def chance(self) -> float:
        """About the log loss that the best of all the tests saves on pure noise."""
        return float(np.log(2 * len(self.pool.sets) + 2))

    @cached_property
    def _layers(self) -> BitMatrix | Floats:
        return self.tally.layers(self.block)

    def totals(self, masks: BitMatrix) -> Floats:
        """Tally the rows of each mask."""
        return totals_of(masks, self._layers)

    def masks(self, rules: Sequence[Rule]) -> BitMatrix:
        """Give a column for each rule, set in the rows that satisfy it."""
        literals = padded(rules)
        return self.tests.conjunctions(literals >> 1, literals & 1)


@lru_cache(4096)
def extended(rule: Rule, literal: int) -> Rule:
    """Add a literal to a rule."""
    return tuple(sorted({*rule, literal}))


def shortened(rule: Rule) -> list[Rule]:
    """Leave each literal out of a rule in turn."""
    return [rule[:place] + rule[place + 1 :] for place in range(len(rule))]


def _level_sets(levels: Ints, totals: Floats, block: Block, tally: Tally) -> Iterator[tuple[int, ...]]:
    """Offer sets of two or more levels. Of a set and its complement, the shorter stands for both."""
    rows = tally.rows(totals)
    common = levels[rows >= 0.01 * rows.sum()].tolist()
    complete = rows.sum() > 0.99 * block.weights.sum()
    if len(common) <= _FEW_LEVELS:
        pairs = list(combinations(common, 2))
        # Where the levels cover the rows, a pair out of three is a level's negation, and out of four another pair's.
        yield from pairs if len(common) > 4 or not complete else pairs[:3] if len(common) == 4 else ()
        if len(levels) <= 2 * _FEW_LEVELS:
            return
    total = totals.sum(axis=0)
    means = shrunk(tally, totals, overall(tally, total), 10.0).astype(np.float32)
    outputs = np.argsort(-tally.sums(total), kind="stable")[: _ORDERS if means.shape[1] > 2 else 1]
    for order in np.argsort(means[:, outputs], axis=0, kind="stable").T:
        cuts = np.arange(1, len(order))
        if len(cuts) > _CUTS:
            cuts = np.searchsorted(np.cumsum(rows[order]), rows.sum() * np.arange(1, _CUTS + 1) / (_CUTS + 1)) + 1
        for cut in cuts:
            sides = sorted((order[:cut], order[cut:]), key=len)
            yield from (tuple(sorted(levels[side].tolist())) for side in sides[: 2 - complete] if len(side) > 1)
