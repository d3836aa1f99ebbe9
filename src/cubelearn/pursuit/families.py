"""The likelihoods that are worth trying on a target."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.bits.identity import target_scale
from cubelearn.errors import InputError
from cubelearn.pursuit.likelihoods import Bernoulli, Gaussian, Likelihood, LinearBernoulli, LogNormal, Saturating, Tobit

NumberLink: TypeAlias = Literal["auto", "identity", "log", "sigmoid", "censored", "robust"]
ClassLink: TypeAlias = Literal["auto", "logit", "identity"]

# A logarithm is all but linear over a smaller ratio of the largest target to the least.
_LEAST_RATIO = 1.15
# Over a wider one, it is more likely than not the right scale.
_WIDE_RATIO = 2.5
# The share of rows, and their number, that must sit exactly at an end for it to count as a floor or ceiling.
_PILED_SHARE, _PILED_ROWS = 0.04, 4
_TAILS = 4.0
_PLATEAU_SHARE = 0.03


@dataclass(frozen=True)
class Family:
    """A likelihood for each of a model's sums.

    Attributes:
        name: The name by which a user asks for it.
        handicap: The log-odds against it, before any row is seen.
    """

    name: str
    likelihoods: tuple[Likelihood, ...]
    handicap: float = 0.0


def extremes(sample: Sample[Block]) -> tuple[float, float]:
    """Give the least and greatest target."""
    ends = sample.sum(_ends)
    return min(ends), max(ends)


def number_families(block: Block, ends: tuple[float, float], link: str) -> list[Family]:
    """List the families for a number, the plainest first. `ends` are those of the whole sample."""
    _expect_link(link, NumberLink)
    y, weights, (least, most) = block.y, block.weights, ends
    total, centre, scale = target_scale(Sample.of(block.bits, y, block.weight))
    found: dict[str, Likelihood] = {"identity": Gaussian(centre=centre, scale=scale)}
    if least > 0 and (most > _LEAST_RATIO * least or link == "log"):
        _, log_centre, log_scale = target_scale(Sample.of(block.bits, np.log(y), block.weight))
        found["log"] = LogNormal(centre=log_centre, scale=log_scale)
    piled = 1.5 * weights.min() if link == "censored" else max(_PILED_SHARE * total, _PILED_ROWS)
    floor, ceiling = (end if weights @ (y == end) >= piled else None for end in ends)
    if (floor, ceiling) != (None, None) and least < most:
        found["censored"] = Tobit(centre=centre, scale=scale, floor=floor, ceiling=ceiling)
    if least < most:
        standard, room = (y - centre) / scale, 0.1 * (most - least)
        bounds = (least - room - centre) / scale, (most + room - centre) / scale
        low, high = -_top_mean(-standard, weights), _top_mean(standard, weights)
        found["sigmoid"] = Saturating(centre=centre, scale=scale, low=low, high=max(high, low + 0.1), bounds=bounds)
    found["robust"] = Gaussian(centre=centre, scale=scale, tails=_TAILS)
    if link not in (*found, "auto"):
        needs = {
            "log": f"targets above zero, and the least is {least:g}",
            "censored": "rows tied at a floor or ceiling",
        }
        raise InputError(f"The {link} link needs {needs.get(link, 'a target that varies')}.")
    handicaps = {
        "identity": 0,
        "log": -1 if most > _WIDE_RATIO * least else 2,
        "censored": -1,
        "sigmoid": 1,
        "robust": 1,
    }
    return [Family(name, (one,), handicaps[name]) for name, one in found.items() if link in ("auto", name)]


def class_families(block: Block, classes: int, link: str, lean: bool) -> list[Family]:
    """List the families for classes. More than two are each fitted against the rest."""
    _expect_link(link, ClassLink)
    if classes > 2:
        if link == "identity":
            raise InputError(f"The identity link is for two classes, and there are {classes}.")
        return [Family("logit", tuple(Bernoulli(positive=code) for code in range(classes)))]
    _, centre, scale = target_scale(Sample.of(block.bits, block.y, block.weight))
    linear = LinearBernoulli(centre=centre, scale=scale, margin=max(0.02 * min(centre, 1 - centre), 1e-6))
    # Least squares takes all rows to be equally noisy, which is far from so with a rare class. But its sums are plain
    # counts, several times faster on very many rows, where it wins a tie.
    rarer = min(centre, 1 - centre)
    found = [Family("logit", (Bernoulli(),))]
    if rarer > 0.04 or link == "identity":
        found.append(Family("identity", (linear,), 3 if rarer < 0.1 else -6 if lean else 1))
    return [family for family in found if link in ("auto", family.name)]


def _expect_link(link: str, kind: object) -> None:
    if link not in get_args(kind):
        raise InputError(f"The link is {link!r}: for this target, give one of {', '.join(get_args(kind))}.")


def _ends(block: Block) -> list[float]:
    return [float(block.y.min()), float(block.y.max())] if block.rows else []


def _top_mean(values: Floats, weights: Floats) -> float:
    """Average the highest few values: where a plateau is first taken to lie."""
    order = np.argsort(-values)
    counted = np.diff(np.minimum(np.cumsum(weights[order]), _PLATEAU_SHARE * weights.sum()), prepend=0)
    return float(np.average(values[order], weights=counted))
