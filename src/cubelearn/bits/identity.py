"""Names for columns and rows that come from their contents, not from where they stand."""

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits.block import Block
from cubelearn.bits.hashing import mix
from cubelearn.bits.matrix import BitMatrix
from cubelearn.bits.packing import pack
from cubelearn.bits.products import and_counts
from cubelearn.bits.sample import Sample


def target_scale(sample: Sample[Block]) -> tuple[float, float, float]:
    """Give the total weight, and the target's mean and standard deviation (1 for a constant)."""
    weight, total = sample.sum(_moment, 0.0, 1)
    mean = total / weight
    return weight, mean, float(np.sqrt(sample.sum(_moment, mean, 2)[1] / weight)) or 1.0


def grades(block: Block, mean: float, spread: float) -> Floats:
    """Round the standardised target to whole numbers, which add exactly and ignore its units.

    The odd offset keeps symmetric targets off the steps, where rounding errors would decide.
    """
    return np.floor((block.y - mean) * (256 / spread) + 0.318)


def column_ranks(sample: Sample[Block]) -> Ints:
    """Order the columns by what they hold. Only columns that play the same part in the table keep their places."""
    _, mean, spread = target_scale(sample)
    counts, totals = sample.sum(_column_totals, mean, spread)
    colours = mix(mix(np.rint(counts)) + np.rint(totals).astype(np.int64).view(np.uint64)) % np.uint64(1 << 12)
    company = sample.sum(_column_company, mean, spread, colours)
    return np.argsort(np.lexsort([keys.astype(np.float32) for keys in (company, totals, counts)]))


def column_signatures(sample: Sample[Block]) -> tuple[Words, Bools]:
    """Hash each column so that the XOR of some columns hashes to that of their hashes, and a negation to the same.

    The second result tells a column from its negation.
    """
    parities, ones = (pack(counts % 2)[..., 0] for counts in sample.sum(_random_parities))
    flips = parities & np.uint64(int(ones) & -int(ones)) != 0
    return np.where(flips, parities ^ ones, parities), flips


def row_keys(bits: BitMatrix, ranks: Ints) -> Words:
    """Hash each row's bits. The salts are whole numbers that are small enough to add exactly as floats."""
    salts = mix(ranks) >> np.uint64(12 + bits.columns.bit_length())
    return bits.dot(salts).astype(np.uint64)


def _random_parities(block: Block) -> tuple[Ints, Ints]:
    """Count each column's ones, and all rows, within 64 random sets of rows."""
    draws = np.unpackbits(mix(block.index).view(np.uint8).reshape(-1, 8), axis=1).view(bool)
    sets = BitMatrix.from_rows(draws)
    return and_counts(block.bits, sets), sets.counts()


def _moment(block: Block, centre: float, power: int) -> tuple[float, float]:
    weights = block.weights
    return float(weights.sum()), float((weights * (block.y - centre) ** power).sum())


def _column_totals(block: Block, mean: float, spread: float) -> tuple[Floats, Floats]:
    return block.bits.sums(block.weight), block.bits.sums(block.weights * grades(block, mean, spread))


def _column_company(block: Block, mean: float, spread: float, colours: Words) -> Floats:
    rows = (block.bits.dot(colours) + grades(block, mean, spread)).astype(np.int64)
    return block.bits.sums(block.weights * (mix(rows) >> np.uint64(54)))
