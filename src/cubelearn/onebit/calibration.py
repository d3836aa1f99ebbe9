"""Turning margins into probabilities: a softmax with one slope, and an intercept for each class."""

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.models.links import Softmax

# With little evidence, a lead of 2% of the bits, a margin of 4%, multiplies the odds by about e².
_USUAL_SLOPE = 50.0


def calibrate(margins: Floats, labels: Ints, weights: Floats, bits: int, spread: float) -> tuple[float, Floats]:
    """Fit the slope and intercepts to held-out rows. Priors keep both finite when those rows are all right.

    `spread` is the intercepts' prior standard deviation.
    """
    from scipy.optimize import minimize

    rows, classes = margins.shape
    if not rows:
        return _USUAL_SLOPE / bits, np.zeros(classes)
    margins = np.asfortranarray(margins)  # NumPy is slow to reduce along a short, contiguous axis.
    weights = weights * max(1.0, rows / weights.sum())
    total = weights.sum()
    scores = (margins - margins.mean(axis=1, keepdims=True)) * (_USUAL_SLOPE / bits)
    centre = np.average(scores, axis=0, weights=weights)  # Centred, the slope and the intercepts barely interact.
    scores -= centre
    wanted = (np.eye(classes)[labels].copy(order="F") * total + 1 / classes) / (total + 1)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        log_slope, intercepts = parameters[0], parameters[1:]
        sloped = np.exp(log_slope) * scores
        probabilities = Softmax().mean(sloped + intercepts)
        errors = weights[:, None] * (probabilities - wanted)
        value = -weights @ (wanted * np.log(np.maximum(probabilities, 1e-300))).sum(axis=1)
        shift = np.exp(log_slope) * centre
        pull = (intercepts - shift) / spread**2
        value += log_slope**2 / 4 + pull @ (intercepts - shift) / 2
        gradient = np.append((errors * sloped).sum() + log_slope / 2 - pull @ shift, errors.sum(axis=0) + pull)
        return value / total, gradient / total

    bounds = [(-12, 6)] + [(None, None)] * classes
    found = minimize(loss, np.append(0.0, centre), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    slope = np.exp(found[0])
    return float(slope * _USUAL_SLOPE / bits), found[1:] - slope * centre
