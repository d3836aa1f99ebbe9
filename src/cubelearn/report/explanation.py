"""Plots of an explained black box. Each draws on the Matplotlib axes that it is given, or on new ones."""

from typing import TYPE_CHECKING

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.errors import InputError
from cubelearn.report.style import BLUE, GREY, INK, POINTS, RED, WIDTH, Canvas, axes_on, font, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from cubelearn.blackbox import Explanation


def plot_shapley(explanation: "Explanation", ax: Canvas = None, *, limit: int = 15) -> "Axes":
    """Draw the largest Shapley values as bars, with their 95% intervals."""
    shown = _leading(explanation, limit)
    values, half = explanation.shapley[shown], (explanation.interval()[1] - explanation.shapley)[shown]
    ax = axes_on(ax, WIDTH, 1.2 + 0.25 * len(shown))
    ax.barh(range(len(shown)), values, xerr=None if explanation.exact else half, color=_colours(values), capsize=2)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_xlabel("Shapley value" + ("" if explanation.exact else ", with 95% interval"))
    _name_rows(ax, _names(explanation, shown))
    return ax


def plot_waterfall(explanation: "Explanation", ax: Canvas = None, *, limit: int = 12) -> "Axes":
    """Draw the path from the value with nothing on to the value with everything on, largest step first."""
    shown = _leading(explanation, limit + (len(explanation.names) == limit + 1 > 1))
    names, steps = _names(explanation, shown), explanation.shapley[shown]
    if rest := len(explanation.names) - len(shown):
        names.append(f"{rest:,} others")
        steps = np.append(steps, explanation.shapley.sum() - steps.sum())
    ends = explanation.baseline + np.cumsum(steps)
    ax = axes_on(ax, WIDTH, 1.6 + 0.25 * len(steps))
    ax.use_sticky_edges = False
    rows = np.arange(len(steps))
    ax.barh(rows, steps, left=ends - steps, height=0.7, color=_colours(steps))
    ax.vlines(ends[:-1], rows[:-1] - 0.35, rows[1:] + 0.35, color=GREY, linewidth=0.8)
    for row, step, right in zip(rows.tolist(), steps, np.maximum(ends, ends - steps), strict=True):
        ax.annotate(f"{step:+.3g}", (right, row), (4, 0), textcoords="offset points", va="center", **font())
    for text, value, row in (("none", explanation.baseline, -1), ("all", explanation.value, len(steps))):
        ax.vlines(value, row - 0.35 * np.sign(row), row - 1.35 * np.sign(row), color=GREY, linewidth=0.8)
        ax.text(value, row, f"{text}: {value:.4g}", ha="center", va="center", **font())
    ax.margins(x=0.2)
    ax.set_xlabel("Value")
    _name_rows(ax, names)
    ax.set_ylim(len(steps) + 0.7, -1.7)
    ax.spines["left"].set_visible(False)
    ax.tick_params(left=False)
    return ax


def plot_pairs(explanation: "Explanation", ax: Canvas = None, *, index: str = "k-SII", limit: int = 15) -> "Axes":
    """Draw the pair interactions among the variables that interact most. Red pairs add more together than apart."""
    count = len(_leading(explanation, limit))
    pairs = {pair: value for pair, value in explanation.interactions(index, 2).items() if len(pair) == 2}
    strength = np.zeros(len(explanation.names))
    for pair, value in pairs.items():
        strength[list(pair)] += value**2
    shown = sorted(np.argsort(-strength, kind="stable")[:count].tolist())
    grid = np.array([[pairs.get((min(i, j), max(i, j)), 0.0) for j in shown] for i in shown])
    top = np.abs(grid).max() or 1
    ax = axes_on(ax, 3.4 + 0.25 * count, 2.2 + 0.25 * count)
    image = ax.imshow(np.ma.masked_where(np.eye(count, dtype=bool), grid), cmap="RdBu_r", vmin=-top, vmax=top)
    key = ax.figure.colorbar(image, ax=ax, shrink=0.8)
    key.set_label(f"Pair interaction ({index})", **font())
    key.ax.tick_params(labelsize=POINTS)
    names = _names(explanation, shown)
    ax.set_xticks(range(count), names, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(count), names)
    return ax


def _leading(explanation: "Explanation", limit: int) -> list[int]:
    if limit < 1:
        raise InputError(f"A plot needs a limit of at least 1 variable, not {limit}.")
    return explanation.ranking()[:limit]


def _names(explanation: "Explanation", shown: list[int]) -> list[str]:
    return [label(explanation.names[j], 28) for j in shown]


def _colours(values: Floats) -> list[str]:
    return [RED if value > 0 else BLUE for value in values]


def _name_rows(ax: "Axes", names: list[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
