"""Honest scores: from rows that took no part in fitting a model or in choosing it."""

import logging
from functools import reduce
from typing import Any

from cubelearn.bits import Block, Sample
from cubelearn.bits.folds import split, with_folds
from cubelearn.bits.identity import column_ranks, target_scale
from cubelearn.bits.sample import add
from cubelearn.fitting.learner import Learner
from cubelearn.fitting.scoring import scores_of, totals
from cubelearn.fitting.spectrum import SpectrumLearner
from cubelearn.models.links import Log
from cubelearn.models.scores import Scores
from cubelearn.tables import Encoding, Target
from cubelearn.tables.copies import copies_of_target
from cubelearn.tables.ingest import Survey
from cubelearn.tables.notes import Notes
from cubelearn.tables.outcomes import Task

logger = logging.getLogger(__name__)

_FOLDS = 5
_FEWEST_ROWS = 10
# Folds are held out in turn until so many rows are scored, or all are.
_ENOUGH_SCORED = 200
# From here on, a twentieth of the rows or less would add little to a model, and a second fit costs much.
_LARGE = 100_000
# So it does with a third as many rows, if they have this many bits.
_WIDE = 1000
_SCORED_WHEN_LARGE = 100_000
_BASELINE_ROWS = 50_000
# Enough to tell columns apart, so that their order has no say in which rows are held out.
_RANKING_ROWS = 20_000


def fit_scored(learner: Learner, found: Survey, task: Task) -> tuple[Any, Scores | None, Notes]:
    """Give a model, its scores, and what was read.

    A small table is scored on outer folds, and the model is then the one of all rows. A large table is fitted
    once, without a small share of its rows. The bits are those of the whole table: the target has no say in them.
    """
    sample, encoding, target = learner.prepare(found, task)
    notes = Notes(sample.rows, found.unlabelled, encoding, target, copies_of_target(sample, encoding, target))
    seed = learner.random_state if isinstance(learner.random_state, int) else 0
    if sample.rows * (3 if sample.columns >= _WIDE else 1) >= _LARGE:
        share = min(max(sample.rows // _SCORED_WHEN_LARGE, 20), 250)
        train, held = split(with_folds(sample, share, seed, column_ranks(sample.thin(_RANKING_ROWS, seed))), 0)
        if held.rows <= 0.1 * sample.rows:  # Else the groups are so few that the model would miss these rows.
            del sample
            model, total = _trial(learner, train, held, encoding, target, held.rows)
            return model, scores_of(total, target, "main effects only", "unseen rows (held out of the fit)"), notes
    scores = _cross_validate(learner, sample, encoding, target, seed) if sample.rows >= _FEWEST_ROWS else None
    logger.info("Fitting on all rows")
    return learner.learn(sample, encoding, target), scores, notes


def _cross_validate(
    learner: Learner, sample: Sample[Block], encoding: Encoding, target: Target, seed: int
) -> Scores | None:
    folded, centre = with_folds(sample, _FOLDS, seed), target_scale(sample)[1]
    splits, rows = [], 0
    for fold in range(_FOLDS):
        train, held = split(folded, fold)
        if train.rows and held.rows:
            splits.append((train, held))
            rows += held.rows
        if rows >= _ENOUGH_SCORED:
            break
    if not splits:
        return None
    total = reduce(add, (_trial(learner, *parts, encoding, target, rows, centre)[1] for parts in splits))
    method = f"{len(splits)} of {_FOLDS} folds held out" if rows < sample.rows else "cross-validation"
    return scores_of(total, target, "main effects only", f"unseen rows ({method}, before the final fit on all rows)")


def _trial(
    learner: Learner,
    train: Sample[Block],
    held: Sample[Block],
    encoding: Encoding,
    target: Target,
    scored: int,
    centre: float | None = None,
) -> tuple[Any, Any]:
    """Fit the model and the baseline on some rows. Give the model, and the totals of both on the others."""
    logger.info("Fitting on %s rows, with %s held out", f"{train.rows:,}", f"{held.rows:,}")
    model = learner.learn(train, encoding, target)
    logger.info("Fitting the main-effects baseline")
    # Free to choose a link, the baseline would mimic interactions: a steep sigmoid of a sum is an AND. It follows the
    # model onto a log scale, though, or effects that merely multiply would pass for interactions.
    baseline = SpectrumLearner(
        max_degree=1,
        link="logit" if target.classes else "log" if isinstance(getattr(model, "link", None), Log) else "identity",
        class_weight=learner.class_weight,
        random_state=learner.random_state,
        n_jobs=learner.n_jobs,
    )
    pilot = train if train.rows <= _BASELINE_ROWS else train.thin(_BASELINE_ROWS)
    models = model, baseline.learn(pilot, encoding, target)
    return model, held.sum(totals, models, target_scale(held)[1] if centre is None else centre, scored)
