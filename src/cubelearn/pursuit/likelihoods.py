"""Likelihoods: what the solver needs to know about a target, row by row.

Losses, scores and curvatures leave out the noise variance, by which the solver divides. For a number, η is on a
standard scale, so that no tolerance depends on the target's units: `link` gives the way back.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import erfcx, expit, log_ndtr, logit

from cubelearn.arrays import Floats
from cubelearn.models import links

_LEAST_CURVATURE = 1e-9
# A row counts half toward a sigmoid's noise where its h·(1 - h) is this.
_STEEP = 0.03


@dataclass(frozen=True, kw_only=True)
class Likelihood:
    """A loss for each row, as a function of η.

    Attributes:
        noise: The variance that divides the loss.
    """

    noise: float = 1.0

    noisy: ClassVar[bool] = True  # Whether the noise is to be fitted.
    convex: ClassVar[bool] = True  # Whether a row pulls however wrongly it is predicted.
    signal: ClassVar[float] = 1.0  # The variance of η to expect before any row is seen.
    largest: ClassVar[float] = np.inf  # The size past which an effect on η could change no prediction.

    @property
    def quadratic(self) -> bool:
        """Whether one Newton step reaches the minimum."""
        return False

    def loss(self, y: Any, eta: Floats) -> Floats:
        """Give the negative log-likelihood, up to a constant."""
        raise NotImplementedError

    def newton(self, y: Any, eta: Floats) -> tuple[Floats, Floats]:
        """Give the loss's slope downhill, and a positive stand-in for its second derivative."""
        raise NotImplementedError

    def link(self) -> tuple[links.Link, float, float]:
        """Give a link, an offset and a scale: the prediction is the link's mean of offset + scale · η."""
        raise NotImplementedError

    def with_noise(self, noise: float) -> Self:
        """Give the same likelihood with another variance."""
        return self if noise == self.noise else replace(self, noise=noise)

    def outcome(self, y: Any) -> Any:
        """Give the number that is predicted, for each target."""
        return y

    def start(self, mean: float) -> float:
        """Give the constant η to start from, for outcomes with this mean."""
        return 0.0

    def misfit(self, y: Any, eta: Floats, weights: Floats) -> Floats:
        """Give the sums that fit the noise and the link: first squared residuals, then the rows that they count for."""
        return np.array([0.0, weights.sum()])

    def refitted(self, misfit: Floats, determined: float) -> tuple[Self, float, float]:
        """Move the link's own parameters by the sums of `misfit`. Give too a shift and a factor for η to move by.

        `determined` is the number of coefficients that the data determine.
        """
        return self, 0.0, 1.0

    def stated_variance(self, y: Any, error: Floats) -> Floats:
        """Put the target's stated standard errors on the scale of the noise."""
        return np.zeros(len(error))

    def mean(self, eta: Floats) -> Floats:
        """Predict."""
        link, offset, scale = self.link()
        return link.mean(offset + scale * eta)


@dataclass(frozen=True, kw_only=True)
class Gaussian(Likelihood):
    """A number, (y - centre) / scale, with Gaussian noise or, given `tails`, Student's t with so many degrees."""

    centre: float = 0.0
    scale: float = 1.0
    tails: float | None = None

    @property
    def quadratic(self) -> bool:
        return self.tails is None

    def standard(self, y: Any) -> Floats:
        """Put the target on the scale of the noise."""
        return (y - self.centre) / self.scale

    def loss(self, y: Any, eta: Floats) -> Floats:
        squares = (self.standard(y) - eta) ** 2
        if self.tails is None:
            return 0.5 * squares
        return 0.5 * (self.tails + 1) * self.noise * np.log1p(squares / (self.tails * self.noise))

    def newton(self, y: Any, eta: Floats) -> tuple[Floats, Floats]:
        residual = self.standard(y) - eta
        if self.tails is None:
            return residual, np.ones(len(eta))
        trust = (self.tails + 1) / (self.tails + residual**2 / self.noise)
        return trust * residual, trust

    def link(self) -> tuple[links.Link, float, float]:
        return links.Identity(), self.centre, self.scale

    def misfit(self, y: Any, eta: Floats, weights: Floats) -> Floats:
        score, curvature = self.newton(y, eta)
        return np.array([weights @ (score**2 / curvature), weights.sum()])

    def stated_variance(self, y: Any, error: Floats) -> Floats:
        return (error / self.scale) ** 2


@dataclass(frozen=True, kw_only=True)
class LogNormal(Gaussian):
    """A positive number whose logarithm is Gaussian. The centre and scale are those of the logarithm."""

    def standard(self, y: Any) -> Floats:
        return (np.log(y) - self.centre) / self.scale

    def link(self) -> tuple[links.Link, float, float]:
        return links.Log(), self.centre, self.scale

    def stated_variance(self, y: Any, error: Floats) -> Floats:
        return (error / (y * self.scale)) ** 2


@dataclass(frozen=True, kw_only=True)
class Saturating(Gaussian):
    """A sigmoid of η between two plateaus, which are fitted too and stay within `bounds`.

    What the terms miss shows most where the sigmoid is steep. So at height h, from 0 to 1, the noise's variance goes
    as (h + margin)(1 - h + margin), and the loss is the quasi-likelihood of that.
    """

    low: float
    high: float
    bounds: tuple[float, float]
    margin: float = 0.1

    convex: ClassVar[bool] = False
    signal: ClassVar[float] = 16.0
    largest: ClassVar[float] = 8.0

    @property
    def quadratic(self) -> bool:
        return False

    def loss(self, y: Any, eta: Floats) -> Floats:
        height, span = expit(eta), self.high - self.low
        target = (self.standard(y) - self.low) / span
        below, above = np.log(height + self.margin), np.log(1 + self.margin - height)
        return -((target + self.margin) * below + (1 + self.margin - target) * above) * span**2 / (8 * self.margin + 4)

    def newton(self, y: Any, eta: Floats) -> tuple[Floats, Floats]:
        height, residual, trust = self._rows(y, eta)
        slope = (self.high - self.low) * height * (1 - height)
        return trust * slope * residual, np.maximum(trust * slope**2, _LEAST_CURVATURE)

    def link(self) -> tuple[links.Link, float, float]:
        return links.Sigmoid(self.centre + self.scale * self.low, self.centre + self.scale * self.high), 0.0, 1.0

    def start(self, mean: float) -> float:
        return float(logit(np.clip((self.standard(mean) - self.low) / (self.high - self.low), 0.02, 0.98)))

    def misfit(self, y: Any, eta: Floats, weights: Floats) -> Floats:
        height, residual, trust = self._rows(y, eta)
        bend = height * (1 - height)
        # Rows on a plateau are easy, and would make the noise look smaller than it is where the terms are decided.
        steep = weights * bend / (bend + _STEEP) * (1 + 4 * _STEEP)
        slope = (self.high - self.low) * bend
        moves = np.array([1 - height, height, slope, slope * eta])
        weighted = moves * (weights * trust)
        noise = (steep * trust) @ residual**2, steep.sum()
        return np.concatenate([noise, (weighted @ moves.T).ravel(), weighted @ residual])

    def refitted(self, misfit: Floats, determined: float) -> tuple[Self, float, float]:
        # Nearer plateaus and a steeper η are all but the same curve, so they move in one Gauss-Newton step. The
        # evidence charges the logarithm of a stretch for each coefficient that is determined.
        charge = np.array([0, 0, 0, self.noise * determined])
        step = np.linalg.solve(misfit[2:18].reshape(4, 4) + np.diag(1 + charge), misfit[18:] - charge)
        step /= max(1.0, 3 * abs(step[3]))
        low, high = np.clip(step[:2] + np.array([self.low, self.high]), *self.bounds).tolist()
        if low >= high:
            return self, 0.0, 1.0
        return replace(self, low=low, high=high), float(step[2]), float(1 + step[3])

    def _rows(self, y: Any, eta: Floats) -> tuple[Floats, Floats, Floats]:
        height = expit(eta)
        residual = self.standard(y) - self.low - (self.high - self.low) * height
        return height, residual, 0.25 / ((height + self.margin) * (1 + self.margin - height))


@dataclass(frozen=True, kw_only=True)
class Tobit(Gaussian):
    """A Gaussian number of which an assay reports only the floor or ceiling once it is past them."""

    floor: float | None
    ceiling: float | None

    signal: ClassVar[float] = 2.0

    @property
    def quadratic(self) -> bool:
        return False

    def loss(self, y: Any, eta: Floats) -> Floats:
        loss = 0.5 * (self.standard(y) - eta) ** 2
        rows, _, depth = self._censored(y, eta)
        loss[rows] = -self.noise * log_ndtr(depth)
        return loss

    def newton(self, y: Any, eta: Floats) -> tuple[Floats, Floats]:
        score, curvature = self.standard(y) - eta, np.ones(len(eta))
        rows, side, depth = self._censored(y, eta)
        hazard = np.sqrt(2 / np.pi) / erfcx(-depth / np.sqrt(2))
        score[rows] = side * hazard * np.sqrt(self.noise)
        curvature[rows] = np.clip(hazard * (hazard + depth), _LEAST_CURVATURE, 1)
        return score, curvature

    def link(self) -> tuple[links.Link, float, float]:
        return links.Censored(self.floor, self.ceiling, float(self.scale * self.noise**0.5)), self.centre, self.scale

    def misfit(self, y: Any, eta: Floats, weights: Floats) -> Floats:
        # A squared score has the curvature as its mean, so a row far past the floor counts for nothing.
        score, curvature = self.newton(y, eta)
        return np.array([weights @ score**2, weights @ curvature])

    def _censored(self, y: Any, eta: Floats) -> tuple[Any, Floats, Floats]:
        """Give the censored rows, which end each is at, and how many standard deviations η lies beyond that."""
        side: Any = 1.0 * (self.ceiling is not None and y >= self.ceiling) - (
            self.floor is not None and y <= self.floor
        )
        rows = np.flatnonzero(side)
        return rows, side[rows], side[rows] * (eta[rows] - self.standard(y[rows])) / np.sqrt(self.noise)


@dataclass(frozen=True, kw_only=True)
class Bernoulli(Likelihood):
    """Whether a row's class code is `positive`, with η as the log-odds."""

    positive: int = 1

    noisy: ClassVar[bool] = False
    signal: ClassVar[float] = 6.0
    largest: ClassVar[float] = 12.0

    def loss(self, y: Any, eta: Floats) -> Floats:
        return np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - (y == self.positive) * eta

    def newton(self, y: Any, eta: Floats) -> tuple[Floats, Floats]:
        chance = expit(eta)
        return (y == self.positive) - chance, np.maximum(chance * (1 - chance), _LEAST_CURVATURE)

    def link(self) -> tuple[links.Link, float, float]:
        return links.Logit(), 0.0, 1.0

    def outcome(self, y: Any) -> Any:
        return y == self.positive

    def start(self, mean: float) -> float:
        return float(logit(np.clip(mean, 1e-6, 1 - 1e-6)))


@dataclass(frozen=True, kw_only=True)
class LinearBernoulli(Gaussian):
    """A label of 0 or 1 whose probability is the sum itself, fitted by least squares."""

    margin: float = 0.01

    def link(self) -> tuple[links.Link, float, float]:
        return links.Probability(self.margin), self.centre, self.scale
