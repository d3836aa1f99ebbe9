"""The map of every level's effect at every site."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.errors import InputError
from cubelearn.models.effects import EffectModel
from cubelearn.report.columns import column_index, profile
from cubelearn.report.style import INK, POINTS, WIDTH, Canvas, axes_on, font, label, text_width
from cubelearn.report.subject import Subject
from cubelearn.report.ticks import effect_ticks
from cubelearn.tables import Encoding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Small, aliphatic, aromatic, polar, basic, acidic and stop, so that like residues are neighbours.
_RESIDUES = "GPAVLIMCFWYSTNQHKRDE*"
_MOST_LEVELS = 70
_MOST_TICKS = 48
_MOST_VECTOR_CELLS = 1000


def plot_sites(model: Any, ax: Canvas = None, *, sites: Sequence[str] | None = None, of_class: Any = None) -> "Axes":
    """Map each level's own effect at each site. Grey marks a level that training never showed, and a dot the wild type.

    Zero is the wild type at a site of mutations, and the site's average otherwise.

    Args:
        model: A spectrum estimator, or its `model_`.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        sites: Names of columns. By default, the sites of sequences or mutations, or else columns that share levels.
        of_class: One of three or more classes. By default, the one that the sites move most.
    """
    subject = Subject.of(model, EffectModel)
    encoding = subject.model.encoding
    indices = find_sites(encoding) if sites is None else [column_index(subject.model, name) for name in sites]
    columns = [encoding.columns[index] for index in indices]
    if not columns or not all(column.levels for column in columns):
        raise InputError("A map needs sites with levels: sequences, mutations, or categories named in `sites`.")
    counts = Counter(level for column in columns for level in column.levels)
    levels = sorted(level for level, _ in counts.most_common(_MOST_LEVELS))
    if len(levels) > 10 and set(levels) <= set(_RESIDUES):
        levels.sort(key=_RESIDUES.index)

    def grid_of(output: int) -> Any:
        effects = (profile(subject.model, index, output)[0] for index in indices)
        found = (dict(zip(column.levels, own, strict=False)) for column, own in zip(columns, effects, strict=True))
        return np.array([[own.get(level, np.nan) for level in levels] for own in found])

    grids = {output: grid_of(output) for output in subject.outputs(of_class)}
    output = max(grids, key=lambda output: np.nanmax(np.abs(grids[output]), initial=0))
    wild = np.array([[site.kind == "mutation" and site.levels[0] == level for level in levels] for site in columns])
    grid, down, across = grids[output], [column.name for column in columns], levels
    if len(down) > len(across):
        grid, wild, down, across = grid.T, wild.T, across, down
    ax, bar = _draw_map(ax, grid, wild, down, across)
    bar.set_label(label(f"Change in {subject.unit([output])}", 60), **font())
    effect_ticks(bar.ax.xaxis, subject.logarithms)
    bar.ax.grid(False)
    return ax


def find_sites(encoding: Encoding) -> list[int]:
    """Give the columns that make a map: sites with more than two levels, or three categories with four in common."""
    columns = encoding.columns
    sites = [index for index, column in enumerate(columns) if column.source is not None]
    if any(len(columns[index].levels) > 2 for index in sites):
        return sites
    categories = {index: column.levels for index, column in enumerate(columns) if column.kind == "category"}
    commonest = dict(Counter(level for levels in categories.values() for level in levels).most_common(4)).keys()
    alike = [index for index, levels in categories.items() if commonest <= set(levels)]
    return alike if len(alike) >= 3 and len(commonest) == 4 else []


def _draw_map(canvas: Canvas, grid: Any, wild: Any, rows: list[str], columns: list[str]) -> tuple["Axes", Any]:
    step = -(-len(columns) // _MOST_TICKS)
    down, across = [label(name, 20) for name in rows], [label(name, 20) for name in columns[::step]]
    left, below = (0.075 * max(map(text_width, texts)) for texts in (down, across))
    upright = below < 0.16
    width = float(np.clip(0.3 + left + 0.2 * len(columns), WIDTH, 2.1 * WIDTH))
    height = len(rows) * (0.16 if len(rows) > 10 else 0.26)
    ax = axes_on(canvas, width, 0.95 + height + (0.1 if upright else below))
    top = np.nanmax(np.abs(grid), initial=0) or 1.0
    mesh = ax.pcolormesh(grid, cmap="RdBu_r", vmin=-top, vmax=top, rasterized=grid.size > _MOST_VECTOR_CELLS)
    ax.set_facecolor("#d3d7dc")
    ys, xs = np.nonzero(wild)
    ax.scatter(xs + 0.5, ys + 0.5, s=min(9, 400 / len(columns)), color=INK, linewidths=0)
    ax.set_xticks(np.arange(0, len(columns), step) + 0.5, across, rotation=0 if upright else 90)
    ax.set_yticks(np.arange(len(rows)) + 0.5, down)
    ax.set(xlim=(0, len(columns)), ylim=(len(rows), 0))
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(mesh, ax=ax, location="top", shrink=3 / width, aspect=30, fraction=0.5, pad=0.08 / height)
    bar.ax.tick_params(labelsize=POINTS, labelcolor=INK, length=2)
    bar.ax.spines[:].set_visible(False)
    return ax, bar
