"""The plot of a model's link."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.errors import InputError
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Censored, Log, Logit, Probability, Sigmoid, Softmax
from cubelearn.models.rule_sum import RuleSum
from cubelearn.report.style import BLUE, GREY, INK, POINTS, RED, WIDTH, Canvas, axes_on, label
from cubelearn.report.subject import Subject
from cubelearn.report.ticks import round_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VECTOR_POINTS = 2000


def plot_link(model: Any, ax: Canvas = None, *, X: Any = None, y: Any = None) -> "Axes":
    """Draw the curve that turns the sum of effects into a prediction.

    Args:
        model: A spectrum or rule-sum estimator of a number or of two classes, or its `model_`.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        X: For a spectrum model of a number, rows to draw around the curve: the usual figure of global epistasis.
        y: Their observed targets.
    """
    model = Subject.of(model, EffectModel, RuleSum).model
    link, target = model.link, model.target
    if isinstance(link, Softmax):
        raise InputError("The link of three or more classes is no single curve, and cannot be drawn.")
    rows = None if X is None and y is None else _rows(model, X, y)
    ax = axes_on(ax, WIDTH, 2.8)
    base, reach = _extent(model)
    if rows is not None:
        reach = [base, *rows[0]]
        many = rows.shape[1] > _MOST_VECTOR_POINTS
        ax.scatter(
            rows[0], rows[1], 3 if many else 10, BLUE, alpha=0.15 if many else 0.4, linewidths=0, rasterized=many
        )
    eta = np.linspace(min(reach), max(reach), 200)
    for level in _bounds(link):
        ax.axhline(level, color=GREY, linestyle=":", linewidth=1)
    ax.plot(eta, link.mean(eta), color=INK, linewidth=1.6)
    start = "no rule holds" if isinstance(model, RuleSum) else "average sum"
    ax.plot(base, link.mean(np.array([base])), "o", color=RED, markersize=5, label=start)
    ax.legend(frameon=False, fontsize=POINTS, loc="upper left", bbox_to_anchor=(0, 0.95), handletextpad=0.1)
    round_ticks(ax.xaxis, 6)
    round_ticks(ax.yaxis)
    measure = target.name if target.classes is None else f"Probability of {target.name} = {target.classes[-1]}"
    ax.set(xlabel="Sum of effects" + " (natural logarithm)" * isinstance(link, Log), ylabel=label(measure, 38, 2))
    return ax


def _rows(model: Any, X: Any, y: Any) -> Any:
    if X is None or y is None or not isinstance(model, EffectModel) or model.target.classes:
        raise InputError("Rows are drawn for a spectrum model of a number, from both X and y.")
    sums, observed = model.linear(model.encoding.transform(X))[:, 0], np.asarray(y, np.float64)
    if observed.shape != sums.shape:
        raise InputError(f"X has {sums.size:,} rows, but y has the shape {observed.shape}.")
    return np.array([sums, observed])


def _bounds(link: Any) -> list[float]:
    if isinstance(link, Sigmoid):
        return [link.low, link.high]
    if isinstance(link, Censored):
        return [end for end in (link.floor, link.ceiling) if end is not None]
    return [0, 1] if isinstance(link, Logit | Probability) else []


def _extent(model: Any) -> tuple[float, list[float]]:
    """Give the sum's constant, and sums that the curve should reach: usual ones, and those where it bends."""
    if isinstance(model, RuleSum):
        base, spread = model.values[-1, 0], np.linalg.norm(model.values[:-1]) / 2
    else:
        part, centres = model.sums[0], model.design.centres
        variances = np.append(centres * (1 - centres), 1.0)[part.terms].prod(axis=1)
        base, spread = part.coefficients[0], np.sqrt(variances[1:] @ part.coefficients[1:] ** 2)
    spread = spread or 1.0
    bends = [end + side * spread / 2 for end in _bounds(model.link) for side in (-1, 1)]
    return base, [
        base - 2 * spread,
        base + 2 * spread,
        *([-5, 5] if isinstance(model.link, Sigmoid | Logit) else bends),
    ]
