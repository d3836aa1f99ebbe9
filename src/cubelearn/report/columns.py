"""What each value of one column does by itself, averaged over the other columns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.errors import InputError
from cubelearn.models.effects import EffectModel
from cubelearn.models.scatter import normal_quantile
from cubelearn.models.terms import degrees
from cubelearn.report.forest import Estimate, draw_forest
from cubelearn.report.style import BLUE, GREY, RED, WIDTH, Canvas, axes_on, font, label, scale
from cubelearn.report.subject import Subject, first
from cubelearn.tables import Condition
from cubelearn.tables.columns import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Fewer steps than this read better as named ranges.
_FEWEST_STEPS = 6


def plot_column(model: Any, column: str, ax: Canvas = None, *, limit: int = 21, of_class: Any = None) -> "Axes":
    """Draw one column's own effect, with 95% intervals: a step curve for a number, and a dot for each level otherwise.

    Zero is the average over the training rows or, at a site of mutations, the wild type.

    Args:
        model: A spectrum estimator, or its `model_`.
        column: The name of a column, or of a site.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        limit: The most levels. Those with the largest effects are kept.
        of_class: One of three or more classes. By default, the one that the column moves most.
    """
    subject = Subject.of(model, EffectModel)
    index = column_index(subject.model, column)
    profiles = {output: profile(subject.model, index, output) for output in subject.outputs(of_class)}
    output = max(profiles, key=lambda output: np.ptp(profiles[output][0]))
    values, lows, highs = subject.shown(profiles[output])
    own, measure = subject.model.encoding.columns[index], f"Change in {subject.unit([output])}"
    if own.numeric and own.size >= _FEWEST_STEPS:
        return _draw_steps(ax, own, values, lows, highs, measure)
    cells = [cell for cell in range(len(values)) if own.ordered or cell != own.other_cell]
    cells = sorted(first(sorted(cells, key=lambda cell: -abs(values[cell])), limit))
    rows = [Estimate(str(Condition(own, frozenset([at]))), values[at], lows[at], highs[at]) for at in cells]
    return draw_forest(ax, rows if own.ordered else sorted(rows, key=lambda row: -row.value), measure)


def column_index(model: EffectModel, name: str) -> int:
    """Find a column or a site by its name."""
    names = [column.name for column in model.encoding.columns]
    if name not in names:
        raise InputError(f"The model has no column {name!r}. Its {len(names):,} columns begin with {names[:5]}.")
    return names.index(name)


def profile(model: EffectModel, index: int, output: int) -> Floats:
    """Give three rows, on the link's scale: the effect of each cell of a column, and the ends of its 95% interval."""
    column, start, part = model.encoding.columns[index], model.encoding.starts[index], model.sums[output]
    own = np.flatnonzero(
        (degrees(part.terms) == 1) & (part.terms[:, 0] >= start) & (part.terms[:, 0] < start + column.width)
    )
    bits = part.terms[own, 0]
    moves = column.patterns[:, bits - start] - model.design.centres[bits] * (column.kind != "mutation")
    reach = normal_quantile(0.95) * np.linalg.norm(moves @ part.root[own], axis=1)
    return moves @ part.coefficients[own] + np.outer([0, -1, 1], reach)


def _draw_steps(canvas: Canvas, column: Column, values: Floats, lows: Floats, highs: Floats, measure: str) -> "Axes":
    ax = axes_on(canvas, WIDTH, 2.8)
    cuts, size = np.array(column.cuts, np.float64), column.size
    spans_decades = column.kind == "number" and 0 < 100 * cuts[0] <= cuts[-1]
    # The first and last steps have no end, and are drawn a little way out.
    margin = 0.08 * np.ptp(cuts)
    edges = (
        np.r_[cuts[0] / 1.6, cuts, cuts[-1] * 1.6]
        if spans_decades
        else np.r_[cuts[0] - margin, cuts, cuts[-1] + margin]
    )
    ax.use_sticky_edges = False
    ax.axhline(0, color=GREY, linewidth=0.9)
    ax.stairs(highs[:size], edges, baseline=lows[:size], fill=True, color=BLUE, alpha=0.18, linewidth=0)
    ax.stairs(values[:size], edges, baseline=None, color=BLUE, linewidth=1.8)
    if column.missing:
        ax.axhline(values[size], color=RED, linestyle="--", linewidth=1.1, label="missing")
        ax.legend(frameon=False, prop={"size": font()["size"]})
    scale(ax.yaxis)
    scale(ax.xaxis, 6, log=spans_decades)
    if column.kind != "number":
        ticks = [cuts[np.abs(cuts - place).argmin()] for place in np.linspace(cuts[0], cuts[-1], 3)]
        ax.set_xticks(ticks, [column.text(tick).replace(" ", "\n") for tick in ticks])
    ax.set(xlim=edges[[0, -1]], xlabel=label(column.name, 56, 2), ylabel=label(measure, 32, 3))
    return ax
