"""Where to cut a numeric column: near its quantiles, out into its tails, and at numbers that a person would write."""

from bisect import bisect_left
from math import floor, log10

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits.jit import kernel
from cubelearn.tables.columns import Column, plain
from cubelearn.tables.histogram import Histogram

# The share of the cuts that is spaced by value and not by quantile. It reaches a long, thin tail.
_BY_VALUE = 0.25
# How far a cut may move to be rounder, in spacings. No simple fraction, so that rounding errors decide nothing.
_SLACK = 0.3183
# A cut stays this far below a value, relative to its size, so that 0.1 + 0.2 is never printed as above 0.3.
_NOISE = 2.0**-23
_TINY = np.finfo(float).tiny
_TENS = np.array([float(f"1e{power}") for power in range(309)])
# Between these sizes, the powers of ten that a short number needs are exact.
_EXACT = (1e-7, 1e22)


def numeric_column(name: str, histogram: Histogram, most: int) -> Column:
    """Cut a column at no more than `most` thresholds."""
    low, high, weight = histogram.low, histogram.high, histogram.weight
    missing, running = histogram.missing > 0, weight.cumsum()
    median = low[running.searchsorted(0.499999 * running[-1])]
    if histogram.scale == "number" and low.size == 2 and low.tolist() == high.tolist() == [0, 1]:
        return Column(name, missing=missing, fill=0 if missing else int(median))
    middles = low / 2 + high / 2 if histogram.shift else low
    halves = middles / 2  # Their sums and differences cannot overflow.
    first, best, last = _windows(halves, weight, most) if low.size > most + 1 else [np.arange(low.size - 1)] * 3
    windows = middles.take(first), middles.take(last + 1), halves.take(best) + halves.take(best + 1)
    if histogram.scale == "number":
        cuts = sorted(set(_roundest_numbers(*windows)))
    else:
        cuts = sorted(set(map(_roundest_moment, *(part.tolist() for part in windows))))
    values = (middles if len(cuts) == low.size - 1 else _examples(low, high, running, np.array(cuts))).tolist()
    same = next((cell for cell, cut in enumerate(cuts) if cut != values[cell]), len(cuts))
    return Column(
        name,
        histogram.scale,
        thresholds=tuple(map(plain, cuts)),
        values=tuple(map(plain, values[same:])),
        missing=missing,
        fill=0 if missing else bisect_left(cuts, median),
    )


def _windows(halves: Floats, weight: Floats, most: int) -> tuple[Ints, Ints, Ints]:
    """For each cut, the first, best and last gap between buckets that it may lie in."""
    spacing = 1 / (most + 1)
    # A common value earns a cut on each side, and no more.
    by_weight = _capped(weight / weight[weight.argmax()], 2 * spacing, spacing).cumsum()[:-1]
    gaps = halves[1:] - halves[:-1] + _TINY
    widths = _capped(gaps / gaps[gaps.argmax()], 4 * spacing, 4 * spacing)
    places = (1 - _BY_VALUE) * by_weight + _BY_VALUE * (widths.cumsum() - widths / 2)
    targets = spacing * np.arange(1.0, most + 1)
    best = (places[:-1] + places[1:]).searchsorted(2 * (targets + 1e-9))
    first = np.minimum(places.searchsorted(targets - _SLACK * spacing), best)
    return first, best, np.maximum(places.searchsorted(targets + _SLACK * spacing) - 1, best)


@kernel
def _capped(sizes: Floats, cap: float, end_cap: float) -> Floats:
    """Turn sizes of at most 1 into shares that sum to 1, in place, handing whatever exceeds a cap to the others."""
    scale, full, left = 0.0, -1, 1.0
    while True:
        count, left, free = 0, 1.0, 0.0
        for at in range(sizes.size):
            size, most = max(sizes[at], 1e-200), cap if 0 < at < sizes.size - 1 else end_cap
            over = size * scale > most
            count, left, free = count + over, left - over * most, free + (not over) * size
        if count <= full or count == sizes.size:
            break
        scale, full = left / free, count
    total = 1 - left if count == sizes.size else 1.0
    for at in range(sizes.size):
        sizes[at] = min(max(sizes[at], 1e-200) * scale, cap if 0 < at < sizes.size - 1 else end_cap) / total
    return sizes


@kernel
def _examples(low: Floats, high: Floats, running: Floats, cuts: Floats) -> Floats:
    """A value seen in each cell, near its median. A cell that lies inside one bucket has to take its own edge.

    Each bucket stands for two values, its least and its greatest, and `running` is the weight up to its end.
    """
    seen, before = np.empty(2 * low.size), np.empty(2 * low.size + 1)
    before[0] = 0.0
    for bucket in range(low.size):
        seen[2 * bucket], seen[2 * bucket + 1] = low[bucket], high[bucket]
        before[2 * bucket + 1], before[2 * bucket + 2] = (before[2 * bucket] + running[bucket]) / 2, running[bucket]
    values, stop = np.empty(cuts.size + 1), 0
    for cell in range(values.size):
        edge, pick = cuts[cell] if cell < cuts.size else seen[-1], stop
        while stop < seen.size and seen[stop] <= edge:
            stop += 1
        half = before[pick] + 0.500001 * (before[stop] - before[pick])
        while pick + 1 < stop and before[pick + 1] < half:
            pick += 1
        values[cell] = seen[pick] if pick < stop else edge
    return values


def _roundest_numbers(low: Floats, high: Floats, best: Floats) -> list[float]:
    """The numbers with the fewest digits from `low` up to, but short of, `high`. Of equals, the nearest to `best`."""
    cuts: list[float] = _roundest(low, high, best, _TENS).tolist()
    for at, cut in enumerate(cuts):
        if not _EXACT[0] < abs(cut) < _EXACT[1] and low[at] <= (short := float(f"{cut:.15g}")) < high[at]:
            cuts[at] = short
    return cuts


@kernel
def _roundest(lows: Floats, highs: Floats, bests: Floats, tens: Floats) -> Floats:
    cuts = np.empty(lows.size)
    for at in range(lows.size):
        low, high, best = lows[at], highs[at], bests[at]
        if low <= 0 < high:
            cuts[at] = 0.0
            continue
        high -= min(abs(high) * _NOISE, (high - low) / 1000)
        coarsest = min(floor(log10(high - low)) + 1, 307) if high > low else -400
        cuts[at], found = low, False
        for attempt in range(6):  # Steps of 10, 5, 1, 0.5 and so on.
            power, digit = coarsest - (attempt + 1) // 2, 5.0 if attempt % 2 else 1.0
            if found or power <= -300:
                break
            unit = tens[abs(power)]
            steps = np.floor((best * unit if power < 0 else best / unit) / digit)
            for up in range(2):
                digits = np.rint((steps + up) * digit)  # Rounding keeps the compiler from reordering what follows.
                cut = digits / unit if power < 0 else digits * unit
                if low <= cut < high and not (found and abs(cuts[at] - best) <= abs(cut - best)):
                    cuts[at], found = cut, True
    return cuts


def _roundest_moment(low: float, high: float, best: float) -> float:
    """As for numbers, preferring the start of a year, then of a month, a day, an hour, a minute and a second."""
    for unit in ("Y", "M", "D", "h", "m", "s", "ms", "us"):
        start = np.array([floor(best * 1e6)], "datetime64[us]").astype(f"datetime64[{unit}]")
        nearby = (start + np.arange(2)).astype("datetime64[us]").view(np.int64) / 1e6
        if inside := [cut for cut in nearby.tolist() if low <= cut < high]:
            return min(inside, key=lambda cut: abs(cut - best))
    return low
