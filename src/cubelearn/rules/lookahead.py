"""Looking past one split, from the tallies of pairs of tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix, unpack
from cubelearn.pursuit.scans import Scanner
from cubelearn.rules.pool import Rows

_MOST_EFFECTS = 24
_MOST_PAIRS = 8
# A scan for pairs sees at most so many rows, makes at most so many additions, and scores so many pairs for each row.
_SCAN_ROWS = 1 << 14
_SCAN_WORK = 1 << 25
_PAIRS_A_ROW = 16
_SCREEN_WORK = 1 << 29  # Words of popcount, for a table too wide for that.
_LEAST_SIDE = 8


class Pair(NamedTuple):
    """Two tests, and what the second adds to the gain of the first."""

    first: int
    second: int
    extra: float


@dataclass(frozen=True)
class Lookahead:
    """The rows of one node. Gains are half a chi-squared statistic, which is about the log loss saved.

    Attributes:
        mask: Which rows are in the node.
        table: Their tallies for every test, and last for all of them.
        total: Their totals.
    """

    rows: Rows
    mask: Words
    table: Floats
    total: Floats

    @classmethod
    def of(cls, rows: Rows, mask: Words) -> Self:
        """Tally the rows of a mask."""
        table = rows.bundles.sums(mask[None], rows.values)[0]
        return cls(rows, mask, table, rows.totals(BitMatrix(mask[None], rows.block.rows))[0])

    def effects(self) -> Ints:
        """Give each column's best test, where that is significant after Bonferroni's correction."""
        gains = _gains(self._node[:, :-1], self._node[:, -1:]).astype(np.float32)
        passing = np.flatnonzero(gains > self._bar(len(gains)))
        if len(passing) < 2:
            return passing
        passing = passing[np.argsort(-gains[passing], kind="stable")]
        firsts = np.unique(self.rows.pool.columns[passing], return_index=True)[1]
        return passing[np.sort(firsts)[:_MOST_EFFECTS]]

    def root_scores(self, effects: Ints) -> Floats:
        """Score each test as the root: by how much of each effect vanishes on one of its sides.

        Below the root of a read-once tree, every other variable matters on one side only. The weaker side's gain is
        scaled up to the whole node, and one unit is added for chance, so that a tiny side shows nothing.
        """
        alone, sides, shares = self._sides(effects)
        weaker = ((sides + 1) / np.maximum(shares, 1e-9)).min(axis=0)
        return np.maximum(alone[:, None] - weaker, 0).sum(axis=0)

    def pairs(self, tests: Ints | Sequence[int]) -> list[Pair]:
        """Find, for some tests, partners with which they matter significantly more than alone. The best come first."""
        alone, sides, _ = self._sides(np.asarray(tests))
        extra = (sides.sum(axis=0) - alone[:, None]).astype(np.float32)
        partners, best, bar = extra.argmax(axis=1), extra.max(axis=1), self._bar(extra.size)
        order = np.argsort(-best, kind="stable")[:_MOST_PAIRS]
        return [Pair(int(tests[at]), int(partners[at]), float(best[at])) for at in order if best[at] > bar]

    def _sides(self, tests: Ints) -> tuple[Floats, Floats, Floats]:
        """Give the gains of some tests; the same on each side of every test; and each side's share of the rows."""
        node = self._node
        both = self._standard(self.rows.bundles.sums(self.rows.tests.words[tests] & self.mask, self.rows.values))
        passing, whole = node[:, None, :-1], node[:, None, -1:]
        sides = [_gains(both[..., :-1], passing), _gains(both[..., -1:] - both[..., :-1], whole - passing)]
        share = passing[0] / whole[0]
        return _gains(node[:, tests], node[:, -1:]), np.array(sides), np.array([share, 1 - share])

    @cached_property
    def _node(self) -> Floats:
        return self._standard(self.table)

    @cached_property
    def _axes(self) -> Floats:
        return self.rows.tally.axes(self.total)

    def _standard(self, tallies: Floats) -> Floats:
        return (self._axes @ tallies.reshape(-1, tallies.shape[-1]).T).reshape(-1, *tallies.shape[:-1])

    def _bar(self, tries: int) -> float:
        """About the gain that the best of so many useless tests stays under 19 times in 20."""
        freedom, level = max(self.rows.tally.outputs - 1, 1), np.log(20 * tries)
        return float(level + 0.5 * (freedom - 2) * np.log(2 * level / freedom + 2))


def hidden_pairs(rows: Rows, mask: Words) -> list[Pair]:
    """Scan the rows of a mask for tests that matter in pairs, as an exclusive or does, within a budget of work."""
    present = int(np.bitwise_count(mask).sum())
    stride = -(-present // _SCAN_ROWS) or 1
    node = Lookahead.of(rows, mask * (np.arange(len(mask)) % stride == 0))
    columns, weights = rows.pool.columns, rows.tally.rows(node.table)
    affordable = _SCAN_WORK / (present / stride / 2 * rows.bundles.codes.shape[1] + 1)
    count = int(min(affordable, _PAIRS_A_ROW * max(weights[-1], 1024) / (len(columns) + 1)))
    # Every column's most even test, then every column's second, as far as the budget goes.
    balance = np.minimum(weights[:-1], weights[-1] - weights[:-1]).astype(np.float32)
    ranks = np.arange(len(columns)) - np.searchsorted(columns, columns)
    tests: Ints = np.lexsort((-balance, columns))[np.argsort(ranks, kind="stable")][: np.count_nonzero(ranks < 4)]
    evenest = tests[: np.count_nonzero(ranks == 0)]
    if count < len(evenest):
        tests = _screened(node, evenest[np.argsort(-balance[evenest], kind="stable")])
    tests = tests[balance[tests] >= _LEAST_SIDE][: max(count, _MOST_PAIRS)]
    return [pair._replace(extra=stride * pair.extra) for pair in node.pairs(tests)] if len(tests) else []


def _screened(node: Lookahead, tests: Ints) -> Ints:
    """Pick, from too many tests to tally, those that popcounts show to be in a significant pair."""
    rows, inside = node.rows, unpack(node.mask, node.rows.block.rows)
    tally, values = rows.tally, rows.values[inside]
    output = tally.sums(node.total).argmax()
    residuals = tally.sums(values)[:, output] - tally.rows(values) * (
        tally.sums(node.total)[output] / tally.rows(node.total)
    )
    tests = tests[: int(np.sqrt(_SCREEN_WORK / (len(values) / 64 + 32)))]
    found = Scanner(rows.tests.take(tests).select(inside), residuals, 2 * np.log(10 * len(tests) ** 2)).pairs(1)
    pairs, surprise = map(np.concatenate, zip(*found, strict=True))
    return tests[list(dict.fromkeys(pairs[np.argsort(-surprise, kind="stable"), 0].tolist()))]


def _gains(part: Floats, whole: Floats) -> Floats:
    share = part[0] / np.maximum(whole[0], 1e-9)
    squares = ((part[1:] - share * whole[1:]) ** 2).sum(axis=0)
    return 0.5 * squares / (np.maximum(part[0] * (1 - share), 0) + 1e-6)
