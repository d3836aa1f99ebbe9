"""What every estimator shares: one path from a user's table to bits, and from a model's output back."""

import logging
import os
import warnings
from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix
from cubelearn.bits.threads import thread_map
from cubelearn.cluster import lazy, survey
from cubelearn.errors import InputError
from cubelearn.fitting.learner import Learner
from cubelearn.fitting.scoring import score
from cubelearn.models.scores import Scores
from cubelearn.tables import Encoding
from cubelearn.tables.choice import CONSTANT, EMPTY
from cubelearn.tables.inputs import as_table, batches
from cubelearn.tables.outcomes import Task

logger = logging.getLogger(__name__)


class TableReader(BaseEstimator):
    """Anything that is fitted to a table's columns, and later finds them again."""

    @property
    def _encoding(self) -> Encoding:
        raise NotImplementedError

    def _fitted(self, attribute: str) -> Any:
        try:
            return self.__dict__[attribute]
        except KeyError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.") from None

    def _record_inputs(self) -> None:
        encoding = self._encoding
        self.n_features_in_ = len(encoding.inputs)
        self.__dict__.pop("feature_names_in_", None)
        if encoding.named:
            self.feature_names_in_ = np.array(encoding.inputs, dtype=object)

    def _warn_of_left_out(self) -> None:
        for name, reason in self._encoding.left_out.items():
            if reason not in (CONSTANT, EMPTY):
                logger.warning("Column %r is left out (%s). To use it, see `keep` in the manual.", name, reason)

    def _bits(self, X: Any) -> BitMatrix:
        return self._encoding.transform(X, type(self).__name__)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class TableEstimator(TableReader):
    """A learner on tables. A subclass gives its parameters and its `_learner_type`.

    Attributes:
        model_: The fitted model, an immutable value that prints itself.
        scores_: Scores on held-out rows, if the command line or `holdout.fit_scored` fitted it, and else None.
    """

    _task: ClassVar[Task]
    _learner_type: ClassVar[type[Learner]]
    n_jobs: int | None

    @property
    def _learner(self) -> Learner:
        kind = self._learner_type
        return kind(**{name: getattr(self, name) for name in kind.settings() if hasattr(self, name)})

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        errors: Any = None,
        categorical: Collection[str] = (),
        keep: Collection[str] = (),
    ) -> Self:
        """Learn a model. `y`, `sample_weight`, `groups` and `errors` are each a vector or a column's name.

        Args:
            X: An array, a pandas, Polars or Arrow table, a sparse matrix, a `BitMatrix` or a stream of batches.
            y: The target.
            sample_weight: How many times each row counts. Weights that are no counts matter only by their ratios.
            groups: Rows of one group stay on one side of every validation split.
            errors: The standard error of each target, NaN where it is unknown.
            categorical: Columns whose values are levels, whatever they look like.
            keep: Columns to use even if they look like identifiers or free text.
        """
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if _holds(X, y):
            raise InputError(f"X still holds the target {y.name!r}. Drop it, or pass its name: fit(X, {y.name!r}).")
        options: dict[str, Any] = {"groups": groups, "errors": errors, "categorical": categorical, "keep": keep}
        learner = self._learner.begun()  # Reading the table counts against a time limit.
        found = survey(X, one_dimensional(y), sample_weight, n_jobs=self.n_jobs, **options)
        self._adopt(learner.learn(*learner.prepare(found, self._task)))
        self._warn_of_left_out()
        return self

    def evaluate(self, X: Any, y: Any = None, sample_weight: Any = None) -> Scores:
        """Score the model on new rows, beside the best constant. By default `y` is the column of the target's name."""
        return score(self._fitted("model_"), X, y, sample_weight, self.n_jobs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a JSON file, whole or not at all. `cubelearn.load` reads it."""
        from cubelearn.estimators.loading import save

        save(self, path)

    def _adopt(self, model: Any, scores: Any = None, reading: Any = None) -> None:
        """Become the estimator of a model, just learned or loaded."""
        self.model_, self.scores_, self.reading_ = model, scores, reading
        self._record_inputs()

    @property
    def _encoding(self) -> Encoding:
        return self._fitted("model_").encoding

    def _outputs(self, X: Any) -> Floats:
        """The model's output for every row, a batch at a time."""
        model = self._fitted("model_")
        packer, owner = getattr(model, "packer", None) or model.encoding.packer, type(self).__name__
        bits = packer.quick(X)
        if bits is not None:
            return model.predict(bits)
        stream = batches(as_table(X), self.n_jobs)
        parts = list(thread_map(lambda batch: model.predict(packer.pack(batch, owner)), stream, self.n_jobs))
        return np.concatenate(parts) if parts else model.predict(BitMatrix.zeros(0, packer.width))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if "model_" not in self.__dict__:
            return super()._repr_mimebundle_(**options)
        return {"text/plain": f"{self!r}\n{self.model_}", "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        if "model_" not in self.__dict__:
            return super()._repr_html_
        return self._model_html

    def _model_html(self) -> str:
        from cubelearn.report.notebook import model_html

        return model_html(self.model_)


class TableRegressor(RegressorMixin, TableEstimator):
    """An estimator of a number."""

    _task = "regression"

    @lazy
    def predict(self, X: Any) -> Floats:
        """Predict each row's target."""
        return self._outputs(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R². `y` and `sample_weight` are each a vector or a column's name."""
        if isinstance(y, str) or isinstance(sample_weight, str):
            return self.evaluate(X, y, sample_weight).score
        return super().score(X, y, sample_weight)


class TableClassifier(ClassifierMixin, TableEstimator):
    """An estimator of a class and its probability.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
    """

    _task = "classification"

    @lazy
    def predict_proba(self, X: Any) -> Floats:
        """Give each row's probability of each class."""
        return self._outputs(X)

    @lazy
    def predict(self, X: Any) -> NDArray[Any]:
        """Give each row's likeliest class."""
        chances = self._outputs(X)
        tall = len(chances) > 100 and chances.shape[1] == 2  # NumPy is slow to reduce along a short last axis.
        return self.classes_.take(chances[:, 1] > chances[:, 0] if tall else chances.argmax(axis=1))

    def _adopt(self, model: Any, scores: Any = None, reading: Any = None) -> None:
        super()._adopt(model, scores, reading)
        self.classes_ = np.array(model.target.classes)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the share of rows classed rightly. `y` and `sample_weight` are each a vector or a column's name."""
        if isinstance(y, str) or isinstance(sample_weight, str):
            return self.evaluate(X, y, sample_weight).companion
        return super().score(X, y, sample_weight)


def _holds(X: Any, y: Any) -> bool:
    """Say whether a pandas or Polars frame has the series `y` as a column."""
    if not (hasattr(y, "to_frame") and hasattr(y, "equals") and isinstance(X, type(y.to_frame()))):
        return False
    return y.name in X.columns and X[y.name].equals(y)


def one_dimensional(y: Any) -> Any:
    shape = getattr(y, "shape", None) or (() if isinstance(y, str) else np.asarray(y, dtype=object).shape)
    if len(shape) != 2 or shape[1] != 1:
        return y
    message = "A column-vector y was passed when a 1d array was expected. Please change the shape of y to (n_samples,)."
    warnings.warn(message, DataConversionWarning, stacklevel=3)
    return y.iloc[:, 0] if hasattr(y, "iloc") else np.asarray(y)[:, 0]
