"""Vertices of the cube, packed one after another: the form in which every one-bit rule reads its examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cubelearn.arrays import Bools, Ints, Words
from cubelearn.bits import BitMatrix, packing
from cubelearn.bits.packing import all_rows, unpack, width_for
from cubelearn.checks import whole
from cubelearn.errors import InputError

_ENTRIES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Vertices:
    """Examples of n signs each, at one bit a sign. Make them with `pack`; index and iterate them as rows.

    Coordinate i of example t is bit i % 64 of `words[t, i // 64]`, set for +1. Padding bits are zero.
    """

    words: Words
    n: int

    def __post_init__(self) -> None:
        n, words = whole("n", self.n), self.words
        if not isinstance(words, np.ndarray) or words.dtype != np.uint64 or words.shape[1:] != (width_for(n),):
            raise InputError(
                f"Packed examples of {n:,} signs are a uint64 array of shape (examples, {width_for(n):,})."
            )
        if n % 64 and (words[:, -1] >> np.uint64(n % 64)).any():
            raise InputError(f"Packed examples of {n:,} signs must have zeros in the bits after those.")
        if not words.flags.carray:
            object.__setattr__(self, "words", words.copy())

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, rows: Any) -> "Vertices":
        return Vertices(np.atleast_2d(self.words[rows]), self.n)

    def __iter__(self) -> Iterator["Vertices"]:
        return (self[row] for row in range(len(self)))

    def signs(self) -> Ints:
        """Return the examples as ±1, examples by n."""
        return signs_of(self.words, self.n)

    def margins(self, weights: ArrayLike) -> Ints:
        """Return ⟨w, u⟩ for each example u."""
        packed = pack(weights, self.n)
        if len(packed) != 1:
            raise InputError(f"The weights must be one row of {self.n:,} signs, not {len(packed):,} rows.")
        return self.n - 2 * np.bitwise_count(self.words ^ packed.words).sum(axis=1, dtype=np.int64)

    def tallies(self) -> Ints:
        """Return the sum of the examples."""
        ones = np.zeros(self.n, np.int64)
        step = max(1, _ENTRIES_AT_ONCE // max(self.n, 32))  # Few enough rows for a 16-bit count.
        for start in range(0, len(self), step):
            ones += unpack(self.words[start : start + step], self.n).sum(axis=0, dtype=np.uint16)
        return 2 * ones - len(self)

    def labelled(self, labels: ArrayLike) -> "Vertices":
        """Return each example times its label, so that a right answer is a margin of at least zero."""
        column = _as_array(labels, "labels")
        if column.shape not in ((len(self),), (len(self), 1)):
            raise InputError(f"There are {len(self):,} examples, but the labels have shape {column.shape}.")
        negative = ~_positives(column.reshape(-1, 1), "labels", set())
        return Vertices(self.words ^ (negative * all_rows(self.n)), self.n)


Examples: TypeAlias = ArrayLike | Vertices | BitMatrix


def pack(examples: Examples, n: int | None = None) -> Vertices:
    """Pack one example, or a batch as examples by n, whose entries are ±1 throughout or 0/1 throughout (0 for −1)."""
    if isinstance(examples, Vertices):
        packed = examples
    elif isinstance(examples, BitMatrix):
        packed = pack(examples.to_rows())
    else:
        array = _as_array(examples, "examples")
        if array.ndim not in (1, 2) or array.shape[-1] == 0:
            raise InputError(f"The examples must be one row of signs or a table of rows, not of shape {array.shape}.")
        array = np.atleast_2d(array)
        words = np.empty((len(array), width_for(array.shape[1])), np.uint64)
        step = max(1, _ENTRIES_AT_ONCE // array.shape[1])
        lows: set[int] = set()
        for start in range(0, len(array), step):
            words[start : start + step] = packing.pack(_positives(array[start : start + step], "examples", lows, start))
        packed = Vertices(words, array.shape[1])
    if n is not None and packed.n != n:
        raise InputError(f"Each row must have {n:,} entries, one for each weight, but these have {packed.n:,}.")
    return packed


def random_vertices(n: int, m: int, rng: np.random.Generator) -> Vertices:
    """Draw m uniform examples."""
    return Vertices(rng.integers(2**64, size=(m, width_for(n)), dtype=np.uint64) & all_rows(n), n)


def signs_of(words: Words, n: int) -> Ints:
    """Unpack the last axis as ±1, in 64 bits so that a caller's products with narrow integers cannot overflow."""
    return 2 * unpack(words, n).astype(np.int64) - 1


def _as_array(values: ArrayLike, name: str) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        values = values.toarray()
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of the {name} are ragged: each must have the same number of entries.") from None


def _positives(rows: NDArray[Any], name: str, lows: set[int], first: int = 0) -> Bools:
    """Mark the entries equal to 1, and add to `lows` whichever of 0 and −1 stands for the rest."""
    if rows.dtype == bool:
        return rows
    if rows.dtype.kind not in "iufO":
        raise InputError(f"The {name} must be numbers, ±1 or 0/1, not {rows.dtype.name}.")
    try:
        positive, negative = rows == 1, rows == -1
        if np.count_nonzero(positive) + np.count_nonzero(negative) == rows.size:
            lows.update([-1] if negative.any() else [])
        else:
            known = positive | negative | (rows == 0)
            if not known.all():
                row, column = np.argwhere(~known)[0]
                raise InputError(
                    f"The {name} must be ±1, or 0/1 throughout, but entry [{first + row}, {column}] is "
                    f"{rows[row, column]}."
                )
            lows.update([0, -1] if negative.any() else [0])
    except TypeError:
        raise InputError(f"The {name} must be ±1, or 0/1 throughout, but some entries are missing.") from None
    if len(lows) > 1:
        raise InputError(f"The {name} hold both 0 and −1. Use ±1 throughout, or 0/1 throughout.")
    return positive
