"""Honest scores: from rows that took no part in fitting a model or in choosing it."""

import logging
from functools import reduce
from typing import Any

from cubelearn.bits import Block, Sample
from cubelearn.bits.folds import split, with_folds
from cubelearn.bits.identity import target_scale
from cubelearn.bits.sample import add
from cubelearn.cluster import survey
from cubelearn.estimators.base import TableEstimator, class_totals
from cubelearn.estimators.scoring import Constant, scores_of, totals
from cubelearn.models.links import Log
from cubelearn.models.scores import Scores
from cubelearn.tables import Encoding, Target
from cubelearn.tables.copies import copies_of_target
from cubelearn.tables.ingest import Survey
from cubelearn.tables.notes import Notes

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
# So it does with a third as many rows, if they have this many bits.
_WIDE = 1000
_BASELINE_ROWS = 50_000


def fit_scored(estimator: TableEstimator, found: Survey) -> Notes:
    """Fit an estimator, set its `scores_`, and say what was read.

    A small table is scored on outer folds, and the model is then the one that `fit` gives. A large table is fitted
    once, without a small share of its rows. The bits are those of the whole table: the target has no say in them.
    """
    sample, encoding, target = estimator._prepare(found)
    notes = Notes(sample.rows, found.unlabelled, encoding, target, copies_of_target(sample, encoding, target))
    seed = getattr(estimator, "random_state", 0)
    seed = seed if isinstance(seed, int) else 0
    if sample.rows * (3 if sample.columns >= _WIDE else 1) >= _LARGE:
        share = min(max(sample.rows // _SCORED_WHEN_LARGE, 20), 250)
        train, held = split(with_folds(sample, share, seed), 0)
        if held.rows <= 0.1 * sample.rows:  # Else the groups are so few that the model would miss these rows.
            del sample
            model, total = _trial(estimator, train, held, encoding, target, held.rows)
            estimator._adopt(model, scores_of(total, target, "main effects only", "unseen rows (held out of the fit)"))
            return notes
    scores = _cross_validate(estimator, sample, encoding, target, seed) if sample.rows >= _FEWEST_ROWS else None
    logger.info("Fitting on all rows")
    estimator._adopt(estimator._model_of(sample, encoding, target), scores)
    return notes


def score(estimator: TableEstimator, X: Any, y: Any = None, sample_weight: Any = None) -> Scores:
    """Score a fitted estimator on new rows, beside the best constant. By default `y` is the model's target column."""
    model = estimator._fitted("model_")
    found = survey(X, model.target.name if y is None else y, sample_weight, n_jobs=estimator.n_jobs)
    sample = found.sample(model.encoding, model.target, estimator.n_jobs)
    weight, mean, _ = target_scale(sample)
    classes = model.target.classes
    constant = Constant(mean if classes is None else sample.sum(class_totals, len(classes)) / weight)
    total = sample.sum(totals, (model, constant), mean, sample.rows)
    return scores_of(total, model.target, "the best constant", "rows")


def _cross_validate(
    estimator: TableEstimator, sample: Sample[Block], encoding: Encoding, target: Target, seed: int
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
    total = reduce(add, (_trial(estimator, *parts, encoding, target, rows, centre)[1] for parts in splits))
    method = f"{len(splits)} of {_FOLDS} folds held out" if rows < sample.rows else "cross-validation"
    return scores_of(total, target, "main effects only", f"unseen rows ({method}, before the final fit on all rows)")


def _trial(
    estimator: TableEstimator,
    train: Sample[Block],
    held: Sample[Block],
    encoding: Encoding,
    target: Target,
    scored: int,
    centre: float | None = None,
) -> tuple[Any, Any]:
    """Fit the estimator and the baseline on some rows. Give the model, and the totals of both on the others."""
    from cubelearn.estimators.spectrum import SpectrumClassifier, SpectrumRegressor

    logger.info("Fitting on %s rows, with %s held out", f"{train.rows:,}", f"{held.rows:,}")
    model = estimator._model_of(train, encoding, target)
    logger.info("Fitting the main-effects baseline")
    # Free to choose a link, the baseline would mimic interactions: a steep sigmoid of a sum is an AND. It follows the
    # model onto a log scale, though, or effects that merely multiply would pass for interactions.
    baseline: TableEstimator = (
        SpectrumClassifier(max_degree=1, link="logit")
        if target.classes
        else SpectrumRegressor(
            max_degree=1, link="log" if isinstance(getattr(model, "link", None), Log) else "identity"
        )
    )
    shared = baseline.get_params().keys() & {"class_weight", "random_state", "n_jobs"}
    baseline.set_params(**{key: value for key, value in estimator.get_params().items() if key in shared})
    pilot = train if train.rows <= _BASELINE_ROWS else train.thin(_BASELINE_ROWS)
    models = model, baseline._model_of(pilot, encoding, target)
    return model, held.sum(totals, models, target_scale(held)[1] if centre is None else centre, scored)
