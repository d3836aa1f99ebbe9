"""Numeric axes."""

from typing import TYPE_CHECKING

import numpy as np

from cubelearn.report.style import FAINT

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# Round factors, each ladder coarser than the last.
_LADDERS = ((1, 2, 5), (1, 3), (1,))


def round_ticks(axis: "Axis", most: int = 5) -> None:
    """Give an axis a few round ticks, written in full, and faint grid lines."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    _finish(axis)


def log_ticks(axis: "Axis") -> None:
    """Do the same for a logarithmic axis whose limits are set."""
    axis.set_ticks(_ladder(*axis.get_view_interval()))
    axis.set_ticks([], minor=True)
    _finish(axis)


def effect_ticks(axis: "Axis", logarithms: bool) -> None:
    """Mark an axis of effects whose limits are set. Logarithms read as percentages, so that -50% mirrors +100%."""
    from matplotlib.ticker import MaxNLocator

    round_ticks(axis)
    if logarithms:
        low, high = np.exp(np.clip(axis.get_view_interval(), -40, 40))
        factors = _ladder(low, high) if high > 5 * low else 1 + np.array(MaxNLocator(4).tick_values(low - 1, high - 1))
        factors = factors[(low <= factors) & (factors <= high)]
        axis.set_ticks(
            np.log(factors), [f"{_text(100 * (factor - 1), '+' * (factor != 1))}%" for factor in factors.tolist()]
        )


def _ladder(low: float, high: float) -> np.ndarray:
    powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in _LADDERS:
        ticks = np.outer(10.0**powers, steps).ravel()
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        if len(ticks) <= 5:
            return ticks
    return ticks[np.rint(np.log10(ticks)) % -(-len(ticks) // 5) == 0]


def _finish(axis: "Axis") -> None:
    axis.set_major_formatter(lambda value, _: _text(value))
    axis.grid(color=FAINT, linewidth=0.7)
    axis.axes.set_axisbelow(True)


def _text(value: float, sign: str = "") -> str:
    return f"{value:{sign}z,.9g}".replace("-", "−")
