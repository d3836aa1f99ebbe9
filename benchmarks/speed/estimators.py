"""Each estimator's fit, batch prediction and prediction of one row, from each kind of table in memory."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cubelearn as cl
from benchmarks.speed import learners
from benchmarks.speed.case import TINY, USUAL, Case, Reading
from benchmarks.speed.clock import side
from benchmarks.speed.learners import Job, Learner, fitted, given, ours
from benchmarks.speed.tables import BITS, CATEGORIES, RARE_BITS, REALS, TALL_BITS, WIDE_BITS, WIDE_REALS, table

_SPECTRA = cl.SpectrumRegressor, cl.SpectrumClassifier
_REGRESSORS = cl.SpectrumRegressor, cl.TreeRegressor, cl.RuleSumRegressor
_READABLE = cl.SpectrumClassifier, cl.RuleListClassifier, cl.TreeClassifier, cl.RuleSumClassifier
_CLASSIFIERS = *_READABLE, cl.OneBitClassifier

# Shapes by size, the task, the kind of table, the estimators, and whether their predictions are timed too.
_PLANS = (
    (BITS, "number", "", _REGRESSORS, True),
    (BITS, "2 classes", "", _CLASSIFIERS, True),
    ({USUAL: BITS[USUAL]}, "2 classes", "pandas", [cl.SpectrumClassifier], True),
    ({USUAL: BITS[USUAL]}, "2 classes", "Polars", [cl.SpectrumClassifier], True),
    (RARE_BITS, "2 classes", "sparse", [cl.SpectrumClassifier], True),
    (CATEGORIES, "number", "", [cl.SpectrumRegressor], False),
    (CATEGORIES, "4 classes", "", _CLASSIFIERS, False),
    (REALS, "number", "", _REGRESSORS, True),
    (REALS, "2 classes", "", _CLASSIFIERS, False),
    (WIDE_BITS, "2 classes", "", _READABLE, False),
    (WIDE_REALS, "number", "", _REGRESSORS, False),
    (TALL_BITS, "2 classes", "", _READABLE, False),
)


def cases(size: str) -> Iterator[Case]:
    for shapes, task, kind, estimators, predicting in _PLANS:
        for estimator in estimators if size in shapes else ():
            job, own, peer = Job(shapes[size], task, kind), ours(estimator), _peer(estimator, size)
            what, target = f"{own.name}, {job}", 10 if shapes is TALL_BITS else 1
            yield Case(f"fit {what}", size, partial(_fit, own, job), peer.name, partial(_fit, peer, job), target)
            if predicting:
                peer = _peer(cl.SpectrumRegressor, size)
                yield Case(
                    f"predict batch {what}", size, side(_batch, own, job), "LightGBM", side(_batch, peer, job), 5
                )
                if size == USUAL:
                    yield Case(f"predict row {what}", size, side(_row, own, job), "LightGBM", side(_row, peer, job))


def _peer(estimator: type, size: str) -> Learner:
    if estimator is cl.OneBitClassifier:
        return learners.LOGISTIC
    if estimator in _SPECTRA:
        return learners.SMALL_BOOSTED if size == TINY else learners.BOOSTED
    return learners.SMALL_CART if size == TINY else learners.CART


def _fit(learner: Learner, job: Job) -> Reading:
    return fitted(learner, job)[1]


def _batch(learner: Learner, job: Job):
    return partial(fitted(learner, job)[0], given(learner, job, table(job.shape).fresh))


def _row(learner: Learner, job: Job):
    """The row is of floats, which LightGBM takes without converting."""
    return partial(fitted(learner, job)[0], given(learner, job, table(job.shape).fresh[:1].astype(np.float64)))
