"""All that choosing an encoding needs to know about some rows. Summaries add up."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.errors import InputError
from cubelearn.tables.batch import Batch
from cubelearn.tables.histogram import Histogram
from cubelearn.tables.tally import Tally
from cubelearn.tables.values import Numbers

Profile: TypeAlias = Histogram | Tally


@dataclass(frozen=True, eq=False)
class Summary:
    """The columns of some rows. Its size does not grow with their number.

    Attributes:
        rows: The number of rows of positive weight, as `weight` is their total.
        ones: For each column of zeros and ones, the weight of the ones, as `zeros` is of the zeros.
        profiles: The other columns, by index.
    """

    names: tuple[str, ...]
    named: bool
    exported: bool
    rows: int
    weight: float
    ones: Floats
    zeros: Floats
    profiles: dict[int, Profile]

    @classmethod
    def of(cls, batch: Batch, weight: Floats | None, categorical: Collection[str] = ()) -> "Summary":
        """Summarise a batch, reading the columns named in `categorical` as labels."""
        names, (bits, packed) = batch.names, batch.flags
        if categorical:
            packed = packed & np.array([name not in categorical for name in names], bool)
        profiles: dict[int, Profile] = {}
        for index in np.flatnonzero(~packed).tolist():
            values = batch.values(index)
            if isinstance(values, Numbers) and names[index] not in categorical:
                profiles[index] = Histogram.of(values, weight)
            else:
                profiles[index] = Tally.of(values.as_labels(), weight)
        rows = bits.rows if weight is None else int(np.count_nonzero(weight))
        total, ones = float(rows if weight is None else weight.sum()), bits.sums(weight)
        # Weights add up in different orders here, so a column with no zeros can leave a trace of them.
        zeros = np.where(total - ones > 1e-12 * total, total - ones, 0.0)
        return cls(names, batch.header.named, batch.header.exported, rows, total, ones, zeros, profiles)

    def profile(self, index: int) -> Profile:
        """Any column's summary."""
        return self.profiles.get(index) or Histogram.of_flags(self.zeros[index], self.ones[index])

    def __add__(self, other: "Summary") -> "Summary":
        if self.names != other.names:
            raise InputError("The parts of the table have different columns: give each the same ones, in one order.")
        profiles = {
            index: _merge(self.names[index], self.profile(index), other.profile(index))
            for index in self.profiles | other.profiles
        }
        totals = {name: getattr(self, name) + getattr(other, name) for name in ("rows", "weight", "ones", "zeros")}
        return replace(self, profiles=profiles, **totals)


def _merge(name: str, a: Profile, b: Profile) -> Profile:
    if not (a.present and b.present):  # Where every value is missing, the type says nothing.
        return replace(a if a.present else b, missing=a.missing + b.missing)
    if isinstance(a, Tally) and isinstance(b, Tally):
        return a + b
    if isinstance(a, Histogram) and isinstance(b, Histogram) and a.scale == b.scale:
        return a + b
    first, second = (f"{part.scale}s" if isinstance(part, Histogram) else "text" for part in (a, b))
    raise InputError(f"Column {name!r} holds {first} in some rows and {second} in others: give it one type.")
