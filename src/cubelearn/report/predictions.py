"""Plots of how a model did on rows that it was not fitted on."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.errors import InputError
from cubelearn.models.scores import Scores
from cubelearn.report.style import BLUE, GREY, WIDTH, Canvas, axes_on, blank, font, label
from cubelearn.report.subject import Subject
from cubelearn.report.ticks import log_ticks, round_ticks
from cubelearn.tables import Target

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_predictions(model: Any, ax: Canvas = None, *, scores: Scores | None = None) -> "Axes":
    """Draw held-out rows: observed against predicted for a number, and a calibration plot for classes.

    Args:
        model: Any estimator, or its `model_`.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        scores: From `estimator.evaluate(X, y)` on unseen rows. By default, those that the command line saved.
    """
    target = Subject.of(model).model.target
    scores = scores or getattr(model, "scores_", None)
    if not isinstance(scores, Scores):
        raise InputError("There are no held-out scores to draw. Pass scores=estimator.evaluate(X_test, y_test).")
    if not (scores.calibration if target.classes else scores.observed):
        return blank(ax, "No held-out rows were kept.")
    ax = axes_on(ax, WIDTH, 3.8)
    ends = _draw_calibration(ax, scores, target) if target.classes else _draw_rows(ax, scores, target)
    ax.plot(ends, ends, color=GREY, linewidth=0.9, zorder=1)
    ax.set(xlim=ends, ylim=ends, box_aspect=1)
    note = f"{scores.metric} {scores.score:z.3f}\n{scores.rows:,} rows"
    ax.text(0.04, 0.97, note, va="top", transform=ax.transAxes, **font())
    return ax


def _draw_rows(ax: "Axes", scores: Scores, target: Target) -> tuple[float, float]:
    pairs = np.array([scores.predicted, scores.observed], np.float64)
    low, high = pairs.min(), pairs.max()
    spans_decades = 0 < 30 * low < high and np.median(pairs) < high / 8
    ax.scatter(pairs[0], pairs[1], 14, BLUE, alpha=0.45, linewidths=0, zorder=2)
    margin = 0.05 * (high - low or abs(high) or 1.0)
    ends = (low / 1.3, high * 1.3) if spans_decades else (low - margin, high + margin)
    scale = "log" if spans_decades else "linear"
    ax.set(xscale=scale, yscale=scale, xlim=ends, ylim=ends)
    for axis, name in ((ax.xaxis, "Predicted"), (ax.yaxis, "Observed")):
        (log_ticks if spans_decades else round_ticks)(axis)
        axis.set_label_text(label(f"{name} {target.name}", 42, 2))
    return ends


def _draw_calibration(ax: "Axes", scores: Scores, target: Target) -> tuple[float, float]:
    from scipy.special import betaincinv

    weights, predicted, observed = np.array(scores.calibration).T
    shares = weights / weights.sum()
    hits, misses = shares * scores.rows * np.array([observed, 1 - observed])
    lows, highs = betaincinv(hits + 0.5, misses + 0.5, [[0.025], [0.975]])  # Jeffreys' interval.
    ax.vlines(predicted, np.minimum(lows, observed), np.maximum(highs, observed), BLUE, linewidth=1.2, alpha=0.6)
    ax.scatter(predicted, observed, 10 + 200 * shares, BLUE, linewidths=0, zorder=3, clip_on=False)
    classes = target.classes or ()
    event = f"{target.name} = {classes[-1]}" if len(classes) == 2 else "the likeliest class"
    round_ticks(ax.xaxis, 6)
    round_ticks(ax.yaxis, 6)
    ax.set(xlabel=label(f"Predicted probability of {event}", 46, 2), ylabel="Observed frequency")
    return -0.03, 1.03
