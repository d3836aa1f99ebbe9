"""The plot of success against the number of examples, for the one-bit rules."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.onebit.asymptotics import majority_expected_violations, poisson_probability
from cubelearn.onebit.curves import Point, Rate
from cubelearn.onebit.exact import success_probability
from cubelearn.report.style import BLUE, FAINT, GREEN, GREY, POINTS, RED, Canvas, axes_on, font

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Krauth and Mézard's limit of m/n, past which large random systems have no solution.
_CAPACITY = 0.833
_HARMONIC, _MAJORITY, _SOLVER = BLUE, RED, GREEN


def plot_capacity(n: int, points: Sequence[Point], ax: Canvas = None) -> "Axes":
    """Draw what `onebit.success_curves(n)` found, over the curves that theory gives."""
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    axes = axes_on(ax, 7.5, 4.2)
    first, last = points[0].m, max(points[-1].m, n)
    sizes = np.unique(np.rint(np.geomspace(first, last, 240)).astype(int)).tolist()
    exact = [1.0]
    for m in sizes:
        exact.append(success_probability(n, m) if exact[-1] > 1e-4 else 0.0)
    axes.plot(sizes, exact[1:], color=_HARMONIC, label="Harmonic: exact")
    axes.plot(
        sizes, [poisson_probability(n, m) for m in sizes], "--", color=_HARMONIC, label="Harmonic: the paper's limit"
    )
    _rates(axes, {p.m: p.simulated for p in points}, fmt="o", color=_HARMONIC, label="Harmonic: simulated")
    odd = [m | 1 for m in sizes]  # Ties make an even m a little worse, which would draw a sawtooth.
    estimates = [math.exp(-majority_expected_violations(n, m)) for m in odd]
    axes.plot(odd, estimates, "--", color=_MAJORITY, label="Majority: Poisson estimate")
    _rates(axes, {p.m: p.majority for p in points}, fmt="s", color=_MAJORITY, label="Majority: simulated")
    _rates(axes, {p.m: p.solver for p in points if p.majority_estimate < 0.2}, fmt="^-", color=_SOLVER, label="Solver")
    axes.axvline(_CAPACITY * n, color=GREY, linestyle=":", label=f"Capacity for large n: {_CAPACITY} n")

    axes.set(xscale="log", ylim=(-0.03, 1.03), xlabel="Random examples, m", ylabel="Chance of satisfying them all")
    axes.set_title(f"{n:,} weights of ±1 (bars are 95% intervals)", **font(size=11))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if last < 1000 * first else (1,)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(color=FAINT)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False, fontsize=POINTS)
    return axes


def _rates(axes: Any, rates: dict[int, Rate | None], *, fmt: str, color: str, label: str) -> None:
    found = {m: rate for m, rate in rates.items() if rate is not None}
    if found:
        shares = [rate.share for rate in found.values()]
        axes.vlines(list(found), *np.array([rate.interval for rate in found.values()]).T, color=color, alpha=0.45)
        axes.plot(list(found), shares, fmt, color=color, markersize=4, label=label)
