"""The classifier whose stored weights are one bit each."""

import copy
import logging
import os
from dataclasses import replace
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from cubelearn.arrays import Floats, Ints
from cubelearn.bits.sample import add
from cubelearn.cluster import lazy
from cubelearn.errors import InputError
from cubelearn.estimators.base import TableClassifier, one_dimensional
from cubelearn.fitting.onebit import OneBitLearner
from cubelearn.onebit.classifier import continue_one_bit
from cubelearn.onebit.model import OneBitModel
from cubelearn.onebit.prototypes import Rule
from cubelearn.onebit.vertices import Vertices
from cubelearn.tables import Target
from cubelearn.tables.ingest import Survey, survey

logger = logging.getLogger(__name__)

# A stream's thresholds and levels are settled once it has shown this many rows.
_OPENING_ROWS = 1000


class OneBitClassifier(TableClassifier):
    """A classifier with one ±1 weight for each class and each of `n_bits` random projections of the row.

    The model is a few kilobytes and predicts by popcount. Its probabilities are calibrated on held-out rows.

    Args:
        n_bits: The number of random projections.
        rule: "mistakes" is the most accurate. "majority" and "harmonic" learn each class from its own rows in one
            pass, and "harmonic" keeps no counters.
        class_weight: None, "balanced", or a dict from class to weight.
        random_state: The seed of the projection and of the learning.
        n_jobs: Threads. None is all cores.
    """

    _learner_type = OneBitLearner
    model_: OneBitModel
    _opening: tuple[Survey | None, int]

    def __init__(
        self,
        n_bits: int = 4096,
        *,
        rule: Rule = "mistakes",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_bits = n_bits
        self.rule = rule
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def weights_(self) -> Ints:
        """The weights as ±1, classes by `n_bits`."""
        model = self._fitted("model_")
        return Vertices(model.weights, model.projection.bits).signs()

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch, of any size.

        The first 1,000 rows of a stream choose the thresholds and levels. They are kept until then, and the model is
        fitted to them afresh each time that their number doubles.

        Args:
            X: A table, as for `fit`.
            y: Its classes.
            classes: Every class of the stream. The first call needs it, unless that batch shows them all.
            sample_weight: How many times each row counts.
        """
        model = self.__dict__.get("model_")
        if isinstance(self.class_weight, str):
            raise InputError("One batch cannot show how to balance the classes: give class_weight as a dict.")
        if model is not None and model.training is None:
            raise InputError("This model was saved without its hidden state. Save with resumable=True to go on later.")
        if model is not None:
            self._bits(X)  # Wrong columns get the message that `predict` gives.
        found = survey(X, one_dimensional(y), sample_weight, n_jobs=self.n_jobs)
        target = self._stream_target(found, classes)
        if model is None:
            return self._open_stream(found, target)
        sample = self._learner.weighted(found.sample(model.encoding, target, self.n_jobs), target)
        opening, fitted_rows = self._opening
        if opening is not None and opening.summary.names == found.summary.names:
            opening = _joined(opening, found)
            if opening.summary.rows >= min(2 * fitted_rows, _OPENING_ROWS):
                return self._open_stream(opening, target)
        self._adopt(continue_one_bit(model, sample), reading=self.reading_)
        self._opening = opening, fitted_rows
        return self

    def project(self, X: Any) -> Vertices:
        """Give each row's packed projection. `predict` and `predict_proba` take these in place of a table."""
        model = self._fitted("model_")
        return Vertices(model.projector(self._bits(X)), model.projection.bits)

    @lazy
    def predict(self, X: Any) -> NDArray[Any]:
        """Give each row's likeliest class."""
        if isinstance(X, Vertices):
            codes = self._fitted("model_").logits(X).argmax(axis=1)
            return self.classes_[codes]
        return super().predict(X)

    def save(self, path: str | os.PathLike[str], *, resumable: bool = False) -> None:
        """Write the model to a JSON file. With `resumable`, add the hidden state that `partial_fit` goes on from."""
        model = self._fitted("model_")
        if resumable and model.training is None:
            raise InputError("This model was loaded without its hidden state, so it cannot be saved as resumable.")
        saved = copy.copy(self)
        saved.model_ = model if resumable else msgspec.structs.replace(model, training=None)
        TableClassifier.save(saved, path)

    def _adopt(self, model: Any, scores: Any = None, reading: Any = None) -> None:
        super()._adopt(model, scores, reading)
        self._opening = None, 0

    def _outputs(self, X: Any) -> Floats:
        return self._fitted("model_").predict(X) if isinstance(X, Vertices) else super()._outputs(X)

    def _stream_target(self, found: Survey, classes: Any) -> Target:
        model = self.__dict__.get("model_")
        if classes is None:
            return found.target(self._task) if model is None else model.target
        labels = np.unique(np.asarray(classes))
        given = survey(np.zeros((labels.size, 1), bool), labels).target(self._task).classes
        if model is not None and given != model.target.classes:
            raise InputError(f"classes is {labels.tolist()}, but the model's are {list(model.target.classes)}.")
        return Target(found.target_name, given) if model is None else model.target

    def _open_stream(self, found: Survey, target: Target) -> Self:
        """Fit to all the rows so far, and keep them if they are too few to settle the encoding."""
        encoding, rows = found.encoding(self._learner.thresholds), found.summary.rows
        self._adopt(self._learner.learn(found.sample(encoding, target, self.n_jobs), encoding, target))
        if rows < _OPENING_ROWS:
            self._opening = replace(found, feed=copy.deepcopy(list(found.feed))), rows
        elif encoding.left_out:
            names = ", ".join(f"{name!r} ({reason})" for name, reason in encoding.left_out.items())
            logger.warning("Going by the first %s rows, the stream leaves out %s.", f"{rows:,}", names)
        return self


def _joined(first: Survey, second: Survey) -> Survey:
    """Survey two batches as one. The rows are copied, since a caller may reuse its buffers."""
    summary, outcomes = add((first.summary, first.outcomes), (second.summary, second.outcomes))
    return replace(first, feed=[*first.feed, *copy.deepcopy(list(second.feed))], summary=summary, outcomes=outcomes)
