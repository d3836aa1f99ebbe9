"""Blending a path's fits with each other and with the constant, by how they did on unseen rows.

Under one link a blend of spectra is a spectrum.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import log_softmax

from cubelearn.arrays import Floats
from cubelearn.bits import Block
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.path import Path

# Weights of the full, the additive and the sparse fit, each with its prior odds.
_MIXES = {(1, 0, 0): 3, (0.75, 0.25, 0): 1, (0.5, 0.5, 0): 1, (0, 1, 0): 1, (0.5, 0, 0.5): 1, (0, 0, 1): 1}
# Factors on η around the constant. Classes may need sharpening too, and sums fitted one against the rest, softening.
_NUMBER_GAINS = {1: 4, 0.9: 1, 0.75: 1, 0.5: 1}
_CLASS_GAINS = {1: 3, 1.15: 1, 1.4: 0.3, 0.85: 1, 0.7: 1, 0.5: 0.5}
# Errors count to this power: nearly their squares, but one wild row does not decide.
_POWER = 1.75
# Folds share their training rows, so each validation row is worth less than one.
_TEMPER = 0.7
_SPARSE_ODDS = 12
_NEGLIGIBLE = 0.12


@dataclass(frozen=True)
class Trial:
    """Paths, one for each sum, that were fitted without some rows, and what they predict there.

    Attributes:
        etas: Fits by rows by sums.
        anchors: Each sum's constant η.
    """

    paths: list[Path]
    held: Block
    etas: Floats
    anchors: Floats

    @classmethod
    def of(cls, paths: list[Path], held: Block) -> "Trial":
        """Predict the held-out rows."""
        etas = np.array([[fit.linear(held.bits) for fit in path] for path in paths])
        anchors = np.array([path.full.anchor for path in paths])
        return cls(paths, held, np.ascontiguousarray(etas.transpose(1, 2, 0)), anchors)

    @property
    def likelihood(self) -> Likelihood:
        """That of the first sum."""
        return self.paths[0].full.likelihood

    @property
    def errors(self) -> Floats:
        """What the full fit of the first sum misses in each row."""
        return self.likelihood.outcome(self.held.y) - self.likelihood.mean(self.etas[0, :, 0])

    def blended(self, blends: list["Blend"]) -> Floats:
        """Give η, blends by rows by sums."""
        mixes, gains = np.array([blend.mix for blend in blends]), np.array([blend.gain for blend in blends])
        return self.anchors + gains[:, None, None] * (
            (mixes @ self.etas.reshape(3, -1)).reshape(-1, *self.etas.shape[1:]) - self.anchors
        )


def weights_of(trials: list[Trial]) -> Floats:
    """Give the weights of all the rows held out."""
    return np.concatenate([trial.held.weights for trial in trials])


def errors_of(trials: list[Trial]) -> Floats:
    """Give the errors of all the rows held out."""
    return np.concatenate([trial.errors for trial in trials])


def median_error(trials: list[Trial]) -> float:
    """Give the size of error that half of the rows held out stay within."""
    return float(np.quantile(np.abs(errors_of(trials)), 0.5, weights=weights_of(trials), method="inverted_cdf"))


@dataclass(frozen=True)
class Blend:
    """η is the constant plus `gain` times how far the fits, weighted by `mix`, lie from it.

    Attributes:
        loss: The mean loss on the validation rows, on a scale on which the rows times a difference is a log-odds.
    """

    mix: tuple[float, ...] = (1.0, 0.0, 0.0)
    gain: float = 1.0
    loss: float = np.inf

    @property
    def leader(self) -> int:
        """The fit whose posterior stands for the blend's: the richest that has much of a part in it."""
        return next(place for place, weight in enumerate(self.mix) if weight > 0.25)


def blend_of(trials: list[Trial], classes: bool, relative: float) -> Blend:
    """Average the blends on a grid by how likely each makes the validation rows."""
    gains = _CLASS_GAINS if classes else _NUMBER_GAINS
    grid = [Blend(mix, gain) for mix, gain in product(_MIXES, gains)]
    weights, cap = weights_of(trials), np.inf
    if getattr(trials[0].likelihood, "tails", None):  # Outliers are to have no say in the blend either.
        cap = 5 * median_error(trials) or np.inf
    losses = validation_losses(trials, grid, classes, relative * (cap == np.inf), cap)
    odds = np.outer(list(_MIXES.values()), list(gains.values())).ravel()
    if len(trials) == 1:  # On many rows, small terms that are real show plainly. If they do not, leave them out.
        odds[-len(gains) :] *= _SPARSE_ODDS
    odds = odds * np.exp(-_TEMPER * weights.sum() * (losses - losses.min()))
    mix = odds @ np.array([blend.mix for blend in grid]) / odds.sum()
    mix[mix < _NEGLIGIBLE] = 0
    gain = float(odds @ [blend.gain for blend in grid] / odds.sum())
    blend = Blend(tuple((mix / mix.sum()).tolist()), 1.0 if abs(gain - 1) < 0.01 else gain)
    return replace(blend, loss=float(validation_losses(trials, [blend], classes, relative)[0]))


def validation_losses(
    trials: list[Trial], blends: list[Blend], classes: bool, relative: float, cap: float = np.inf
) -> Floats:
    """Score blends. `relative` is the say that errors as ratios have, beside errors as differences."""
    totals, weight = np.zeros((2, len(blends))), 0.0
    for trial in trials:
        eta = trial.blended(blends)
        y, weights = trial.held.y, trial.held.weights
        weight += weights.sum()
        if eta.shape[2] > 1:
            totals[0] -= log_softmax(eta, axis=2)[:, np.arange(len(y)), y] @ weights
            continue
        mean = trial.likelihood.mean(eta[..., 0])
        if classes:
            totals[0] -= np.log(np.maximum(np.where(y, mean, 1 - mean), 1e-9)) @ weights
            continue
        totals[0] += np.minimum(np.abs(mean - y), cap) ** _POWER @ weights
        if relative:
            totals[1] += np.abs(np.log(np.maximum(mean / y, 0.01))) ** _POWER @ weights
    if classes:
        return totals[0] / weight
    shares = np.array([1 - relative, relative])
    return shares @ np.log(totals / weight + 1e-300) / _POWER
