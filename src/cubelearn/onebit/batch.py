"""Projected, labelled rows, in a form that their order and their repeats leave no trace on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits.hashing import mix

_ROWS_AT_ONCE = 128


class Batch(Struct, frozen=True, forbid_unknown_fields=True):
    """Distinct rows in a pseudo-random order.

    Attributes:
        codes: Each row's projection.
        keys: Hashes that decide which rows are held out. Rows with one key stay on one side.
    """

    codes: Words
    labels: Ints
    weights: Floats
    keys: Words

    def __post_init__(self) -> None:
        if self.codes.ndim != 2 or not self.labels.shape == self.weights.shape == self.keys.shape == (len(self),):
            raise ValueError("the held-out rows differ in length")

    @classmethod
    def of(cls, codes: Words, labels: Ints, weights: Floats, keys: Words | None = None) -> "Batch":
        """Add up the weights of equal rows. Without `keys`, rows with equal codes share one."""
        salts, hashes = mix(np.arange(codes.shape[1])), np.empty(len(codes), np.uint64)
        for at in range(0, len(codes), _ROWS_AT_ONCE):
            hashes[at : at + _ROWS_AT_ONCE] = mix(codes[at : at + _ROWS_AT_ONCE] ^ salts).sum(axis=1)
        keys = hashes if keys is None else keys
        names = mix(keys) + hashes + mix(labels, 1)
        _, first, inverse = np.unique(names, return_index=True, return_inverse=True)
        totals = np.bincount(inverse, weights).astype(np.float64)
        return cls(codes[first], labels[first].astype(np.int64), totals, keys[first])

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        """Put batches together."""
        return cls.of(*(np.concatenate([getattr(batch, name) for batch in batches]) for name in cls.__struct_fields__))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Batch":
        return Batch(self.codes[rows], self.labels[rows], self.weights[rows], self.keys[rows])
