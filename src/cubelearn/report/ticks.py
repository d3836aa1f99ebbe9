"""Numeric axes."""

from typing import TYPE_CHECKING

import numpy as np

from cubelearn.report.style import FAINT

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# Round factors, each ladder coarser than the last.
_LADDERS = ((1, 2, 5), (1, 3), (1,))
# The room along the narrowest axis.
_LETTERS = 32


def round_ticks(axis: "Axis", most: int = 5) -> None:
    """Give an axis a few round ticks, written in full, and faint grid lines."""
    from matplotlib.ticker import MaxNLocator

    for count in range(most, 1, -1):
        locator = MaxNLocator(count, steps=[1, 2, 2.5, 5, 10])
        longest = max(len(_text(tick)) for tick in locator.tick_values(*axis.get_view_interval()))
        if axis is axis.axes.yaxis or count * (longest + 1) <= _LETTERS:
            break
    axis.set_major_locator(locator)
    _finish(axis)


def log_ticks(axis: "Axis") -> None:
    """Do the same for a logarithmic axis whose limits are set."""
    axis.set_ticks(_ladder(*axis.get_view_interval(), 6))
    axis.set_ticks([], minor=True)
    _finish(axis)


def effect_ticks(axis: "Axis", logarithms: bool) -> None:
    """Mark an axis of effects whose limits are set. Logarithms read as percentages, so that -50% mirrors +100%."""
    from matplotlib.ticker import MaxNLocator

    round_ticks(axis)
    if logarithms:
        low, high = np.exp(np.clip(axis.get_view_interval(), -40, 40))
        if high > 10 * low:
            factors = _ladder(low, high, 4)
        else:
            even = MaxNLocator(5, steps=[1, 2, 4, 5, 10]).tick_values(np.log(low), np.log(high))
            factors = np.unique([1 + float(f"{change:.0e}") for change in np.expm1(even)])
        factors = factors[(low <= factors) & (factors <= high)]
        axis.set_ticks(
            np.log(factors),
            [f"{_text(round(100 * (factor - 1), 10), '+' * (factor != 1))}%" for factor in factors.tolist()],
        )


def _ladder(low: float, high: float, most: int) -> np.ndarray:
    powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in _LADDERS:
        ticks = np.outer(10.0**powers, steps).ravel()
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        if len(ticks) <= most:
            return ticks
    return ticks[np.rint(np.log10(ticks)) % -(-len(ticks) // most) == 0]


def _finish(axis: "Axis") -> None:
    axis.set_major_formatter(lambda value, _: _text(value))
    axis.grid(color=FAINT, linewidth=0.7)
    axis.axes.set_axisbelow(True)


def _text(value: float, sign: str = "") -> str:
    text = f"{value:{sign}z,.12g}"
    if value and not 1e-4 <= abs(value) < 1e6:
        text = min(text, np.format_float_scientific(value, 11, trim="-", sign=bool(sign), exp_digits=1), key=len)
    return text.replace("e+", "e").replace("-", "−")
