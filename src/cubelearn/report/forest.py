"""Named estimates with intervals, one under another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cubelearn.report.style import BLUE, FAINT, GREY, RED, WIDTH, Canvas, axes_on, label
from cubelearn.report.ticks import effect_ticks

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


def draw_forest(
    canvas: Canvas, rows: Sequence[Estimate], measure: str, centre: float = 0.0, logarithms: bool = False
) -> "Axes":
    """Draw a dot and a bar for each row: red above `centre` and blue below, and hollow unless firm.

    A doubtful row that would squeeze all others runs off the axes, and an arrowhead says so.
    """
    names, *numbers, firm = zip(*rows, strict=True)
    values, lows, highs = np.array(numbers)
    texts = [label(name, 30, 4) for name in names]
    heights = np.array([_GAP + _LINE * (1 + text.count("\n")) for text in texts])
    places = np.cumsum(heights) - heights / 2
    xlabel = label(measure, 38, 3)
    ax = axes_on(canvas, WIDTH, 0.6 + _LINE * xlabel.count("\n") + heights.sum())
    colours: Any = np.where(values > centre, RED, BLUE)
    ax.axvline(centre, color=GREY, linewidth=0.9)
    ax.hlines(places, lows, highs, colours, linewidth=1.4)
    ax.scatter(values, places, 20, np.where(firm, colours, "white"), edgecolors=colours, linewidths=1.1, zorder=3)

    widths = highs - lows
    usual = np.array(firm) | (widths <= 4 * max(np.median(widths), np.median(np.abs(values - centre))))
    left, right = min(centre, lows[usual].min()), max(centre, highs[usual].max())
    margin = 0.06 * (right - left or abs(centre) or 1.0)
    left, right = left - margin, right + margin
    for end, beyond, marker in ((left, lows < left, "<"), (right, highs > right, ">")):
        if beyond.any():
            ax.scatter(np.full(beyond.sum(), end), places[beyond], 20, colours[beyond], marker=marker, clip_on=False)
    ax.set(xlim=(left, right), ylim=(heights.sum() + 0.04, -0.04), xlabel=xlabel)
    ax.set_yticks(places, texts)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color=FAINT, linewidth=0.7)
    effect_ticks(ax.xaxis, logarithms)
    return ax
