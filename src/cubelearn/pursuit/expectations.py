"""Prior means. Most terms are expected to be zero, but two kinds of single variable are not."""

from dataclasses import dataclass, replace

import numpy as np

from cubelearn.arrays import Floats, Ints

# A variable is rare below this mean, in a column that is mostly unset. It takes so many to learn their common effect.
_RARE, _LEAST_RARE = 0.1, 12
# The variance of a column's mean effect, as a share of that of one variable's own, which is fitted around it.
_COLUMN_SHARE = 0.5


@dataclass(frozen=True)
class Expectations:
    """What each single variable's coefficient is expected to be.

    Rare variables, such as mutations, tend to act alike, and more so within one column. A missing number has no
    threshold set, as the lowest values do, yet is expected to act as the average value.

    Attributes:
        rare: For each variable, its column if it is rare, and else -1.
        gaps: For each threshold of a column with missing values, the variable that marks those, and else -1.
        reached: The share of a column's known values that pass each threshold.
        means: For each variable, and last a zero for every other term.
    """

    rare: Ints
    gaps: Ints
    reached: Floats
    means: Floats

    @classmethod
    def of(cls, centres: Floats, columns: Ints, gaps: Ints) -> "Expectations | None":
        """Give None if no variable is of either kind."""
        rare = (centres > 0) & (centres < _RARE) & (np.bincount(columns, centres)[columns] < 0.3)
        rare &= rare.sum() >= _LEAST_RARE
        if not rare.any() and (gaps < 0).all():
            return None
        reached = centres / np.maximum(1 - centres[gaps], 1e-9) * (gaps >= 0)
        return cls(np.where(rare, columns, -1), gaps, reached, np.zeros(centres.size + 1))

    def of_terms(self, terms: Ints) -> Floats:
        """Give each term's prior mean."""
        return self.means[_single(terms)]

    def stretched(self, factor: float) -> "Expectations":
        """Give those of coefficients that are all `factor` times as large."""
        return replace(self, means=factor * self.means)

    def updated(self, terms: Ints, coefficients: Floats, variances: Floats, shares: Floats) -> "Expectations":
        """Refit the means to a posterior."""
        places = np.flatnonzero(_single(terms) >= 0)
        variables, means = _single(terms)[places], np.zeros(self.means.size)
        chosen = self.rare[variables] >= 0
        if chosen.any():
            rows, columns = places[chosen], self.rare[variables[chosen]]
            before = self.means[variables[chosen]]
            # Each variable's own estimate, with the prior's pull undone, counts by its precision around the mean.
            estimates, weights = before + (coefficients[rows] - before) / shares[rows], shares[rows] / variances[rows]
            precisions, totals = (np.bincount(columns, w, self.rare.max() + 1) for w in (weights, weights * estimates))
            spread = _COLUMN_SHARE * np.median(variances[rows]) * (np.bincount(columns, minlength=len(totals)) > 1)
            common = (totals / (1 + spread * precisions)).sum()
            common /= (precisions / (1 + spread * precisions)).sum() + 1 / np.median(variances[rows])
            fitted = common + spread * (totals - common * precisions) / (1 + spread * precisions)
            means[:-1] = np.where(self.rare >= 0, 0.5 * (self.means[:-1] + fitted[self.rare]), 0)
        steps = self.gaps[variables] >= 0
        np.add.at(means, self.gaps[variables[steps]], (coefficients[places] * self.reached[variables])[steps])
        return replace(self, means=means)


def _single(terms: Ints) -> Ints:
    """Give each term's variable if it has just one, and else -1."""
    return np.where((terms >= 0).sum(axis=1) == 1, terms.max(axis=1, initial=-1), -1)
