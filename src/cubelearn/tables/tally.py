"""A summary of text that merges to the same result for any partitioning and order of the rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.tables.limits import MAX_DISTINCT
from cubelearn.tables.mutations import MutationCounts
from cubelearn.tables.sequences import SiteCounts
from cubelearn.tables.values import Labels


@dataclass(frozen=True, eq=False)
class Tally:
    """The weight of each level of a column.

    Attributes:
        levels: None once there are too many. What sequences and mutation lists need then lives on in `parts`.
        order: The levels of an ordered categorical.
    """

    levels: Counter[str] | None
    present: float
    missing: float
    order: tuple[str, ...] = ()
    parts: tuple[SiteCounts, MutationCounts] | None = None

    @classmethod
    def of(cls, labels: Labels, weight: Floats | None) -> "Tally":
        """Summarise a column. Rows of weight zero play no part."""
        missing, *totals = np.bincount(labels.codes.astype(np.intp) + 1, weight, len(labels.levels) + 1).tolist()
        levels: Counter[str] = Counter()
        for text, total in zip(labels.texts, totals, strict=True):
            if total:
                levels[text] += total
        return cls(levels, sum(totals), missing, tuple(dict.fromkeys(labels.texts)) if labels.ordered else ())

    @property
    def sites(self) -> SiteCounts:
        """The column, taken as sequences."""
        return self.parts[0] if self.parts else SiteCounts.of(self.levels or {})

    @property
    def mutations(self) -> MutationCounts:
        """The column, taken as mutation lists."""
        return self.parts[1] if self.parts else MutationCounts.of(self.levels or {})

    def __add__(self, other: "Tally") -> "Tally":
        totals = self.present + other.present, self.missing + other.missing
        if self.levels is not None and other.levels is not None:
            levels = self.levels.copy()
            levels.update(other.levels)
            if len(levels) <= MAX_DISTINCT:
                return Tally(levels, *totals, tuple(dict.fromkeys(self.order + other.order)))
        return Tally(None, *totals, parts=(self.sites + other.sites, self.mutations + other.mutations))
