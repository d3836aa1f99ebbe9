"""The record of what a black box was asked and what it answered."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from cubelearn.arrays import Bools, Floats
from cubelearn.atomic import replacing
from cubelearn.blackbox.sampling import keys_of
from cubelearn.errors import InputError


@dataclass(frozen=True, eq=False)
class Queries:
    """Queries in the order that they were made.

    Attributes:
        inputs: Distinct rows of bits.
        values: The black box's answer to each.
    """

    inputs: Bools
    values: Floats

    @classmethod
    def none(cls, n: int) -> "Queries":
        """Make an empty record."""
        return cls(np.empty((0, n), bool), np.empty(0))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Queries":
        """Read a file that `save` wrote."""
        with Path(path).open("rb") as file:
            try:
                arrays = np.load(file)
                inputs, values = arrays["inputs"], arrays["values"].astype(np.float64)
            except (BadZipFile, EOFError, LookupError, ValueError, zlib.error) as error:
                raise InputError(f"{path} is not a file of saved queries.") from error
        shaped = inputs.dtype == bool and inputs.ndim == 2 and values.shape == inputs.shape[:1]
        if not shaped or not np.isfinite(values).all() or len(set(keys_of(inputs))) < len(inputs):
            raise InputError(f"{path} is damaged: it needs distinct rows of bits, and a finite value for each.")
        return cls(inputs, values)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the arrays `inputs` and `values` in NumPy's .npz format."""
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, inputs=self.inputs, values=self.values)

    @property
    def n(self) -> int:
        """The number of variables."""
        return self.inputs.shape[1]

    def ends(self) -> tuple[float, float]:
        """Give the values with no variable on and with all on."""
        size = self.inputs.sum(axis=1)
        return float(self.values[size == 0][0]), float(self.values[size == self.n][0])

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Queries":
        return Queries(self.inputs[rows], self.values[rows])

    def __repr__(self) -> str:
        return f"Queries({len(self):,} inputs of {self.n:,} variables)"
