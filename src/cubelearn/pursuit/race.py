"""Trying families of likelihoods on fold after fold, with little spent on those that fall behind."""

from dataclasses import dataclass

import numpy as np

from cubelearn.bits import Block
from cubelearn.bits.threads import thread_map
from cubelearn.pursuit.blend import Blend, Trial, errors_of, median_error, validation_losses, weights_of
from cubelearn.pursuit.families import Family
from cubelearn.pursuit.path import Path, Search

# A family is dropped once its validation log-odds lie so far behind, per root of the rows scored: twice as far after
# the first fold, and a little farther after the next.
_BEHIND = 0.5
_MANY = 500  # Variables.
# The share by which a sigmoid must cut the errors of single variables, to be given interactions too.
_SATURATING = 0.03
# The kurtosis of errors, 3 for a Gaussian, from which on noise with outliers is tried.
_KURTOSIS = 8.0
# The share by which it must then cut the usual error.
_ROBUST_LEAD = 0.06


@dataclass(frozen=True)
class Race:
    """The folds, and how predictions for them are scored.

    Attributes:
        splits: For each fold, a search of the other rows, and its own rows.
        relative: As for `validation_losses`.
    """

    splits: list[tuple[Search, Block]]
    classes: bool
    relative: float
    threads: int | None

    def run(self, families: list[Family]) -> dict[Family, list[Trial]]:
        """Run the families fold by fold, and drop those that fall far behind."""
        late = [family for family in families[1:] if family.name == "robust"]
        trials: dict[Family, list[Trial]] = {family: [] for family in families if family not in late}
        leaders, rows = [], 0.0
        for search, held in self.splits:
            found = self._fold(search, held, list(trials))
            leaders.append(next(iter(found.values())))
            rows += held.weights.sum()
            trials = {family: [*trials[family], trial] for family, trial in found.items()}
            losses = {family: self._best_loss(trials[family]) if len(trials) > 1 else 0.0 for family in trials}
            limit = min(losses.values()) + _BEHIND / rows**0.5 * (1 + 1 / len(leaders) ** 2)
            trials = {family: trials[family] for family in trials if losses[family] <= limit}
        if late and _heavy_tailed(leaders):
            trials |= self._robust(late[0], trials[min(trials, key=losses.__getitem__)])
        return trials

    def _robust(self, family: Family, best: list[Trial]) -> dict[Family, list[Trial]]:
        """Outliers mislead a search, so noise that tolerates them gets its own, for as long as usual rows gain."""
        trials: list[Trial] = []
        for search, held in self.splits:
            trials.append(Trial.of([search.whole(search.start(family.likelihoods[0]))], held))
            if _lead(trials, best[: len(trials)]) < _ROBUST_LEAD - _BEHIND / weights_of(trials).sum() ** 0.5:
                return {}
        return {family: trials}

    def _fold(self, search: Search, held: Block, families: list[Family]) -> dict[Family, Trial]:
        """Try some families on one fold. The first in the result searched for terms, and the others took those over."""
        if len(families) == 1:
            found = thread_map(lambda one: search.whole(search.start(one)), families[0].likelihoods, self.threads)
            return {families[0]: Trial.of(list(found), held)}
        fits = thread_map(search.start, [family.likelihoods[0] for family in families], self.threads)
        starts = dict(zip(families, fits, strict=True))
        errors = {
            family: held.weights @ np.abs(fit.likelihood.mean(fit.linear(held.bits)) - held.y)
            for family, fit in starts.items()
        }
        plain = [family for family in families if family.name != "sigmoid"]
        first = plain[0] if self.classes else min(plain, key=lambda one: errors[one] * (one.name != "censored"))
        # With very many variables a search is dear, and is spared where a sigmoid alone does far better.
        hopeless = len(starts[first].pool) > _MANY and min(errors.values()) < 0.7 * errors[first]
        leader = search.path(starts[first], starts[first] if hopeless else search.grow(starts[first]))

        def follower(family: Family) -> Path:
            start = starts[family]
            if family.name != "sigmoid":
                return search.path(start, start if hopeless else search.follow(start, leader))
            # A sigmoid is there to explain interactions away: it gets its own only if it has done some of that.
            earned = errors[family] < (1 - _SATURATING) * errors[first]
            return search.path(start, search.grow(start) if earned else start)

        rest = [family for family in families if family != first]
        paths = [leader, *thread_map(follower, rest, self.threads)]
        return {family: Trial.of([path], held) for family, path in zip([first, *rest], paths, strict=True)}

    def _best_loss(self, trials: list[Trial]) -> float:
        blends = [Blend(), Blend((0.0, 1.0, 0.0)), Blend((0.5, 0.5, 0.0), 0.8)]
        return float(validation_losses(trials, blends, self.classes, self.relative).min())


def _heavy_tailed(trials: list[Trial]) -> bool:
    errors, weights = errors_of(trials), weights_of(trials)
    squares = (errors / (float(np.abs(errors).max()) or 1.0)) ** 2
    return bool(weights.sum() * (weights @ squares**2) > _KURTOSIS * (weights @ squares) ** 2)


def _lead(trials: list[Trial], rivals: list[Trial]) -> float:
    """Give about the share by which the errors of usual rows are smaller than the rivals' on the same rows."""
    usual = median_error(rivals) or 1e-300
    own, others = (np.log(np.abs(errors_of(found)) + usual) for found in (trials, rivals))
    return float(np.average(others - own, weights=weights_of(trials)))
