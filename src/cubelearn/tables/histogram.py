"""A summary of numbers that merges to the same result for any partitioning and order of the rows."""

from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.tables.values import Numbers, Scale

_BUCKETS = 1024
# In sorted values, where the finite ones start and stop, and where the missing ones start.
_ENDS = np.array([-np.finfo(float).max, np.inf, np.nan])


@dataclass(frozen=True, eq=False)
class Histogram:
    """The finite values of a column, in ascending buckets.

    A bucket holds the floats that agree but for their last `shift` bits, and `shift` is the least that leaves few
    enough buckets. That depends only on the set of values. With few different values, each has its own bucket.

    Attributes:
        low: The least value in each bucket, as `high` is the greatest.
        whole: Whether every value is a whole number.
    """

    low: Floats
    high: Floats
    weight: Floats
    shift: int = 0
    whole: bool = True
    missing: float = 0.0
    scale: Scale = "number"

    @classmethod
    def of(cls, numbers: Numbers, weight: Floats | None) -> "Histogram":
        """Summarise a column. Rows of weight zero play no part."""
        values = numbers.values
        if weight is None:
            values = np.sort(values if values.itemsize >= 4 else values.astype(np.float32)).astype(float, copy=False)
        else:
            order = np.flatnonzero(weight)
            order = order[np.argsort(values[order])]
            values, weight = values[order].astype(float, copy=False), weight[order]
        first, last, present = values.searchsorted(_ENDS).tolist()
        missing = values.size - present if weight is None else weight[present:].sum()
        values = values[first:last] + 0.0  # Adding zero turns -0.0 into 0.0.
        whole = all(map(float.is_integer, values[:16].tolist())) and not np.count_nonzero(values != np.rint(values))
        buckets = _gather(values, values, None if weight is None else weight[first:last], 0)
        return cls(*buckets, whole, float(missing), numbers.scale)

    @classmethod
    def of_flags(cls, zeros: float, ones: float) -> "Histogram":
        """Summarise a column of zeros and ones, from the weight of each."""
        weight = np.array([zeros, ones])
        values = np.flatnonzero(weight > 0).astype(float)
        return cls(values, values, weight[weight > 0])

    @property
    def present(self) -> float:
        """The weight of the rows that have a value."""
        return float(self.weight.sum())

    def __add__(self, other: "Histogram") -> "Histogram":
        low, high, weight = (np.append(getattr(self, name), getattr(other, name)) for name in ("low", "high", "weight"))
        order = np.argsort(low, kind="stable")
        buckets = _gather(low[order], high[order], weight[order], max(self.shift, other.shift))
        return Histogram(*buckets, self.whole and other.whole, self.missing + other.missing, self.scale)


def _gather(low: Floats, high: Floats, weight: Floats | None, shift: int) -> tuple[Floats, Floats, Floats, int]:
    """Join neighbours, sorted by `low`, that share a bucket."""
    if not low.size:
        return low, high, np.zeros(0), shift
    keys = low.view(np.uint64)
    changes = keys[1:] ^ keys[:-1]
    opens = np.ones(low.size + 1, bool)
    if np.count_nonzero(np.greater_equal(changes, 1 << shift, out=opens[1:-1])) >= _BUCKETS:
        shift = int(np.partition(changes, -_BUCKETS)[-_BUCKETS]).bit_length()
        np.greater_equal(changes, 1 << shift, out=opens[1:-1])
    edges = opens.nonzero()[0]
    starts, stops = edges[:-1], edges[1:]
    totals = (stops - starts).astype(float) if weight is None else np.add.reduceat(weight, starts)
    return low.take(starts), low.take(stops - 1) if high is low else np.maximum.reduceat(high, starts), totals, shift
