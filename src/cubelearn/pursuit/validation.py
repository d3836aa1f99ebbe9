"""Choosing a link and a blend on folds of a pilot sample, and deciding whether there is anything to find."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, LocalSample, Sample
from cubelearn.bits.folds import split, with_folds
from cubelearn.bits.threads import serial_blas, thread_map
from cubelearn.models.centred import narrowed
from cubelearn.models.scatter import Scatter
from cubelearn.pursuit.blend import Blend, Trial, blend_of, validation_losses
from cubelearn.pursuit.families import Family, class_families, number_families
from cubelearn.pursuit.path import Path, Search
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.space import Space

logger = logging.getLogger(__name__)

FOLDS = 5
# Folds are held out in turn until so many rows have been.
ENOUGH = 350
# The log-odds against a family other than the first, before any row is seen.
HANDICAPS = {"sigmoid": 1.0, "robust": 1.0, "identity": 0.5}
# A family is dropped once its validation log-odds lie so far behind, per root of the rows scored.
BEHIND = 1.0
# Threads gain nothing on fewer rows, where the time goes to the interpreter.
_THREADED_ROWS = 600
SIGNAL = 2.3
SATURATING = 0.03
KURTOSIS = 5.0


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
    starts: list[Path] | None = None
    scatter: Scatter | None = None


def validate(block: Block, space: Space, settings: Settings) -> Verdict:
    """Try each family on folds of one block. It runs where the block lies, and only its verdict travels."""
    with serial_blas():
        return _Study(block, space, settings).verdict()


class _Study:
    def __init__(self, block: Block, space: Space, settings: Settings) -> None:
        self.block, self.space, self.settings = block, space, settings
        self.classes = bool(settings.classes)
        if self.classes:
            self.families = class_families(block, settings.classes, settings.link)
        else:
            self.families = number_families(block, settings.ends, settings.link)
        # Where the target spans decades, a miss on a small value matters as much as one on a large value.
        self.relative = any(family.name == "log" for family in self.families)
        self.threads = settings.n_jobs if block.rows >= _THREADED_ROWS else 1
        self.splits = self._splits(LocalSample([replace(block, start=0)], block.rows, space.size, settings.n_jobs))

    def verdict(self) -> Verdict:
        plain = self.families[0]
        if not self.splits:
            return Verdict(plain, plain, Blend(), signal=False)
        logger.info("Choosing a link")
        late = [family for family in self.families[1:] if family.name == "robust"]
        trials = self._race([family for family in self.families if family not in late])
        if late and _heavy_tailed(trials.get(plain) or next(iter(trials.values()))):
            trials |= self._race(late)
        blends = {family: blend_of(found, self.classes, self.relative) for family, found in trials.items()}
        rows = sum(held.weights.sum() for _, held in self.splits)
        family = min(blends, key=lambda one: rows * blends[one].loss + HANDICAPS.get(one.name, 0) * (one != plain))
        found, blend = trials[family], blends[family]
        # Predictions of no worth still have a best blend, which shrinks them.
        constant = validation_losses(found, [Blend(gain=0.0)], self.classes, self.relative)[0]
        signal = _rank_score(found, blend, self.classes) > SIGNAL or rows * (constant - blend.loss) > 10
        starts = [Path(*(replace(fit, quadratic=None) for fit in path)) for path in found[0].paths]
        scatter = None if self.classes else _scatter(found, blend)
        return Verdict(family, plain, blend, bool(signal), starts if len(found) == 1 else None, scatter)

    def _splits(self, sample: Sample[Block]) -> list[tuple[Search, Block]]:
        folded, splits, rows = with_folds(sample, FOLDS, self.settings.seed, self.space.ranks), [], 0.0
        rarest = 1.0
        if self.classes:  # Scoring a rare class takes more rows.
            counts = np.bincount(self.block.y, self.block.weight)
            rarest = min(1.0, 5 * (1 - counts.max() / counts.sum()))
        for fold in range(FOLDS):
            train, held = split(folded, fold)
            if train.rows and held.rows:
                (block,) = held.sum(_itself)
                splits.append((Search(train, self.space, self.settings.max_terms), block))
                rows += block.weights.sum()
            if rows * rarest >= ENOUGH:
                break
        return splits

    def _race(self, families: list[Family]) -> dict[Family, list[Trial]]:
        """Run the families fold by fold, and drop those that fall far behind."""
        trials: dict[Family, list[Trial]] = {family: [] for family in families}
        rows = 0.0
        for search, held in self.splits:
            jobs = [(family, one) for family in trials for one in family.likelihoods]
            starts = list(thread_map(lambda job, search=search: search.start(job[1]), jobs, self.threads))
            wanted = self._worth_growing([family for family, _ in jobs], starts, held)

            def finish(job: tuple[Fit, bool], search: Search = search) -> Path:
                return search.path(job[0], search.grow(job[0]) if job[1] else job[0])

            paths = thread_map(finish, zip(starts, wanted, strict=True), self.threads)
            for family, found in trials.items():
                found.append(Trial.of([next(paths) for _ in family.likelihoods], held))
            rows += held.weights.sum()
            if len(trials) > 1:
                losses = {family: self._best_loss(found) for family, found in trials.items()}
                limit = min(losses.values()) + BEHIND / rows**0.5
                trials = {family: found for family, found in trials.items() if losses[family] <= limit}
        return trials

    def _worth_growing(self, families: list[Family], starts: list[Fit], held: Block) -> list[bool]:
        """A sigmoid is there to explain interactions away: it gets its own only if it has done some of that."""
        if self.classes or len(families) == 1:
            return [True] * len(starts)
        errors = [held.weights @ np.abs(fit.likelihood.mean(fit.linear(held.bits)) - held.y) for fit in starts]
        return [
            family.name != "sigmoid" or error < (1 - SATURATING) * min(errors[:at] or [np.inf])
            for at, (family, error) in enumerate(zip(families, errors, strict=True))
        ]

    def _best_loss(self, trials: list[Trial]) -> float:
        blends = [Blend(), Blend((0.0, 1.0, 0.0)), Blend((0.5, 0.5, 0.0), 0.8)]
        return float(validation_losses(trials, blends, self.classes, self.relative).min())


def _itself(block: Block) -> list[Block]:
    return [block]


def _heavy_tailed(trials: list[Trial]) -> bool:
    errors = np.concatenate([t.held.y - t.likelihood.mean(t.etas[0, :, 0]) for t in trials])
    weights = np.concatenate([trial.held.weights for trial in trials])
    squares = (errors / (np.abs(errors).max() or 1.0)) ** 2
    return bool(weights.sum() * (weights @ squares**2) > KURTOSIS * (weights @ squares) ** 2)


def _rank_score(trials: list[Trial], blend: Blend, classes: bool) -> float:
    """Give the t-statistic of the rank correlation of predictions with targets, which wild rows cannot sway."""
    weights = np.concatenate([trial.held.weights for trial in trials])
    y = np.concatenate([trial.held.y for trial in trials])
    etas = np.concatenate([trial.eta(blend) for trial in trials]).round(6)
    outcomes = [y == code for code in range(etas.shape[1])] if etas.shape[1] > 1 else [y]
    scores = []
    for eta, outcome in zip(etas.T, outcomes, strict=True):
        a, b = _centred_ranks(eta, weights), _centred_ranks(outcome, weights)
        correlation = weights @ (a * b) / (np.sqrt((weights @ a**2) * (weights @ b**2)) or 1.0)
        scores.append(correlation * np.sqrt(max(weights.sum() - 2, 0) / max(1 - correlation**2, 1e-9)))
    return max(float(np.sum(scores) / np.sqrt(len(scores) + classes * (len(scores) > 1))), max(scores) - 1)


def _centred_ranks(values: Floats, weights: Floats) -> Floats:
    places = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(places, weights)
    return (np.cumsum(totals) - totals / 2 - totals.sum() / 2)[places]


def _scatter(trials: list[Trial], blend: Blend) -> Scatter:
    link, offset, scale = trials[0].likelihood.link()
    fits = [trial.paths[0][int(np.flatnonzero(blend.mix)[0])] for trial in trials]
    variances = [fit.basis.variances(t.held.bits, narrowed(fit.root)) for fit, t in zip(fits, trials, strict=True)]
    return Scatter.of(
        link,
        np.concatenate([trial.held.y for trial in trials]),
        offset + scale * np.concatenate([trial.eta(blend)[:, 0] for trial in trials]),
        scale**2 * np.concatenate(variances),
        np.concatenate([trial.held.weights for trial in trials]),
    )
