"""Learning a tree: grow one greedily and one with lookahead, prune each optimally, and shrink leaves to parents."""

import heapq
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix, Block, Sample
from cubelearn.models.conjunctions import Literal, Matcher
from cubelearn.models.tree import Tree, paths_of
from cubelearn.rules.gains import class_gains
from cubelearn.rules.lookahead import Lookahead, hidden_pairs
from cubelearn.rules.pool import Rows, Rule
from cubelearn.rules.selection import Limits, select
from cubelearn.rules.tallies import SEARCH_STRENGTH, STRENGTHS, Counts, Tally, overall, shrunk, tally_for, tally_matches
from cubelearn.tables import Encoding, Target

MOST_CONDITIONS = 255
SEARCH_ROWS = 1 << 17
_SCAN_DEPTH = 2  # Deeper nodes try only the pairs that were found above them.
_DEEPEST = 40
_LEAST = 1.0  # The log loss that a split must save.


def learn_tree(sample: Sample[Block], encoding: Encoding, target: Target, limits: Limits) -> Tree:
    """Search for the splits, then take the leaves' values from all the rows."""
    tally = tally_for(sample, target)
    nodes, strength = select(sample, encoding, tally, TreeSearch, limits.within(MOST_CONDITIONS, SEARCH_ROWS))
    paths = paths_of(nodes)
    totals = sample.sum(tally_matches, Matcher.of(paths), tally, False)
    values = _shrunk_down(tally, [len(path) for path in paths], totals, np.array([strength]))[:, 0]
    leaves = [node is None for node in nodes]
    support = tally.support(totals[leaves], values[leaves], strength)
    return Tree(encoding=encoding, target=target, nodes=nodes, values=support.means, support=support)


def _shrunk_down(tally: Tally, depths: list[int], totals: Floats, strengths: Floats) -> Floats:
    """Shrink each node, in preorder, toward its shrunk parent. The result is (nodes, strengths, outputs)."""
    values = np.tile(overall(tally, totals[0]), (len(depths), len(strengths), 1))
    levels = [np.flatnonzero(level) for level in np.arange(max(depths) + 1)[:, None] == depths]
    for above, level in pairwise(levels):
        parents = above[np.searchsorted(above, level) - 1]
        values[level] = shrunk(tally, totals[level, None], values[parents], strengths)
    return values


class _Node:
    """Some rows, and what splitting them would gain. Both trees share the nodes on which they agree."""

    def __init__(
        self, rows: Rows, path: Rule, mask: Words, table: Floats, total: Floats, fertile: bool, suspects: list[int]
    ) -> None:
        self.rows, self.path, self.mask, self.table, self.total = rows, path, mask, table, total
        self.fertile = fertile  # Whether the parent's split was more than chance.
        self.suspects = suspects  # Tests that a scan found to matter in pairs. All the nodes share one list.
        self.splits: dict[int, tuple[_Node, _Node]] = {}
        self.gains = np.zeros(len(table) - 1)
        if isinstance(rows.tally, Counts):
            class_gains(table, SEARCH_STRENGTH / total.sum() * total, self.gains)
        else:
            (weight, sum_), (weights, sums) = table[-1], table[:-1].T
            share = weights / weight
            self.gains[:] = (0.5 * (sums - share * sum_) ** 2 / (weights * (1 - share) + 0.5)).astype(np.float32)
        self.unit = rows.tally.unit(total)

    @cached_property
    def greedy(self) -> tuple[float, int]:
        """The best split by itself, after its gain."""
        test = int(self.gains.argmax())
        return self.gains[test], test

    @cached_property
    def farsighted(self) -> tuple[float, int]:
        """The best split given what can follow it, after the gain that it promises."""
        gain, test = self.greedy
        if not self.fertile:
            return gain, test
        ahead = Lookahead(self.rows, self.mask, self.table, self.total)
        effects = ahead.effects()
        if len(effects) > 1:
            scores = ahead.root_scores(effects).astype(np.float32)
            if scores.max() > scores[test] + 2:
                test = int(scores.argmax())
        pairs = []
        if not self.path or (not len(effects) and len(self.path) <= _SCAN_DEPTH):
            pairs = hidden_pairs(self.rows, self.mask)
            self.suspects += [pair.first for pair in pairs if pair.first not in self.suspects]
        elif not len(effects) and self.suspects:
            pairs = ahead.pairs(self.suspects)
        if pairs and (promise := pairs[0].extra * self.unit) > 2 * gain:
            return promise / 3, max(pairs[0].first, pairs[0].second, key=self.gains.__getitem__)
        return gain, test

    def split(self, test: int, promise: float) -> tuple["_Node", "_Node"]:
        """Give the rows that pass a test and those that fail it. The larger side's table comes by subtraction."""
        if test not in self.splits:
            rows, passing = self.rows, self.mask & self.rows.tests.words[test]
            masks = np.array([passing, self.mask ^ passing])
            totals = rows.totals(BitMatrix(masks, rows.block.rows))
            small = int(rows.tally.rows(totals).argmin())
            (table,) = rows.bundles.sums(masks[small : small + 1], rows.values)
            tables = (self.table - table, table) if small else (table, self.table - table)
            fertile = promise > self.unit * np.log(5 * len(self.gains))
            yes, no = (
                _Node(
                    rows,
                    (*self.path, 2 * test + 1 - side),
                    masks[side],
                    tables[side],
                    totals[side],
                    fertile,
                    self.suspects,
                )
                for side in range(2)
            )
            self.splits[test] = yes, no
        return self.splits[test]


@dataclass
class _Growth:
    """One tree, grown at the leaf that promises most."""

    root: _Node
    farsighted: bool
    tests: dict[Rule, int] = field(default_factory=dict)
    waiting: list[tuple[float, Rule, int, _Node]] = field(default_factory=list)

    _pruning: "Pruning | None" = None

    def offer(self, node: _Node) -> None:
        """Queue a leaf, unless no split of it could matter."""
        if len(node.gains) and len(node.path) < _DEEPEST:
            promise, test = node.farsighted if self.farsighted else node.greedy
            if promise > _LEAST * node.unit + 1e-9:
                heapq.heappush(self.waiting, (-float(np.float32(promise)), node.path, test, node))

    def grow(self, splits: int) -> None:
        """Split leaves until there are so many splits."""
        while self.waiting and len(self.tests) < splits:
            promise, path, test, node = heapq.heappop(self.waiting)
            self.tests[path] = test
            for child in node.split(test, -promise):
                self.offer(child)

    def preorder(self, node: _Node) -> Iterator[_Node]:
        """Walk a subtree."""
        stack = [node]
        while stack:
            yield (node := stack.pop())
            if node.path in self.tests:
                stack += node.splits[self.tests[node.path]][::-1]

    def pruned(self) -> "Pruning":
        """Find the best subtree of every size."""
        if self._pruning is None or len(self._pruning.nodes) != 2 * len(self.tests) + 1:
            self._pruning = Pruning(self)
        return self._pruning


class Pruning:
    """For each number of splits, the subtree of a grown tree that gains most on the training rows.

    Attributes:
        nodes: The grown tree, in preorder.
        gains: What the best subtree of each size gains.
        passing: For each split node, and each number of splits below it, how many go to the side that passes.
    """

    def __init__(self, tree: _Growth) -> None:
        self.nodes = list(tree.preorder(tree.root))
        self.passing: dict[Rule, Ints] = {}
        below: list[Floats] = []
        for node in reversed(self.nodes):
            if node.path not in tree.tests:
                below.append(np.zeros(1))
                continue
            yes, no = below.pop(), below.pop()
            # Rows that are read one cell short slide along, so each column holds the ways to share one total.
            total, gains = len(yes) + len(no) - 1, np.full((len(yes), len(yes) + len(no)), -np.inf, np.float32)
            gains[:, : len(no)] = yes[:, None] + no
            gains = gains.ravel()[: len(yes) * total].reshape(-1, total)
            self.passing[node.path] = gains.argmax(axis=0)
            below.append(np.zeros(total + 1))
            below[-1][1:] = node.gains[tree.tests[node.path]] + gains.max(axis=0)
        self.gains = below[0]

    def summed(self, values: Floats) -> Floats:
        """Add up `values`, which has a row for each node, over the leaves of the best subtree of each size."""
        below: list[Floats] = []
        for node, own in zip(reversed(self.nodes), values[::-1, None], strict=True):
            if (passing := self.passing.get(node.path)) is not None:
                yes, no = below.pop(), below.pop()
                own = np.concatenate([own, yes[passing] + no[np.arange(len(passing)) - passing]])
            below.append(own)
        return below[0]


class TreeSearch:
    """A greedy tree and a farsighted one. The variants are each of them with each strength of shrinkage."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        (table,) = rows.bundles.sums(rows.everything[None], rows.values)
        root = _Node(rows, (), rows.everything, table, rows.total, True, [])
        self.trees = [_Growth(root, False), _Growth(root, True)]
        for tree in self.trees:
            tree.offer(root)

    def grow(self, size: int, deadline: float) -> int:
        """Grow well past `size`, which leaves pruning a choice. The trees take turns, in case time runs out."""
        for splits in range(max(len(tree.tests) for tree in self.trees), size and size + size // 3 + 4):
            if not any(tree.waiting for tree in self.trees) or time.time() >= deadline:
                break
            for tree in self.trees:
                tree.grow(splits + 1)
        return max(len(tree.tests) for tree in self.trees)

    def fitted_losses(self, size: int) -> Floats:
        """Give the loss on the training rows for each size up to `size`, less that of the root."""
        return -np.max([tree.pruned().gains.take(np.arange(size + 1), mode="clip") for tree in self.trees], axis=0)

    def losses(self, held: Rows, sizes: Ints) -> Floats:
        """Give the loss on other rows for each of some sizes, and each variant."""
        losses: list[Floats] = []
        for tree in self.trees:
            nodes = tree.pruned().nodes
            seen = np.array([node.total for node in nodes])
            values = _shrunk_down(held.tally, [len(node.path) for node in nodes], seen, STRENGTHS)
            unseen = held.totals(held.masks([node.path for node in nodes]))
            sums = tree.pruned().summed(held.tally.loss(unseen[:, None], values))
            losses.append(sums.take(sizes, axis=0, mode="clip"))
        return np.hstack(losses)

    def structure(self, size: int, variant: int) -> tuple[tuple[Literal | None, ...], float]:
        """Give the nodes in preorder, and the strength of shrinkage."""
        tree = self.trees[variant // len(STRENGTHS)]
        choices = tree.pruned().passing
        nodes: list[Literal | None] = []
        stack = [(tree.root, min(size, len(tree.tests)))]
        while stack:
            node, splits = stack.pop()
            nodes.append(self.rows.pool.literal(2 * tree.tests[node.path] + 1) if splits else None)
            if splits:
                passing = int(choices[node.path][splits - 1])
                yes, no = node.splits[tree.tests[node.path]]
                stack += [(no, splits - 1 - passing), (yes, passing)]
        return tuple(nodes), float(STRENGTHS[variant % len(STRENGTHS)])
