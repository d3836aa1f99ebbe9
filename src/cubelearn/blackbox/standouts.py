"""Single terms that stand out from the prior: a sparse regression on whitened values.

The Gaussian process spreads its variance over all terms alike, while a tree ensemble puts it into a few. Here each
term of a pool is absent or present, with odds from the process's own variance for it. Its variance is then set so
that the linear fit gives it the mean that this mixture would. A doubtful term is so shrunk, not admitted or dropped.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import softmax

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import BitMatrix
from cubelearn.blackbox.candidates import base_variances, blind_odds, shortlist
from cubelearn.blackbox.covariance import Covariance, signs
from cubelearn.blackbox.factor import Factor
from cubelearn.models.terms import degrees, stack_terms, tidy

LEAST_SCALE = 1e-9
_MOST_TERMS = 1500  # Besides one for each variable.
_OFFERED = 500  # New terms in a round.
_UPDATES = 3  # Reweightings in a round.
_PACE = 0.8  # How far each moves the log variances.
_STALLED = 0.85  # A round that leaves more of the scale than this has stalled.


class Whitening(Protocol):
    """A linear map that leaves what the terms do not explain independent and of equal variance."""

    def whiten(self, values: Floats) -> Floats:
        """Apply the map."""

    def dual(self, whitened: Floats) -> Floats:
        """Apply its transpose."""


@dataclass(frozen=True, eq=False)
class Standouts:
    """The posterior of some terms' coefficients.

    Attributes:
        terms: The pool.
        variances: The prior variance of each coefficient.
        features: The whitened parities, rows by terms.
        gram: Their inner products.
        target: The whitened values.
        scale: The variance of what the terms leave of the target.
    """

    terms: Ints
    variances: Floats
    features: Floats
    gram: Floats
    target: Floats
    scale: float

    @classmethod
    def of(cls, terms: Ints, variances: Floats, x: Bools, y: Floats, whitening: Whitening) -> "Standouts":
        """Fit the coefficients of given terms."""
        features = whitening.whiten(parities(BitMatrix.from_rows(x), terms))
        return cls(terms, variances, features, features.T @ features, whitening.whiten(y), 1.0)

    @cached_property
    def factor(self) -> Factor:
        """The factor of the coefficients' precision, times the scale."""
        return Factor.of(self.gram + np.diag(self.scale / self.variances + 1e-13 * self.gram.diagonal()))

    @cached_property
    def coefficients(self) -> Floats:
        """The posterior mean."""
        return self.factor.solve(self.target @ self.features)

    @cached_property
    def residual(self) -> Floats:
        """What the terms leave of the target."""
        return self.target - self.features @ self.coefficients

    def reweighted(self, prior: Covariance) -> "Standouts":
        """Update the variances and the scale once, and drop the terms that play no part."""
        spread = self.scale * self.factor.inverse_diagonal()
        determined = np.clip(1 - spread / self.variances, 1e-9, 1)
        scale = max(float(self.residual @ self.residual / max(len(self.target) - determined.sum(), 1)), LEAST_SCALE)
        noise = spread / determined * min(1, np.sqrt(scale / self.scale))
        trust = _trust(prior, self.terms, self.coefficients, self.coefficients / determined, noise)
        variances = self.variances ** (1 - _PACE) * (noise * trust / (1 - trust)) ** _PACE
        kept = np.flatnonzero((variances > 0.01 * noise) & (determined > 1e-9))
        gram = self.gram[np.ix_(kept, kept)]
        return Standouts(tidy(self.terms[kept]), variances[kept], self.features[:, kept], gram, self.target, scale)

    def joined(self, terms: Ints, variances: Floats, features: Floats) -> "Standouts":
        """Add terms to the pool. Each starts with a variance that is neither lost in the noise nor all but free."""
        across, among = self.features.T @ features, features.T @ features
        unit = self.scale / np.maximum(among.diagonal(), 1e-300)
        return Standouts(
            tidy(stack_terms(self.terms, terms)),
            np.r_[self.variances, np.clip(variances, 0.02 * unit, 100 * unit)],
            np.concatenate([self.features.T, features.T]).T,
            np.block([[self.gram, across], [across.T, among]]),
            self.target,
            self.scale,
        )

    def extended(self, features: Floats, target: Floats) -> "Standouts":
        """Add whitened rows."""
        gram = self.gram + features.T @ features
        features, target = np.concatenate([self.features, features]), np.r_[self.target, target]
        return Standouts(self.terms, self.variances, features, gram, target, self.scale)


def search(start: Standouts, prior: Covariance, x: Bools, whitening: Whitening, rounds: int) -> Standouts:
    """Offer new terms and reweight the pool, until the scale stops falling."""
    bits, found = BitMatrix.from_rows(x), start
    most = min(_MOST_TERMS + prior.n, max(3 * len(x) // 4, min(len(x), 256), 16))
    deep = True
    for _ in range(rounds):
        before = found.scale
        count = int(np.clip(most - len(found.terms), 0, _OFFERED))
        leading = found.terms[np.argsort(-np.abs(found.coefficients))]
        terms = shortlist(prior, x, bits, whitening.dual(found.residual), leading, count, deep)
        found = found.joined(terms, base_variances(prior, terms), whitening.whiten(parities(bits, terms)))
        for _ in range(_UPDATES):
            found = found.reweighted(prior)
        stalled = found.scale > _STALLED * before
        if found.scale <= LEAST_SCALE or (stalled and deep):
            break
        deep = stalled
    return found


def parities(bits: BitMatrix, terms: Ints) -> Floats:
    """Give χ_S at each row, rows by terms."""
    return signs(bits.parities(terms).to_rows())


def _trust(prior: Covariance, terms: Ints, coefficients: Floats, estimates: Floats, noise: Floats) -> Floats:
    """Give the share of each estimate that its posterior mean keeps. `noise` is the estimate's variance.

    A coefficient is absent, or small or large for its degree, or an outlier of about the size seen.
    """
    degree, base, squares = degrees(terms), base_variances(prior, terms), coefficients**2
    typical = np.bincount(degree, squares**2) / (np.bincount(degree, squares) + 1e-300) / 10
    present = np.minimum(base / (base + typical[degree]), 0.95)
    outlier = 0.02 * present * np.minimum(1, typical[degree] / base) + blind_odds(prior.n, degree)
    variances = np.stack([0 * base, 0.4 * base / present, 4 * base / present, estimates**2 + noise])
    chances = np.stack([1 - present, 0.83 * present, 0.17 * present, outlier])
    totals = variances + noise
    shares = softmax(np.log(chances) - (np.log(totals) + estimates**2 / totals) / 2, axis=0)
    return np.clip((shares * variances / totals).sum(axis=0), 1e-12, 1 - 1e-14)
