"""Our estimators and their peers behind one interface, each fitted once to a table."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks import peers
from benchmarks.speed.case import Reading
from benchmarks.speed.clock import warm
from benchmarks.speed.tables import KINDS, Shape, table


class Learner(NamedTuple):
    """`fit` gives a function that predicts numbers or probabilities. `convert` prepares rows for both, untimed."""

    name: str
    fit: Callable[[Any, np.ndarray], Callable[[Any], np.ndarray]]
    convert: Callable[[Any], Any] = lambda X: X


def _dummies(X: Any) -> np.ndarray:
    return np.asarray(pd.get_dummies(X) if isinstance(X, pd.DataFrame) else X, np.float32)


BOOSTED = Learner("LightGBM, stopped early", lambda X, y: peers.early_stopped(X, y).predict)
SMALL_BOOSTED = Learner("LightGBM, 3 folds", lambda X, y: peers.for_small_tables(X, y).predict)
CART = Learner("CART, 16 leaves", peers.cart, _dummies)
SMALL_CART = Learner("CART, 3 folds", peers.sized_cart, _dummies)
LOGISTIC = Learner("logistic regression", lambda X, y: LogisticRegression().fit(X, y).predict_proba, _dummies)


@cache
def ours(kind: type) -> Learner:
    def fit(X, y):
        estimator = kind(n_jobs=1).fit(X, y)
        return getattr(estimator, "predict_proba", estimator.predict)

    return Learner(kind.__name__, fit)


class Job(NamedTuple):
    shape: Shape
    task: str
    kind: str = ""

    def __str__(self) -> str:
        return f"{self.shape}, {self.task}" + (self.kind and f", {self.kind}")


@cache
def fitted(learner: Learner, job: Job) -> tuple[Callable[[Any], np.ndarray], Reading]:
    """Give a learner's function that predicts, and the reading of its fit, with its error on fresh rows."""
    data = table(job.shape)
    predict, reading = warm(partial(learner.fit, given(learner, job, data.X), data.y[job.task]))
    return predict, reading._replace(error=data.error(job.task, predict(given(learner, job, data.fresh))))


def given(learner: Learner, job: Job, X: Any) -> Any:
    return learner.convert(KINDS[job.kind](X))
