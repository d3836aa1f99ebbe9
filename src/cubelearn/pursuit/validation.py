"""Choosing a link and a blend on folds of a pilot sample, and deciding whether there is anything to find."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cubelearn.bits import Block, LocalSample
from cubelearn.bits.folds import split, with_folds
from cubelearn.bits.threads import serial_blas
from cubelearn.models.centred import narrowed
from cubelearn.models.scatter import Scatter
from cubelearn.pursuit.blend import Blend, Trial, blend_of, validation_losses, weights_of
from cubelearn.pursuit.chance import rank_score
from cubelearn.pursuit.clustering import Clustering
from cubelearn.pursuit.families import Family, class_families, number_families
from cubelearn.pursuit.path import Path, Search
from cubelearn.pursuit.race import Race
from cubelearn.pursuit.space import Space

logger = logging.getLogger(__name__)

_FOLDS = 5
# Folds are held out in turn until so many rows have been.
_ENOUGH = 350
# Threads gain nothing on fewer rows, where the time goes to the interpreter.
_THREADED_ROWS = 600
# The ratio of the largest target to the least from which on it spans decades.
_DECADES = 40
# The rank score that counts as a signal.
_SIGNAL = 2.3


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
        return _verdict(block, space, settings)


def _verdict(block: Block, space: Space, settings: Settings) -> Verdict:
    classes = bool(settings.classes)
    if classes:
        families = class_families(block, settings.classes, settings.link, space.lean)
    else:
        families = number_families(block, settings.ends, settings.link)
    plain, splits = families[0], _splits(block, space, settings)
    if not splits:
        return Verdict(plain, plain, Blend(), signal=False)
    logger.info("Choosing a link")
    # Where the target spans decades, a miss on a small value matters as much as one on a large value.
    decades = settings.ends[1] > _DECADES * settings.ends[0]
    relative = any(family.name == "log" for family in families) * (0.7 if decades else 0.25)
    trials = Race(splits, classes, relative, settings.n_jobs if block.rows >= _THREADED_ROWS else 1).run(families)
    blends = {family: blend_of(found, classes, relative) for family, found in trials.items()}
    rows = sum(held.weights.sum() for _, held in splits)
    family = min(blends, key=lambda one: rows * blends[one].loss + one.handicap)
    found, blend = trials[family], blends[family]
    # Predictions of no worth still have a best blend, which shrinks them.
    constant = validation_losses(found, [Blend(gain=0.0)], classes, relative)[0]
    signal = rank_score(found, blend, classes) > _SIGNAL or rows * (constant - blend.loss) > 10
    starts = [path.light() for path in found[0].paths] if len(found) == 1 else []
    clustering = Clustering.of(block, found)
    scatter = None if classes else _scatter(found, blend, clustering)
    return Verdict(family, plain, blend, bool(signal), starts, scatter, clustering)


def _splits(block: Block, space: Space, settings: Settings) -> list[tuple[Search, Block]]:
    """Hold folds out in turn, until enough rows have been."""
    sample = LocalSample([replace(block, start=0)], block.rows, space.size, settings.n_jobs)
    folded, splits, rows, rarest = with_folds(sample, _FOLDS, settings.seed, space.ranks), [], 0.0, 1.0
    if settings.classes:  # Scoring a rare class takes more rows.
        counts = np.bincount(block.y, block.weight)
        rarest = min(1.0, 5 * (1 - counts.max() / counts.sum()))
    for fold in range(_FOLDS):
        train, held = split(folded, fold)
        if train.rows and held.rows:
            (unseen,) = held.sum(_itself)
            splits.append((Search(train, space, settings.max_terms, rough=True), unseen))
            rows += unseen.weights.sum()
        if rows * rarest >= _ENOUGH:
            break
    return splits


def _itself(block: Block) -> list[Block]:
    return [block]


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
