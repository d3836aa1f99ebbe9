"""What each value of one column does by itself, averaged over the other columns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.errors import InputError
from cubelearn.models.effects import EffectModel
from cubelearn.models.scatter import normal_quantile
from cubelearn.models.terms import degrees
from cubelearn.report.forest import Estimate, draw_forest
from cubelearn.report.style import BLUE, GREY, WIDTH, Canvas, axes_on, font, label
from cubelearn.report.subject import Subject, first
from cubelearn.report.ticks import effect_ticks, round_ticks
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
    values, lows, highs = profiles[output]
    own, measure = subject.model.encoding.columns[index], f"Change in {subject.unit([output])}"
    if own.numeric and own.size >= _FEWEST_STEPS:
        drawn = _draw_steps(ax, own, values, lows, highs)
        drawn.set_ylabel(label(measure, 36, 3))
        effect_ticks(drawn.yaxis, subject.logarithms)
        return drawn
    cells = [cell for cell in range(len(values)) if own.ordered or cell != own.other_cell]
    if len(cells) > limit:
        measure += f" (the largest {limit} of {len(cells):,})"
    cells = sorted(first(sorted(cells, key=lambda cell: -abs(values[cell])), limit))
    rows = [Estimate(str(Condition(own, frozenset([at]))), values[at], lows[at], highs[at]) for at in cells]
    rows = rows if own.ordered else sorted(rows, key=lambda row: -row.value)
    return draw_forest(ax, rows, measure, logarithms=subject.logarithms)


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


def _draw_steps(canvas: Canvas, column: Column, values: Floats, lows: Floats, highs: Floats) -> "Axes":
    ax = axes_on(canvas, WIDTH, 2.9)
    cuts, size = np.array(column.cuts, np.float64), column.size
    # Thresholds follow the rows. Where most of them crowd at the low end, a long tail would hide their steps.
    skewed = (
        column.kind == "number" and np.median(cuts) - cuts[0] < 0.15 * np.ptp(cuts) and cuts[-1] > 10 * abs(cuts[0])
    )
    if skewed:
        ax.set_xscale("asinh", linear_width=np.quantile(np.abs(cuts[cuts != 0]), 0.25))
    stretch = ax.xaxis.get_transform()
    places = stretch.transform(cuts)
    margin = 0.08 * np.ptp(places)  # The first and last steps have no end.
    edges = stretch.inverted().transform(np.r_[places[0] - margin, places, places[-1] + margin])
    limits = edges[[0, -1]]
    ax.use_sticky_edges = False
    ax.axhline(0, color=GREY, linewidth=0.9)
    ax.stairs(highs[:size], edges, baseline=lows[:size], fill=True, color=BLUE, alpha=0.18, linewidth=0)
    ax.stairs(values[:size], edges, baseline=None, color=BLUE, linewidth=1.8)
    if column.missing:
        place = stretch.inverted().transform([places[-1] + 2.2 * margin, places[-1] + 3.4 * margin])
        ax.errorbar(place[0], values[size], highs[size] - values[size], fmt="o", color=GREY, markersize=4)
        ax.text(
            place[0], 1, "missing", ha="center", va="bottom", transform=ax.get_xaxis_transform(), **font(color=GREY)
        )
        limits[1] = place[1]
    round_ticks(ax.xaxis, 6)
    ax.set_xticks([tick for tick in ax.get_xticks() if edges[0] <= tick <= edges[-1]])
    if skewed or column.kind != "number":
        wanted = np.linspace(places[0], places[-1], 5 if skewed else 3)
        ticks = np.unique(cuts[np.abs(places - wanted[:, None]).argmin(axis=1)]).tolist()
        ax.set_xticks(ticks, [column.text(tick).replace(" ", "\n") for tick in ticks])
        ax.set_xticks([], minor=True)
    ax.set(xlim=limits, xlabel=label(column.name, 44, 2) + " (axis stretched)" * bool(skewed))
    return ax
