"""How much less the rows of one group tell than as many independent rows would."""

from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block
from cubelearn.models.terms import multiplied
from cubelearn.pursuit.blend import Trial, errors_of


@dataclass(frozen=True)
class Clustering:
    """Moulton's factor: a term's variance is 1 + `excess` times the share of it that is constant within groups.

    Attributes:
        constancy: That share for each variable, and last 1 for padding.
    """

    excess: float
    constancy: Floats

    @classmethod
    def of(cls, block: Block, trials: list[Trial]) -> "Clustering | None":
        """Measure on a block, and on the errors that its groups had when unseen. Give None without groups."""
        if block.group is None:
            return None
        between = _between(errors_of(trials), np.concatenate([trial.held.group for trial in trials]))
        places = np.unique(block.group, return_inverse=True)[1]
        size = float((np.bincount(places) ** 2).sum() / block.rows)
        constancy = [_between(block.bits.take([bit]).dot([1.0]), places) for bit in range(block.bits.columns)]
        return cls((size - 1) * between / max(1 - between, 0.01), np.append(constancy, 1.0))

    def widening(self, terms: Ints) -> Floats:
        """Give the factor on each term's standard deviation."""
        return np.sqrt(1 + self.excess * multiplied(self.constancy, terms))


def _between(values: Floats, groups: Ints) -> float:
    """Give the share of the values' variance that lies between groups."""
    places = groups if groups.dtype.kind == "i" else np.unique(groups, return_inverse=True)[1]
    counts = np.bincount(places)
    if counts.size == values.size or not values.var():
        return 0.0
    within = values - (np.bincount(places, values) / counts)[places]
    return max(0.0, float(1 - within @ within / (values.size - counts.size) / values.var(ddof=1)))
