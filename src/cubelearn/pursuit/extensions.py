"""Scoring every way to extend some terms by one variable, against the residual."""

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.sample import drawn
from cubelearn.bits.weighted import weighted_counts
from cubelearn.models.basis import Basis
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.space import Space

# Additions that exact scores may take. Past it, residuals are rounded to a few steps either side of zero.
_EXACT_WORK = 1e7
_LEVELS = 3
_STEP = 0.42
# Rounding adds noise, which would pass for signal.
_DISCOUNT = 0.93


def extension_slopes(sample: Sample[Block], space: Space, predictor: Predictor, parents: Basis) -> Floats:
    """Give, parents by variables, the loss's slope along each parent's product times a centred variable."""
    exact = sample.rows * parents.ones * space.centres.sum()
    rounded = (sample.rows / 128 + 8 * _LEVELS) * len(parents.subsets) * space.size
    step = None if exact < max(_EXACT_WORK, rounded) else _STEP * residual_size(sample, predictor)
    pairs, totals = sample.sum(_slopes, predictor, parents, step)
    return parents.products(pairs - totals[:, None] * space.centres) * (1.0 if step is None else _DISCOUNT)


def residual_size(sample: Sample[Block], predictor: Predictor) -> float:
    """Give the size of the residuals that carry most of their energy. Where large ones are rare, it is theirs."""
    squares, fourths = sample.sum(_powers, predictor, min(1.0, 50_000 / sample.rows))
    return float(np.sqrt(fourths / squares)) if squares else 1.0


def _powers(block: Block, predictor: Predictor, share: float) -> tuple[float, float]:
    squares = predictor.residuals(block.select(drawn(block, share, 2))) ** 2
    return float(squares.sum()), float(squares @ squares)


def _slopes(block: Block, predictor: Predictor, parents: Basis, step: float | None) -> tuple[Floats, Floats]:
    values, conjunctions = predictor.residuals(block), parents.conjunctions(block.bits)
    if step is not None:
        # Rounding at random is unbiased. Plain rounding would lose small residuals, and what the fit explains.
        values = step * np.floor(values / step + uniforms(block.index, seed=3)).clip(-_LEVELS, _LEVELS)
    return weighted_counts(conjunctions, block.bits, values), conjunctions.sums(values)
