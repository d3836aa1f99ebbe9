"""Plots of where a model's variance lies: in which orders of interaction, columns and pairs of columns."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.errors import InputError
from cubelearn.models.effect_text import LEAST_SHARE, by_order
from cubelearn.models.effects import EffectModel
from cubelearn.report.style import BLUE, GREY, INK, WIDTH, Canvas, axes_on, blank, font, label, text_width
from cubelearn.report.subject import Subject, first
from cubelearn.tables.phrases import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURE = "Share of the model's variance"


def plot_variance(
    model: Any, ax: Canvas = None, *, by: str = "degree", limit: int = 12, of_class: Any = None
) -> "Axes":
    """Draw a spectrum model's shares of variance by "degree", by "column" or by "combination" of columns.

    The shares of three or more classes are averaged, unless `of_class` names one.
    """
    if by == "pair":
        raise InputError("Shares by pair are drawn by plot_interactions.")
    shares = Subject.of(model, EffectModel).shares(by, of_class)
    if not shares:
        return blank(ax, "No effects were found.")
    if by == "degree":
        bars, rest = list(by_order(shares).items()), 0
    else:
        bars = first([(name, share) for name, share in shares.items() if share >= LEAST_SHARE], limit)
        if rest := len(shares) - len(bars):
            bars.append((counted(rest, "other"), sum(shares.values()) - sum(share for _, share in bars)))
    names, values = [label(name, 30, 2) for name, _ in bars], [share for _, share in bars]
    ax = axes_on(ax, WIDTH, 0.35 + len(bars) * (0.32 if "\n" in "".join(names) else 0.23))
    drawn = ax.barh(range(len(bars)), values, 0.7, color=[BLUE] * (len(bars) - bool(rest)) + [GREY])
    for bar, value in zip(drawn, values, strict=True):
        place = (max(value, 0), bar.get_center()[1])
        ax.annotate(f"{value:z.1%}", place, (4, 0), textcoords="offset points", va="center", **font())
    ax.set_yticks(range(len(bars)), names)
    ax.set(xticks=[], xlabel=_MEASURE, xlim=(min(0, *values), 1.2 * max(values)), ylim=(len(bars) - 0.5, -0.5))
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(length=0)
    return ax


def plot_interactions(model: Any, ax: Canvas = None, *, limit: int = 10, of_class: Any = None) -> "Axes":
    """Map the share of variance that each pair of columns has together, for the `limit` columns that interact most.

    A term of three or more columns is split equally among its pairs.
    """
    from matplotlib.colors import PowerNorm

    pairs = interacting_pairs(Subject.of(model, EffectModel), of_class)
    names = _most_interacting(pairs, limit)
    if not names:
        return blank(ax, "No interactions were found.")
    count = len(names) - 1
    grid = np.array([[pairs.get((a, b), 0.0) + pairs.get((b, a), 0.0) for b in names[:-1]] for a in names[1:]])
    texts = [label(name, 24) for name in names]
    margin, cell = 0.072 * max(map(text_width, texts)), float(np.clip(3 / count, 0.3, 0.5))
    ax = axes_on(ax, max(WIDTH, 0.3 + margin + cell * count), 0.55 + 0.72 * margin + cell * count)
    lower = np.ma.masked_where(~np.tri(count, dtype=bool), grid)
    ax.pcolormesh(lower, cmap="Blues", norm=PowerNorm(0.5, 0, grid.max()), edgecolors="white", linewidth=1.5)
    for row, column in np.argwhere(lower.filled(0) > 0).tolist():
        percent = 100 * grid[row, column]
        style = font(size=8, color="white" if grid[row, column] > 0.33 * grid.max() else INK)
        ax.text(column + 0.5, row + 0.5, f"{percent:.{int(percent < 9.95)}f}", ha="center", va="center", **style)
    ax.set_xticks(np.arange(count) + 0.5, texts[:-1], rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(np.arange(count) + 0.5, texts[1:])
    ax.set(aspect="equal", ylim=(count, 0))
    ax.set_title("Share of variance (%)", **font())
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def interacting_pairs(subject: Subject, of_class: Any = None) -> dict[tuple[str, str], float]:
    """Give the pairs of columns whose share is large enough to show, largest first."""
    return {pair: share for pair, share in subject.shares("pair", of_class).items() if share >= LEAST_SHARE}


def _most_interacting(pairs: dict[tuple[str, str], float], limit: int) -> list[str]:
    """Admit whole pairs, so that no column appears without its partner."""
    totals: dict[str, float] = defaultdict(float)
    for pair, share in pairs.items():
        if len({*totals, *pair}) <= max(limit, 2):
            for name in pair:
                totals[name] += share
    return sorted(totals, key=lambda name: -totals[name])
