"""Which levels of a text column get bits, and in what order."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from cubelearn.tables.columns import Column
from cubelearn.tables.limits import MAX_LEVELS
from cubelearn.tables.values import NO, YES, parse_number

# Up to here a category keeps every level, however rare.
_FEW_LEVELS = 32
_RAREST_SHARE = 1e-4


def text_column(name: str, weights: Mapping[str, float], missing: bool, once: float = 0.0, **site: Any) -> Column:
    """Give each level a bit, or one bit to two levels. `once` is the weight of a level that is seen once."""
    levels = sorted(weights, key=_natural)
    if len(levels) == 1:  # Its one bit already tells present from missing.
        return Column(name, "category", tuple(levels), **site)
    if len(levels) == 2:
        levels.sort(key=lambda level: (level.lower() in YES) - (level.lower() in NO))
        fill = 0 if missing else int(weights[levels[1]] > weights[levels[0]])
        return Column(name, "binary", tuple(levels), missing=missing, fill=fill, **site)
    if len(levels) > _FEW_LEVELS:
        common = sorted(levels, key=lambda level: -weights[level])[:MAX_LEVELS]
        least = max(once, _RAREST_SHARE * sum(weights.values()))
        levels = sorted([level for level in common if weights[level] > least] or common, key=_natural)
    return Column(name, "category", tuple(levels), missing=missing, **site)


def ordinal_column(name: str, order: tuple[str, ...], weights: Mapping[str, float], missing: bool) -> Column:
    """Give nested bits to levels in a declared order. Levels that no row has keep their place in it."""
    half, fill = 0.500001 * sum(weights.values()), 0
    while not missing and (half := half - weights.get(order[fill], 0.0)) > 0:
        fill += 1
    return Column(name, "ordinal", order, missing=missing, fill=fill)


def _natural(level: str) -> tuple[bool, float, str]:
    number = parse_number(level) if level[-1:].isdigit() else None
    return (True, 0.0, level) if number is None or not isfinite(number) else (False, number, level)
