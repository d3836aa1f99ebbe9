"""The result of explaining a black box."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from cubelearn.arrays import Floats
from cubelearn.blackbox.queries import Queries
from cubelearn.errors import InputError
from cubelearn.models.spectrum import Spectrum

_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Shapley values with their standard errors, and the spectrum that gives every other index.

    Attributes:
        names: A name for each variable.
        shapley: The Shapley values. They sum to `value - baseline`.
        shapley_std: Their standard errors, which are 0 if every input was queried.
        r2: The share of variance that the surrogate explained on random inputs, before it was shown them.
        paid: Every query and its answer. `paid.save(path)` keeps them for a later `resume=path`.
    """

    names: tuple[str, ...]
    shapley: Floats
    shapley_std: Floats
    r2: float
    paid: Queries
    _spectrum: Callable[[], Spectrum]

    @property
    def queries(self) -> int:
        """The number of inputs that were queried, those of a resumed run included."""
        return len(self.paid)

    @property
    def exact(self) -> bool:
        """Whether every input was queried."""
        return self.queries == 1 << self.paid.n

    @property
    def baseline(self) -> float:
        """The value with no variable on."""
        return self.paid.ends()[0]

    @property
    def value(self) -> float:
        """The value with every variable on."""
        return self.paid.ends()[1]

    @cached_property
    def spectrum(self) -> Spectrum:
        """The surrogate's spectrum, whose Shapley values are `shapley`.

        It is whole up to 20 variables. Beyond that it has the terms that stand out, and the rest is folded into
        degrees 1 and 2, so as to keep the Shapley values and the pair interactions of the 64 leading variables.
        """
        return self._spectrum()

    def interactions(self, index: str = "k-SII", order: int = 2) -> dict[tuple[int, ...], float]:
        """Give an index, such as "k-SII", "STII" or "FSII", for sets of 1 to `order` variables."""
        return self.spectrum.interactions(index, order)

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Give the low and the high end of an interval for each Shapley value."""
        if not 0 < level < 1:
            raise InputError(f"The level of an interval must lie between 0 and 1, not {level}.")
        half = ndtri((1 + level) / 2) * self.shapley_std
        return self.shapley - half, self.shapley + half

    def table(self) -> Any:
        """Give a pandas DataFrame of `name`, `shapley`, `std`, `low` and `high`, largest value first."""
        import pandas as pd

        low, high = self.interval()
        columns = {"name": self.names, "shapley": self.shapley, "std": self.shapley_std, "low": low, "high": high}
        return pd.DataFrame(columns).iloc[self.ranking()]

    def ranking(self) -> list[int]:
        """Give the variables by the size of their Shapley values, largest first."""
        return np.argsort(-np.abs(self.shapley), kind="stable").tolist()

    def __repr__(self) -> str:
        quality = "exact" if self.exact else f"held-out R² {self.r2:.4f}"
        return f"Explanation({len(self.names):,} variables, {self.queries:,} queries, {quality})"

    def __str__(self) -> str:
        shown, half = self.ranking()[:_PRINTED], self.interval()[1] - self.shapley
        width = max(len(self.names[j]) for j in shown)
        heading = "Shapley values" if self.exact else "Shapley values with 95% intervals"
        lines = [repr(self), f"{heading}, from {self.baseline:.5g} with nothing on to {self.value:.5g} with all:"]
        for j in shown:
            lines.append(
                f"  {self.names[j]:{width}}  {self.shapley[j]:+11.4g}" + f" ± {half[j]:.2g}" * (not self.exact)
            )
        if rest := len(self.names) - len(shown):
            lines.append(f"  and {rest:,} more, which sum to {self.shapley.sum() - self.shapley[shown].sum():+.4g}")
        return "\n".join(lines)
