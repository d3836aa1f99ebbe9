"""Looking past one split, from the tallies of pairs of tests."""

from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.rules.pool import Rows

_MOST_EFFECTS = 32
_SCAN_WORK = 1 << 27  # Additions that a scan of all pairs may make, if it has all the rows.
_SCAN_PAIRS = 1 << 20
_LEAST_SCAN_ROWS = 32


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

    def effects(self) -> Ints:
        """Give each column's best test, where that is significant after Bonferroni's correction."""
        standard = self._standard(self.table)
        gains = _gains(standard[:, :-1], standard[:, -1:]).astype(np.float32)
        passing = np.flatnonzero(gains > self._bar(len(gains)))
        passing = passing[np.argsort(-gains[passing], kind="stable")]
        firsts = np.unique(self.rows.pool.columns[passing], return_index=True)[1]
        return passing[np.sort(firsts)[:_MOST_EFFECTS]]

    def root_scores(self, effects: Ints) -> Floats:
        """Score each test as the root: by how much of each effect vanishes on one of its sides.

        Below the root of a read-once tree, every other variable matters on one side only. The weaker side's gain is
        scaled up to the whole node, and one unit is added for chance, so that a tiny side shows nothing.
        """
        alone, sides, shares = self._pairs(effects)
        weaker = ((sides + 1) / np.maximum(shares, 1e-9)).min(axis=0)
        return np.maximum(alone[:, None] - weaker, 0).sum(axis=0)

    def hidden_pair(self) -> tuple[int, int, float] | None:
        """Find two tests that matter together far more than apart, and what splitting on both gains."""
        tally, tests = self.rows.tally, len(self.table) - 1
        weights = tally.rows(self.table)
        share = weights[-1] / tally.rows(self.rows.values).sum()
        work = _SCAN_WORK / (self.rows.bundles.codes.size / 2 + 1)
        count = int(min(work, max(share * _SCAN_PAIRS, _SCAN_PAIRS / 64) / tests))
        balance = np.minimum(weights[:-1], weights[-1] - weights[:-1]).astype(np.float32)
        # Every column's most even test, then every column's second, as far as the budget goes.
        order = np.lexsort((-balance, self.rows.pool.columns))
        ranks = np.arange(tests) - np.searchsorted(self.rows.pool.columns, self.rows.pool.columns)
        order = order[np.argsort(ranks, kind="stable")][: min(count, np.count_nonzero(ranks < 4))]
        order = order[balance[order] >= _LEAST_SCAN_ROWS / 4]
        if weights[-1] < _LEAST_SCAN_ROWS or not len(order):
            return None
        alone, sides, _ = self._pairs(order)
        extra = (sides.sum(axis=0) - alone[:, None]).astype(np.float32)
        first, second = np.unravel_index(extra.argmax(), extra.shape)
        if extra[first, second] <= self._bar(extra.size):
            return None
        return int(order[first]), int(second), float(extra[first, second])

    def _pairs(self, tests: Ints) -> tuple[Floats, Floats, Floats]:
        """Give the gains of some tests; the same on each side of every test; and each side's share of the rows."""
        node = self._standard(self.table)
        both = self._standard(self.rows.bundles.sums(self.rows.tests.words[tests] & self.mask, self.rows.values))
        passing, whole = node[:, None, :-1], node[:, None, -1:]
        sides = [_gains(both[..., :-1], passing), _gains(both[..., -1:] - both[..., :-1], whole - passing)]
        share = passing[0] / whole[0]
        return _gains(node[:, tests], node[:, -1:]), np.array(sides), np.array([share, 1 - share])

    def _standard(self, tallies: Floats) -> Floats:
        """Put first the rows' weight, then sums whose squared deviations add up to chi-squared."""
        tally = self.rows.tally
        sums, variances = np.moveaxis(tally.sums(tallies), -1, 0), tally.variances(self.total)
        if len(variances) == 2:  # Two classes deviate alike, so one stands for both.
            sums, variances = sums[:1], variances.prod(keepdims=True)
        return np.array([tally.rows(tallies), *(part / np.sqrt(variance) for part, variance in zip(sums, variances, strict=True))])

    def _bar(self, tries: int) -> float:
        """About the gain that the best of so many useless tests stays under 19 times in 20."""
        freedom = max(len(self.rows.tally.variances(self.total)) - 1, 1)
        level = np.log(20 * tries)
        return float(level + 0.5 * (freedom - 2) * np.log(2 * level / freedom + 2))


def _gains(part: Floats, whole: Floats) -> Floats:
    share = part[0] / np.maximum(whole[0], 1e-9)
    squares = ((part[1:] - share * whole[1:]) ** 2).sum(axis=0)
    return 0.5 * squares / (np.maximum(part[0] * (1 - share), 0) + 1e-6)
