"""Scores of a model and a baseline, as sums over blocks of rows."""

from collections.abc import Sequence
from math import floor, log10
from typing import Any, NamedTuple

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix, Block
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.identity import target_scale
from cubelearn.cluster import survey
from cubelearn.fitting.learner import class_totals
from cubelearn.models.scores import Scores
from cubelearn.tables import Target
from cubelearn.tables.columns import plain

# The pairs kept for a plot. Classes need few, since their calibration is summed over all rows.
_PAIRS, _CLASS_PAIRS = 500, 100
_BINS = 10
_LEAST_PROBABILITY = 1e-6


class Constant(NamedTuple):
    """A baseline that gives every row one number, or one probability for each class."""

    value: Any

    def predict(self, bits: BitMatrix) -> Floats:
        """Repeat the value."""
        return np.broadcast_to(self.value, (bits.rows, *np.shape(self.value)))


class Totals(NamedTuple):
    """Weighted sums over scored rows.

    Attributes:
        moments: Of 1, and of the target's distance from a centre and its square.
        losses: For the model and the baseline: of squared and absolute errors, or of log losses and right answers.
        bins: For each range of probability: of 1, the predicted and the observed.
        pairs: Observed and predicted, for some rows.
    """

    rows: int
    moments: Floats
    losses: Floats
    bins: Floats
    pairs: list[tuple[float, float]]


def score(model: Any, X: Any, y: Any = None, sample_weight: Any = None, n_jobs: int | None = None) -> Scores:
    """Score a model on new rows, beside the best constant. By default `y` is the model's target column."""
    found = survey(X, model.target.name if y is None else y, sample_weight, n_jobs=n_jobs)
    sample = found.sample(model.encoding, model.target, n_jobs)
    weight, mean, _ = target_scale(sample)
    classes = model.target.classes
    constant = Constant(mean if classes is None else sample.sum(class_totals, len(classes)) / weight)
    total = sample.sum(totals, (model, constant), mean, sample.rows)
    return scores_of(total, model.target, "the best constant", "rows")


def totals(block: Block, models: Sequence[Any], centre: float, rows: int) -> Totals:
    """Score a model and its baseline on a block. `rows` are scored in all, and `centre` is near the target's mean."""
    weights, y = block.weights, block.y
    outputs = [model.predict(block.bits) for model in models]
    bins = np.zeros((3, _BINS))
    if outputs[0].ndim == 1:
        losses = [[weights @ (output - y) ** 2, weights @ np.abs(output - y)] for output in outputs]
        observed, predicted = y, outputs[0]
    else:
        truths = [np.maximum(output[np.arange(block.rows), y], _LEAST_PROBABILITY) for output in outputs]
        rights = [output.argmax(axis=1) == y for output in outputs]
        losses = [[-weights @ np.log(truth), weights @ right] for truth, right in zip(truths, rights, strict=True)]
        binary = outputs[0].shape[1] == 2
        observed, predicted = (y, outputs[0][:, 1]) if binary else (rights[0], outputs[0].max(axis=1))
        which = np.minimum(predicted * _BINS, _BINS - 1).astype(np.intp)
        bins[:] = [np.bincount(which, weights * values, _BINS) for values in (1, predicted, observed)]
    drawn = uniforms(block.index) < (_PAIRS if outputs[0].ndim == 1 else _CLASS_PAIRS) / rows
    pairs = list(zip(observed[drawn].astype(float).tolist(), predicted[drawn].tolist(), strict=True))
    distances = y - centre
    moments = np.array([weights.sum(), weights @ distances, weights @ distances**2])
    return Totals(block.rows, moments, np.array(losses), bins, pairs)


def scores_of(total: Totals, target: Target, baseline_name: str, method: str) -> Scores:
    """Turn sums into scores."""
    weight, first, second = total.moments
    losses, companions = total.losses.T / weight
    if target.classes is None:
        variance = second / weight - (first / weight) ** 2
        # A constant target has no R². As in scikit-learn, a perfect fit counts 1 and any other 0.
        varies = variance > 1e-12 * second / weight
        scores = 1 - losses / variance if varies else (losses == 0).astype(float)
        digits = 3 - floor(log10(variance) / 2) if varies else 15
    else:
        scores, digits = losses, 3
    observed, predicted = (tuple(plain(round(pair[side], digits)) for pair in total.pairs) for side in (0, 1))
    calibration = tuple((w, round(p / w, 4), round(o / w, 4)) for w, p, o in total.bins.T.tolist() if w)
    return Scores(
        "R²" if target.classes is None else "log loss",
        score=float(scores[0]),
        baseline=float(scores[1]),
        companion=float(companions[0]),
        baseline_companion=float(companions[1]),
        baseline_name=baseline_name,
        rows=total.rows,
        method=method,
        observed=observed,
        predicted=predicted,
        calibration=calibration,
    )
