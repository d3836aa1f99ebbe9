"""What a table's design says before any model: which bits are rivals or aliases, and how far replicates differ."""

import numpy as np

from cubelearn.arrays import Ints
from cubelearn.bits import Block, Sample
from cubelearn.bits.identity import row_keys
from cubelearn.models.design import Design
from cubelearn.pursuit.space import Space
from cubelearn.tables import Encoding

_LEAST_REPEATS = 4
_REPLICATE_ROWS = 200_000


def design_of(sample: Sample[Block], space: Space, encoding: Encoding) -> Design:
    """Describe the bits of a sample."""
    return Design(space.centres, _rivals(sample, space, encoding), space.signatures, space.flips)


def noise_ceiling(sample: Sample[Block], space: Space) -> float | None:
    """Give the R² that a perfect model of the bits would reach, or None if too few inputs are repeated to tell."""
    return sample.thin(_REPLICATE_ROWS).sum(_ceiling, space.ranks)


def _rivals(sample: Sample[Block], space: Space, encoding: Encoding) -> Ints:
    """Number the levels of each category, and of each set of flags of which exactly one is always set."""
    kinds = np.array([column.kind for column in encoding.columns])[space.columns]
    rivals = np.where(kinds == "category", encoding.starts[space.columns], -1)
    flags = np.flatnonzero(np.isin(kinds, ("flag", "binary")) & (np.diff(encoding.starts)[space.columns] == 1))
    if space.together is not None:
        free = flags[space.varying[flags]]
        sizes = np.diag(space.together)[free]
        apart = space.together[np.ix_(free, free)] == 0
        left = apart.any(axis=1)
        for first in np.flatnonzero(left):
            members, open_ = [first], apart[first] & left & left[first]
            while 0 < sample.rows - sizes[members].sum() <= sizes @ open_:
                members.append(np.flatnonzero(open_)[0])
                open_ &= apart[members[-1]]
            if sizes[members].sum() == sample.rows:
                rivals[free[members]], left[members] = free[first], False
    return rivals.astype(np.int32)


def _ceiling(block: Block, ranks: Ints) -> float | None:
    inputs, places = np.unique(row_keys(block.bits, ranks), return_inverse=True)
    y, repeats = block.y - block.y.mean(), block.rows - inputs.size
    if repeats < max(_LEAST_REPEATS, 0.01 * block.rows) or not np.ptp(y):
        return None
    within = y - (np.bincount(places, y) / np.bincount(places))[places]
    return max(0.0, float(1 - within @ within / repeats / y.var(ddof=1)))
