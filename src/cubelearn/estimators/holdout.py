"""The command line's held-out scores, for an estimator."""

from cubelearn.estimators.base import TableEstimator
from cubelearn.fitting import holdout
from cubelearn.tables.ingest import Survey
from cubelearn.tables.notes import Notes


def fit_scored(estimator: TableEstimator, found: Survey) -> Notes:
    """Fit an estimator, set its `scores_` from rows that took no part in the fit, and say what was read."""
    model, scores, notes = holdout.fit_scored(estimator._learner, found, estimator._task)
    estimator._adopt(model, scores)
    return notes
