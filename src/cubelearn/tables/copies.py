"""Finding a column that all but copies the target, which usually means that the answer has leaked into the inputs."""

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.tables.encoding import Encoding
from cubelearn.tables.target import Target

_PILOT_ROWS = 20_000
_FEWEST_ROWS = 20
# The share of the variance, of the target's ranks or of its class indicators, that one column must explain.
_COPY = 0.9
_COPY_OF_RANKS = 0.96


def copies_of_target(sample: Sample[Block], encoding: Encoding, target: Target) -> tuple[str, ...]:
    """Name the columns that alone tell the target almost exactly."""
    if sample.rows < _FEWEST_ROWS:
        return ()
    shares = sample.thin(_PILOT_ROWS).sum(_explained, encoding, target)
    least = _COPY if target.classes else _COPY_OF_RANKS
    return tuple(encoding.columns[index].name for index in np.flatnonzero(shares >= least))


def _explained(block: Block, encoding: Encoding, target: Target) -> Floats:
    """For each column, the adjusted R² of the mean outcome in each of its cells."""
    _, codes, counts = np.unique(block.y, return_inverse=True, return_counts=True)
    if target.classes is None:  # Ranks, since a few thresholds cannot follow a long tail.
        outcomes = (np.cumsum(counts) - counts / 2)[codes][None]
    else:
        outcomes = (codes == np.arange(counts.size)[:, None]).astype(float)
    outcomes -= outcomes.mean(axis=1, keepdims=True)
    sums = np.array([block.bits.counts(), *map(block.bits.sums, outcomes)], float)
    # A nested bit less the next is one cell. What a column's bits leave over is one more.
    nested = [c.ordered and bit < c.size - 2 for c in encoding.columns for bit in range(c.width)]
    cells = sums - np.where(nested, np.roll(sums, -1, axis=1), 0)
    rest = -np.add.reduceat(cells, encoding.starts[:-1], axis=1)
    rest[0] += block.rows

    def between(parts: Floats) -> Floats:
        return np.array([parts[0] > 0, (parts[1:] ** 2).sum(axis=0) / np.maximum(parts[0], 1)])

    used, explained = np.add.reduceat(between(cells), encoding.starts[:-1], axis=1) + between(rest)
    unexplained = 1 - explained / max((outcomes**2).sum(), 1e-300)
    return np.where(2 * used <= block.rows, 1 - unexplained * (block.rows - 1) / np.maximum(block.rows - used, 1), 0)
