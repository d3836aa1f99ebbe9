"""Named estimates with intervals, one under another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cubelearn.report.style import BLUE, FAINT, GREY, RED, WIDTH, Canvas, axes_on, label, scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE, _GAP = 0.14, 0.09  # In inches.


class Estimate(NamedTuple):
    """One row of a forest plot. An estimate that is not `firm` may be chance."""

    name: str
    value: float
    low: float
    high: float
    firm: bool = True


def draw_forest(canvas: Canvas, rows: Sequence[Estimate], measure: str, centre: float = 0.0) -> "Axes":
    """Draw a dot and a bar for each row: red above `centre` and blue below, and hollow unless firm."""
    names, *numbers, firm = zip(*rows, strict=True)
    values, lows, highs = np.array(numbers)
    texts = [label(name, 30, 4) for name in names]
    heights = np.array([_GAP + _LINE * (1 + text.count("\n")) for text in texts])
    places = np.cumsum(heights) - heights / 2
    ax = axes_on(canvas, WIDTH, 0.75 + heights.sum())
    colours = np.where(values > centre, RED, BLUE)
    ax.axvline(centre, color=GREY, linewidth=0.9)
    ax.hlines(places, lows, highs, colours, linewidth=1.4)
    ax.scatter(values, places, 20, np.where(firm, colours, "white"), edgecolors=colours, linewidths=1.1, zorder=3)
    ax.set_yticks(places, texts)
    ax.set_ylim(heights.sum() + 0.04, -0.04)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color=FAINT, linewidth=0.7)
    scale(ax.xaxis)
    ax.set_xlabel(label(measure, 38, 3))
    return ax
