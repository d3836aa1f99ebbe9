"""What a table's design says before any model: which bits are rivals or aliases, and how far replicates differ."""

import numpy as np

from cubelearn.arrays import Ints, Words
from cubelearn.bits import BitMatrix, Block, Sample
from cubelearn.bits.hashing import mix
from cubelearn.bits.identity import row_keys
from cubelearn.bits.packing import pack
from cubelearn.bits.products import and_counts
from cubelearn.models.design import Design
from cubelearn.pursuit.space import Space
from cubelearn.tables import Encoding

_LEAST_REPEATS = 4
_REPLICATE_ROWS = 200_000


def design_of(sample: Sample[Block], space: Space, encoding: Encoding) -> Design:
    """Describe the bits of a sample."""
    parities, ones = (pack(counts % 2)[..., 0] for counts in sample.sum(_random_parities))
    pivot = np.uint64(int(ones) & -int(ones))
    flips = parities & pivot != 0
    signatures: Words = np.where(flips, parities ^ ones, parities)
    return Design(space.centres, _rivals(sample, space, encoding), signatures, flips)


def noise_ceiling(sample: Sample[Block], space: Space) -> float | None:
    """Give the R² that a perfect model of the bits would reach, or None if too few inputs are repeated to tell."""
    return sample.thin(_REPLICATE_ROWS).sum(_ceiling, space.ranks)


def _random_parities(block: Block) -> tuple[Ints, Ints]:
    """Count each column's ones, and all rows, within 64 random sets of rows."""
    draws = np.unpackbits(mix(block.index).view(np.uint8).reshape(-1, 8), axis=1).view(bool)
    sets = BitMatrix.from_rows(draws)
    return and_counts(block.bits, sets), sets.counts()


def _rivals(sample: Sample[Block], space: Space, encoding: Encoding) -> Ints:
    """Number the levels of each category, and of each set of flags of which exactly one is always set."""
    kinds = np.array([column.kind for column in encoding.columns])[space.columns]
    rivals = np.where(kinds == "category", encoding.starts[space.columns], -1)
    flags = np.flatnonzero(np.isin(kinds, ("flag", "binary")) & (np.diff(encoding.starts)[space.columns] == 1))
    if space.together is not None:
        counts, free = np.diag(space.together), flags[space.varying[flags]]
        apart = space.together[np.ix_(free, free)] == 0
        left = apart.any(axis=1)
        for first in np.flatnonzero(left):
            members, open_ = [first], apart[first] & left & left[first]
            while open_.any():
                members.append(np.flatnonzero(open_)[0])
                open_ &= apart[members[-1]]
            if counts[free[members]].sum() == sample.rows:
                rivals[free[members]], left[members] = free[first], False
    return rivals.astype(np.int32)


def _ceiling(block: Block, ranks: Ints) -> float | None:
    inputs, places = np.unique(row_keys(block.bits, ranks), return_inverse=True)
    y, repeats = block.y - block.y.mean(), block.rows - inputs.size
    if repeats < max(_LEAST_REPEATS, 0.01 * block.rows) or not np.ptp(y):
        return None
    within = y - (np.bincount(places, y) / np.bincount(places))[places]
    return max(0.0, float(1 - within @ within / repeats / y.var(ddof=1)))
