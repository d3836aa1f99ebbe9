"""Recording what the training rows showed, so that a saved model can tell what is new."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits import Block, Sample, pack, unpack
from cubelearn.bits.products import gram
from cubelearn.models.centred import CentredSum
from cubelearn.models.choices import Choices
from cubelearn.models.coverage import Coverage, numbering, slots
from cubelearn.models.design import Design
from cubelearn.models.terms import degrees
from cubelearn.pursuit.space import Space
from cubelearn.tables import Encoding

MOST_MARKS = 1 << 23
MOST_PAIRED = 2048
_LEAST_MARKS = 1 << 12
_MARKS_PER_ROW = 28
# Two columns with so many rows of each value agree by chance once in 90,000 times, or less.
_LEAST_FOR_TWINS = 10
# A filter that is so full mistakes 1 unseen input in 15,000 for a seen one. The fullest that is kept, 1 in 30.
_ROOMY, _FULLEST = 0.3, 0.65


@dataclass(frozen=True)
class _Marks:
    words: Words

    def __add__(self, other: "_Marks") -> "_Marks":
        return _Marks(self.words | other.words)


def coverage_of(
    sample: Sample[Block], space: Space, encoding: Encoding, design: Design, sums: tuple[CentredSum, ...]
) -> Coverage:
    """Describe a sample's inputs. Where there are too many pairs, the model's sums say which matter."""
    counts = sample.sum(_counts)
    twins = _twins(encoding, design, np.minimum(counts, sample.rows - counts))
    choices = Choices(encoding, design, twins)
    taken = choices.indicators @ np.append(counts, sample.rows)
    typical = _typical(choices, taken / sample.rows, space.centres)
    size = int(np.clip(1 << (_MARKS_PER_ROW * sample.rows).bit_length(), _LEAST_MARKS, MOST_MARKS))
    sizes = np.diff(choices.starts)
    complete = bool(np.log2(sizes).sum() <= np.log2(size))
    size = int(sizes.prod()) if complete else size
    changes = -choices.indicators[typical].sum(axis=0)
    changes[-1] += len(choices)
    found, distances = sample.sum(_inputs, size, numbering(choices) if complete else None, changes, len(choices))
    marks = unpack(found.words, size)
    paired = np.intersect1d(_leading(choices, typical, sums[-1]), np.flatnonzero(taken))
    apart = _never_together(sample, space, counts, choices.indicators[paired])
    apart &= choices.owners[paired, None] != choices.owners[paired]
    lonely = apart.any(axis=1)
    return Coverage(
        twins,
        typical - choices.starts[:-1],
        int(np.flatnonzero(distances).max(initial=0)),
        int(np.searchsorted(distances.cumsum(), 0.95 * distances.sum())),
        complete,
        marks if complete else _folded(marks),
        np.flatnonzero((taken == 0) & ~choices.nameless),
        paired[lonely],
        apart[lonely][:, lonely][np.tri(lonely.sum(), k=-1, dtype=bool)],
    )


def _twins(encoding: Encoding, design: Design, rarer: Ints) -> Ints:
    """Find two-valued columns that repeat one another. Sites of one sequence may merely be linked, and stay free."""
    sets = defaultdict(list)
    # Two one-hot flags are twins too. One of three or more belongs to its set.
    free = (design.rivals < 0) | (np.bincount(design.rivals + 1)[design.rivals + 1] == 2)
    for column, bit in zip(encoding.columns, encoding.starts.tolist(), strict=False):
        if column.ordered and column.width == 1 and free[bit] and rarer[bit] >= _LEAST_FOR_TWINS:
            sets[design.signatures[bit]].append((column.input, bit))
    return np.array(sorted(bit for own in sets.values() if len(dict(own)) == len(own) > 1 for _, bit in own), np.int64)


def _typical(choices: Choices, shares: Floats, centres: Floats) -> Ints:
    """Give each choice's wild type or commonest option. Of two that are balanced within chance, give the first.

    A missing value is typical only if most rows have it.
    """
    snapped = choices.indicators @ np.append(centres, 1.0)
    frequencies = np.where(np.diff(choices.starts)[choices.owners] == 2, snapped, shares).round(9)
    frequencies[(shares == 0) | (choices.blank & (shares <= 0.5))] = 0
    return np.lexsort((-frequencies, ~choices.wild, choices.nameless, choices.owners))[choices.starts[:-1]]


def _leading(choices: Choices, typical: Ints, part: CentredSum) -> Ints:
    """Give all options, or those that raise and lower the sum the most: the ones that will be suggested."""
    if choices.owners.size <= MOST_PAIRED:
        return np.arange(choices.owners.size)
    singles = degrees(part.terms) == 1
    slopes = np.bincount(part.terms[singles, :1].ravel(), part.coefficients[singles], choices.encoding.width)
    values = choices.patterns @ slopes
    effects = values - values[typical[choices.owners]]
    order = np.argsort(effects, kind="stable")
    ends = np.append(order[: MOST_PAIRED // 2], order[-MOST_PAIRED // 2 :])
    return ends[effects[ends] != 0]


def _never_together(sample: Sample[Block], space: Space, counts: Ints, indicators: Any) -> Bools:
    """Say which pairs of options never occur in one row. Their counts follow from those of the bits."""
    bits = np.setdiff1d(indicators.indices, [sample.columns])
    both = np.full((bits.size + 1,) * 2, float(sample.rows))
    both[:-1, :-1] = sample.sum(_pairs, bits) if space.together is None else space.together[np.ix_(bits, bits)]
    both[-1, :-1] = both[:-1, -1] = counts[bits]
    indicators = indicators[:, np.append(bits, sample.columns)]
    return indicators @ (indicators @ both).T == 0


def _folded(marks: Bools) -> Bools:
    """Halve a Bloom filter for as long as it stays roomy, as it does where inputs repeat."""
    while marks.size > _LEAST_MARKS and (half := np.logical_or(*marks.reshape(2, -1))).mean() <= _ROOMY:
        marks = half
    return marks if marks.mean() <= _FULLEST else marks[:0]


def _counts(block: Block) -> Ints:
    return block.bits.counts()


def _pairs(block: Block, bits: Ints) -> Ints:
    return gram(block.bits.take(bits))


def _inputs(block: Block, size: int, weights: Floats | None, changes: Floats, choices: int) -> tuple[_Marks, Ints]:
    marks = np.zeros(size, bool)
    marks[slots(block.bits, size, weights)] = True
    distances = (block.bits.dot(changes[:-1]) + changes[-1]).astype(np.int64)
    return _Marks(pack(marks)), np.bincount(distances, minlength=choices + 1)
