"""What weights count for. Learners read a weight of 3 as three rows' worth of evidence."""

from dataclasses import replace

import numpy as np

from cubelearn.bits.block import Block
from cubelearn.bits.identity import row_keys
from cubelearn.bits.sample import Sample

# Whole weights that are all this large, on rows that hardly ever share their inputs, are not counts of repeats.
_LEAST_RELATIVE = 10
_PILOT = 20_000


def as_counts(sample: Sample[Block]) -> Sample[Block]:
    """Leave counts of repeats as they are. Scale other weights, such as a survey's, to the evidence that they hold."""
    weighted, fractions, light = sample.sum(_kinds)
    if weighted and (fractions or (not light and sample.thin(_PILOT).sum(_mostly_distinct))):
        total, squares = sample.sum(_powers)
        return sample.map(_scaled, total / squares)  # They then add up to Kish's effective number of rows.
    return sample


def _kinds(block: Block) -> tuple[int, int, int]:
    if block.weight is None:
        return 0, 0, block.rows
    return block.rows, int(np.sum(block.weight != np.rint(block.weight))), int(np.sum(block.weight < _LEAST_RELATIVE))


def _mostly_distinct(block: Block) -> bool:
    inputs = np.unique(row_keys(block.bits, np.arange(block.bits.columns))).size
    return inputs > max(0.6 * block.rows, 32)


def _powers(block: Block) -> tuple[float, float]:
    return float(block.weights.sum()), float(block.weights @ block.weights)


def _scaled(block: Block, factor: float) -> Block:
    return replace(block, weight=factor * block.weights)
