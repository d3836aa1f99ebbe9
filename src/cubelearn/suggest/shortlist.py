"""The best states so far, and the scan that offers it every state of a region."""

from collections.abc import Iterator

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.identity import row_keys
from cubelearn.models.terms import degrees
from cubelearn.suggest.goal import Goal
from cubelearn.suggest.novelty import Novelty
from cubelearn.suggest.region import Region

# A scan takes at most so many states, and so many states times conjunctions: about a second.
MOST_SCANNED = 1 << 20
_SCAN_WORK = 4e9
_CELLS = 1 << 21
_CHUNK_BITS = 1 << 26


class Shortlist:
    """The best `wanted` states offered that are unseen, not excluded and, if so asked, familiar. Best first.

    Attributes:
        scale: The typical size of the model's sum.
        thrift: What a change costs in merit. It is only enough to put the nearer of two equal inputs first.
    """

    def __init__(
        self, goal: Goal, region: Region, novelty: Novelty, wanted: int, familiar: bool, excluded: Words
    ) -> None:
        self.goal, self.region, self.novelty, self.wanted = goal, region, novelty, wanted
        self.familiar, self.excluded = familiar, np.sort(excluded)
        self.states: Ints = np.empty((0, len(region.choices)), np.int32)
        self.merits: Floats = np.empty(0)
        self._keys: Words = np.empty(0, np.uint64)
        sizes = np.concatenate([part.coefficients[1:] / 2.0 ** degrees(part.terms[1:]) for part in goal.model.sums])
        self.scale = float(np.linalg.norm(sizes)) or 1.0
        self.thrift = 1e-9 * self.scale

    @property
    def bar(self) -> float:
        """The merit that a state must exceed to get in."""
        return float(self.merits[-1]) if len(self.merits) == self.wanted else -np.inf

    def offer(self, moves: Ints) -> None:
        """Consider distinct states, each given as its moves from the region's start."""
        bits = self.region.bits(moves)
        merits = self.goal.merits(self.goal.model.linear(bits)) - self.thrift * self.region.tolls[moves].sum(axis=1)
        hopeful = merits > self.bar
        bits, moves, merits = bits.select(hopeful), moves[hopeful], merits[hopeful]
        keys = keys_of(bits)
        rows = np.flatnonzero(self._fresh(bits, keys))
        rows = rows[np.argsort(-merits[rows], kind="stable")]
        step = max(16, _CELLS // (len(self.region.choices) + self.novelty.coverage.lonely.size))
        while (rows := rows[merits[rows] > self.bar]).size:
            batch, rows = np.split(rows, [step if self.familiar else self.wanted])
            states = self.region.states(moves[batch])
            kept = self.novelty.familiar(states) if self.familiar else np.ones(len(batch), bool)
            self._admit(states[kept], merits[batch[kept]], keys[batch[kept]])

    def _fresh(self, bits: BitMatrix, keys: Words) -> Bools:
        unwanted = self.novelty.coverage.seen(bits, self.region.choices)
        if self.familiar:
            unwanted |= self.novelty.aliases.parted(bits).any(axis=1)
        unwanted |= self.excluded.searchsorted(keys, "right") > self.excluded.searchsorted(keys)
        return ~(unwanted | np.isin(keys, self._keys))

    def _admit(self, states: Ints, merits: Floats, keys: Words) -> None:
        merits = np.append(self.merits, merits)
        order = np.argsort(-merits, kind="stable")[: self.wanted]
        self.states, self.merits = np.concatenate([self.states, states])[order], merits[order]
        self._keys = np.append(self._keys, keys)[order]


def keys_of(bits: BitMatrix) -> Words:
    """Hash each row."""
    return row_keys(bits, np.arange(bits.columns))


def can_scan(shortlist: Shortlist) -> bool:
    """Say whether scoring every state of the region is quick."""
    model, region = shortlist.goal.model, shortlist.region
    work = model.encoding.width + sum(2 * len(part.terms) for part in model.sums)
    work += shortlist.familiar * len(region.choices) * shortlist.novelty.coverage.lonely.size
    most = max(min(MOST_SCANNED, _SCAN_WORK / work), region.moves.size + 1)
    return region.size(most) <= most


def scan(shortlist: Shortlist) -> None:
    """Offer every state of the region."""
    step = int(np.clip(_CHUNK_BITS // shortlist.goal.model.encoding.width, 64, 1 << 16))
    for moves in _by_length(shortlist.region):
        for first in range(0, len(moves), step):
            shortlist.offer(moves[first : first + step])


def _by_length(region: Region) -> Iterator[Ints]:
    """Yield the start, then all states one move away, and so on. Moves are in order, with the free ones last."""
    yield region.start[None, :1]
    options = region.moves[np.argsort(-region.tolls[region.moves], kind="stable")].astype(np.int32)
    owners, paid = region.choices.owners[options], int(region.tolls[options].sum())
    ends = np.flatnonzero(np.diff(owners, append=-1)) + 1
    following = np.repeat(ends, np.diff(ends, prepend=0))
    moves, firsts = np.empty((1, 0), np.int32), np.zeros(1, np.int64)
    while True:
        firsts = np.maximum(firsts, paid * (moves.shape[1] >= region.spare))
        counts = options.size - firsts
        if not counts.any():
            return
        places = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - firsts, counts)
        moves, firsts = np.column_stack([np.repeat(moves, counts, axis=0), options[places]]), following[places]
        yield moves
