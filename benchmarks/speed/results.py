"""What users ask of a fitted model: suggestions, a report, its table, and saving and loading it."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

import cubelearn as cl
from benchmarks.speed.case import TINY, USUAL, Case
from benchmarks.speed.clock import side
from benchmarks.speed.files import scratch
from benchmarks.speed.learners import SMALL_BOOSTED, Job, fitted
from benchmarks.speed.tables import BITS, CATEGORIES, MIXED, WIDE_BITS, Shape, table

_REPORTS = (
    (cl.SpectrumRegressor, MIXED, "number"),
    (cl.SpectrumClassifier, CATEGORIES, "4 classes"),
    (cl.TreeClassifier, CATEGORIES, "4 classes"),
    (cl.RuleListClassifier, BITS, "2 classes"),
    (cl.RuleSumRegressor, MIXED, "number"),
)


def cases(size: str) -> Iterator[Case]:
    for shapes in BITS, CATEGORIES, MIXED, WIDE_BITS:
        if shape := shapes.get(size):
            listed = ("LightGBM on every input", side(_rank_all, shape)) if shape == BITS[TINY] else ()
            yield Case(f"suggest, {shape}", size, side(_suggest, shape), *listed)
    for kind, shapes, task in _REPORTS if size == USUAL else _REPORTS[:1]:
        yield Case(f"report {kind.__name__}, {shapes[size]}, {task}", size, side(_report, kind, shapes[size], task))
    yield Case(f"terms, {MIXED[size]}", size, side(_terms, MIXED[size]))
    yield Case(f"predict_interval, {MIXED[size]}", size, side(_intervals, MIXED[size]))
    yield Case(f"save and load, {MIXED[size]}", size, side(_save_and_load, MIXED[size]))


@cache
def _estimator(shape: Shape, kind: type, task: str):
    return kind(n_jobs=1).fit(table(shape).X, table(shape).y[task])


def _spectrum(shape: Shape):
    return _estimator(shape, cl.SpectrumRegressor, "number")


def _suggest(shape: Shape):
    return _spectrum(shape).suggest


def _rank_all(shape: Shape):
    predict, places = fitted(SMALL_BOOSTED, Job(shape, "number"))[0], np.arange(shape.columns)

    def best() -> np.ndarray:
        unseen = np.setdiff1d(np.arange(1 << shape.columns), table(shape).X @ (1 << places))[:, None] >> places & 1
        return unseen[np.argsort(-predict(unseen))[:10]]

    return best


def _report(kind: type, shape: Shape, task: str):
    estimator = _estimator(shape, kind, task)
    scores = estimator.evaluate(table(shape).fresh, table(shape).answers[task])
    return partial(cl.report.write_report, estimator, scores, scratch("report.html"))


def _terms(shape: Shape):
    return _spectrum(shape).terms


def _intervals(shape: Shape):
    return partial(_spectrum(shape).predict_interval, table(shape).fresh)


def _save_and_load(shape: Shape):
    estimator, path = _spectrum(shape), scratch("model.json")
    return lambda: (estimator.save(path), cl.load(path))
