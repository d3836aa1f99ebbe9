"""Whether predictions of unseen rows are any better than chance."""

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.pursuit.blend import Blend, Trial, weights_of


def rank_score(trials: list[Trial], blend: Blend, classes: bool) -> float:
    """Give the t-statistic of the rank correlation of predictions with targets, which wild rows cannot sway."""
    weights, y = weights_of(trials), np.concatenate([trial.held.y for trial in trials])
    etas = np.concatenate([trial.blended([blend])[0] for trial in trials]).round(6)
    outcomes = [y == code for code in range(etas.shape[1])] if etas.shape[1] > 1 else [y]
    # A number that recurs exactly with the same prediction is a copy of a row, and no further evidence.
    rows = weights.sum() if classes else min(weights.sum(), np.unique(etas[:, 0] + 1j * y).size)
    scores = []
    for eta, outcome in zip(etas.T, outcomes, strict=True):
        a, b = _centred_ranks(eta, weights), _centred_ranks(outcome, weights)
        correlation = float(weights @ (a * b) / (np.sqrt((weights @ a**2) * (weights @ b**2)) or 1.0))
        scores.append(correlation * np.sqrt(max(rows - 2, 0) / max(1 - correlation**2, 1e-9)))
    return max(float(np.sum(scores) / np.sqrt(len(scores) + (len(scores) > 1))), float(np.max(scores)) - 1)


def _centred_ranks(values: Floats, weights: Floats) -> Floats:
    places = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(places, weights)
    return (np.cumsum(totals) - totals / 2 - totals.sum() / 2)[places]
