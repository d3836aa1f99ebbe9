"""How far new rows fall from a model's predictions, as its validation rows showed."""

import numpy as np
from msgspec import Struct
from scipy.special import ndtri

from cubelearn.arrays import Floats
from cubelearn.errors import InputError
from cubelearn.models.links import Censored, Identity, Link, Log

_QUANTILES = 399


def normal_quantile(level: float) -> float:
    """Give the z for which ±z holds `level` of a normal distribution."""
    if not 0 < level < 1:
        raise InputError(f"The level is {level}: give a share between 0 and 1, such as 0.95.")
    return float(ndtri(0.5 + level / 2))


class Scatter(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """Each row has a width, larger where the model is unsure or its link steep. Errors are counted in widths.

    Under a log link, errors are those of the logarithm.

    Attributes:
        inner: The variance that every row has before the link.
        outer: The variance that it has after.
        quantiles: Errors of validation rows, in widths, at evenly spaced ranks.
    """

    inner: float
    outer: float
    quantiles: Floats

    def __post_init__(self) -> None:
        if not (self.inner >= 0 and self.outer > 0 and self.quantiles.ndim == 1 and self.quantiles.size):
            raise ValueError("the scatter needs variances above zero, and at least one quantile")

    @classmethod
    def of(cls, link: Link, y: Floats, eta: Floats, variance: Floats, weights: Floats) -> "Scatter":
        """Measure rows that were predicted, unseen, as `eta` with this posterior variance."""
        curve = _curve(link)
        errors = np.abs((np.log(y) if isinstance(link, Log) else y) - curve.mean(eta))
        mean_square = max(float(np.average(errors**2, weights=weights)), 1e-300)
        step = 0.01 * float(np.std(eta)) or 1.0
        steepness = float(np.mean(((curve.mean(eta + step) - curve.mean(eta)) / step) ** 2)) or 1.0
        scatter = cls(0.4 * mean_square / steepness, 0.1 * mean_square, np.ones(1))
        errors /= scatter._widths(curve, eta, variance)
        count = int(np.clip(round(weights.sum()), 1, _QUANTILES))
        ranks = np.arange(1, count + 1) / (count + 1)
        return cls(scatter.inner, scatter.outer, np.quantile(errors, ranks, weights=weights, method="inverted_cdf"))

    def interval(self, link: Link, eta: Floats, variance: Floats, level: float) -> Floats:
        """Give, rows by two, the ends between which this share of new targets is expected."""
        curve, z = _curve(link), normal_quantile(level)
        known = ndtri(0.5 + np.arange(1, self.quantiles.size + 1) / (2 * self.quantiles.size + 2))
        reach = np.interp(z, [0, *known], [0, *self.quantiles]) * max(1.0, z / known[-1])
        ends = curve.mean(eta)[:, None] + np.outer(self._widths(curve, eta, variance), [-reach, reach])
        if isinstance(link, Censored):
            return np.clip(ends, link.floor, link.ceiling)
        return link.mean(ends) if isinstance(link, Log) else ends

    def _widths(self, curve: Link, eta: Floats, variance: Floats) -> Floats:
        doubt = np.sqrt(variance + self.inner)
        return np.sqrt(((curve.mean(eta + doubt) - curve.mean(eta - doubt)) / 2) ** 2 + self.outer)


def _curve(link: Link) -> Link:
    return Identity() if isinstance(link, Log) else link
