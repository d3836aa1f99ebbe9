"""A run of rows: their bits and all that is known about each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits.matrix import BitMatrix

_PER_ROW = ("y", "weight", "error", "group", "fold")


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows of a sample. Nothing may change a block once it is made.

    Attributes:
        bits: The inputs.
        y: The target as floats, or class codes in a small unsigned type.
        weight: How many times each row counts, always above zero. None is once each.
        error: The standard error of each target, NaN where it is unknown.
        group: A hash that is equal for rows that must stay on one side of a split.
        start: The number of rows in the blocks before this one.
        fold: Each row's fold, once `with_folds` has dealt them.
    """

    bits: BitMatrix
    y: NDArray[Any]
    weight: Floats | None = None
    error: Floats | None = None
    group: Words | None = None
    start: int = 0
    fold: NDArray[np.uint8] | None = None

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self.bits.rows

    @property
    def weights(self) -> Floats:
        """Each row's weight, with ones spelled out."""
        return np.ones(self.rows) if self.weight is None else self.weight

    @property
    def index(self) -> Ints:
        """Each row's place in the whole sample."""
        return np.arange(self.start, self.start + self.rows)

    def select(self, mask: Bools, start: int = 0) -> "Block":
        """Keep the rows where `mask` is true."""
        return self._with(self.bits.select(mask), start, lambda name: getattr(self, name)[mask])

    def repeat(self, copies: Ints) -> "Block":
        """Repeat each row so many times."""
        bits = BitMatrix.from_rows(np.repeat(self.bits.to_rows(), copies, axis=0))
        return self._with(bits, self.start, lambda name: np.repeat(getattr(self, name), copies))

    def chunks(self, rows: int) -> list["Block"]:
        """Cut into blocks of about `rows` rows."""
        parts = self.bits.chunks(rows)
        return [self._run(bits, number * parts[0].rows) for number, bits in enumerate(parts)]

    @staticmethod
    def stack(blocks: Sequence["Block"]) -> "Block":
        """Join consecutive blocks."""
        bits = BitMatrix.stack([block.bits for block in blocks])
        first = blocks[0]
        return first._with(bits, first.start, lambda name: np.concatenate([getattr(block, name) for block in blocks]))

    def _run(self, bits: BitMatrix, first: int) -> "Block":
        return self._with(bits, self.start + first, lambda name: getattr(self, name)[first : first + bits.rows])

    def _with(self, bits: BitMatrix, start: int, column: Callable[[str], Any]) -> "Block":
        columns = {name: column(name) for name in _PER_ROW if getattr(self, name) is not None}
        return replace(self, bits=bits, start=start, **columns)
