"""Where to cut a numeric column: near its quantiles, out into its tails, and at numbers that a person would write."""

from math import ceil, floor, log10

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.tables.columns import Column, plain
from cubelearn.tables.histogram import Histogram

# The share of the cuts that is spaced by value and not by quantile. It reaches a long, thin tail.
_BY_VALUE = 0.25
# How far a cut may move to be rounder, in spacings. No simple fraction, so that rounding errors decide nothing.
_SLACK = 0.3183
# A cut stays this far below a value, relative to its size, so that 0.1 + 0.2 is never printed as above 0.3.
_NOISE = 2.0**-23


def numeric_column(name: str, histogram: Histogram, most: int) -> Column:
    """Cut a column at no more than `most` thresholds."""
    low, high, weight = histogram.low, histogram.high, histogram.weight
    missing = histogram.missing > 0
    median = low[np.searchsorted(np.cumsum(weight), 0.499999 * weight.sum())]
    if histogram.scale == "number" and low.tolist() == high.tolist() == [0, 1]:
        return Column(name, missing=missing, fill=0 if missing else int(median))
    middles = low / 2 + high / 2 if histogram.shift else low
    if low.size <= most + 1:
        windows = [(gap, gap, gap) for gap in range(low.size - 1)]
    else:
        windows = _windows(middles, weight, most)
    rounder = _roundest if histogram.scale == "number" else _roundest_moment
    points = middles.tolist()
    cuts = sorted(
        {
            rounder(points[first], points[last + 1], points[gap] / 2 + points[gap + 1] / 2)
            for first, gap, last in windows
        }
    )
    values = points if len(cuts) == low.size - 1 else _examples(histogram, cuts)
    same = next((cell for cell, cut in enumerate(cuts) if cut != values[cell]), len(cuts))
    return Column(
        name,
        histogram.scale,
        thresholds=tuple(map(plain, cuts)),
        values=tuple(map(plain, values[same:])),
        missing=missing,
        fill=0 if missing else int(np.searchsorted(cuts, median)),
    )


def _windows(values: Floats, weight: Floats, most: int) -> list[tuple[int, int, int]]:
    """For each cut, the first, best and last gap between buckets that it may lie in."""
    spacing = 1 / (most + 1)
    caps = np.full(values.size, 2 * spacing)  # A common value earns a cut on each side, and no more.
    caps[[0, -1]] = spacing
    by_weight = np.cumsum(_capped(weight, caps))[:-1]
    widths = _capped(np.diff(values / 2) + np.finfo(float).tiny, np.full(values.size - 1, 4 * spacing))
    places = (1 - _BY_VALUE) * by_weight + _BY_VALUE * (np.cumsum(widths) - widths / 2)
    targets = spacing * np.arange(1, most + 1)
    best = np.searchsorted(places[:-1] / 2 + places[1:] / 2, targets + 1e-9)
    first = np.minimum(np.searchsorted(places, targets - _SLACK * spacing), best)
    last = np.maximum(np.searchsorted(places, targets + _SLACK * spacing) - 1, best)
    return list(zip(first.tolist(), best.tolist(), last.tolist(), strict=True))


def _capped(sizes: Floats, caps: Floats) -> Floats:
    """Scale sizes to shares that sum to 1, handing whatever exceeds a cap to the others."""
    sizes = np.maximum(sizes / sizes.max(), 1e-200)
    full = np.zeros(sizes.size, bool)
    while not full.all():
        shares = np.where(full, caps, sizes * ((1 - caps[full].sum()) / sizes[~full].sum()))
        if not (shares > caps).any():
            return shares
        full |= shares > caps
    return caps / caps.sum()


def _examples(histogram: Histogram, cuts: list[float]) -> list[float]:
    """A value seen in each cell, near its median. A cell that lies inside one bucket has to take its own edge."""
    seen = np.column_stack([histogram.low, histogram.high]).ravel()
    running = np.append(0, np.cumsum(np.repeat(histogram.weight, 2)))
    edges = np.concatenate([[0], np.searchsorted(seen, cuts, side="right"), [seen.size]])
    halves = running[edges[:-1]] + 0.500001 * np.diff(running[edges])
    picks = np.clip(np.searchsorted(running, halves) - 1, edges[:-1], edges[1:] - 1)
    return np.where(np.diff(edges) > 0, seen[picks], np.append(cuts, seen[-1])).tolist()


def _roundest(low: float, high: float, best: float) -> float:
    """The number with the fewest digits from `low` up to, but short of, `high`. Among equals, the nearest to `best`."""
    if low <= 0 < high:
        return 0.0
    high -= min(abs(high) * _NOISE, (high - low) / 1000)
    coarsest = min(floor(log10(high - low)) + 1, 307) if high > low else -400
    for power in range(coarsest, max(coarsest - 3, -300), -1):
        for step in (10.0**power, 5 * 10.0 ** (power - 1)):
            nearby = {round(turn(best / step) * step, 1 - power) for turn in (floor, ceil)}
            if inside := [cut for cut in nearby if low <= cut < high]:
                return min(inside, key=lambda cut: (abs(cut - best), cut))
    return low


def _roundest_moment(low: float, high: float, best: float) -> float:
    """As `_roundest`, preferring the start of a year, then of a month, a day, an hour, a minute and a second."""
    for unit in ("Y", "M", "D", "h", "m", "s", "ms", "us"):
        start = np.array([floor(best * 1e6)], "datetime64[us]").astype(f"datetime64[{unit}]")
        nearby = (start + np.arange(2)).astype("datetime64[us]").view(np.int64) / 1e6
        if inside := [cut for cut in nearby.tolist() if low <= cut < high]:
            return min(inside, key=lambda cut: abs(cut - best))
    return low
