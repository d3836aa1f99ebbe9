"""Links: how a model's sum of terms, η, becomes a prediction."""

from typing import TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr

from cubelearn.arrays import Floats


class _Link(Struct, frozen=True, forbid_unknown_fields=True):
    def mean(self, eta: Floats) -> Floats:
        """Give the prediction."""
        raise NotImplementedError


class Identity(_Link, frozen=True, tag="identity"):
    """The sum is the prediction."""

    def mean(self, eta: Floats) -> Floats:
        return eta

    def __str__(self) -> str:
        return "effects add up"


class Log(_Link, frozen=True, tag="log"):
    """The sum is the natural logarithm of the prediction."""

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.minimum(eta, 709))

    def __str__(self) -> str:
        return "log scale, on which effects multiply"


class Sigmoid(_Link, frozen=True, tag="sigmoid"):
    """The prediction saturates at both ends: low + (high - low) / (1 + exp(-η))."""

    low: float
    high: float

    def mean(self, eta: Floats) -> Floats:
        return self.low + (self.high - self.low) * expit(eta)

    def __str__(self) -> str:
        return f"sigmoid, on which effects add up and then saturate at {self.low:.4g} and {self.high:.4g}"


class Censored(_Link, frozen=True, tag="censored"):
    """The sum, plus Gaussian noise with standard deviation `noise`, is cut off at a floor, a ceiling or both."""

    floor: float | None
    ceiling: float | None
    noise: float

    def __post_init__(self) -> None:
        if not self.noise > 0:
            raise ValueError("a censored link needs noise above zero")

    def mean(self, eta: Floats) -> Floats:
        raised = 0.0 if self.floor is None else self._excess(self.floor - eta)
        lowered = 0.0 if self.ceiling is None else self._excess(eta - self.ceiling)
        return np.clip(eta + raised - lowered, self.floor, self.ceiling)

    def _excess(self, distance: Floats) -> Floats:
        """E max(0, distance + noise)."""
        z = distance / self.noise
        return distance * ndtr(z) + self.noise * np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)

    def __str__(self) -> str:
        ends = (("floor", self.floor), ("ceiling", self.ceiling))
        limits = " and ".join(f"a {name} of {value:.4g}" for name, value in ends if value is not None)
        return f"censored, so that effects add up to {limits}"


class Logit(_Link, frozen=True, tag="logit"):
    """The sum is the log-odds of the second class."""

    def mean(self, eta: Floats) -> Floats:
        return expit(eta)

    def __str__(self) -> str:
        return "effects add up in log-odds"


class Probability(_Link, frozen=True, tag="probability"):
    """The sum is the probability of the second class, kept at least `margin` away from 0 and 1."""

    margin: float = 0.0

    def mean(self, eta: Floats) -> Floats:
        return np.minimum(np.maximum(eta, self.margin), 1 - self.margin)

    def __str__(self) -> str:
        return "effects add up in probability"


class Softmax(_Link, frozen=True, tag="softmax"):
    """There is one sum for each class, along the last axis, and the odds of two classes are exp of their difference."""

    def mean(self, eta: Floats) -> Floats:
        scores = np.ascontiguousarray(eta.T)  # NumPy is slow to reduce along a short last axis.
        odds = np.exp(scores - np.maximum.reduce(scores))
        return np.ascontiguousarray((odds / np.add.reduce(odds)).T)

    def __str__(self) -> str:
        return "effects add up in each class's log-odds"


Link: TypeAlias = Identity | Log | Sigmoid | Censored | Logit | Probability | Softmax


def both_classes(probabilities: ArrayLike) -> Floats:
    """Spell out each probability of class 1 as the probabilities of both classes."""
    ones = np.asarray(probabilities, np.float64)
    both = np.empty((len(ones), 2))
    both[:, 0], both[:, 1] = 1.0 - ones, ones
    return both
