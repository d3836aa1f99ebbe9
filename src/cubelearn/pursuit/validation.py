"""Choosing a link and a blend on folds of a pilot sample, and deciding whether there is anything to find."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, LocalSample, Sample
from cubelearn.bits.folds import split, with_folds
from cubelearn.bits.threads import serial_blas, thread_map
from cubelearn.models.centred import narrowed
from cubelearn.models.scatter import Scatter
from cubelearn.pursuit.blend import Blend, Trial, blend_of, errors_of, median_error, validation_losses, weights_of
from cubelearn.pursuit.clustering import Clustering
from cubelearn.pursuit.families import Family, class_families, number_families
from cubelearn.pursuit.path import Path, Search
from cubelearn.pursuit.space import Space

logger = logging.getLogger(__name__)

_FOLDS = 5
# Folds are held out in turn until so many rows have been.
_ENOUGH = 350
# A family is dropped once its validation log-odds lie so far behind, per root of the rows scored: twice as far after
# the first fold, and a little farther after the next.
_BEHIND = 0.5
# Threads gain nothing on fewer rows, where the time goes to the interpreter.
_THREADED_ROWS = 600
# The ratio of the largest target to the least from which on it spans decades.
_DECADES = 40
_MANY = 500  # Variables.
# The rank score that counts as a signal.
_SIGNAL = 2.3
# The share by which a sigmoid must cut the errors of single variables, to be given interactions too.
_SATURATING = 0.03
# The kurtosis of errors, 3 for a Gaussian, from which on noise with outliers is tried.
_KURTOSIS = 8.0
# The share by which it must then cut the usual error.
_ROBUST_LEAD = 0.06


@dataclass(frozen=True)
class Settings:
    """What the caller asks for.

    Attributes:
        classes: The number of classes, or 0 for a number.
        ends: The least and greatest target.
    """

    classes: int
    ends: tuple[float, float]
    link: str
    max_terms: int | None
    seed: int
    n_jobs: int | None


@dataclass(frozen=True)
class Verdict:
    """What validation chose.

    Attributes:
        plain: The family of a constant model.
        signal: Whether unseen rows were predicted better than by a constant, beyond chance.
        starts: If one fold was enough, its paths, for the final fit to go on from.
        scatter: For a number, that of the validation rows.
    """

    family: Family
    plain: Family
    blend: Blend
    signal: bool
    starts: Sequence[Path] = ()
    scatter: Scatter | None = None
    clustering: Clustering | None = None


def validate(block: Block, space: Space, settings: Settings) -> Verdict:
    """Try each family on folds of one block. It runs where the block lies, and only its verdict travels."""
    with serial_blas():
        return _Study(block, space, settings).verdict()


class _Study:
    def __init__(self, block: Block, space: Space, settings: Settings) -> None:
        self.block, self.space, self.settings = block, space, settings
        self.classes = bool(settings.classes)
        if self.classes:
            self.families = class_families(block, settings.classes, settings.link, space.lean)
        else:
            self.families = number_families(block, settings.ends, settings.link)
        # Where the target spans decades, a miss on a small value matters as much as one on a large value.
        decades = settings.ends[1] > _DECADES * settings.ends[0]
        self.relative = any(family.name == "log" for family in self.families) * (0.7 if decades else 0.25)
        self.threads = settings.n_jobs if block.rows >= _THREADED_ROWS else 1
        self.splits = self._splits(LocalSample([replace(block, start=0)], block.rows, space.size, settings.n_jobs))

    def verdict(self) -> Verdict:
        plain = self.families[0]
        if not self.splits:
            return Verdict(plain, plain, Blend(), signal=False)
        logger.info("Choosing a link")
        trials = self._race()
        blends = {family: blend_of(found, self.classes, self.relative) for family, found in trials.items()}
        rows = sum(held.weights.sum() for _, held in self.splits)
        family = min(blends, key=lambda one: rows * blends[one].loss + one.handicap)
        found, blend = trials[family], blends[family]
        # Predictions of no worth still have a best blend, which shrinks them.
        constant = validation_losses(found, [Blend(gain=0.0)], self.classes, self.relative)[0]
        signal = _rank_score(found, blend, self.classes) > _SIGNAL or rows * (constant - blend.loss) > 10
        starts = [Path(*(fit.with_likelihood(fit.likelihood) for fit in path)) for path in found[0].paths]
        clustering = Clustering.of(self.block, found)
        scatter = None if self.classes else _scatter(found, blend, clustering)
        return Verdict(family, plain, blend, bool(signal), starts if len(found) == 1 else (), scatter, clustering)

    def _splits(self, sample: Sample[Block]) -> list[tuple[Search, Block]]:
        folded, splits, rows = with_folds(sample, _FOLDS, self.settings.seed, self.space.ranks), [], 0.0
        rarest = 1.0
        if self.classes:  # Scoring a rare class takes more rows.
            counts = np.bincount(self.block.y, self.block.weight)
            rarest = min(1.0, 5 * (1 - counts.max() / counts.sum()))
        for fold in range(_FOLDS):
            train, held = split(folded, fold)
            if train.rows and held.rows:
                (block,) = held.sum(_itself)
                splits.append((Search(train, self.space, self.settings.max_terms, rough=True), block))
                rows += block.weights.sum()
            if rows * rarest >= _ENOUGH:
                break
        return splits

    def _race(self) -> dict[Family, list[Trial]]:
        """Run the families fold by fold, and drop those that fall far behind."""
        late = [family for family in self.families[1:] if family.name == "robust"]
        trials: dict[Family, list[Trial]] = {family: [] for family in self.families if family not in late}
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


def _itself(block: Block) -> list[Block]:
    return [block]


def _heavy_tailed(trials: list[Trial]) -> bool:
    errors, weights = errors_of(trials), weights_of(trials)
    squares = (errors / (float(np.abs(errors).max()) or 1.0)) ** 2
    return bool(weights.sum() * (weights @ squares**2) > _KURTOSIS * (weights @ squares) ** 2)


def _lead(trials: list[Trial], rivals: list[Trial]) -> float:
    """Give about the share by which the errors of usual rows are smaller than the rivals' on the same rows."""
    usual = median_error(rivals) or 1e-300
    own, others = (np.log(np.abs(errors_of(found)) + usual) for found in (trials, rivals))
    return float(np.average(others - own, weights=weights_of(trials)))


def _rank_score(trials: list[Trial], blend: Blend, classes: bool) -> float:
    """Give the t-statistic of the rank correlation of predictions with targets, which wild rows cannot sway."""
    weights, y = weights_of(trials), np.concatenate([trial.held.y for trial in trials])
    etas = np.concatenate([trial.blended([blend])[0] for trial in trials]).round(6)
    outcomes = [y == code for code in range(etas.shape[1])] if etas.shape[1] > 1 else [y]
    # A number that recurs exactly with the same prediction is a copy of a row, and no further evidence.
    rows = weights.sum() if classes else min(weights.sum(), np.unique(etas[:, 0] + 1j * y).size)
    scores = []
    for eta, outcome in zip(etas.T, outcomes, strict=True):
        a, b = _centred_ranks(eta, weights), _centred_ranks(outcome, weights)
        correlation = float(weights @ (a * b) / (np.sqrt((weights @ a**2) * (weights @ b**2)) or 1.0))
        scores.append(correlation * np.sqrt(max(rows - 2, 0) / max(1 - correlation**2, 1e-9)))
    return max(float(np.sum(scores) / np.sqrt(len(scores) + (len(scores) > 1))), float(np.max(scores)) - 1)


def _centred_ranks(values: Floats, weights: Floats) -> Floats:
    places = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(places, weights)
    return (np.cumsum(totals) - totals / 2 - totals.sum() / 2)[places]


def _scatter(trials: list[Trial], blend: Blend, clustering: Clustering | None) -> Scatter:
    link, offset, scale = trials[0].likelihood.link()
    fits = [trial.paths[0][blend.leader] for trial in trials]
    roots = [narrowed(fit.root) * (clustering.widening(fit.pool.terms)[:, None] if clustering else 1) for fit in fits]
    variances = [fit.basis.variances(t.held.bits, root) for fit, t, root in zip(fits, trials, roots, strict=True)]
    return Scatter.of(
        link,
        np.concatenate([trial.held.y for trial in trials]),
        offset + scale * np.concatenate([trial.blended([blend])[0, :, 0] for trial in trials]),
        scale**2 * np.concatenate(variances),
        weights_of(trials),
    )
