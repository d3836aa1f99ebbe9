"""A table of yes/no values, packed 64 rows to a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits.columns import add_coefficients, add_parities, add_values, conjoin
from cubelearn.bits.packing import all_rows, append_rows, pack, pack_rows, unpack, width_for
from cubelearn.errors import InputError

# Cells checked and packed at a time, which bounds the temporary arrays.
_CHUNK = 1 << 20
# Shared between calls, so never written to.
_every_row = lru_cache(4)(all_rows)


@dataclass(frozen=True, eq=False, repr=False)
class BitMatrix:
    """Rows by yes/no variables, stored column by column.

    Attributes:
        words: A contiguous array, columns by words. Row r of a column is bit r % 64 of word r // 64, and bits past
            the last row are zero.
        rows: The number of rows.
    """

    words: Words
    rows: int

    @classmethod
    def zeros(cls, rows: int, columns: int) -> "BitMatrix":
        """Make a matrix with no bit set."""
        return cls(np.zeros((columns, width_for(rows)), np.uint64), rows)

    @classmethod
    def from_rows(cls, X: Any) -> "BitMatrix":
        """Pack booleans or numbers that are all 0 or 1, rows by variables. A `BitMatrix` is returned as it is."""
        if isinstance(X, BitMatrix):
            return X
        if hasattr(X, "tocoo"):
            return cls.from_sparse(X)
        try:
            table = np.asarray(X)
        except ValueError as error:
            raise InputError("The rows differ in length: every row needs one value for each variable.") from error
        if table.ndim != 2:
            raise InputError(f"Expected a table of rows by variables, but the input has shape {table.shape}.")
        matrix = cls.zeros(*table.shape)
        step = 64 * max(1, _CHUNK // (64 * max(1, matrix.columns)))
        for start in range(0, matrix.rows, step):
            flags = _as_flags(table[start : start + step], start)
            if flags.flags.c_contiguous:
                view = flags.view(np.uint8)
                view.flags.writeable = False  # One signature serves both writable and read-only inputs.
                pack_rows(view, matrix.words, start // 64)
            else:
                matrix.words[:, start // 64 : (start + step) // 64] = pack(flags.T)
        return matrix

    @classmethod
    def from_columns(cls, flags: Bools) -> "BitMatrix":
        """Pack booleans laid out variables by rows."""
        return cls(pack(flags), flags.shape[1])

    @classmethod
    def from_sparse(cls, X: Any) -> "BitMatrix":
        """Pack a SciPy sparse matrix of zeros and ones without making it dense."""
        cells = X.tocoo(copy=True)
        cells.sum_duplicates()
        cells.eliminate_zeros()
        for at in np.flatnonzero(cells.data != 1)[:1]:
            raise _not_a_bit(cells.data[at], cells.row[at], cells.col[at])
        matrix = cls.zeros(*X.shape)
        np.bitwise_or.at(matrix.words, (cells.col, cells.row >> 6), np.uint64(1) << (cells.row & 63).astype(np.uint64))
        return matrix

    @classmethod
    def stack(cls, parts: Sequence["BitMatrix"]) -> "BitMatrix":
        """Put matrices with the same columns one below the other."""
        matrix = cls.zeros(sum(part.rows for part in parts), parts[0].columns)
        first = 0
        for part in parts:
            if part.columns != matrix.columns:
                raise InputError(f"Cannot stack matrices of {matrix.columns} and {part.columns} columns.")
            append_rows(part.words, all_rows(part.rows), matrix.words, first)
            first += part.rows
        return matrix

    @property
    def columns(self) -> int:
        """The number of variables."""
        return self.words.shape[0]

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.rows, self.columns

    def __len__(self) -> int:
        return self.rows

    def __repr__(self) -> str:
        return f"BitMatrix({self.rows:,} rows × {self.columns:,} columns)"

    def to_rows(self) -> Bools:
        """Unpack into booleans, rows by variables."""
        return unpack(self.words, self.rows).T

    def take(self, columns: Any) -> "BitMatrix":
        """Keep the columns that an index array, a mask or a slice names."""
        return BitMatrix(np.ascontiguousarray(self.words[columns]), self.rows)

    def select(self, mask: Bools) -> "BitMatrix":
        """Keep the rows where `mask` is true."""
        self._expect(len(mask), self.rows, "rows")
        matrix = BitMatrix.zeros(int(np.count_nonzero(mask)), self.columns)
        append_rows(self.words, pack(mask), matrix.words, 0)
        return matrix

    def chunks(self, rows: int) -> list["BitMatrix"]:
        """Cut into runs of `rows` rows, rounded up to whole words. There is always at least one."""
        step = max(1, width_for(rows))
        if self.words.shape[1] <= step:
            return [self]
        return [
            BitMatrix(np.ascontiguousarray(self.words[:, first : first + step]), min(64 * step, self.rows - 64 * first))
            for first in range(0, self.words.shape[1], step)
        ]

    def counts(self) -> Ints:
        """Count the ones of each column."""
        return np.bitwise_count(self.words).sum(axis=1, dtype=np.int64)

    def conjunctions(self, terms: Ints, values: Any = None) -> "BitMatrix":
        """Give one column a term: set where all of its variables are 1, or equal `values`, shaped like `terms`.

        A term is a row of variable numbers, padded with -1. The empty term is set in every row.
        """
        wanted = np.empty(terms.shape, bool)
        wanted[...] = True if values is None else values
        words = np.empty((len(terms), self.words.shape[1]), np.uint64)
        conjoin(self.words, self._checked(terms), wanted, _every_row(self.rows), words)
        return BitMatrix(words, self.rows)

    def parities(self, terms: Ints) -> "BitMatrix":
        """Give one column a term: set where an odd number of its variables are 1."""
        matrix = BitMatrix.zeros(self.rows, len(terms))
        add_parities(self.words, self._checked(terms), matrix.words)
        return matrix

    def dot(self, coefficients: Any) -> Floats:
        """Sum, for each row, the coefficients of the columns that it sets."""
        self._expect(len(coefficients), self.columns, "columns")
        out = np.zeros(64 * self.words.shape[1])
        add_coefficients(self.words, np.array(coefficients, np.float64), out)
        return out[: self.rows]

    def dots(self, sums: Sequence[tuple[slice, Any]]) -> Floats:
        """As `dot` for several sums, rows by sums. Each is a run of columns and their coefficients."""
        out = np.zeros((len(sums), 64 * self.words.shape[1]))
        for index, (run, coefficients) in enumerate(sums):
            words = self.words[run]
            self._expect(len(coefficients), len(words), "columns")
            add_coefficients(words, np.array(coefficients, np.float64), out[index])
        return out.T[: self.rows]

    def sums(self, values: Any) -> Floats:
        """Sum, for each column, the values of the rows that it sets. With None, every row counts 1."""
        if values is None:
            return self.counts().astype(np.float64)
        self._expect(len(values), self.rows, "rows")
        padded = np.zeros(64 * self.words.shape[1])
        padded[: self.rows] = values
        out = np.zeros(self.columns)
        add_values(self.words, padded, out)
        return out

    def _checked(self, terms: Ints) -> Ints:
        """Kernels do not check bounds, so a variable that is not here must stop before them."""
        if terms.size and terms.item(terms.argmax()) >= self.columns:
            raise InputError(f"A term uses variable {terms.max()}, but there are only {self.columns} columns.")
        return np.array(terms, np.int32, order="C")

    @staticmethod
    def _expect(given: int, wanted: int, what: str) -> None:
        if given != wanted:
            raise InputError(f"Got {given:,} values for {wanted:,} {what}.")


def _as_flags(chunk: Any, start: int) -> Bools:
    if chunk.dtype == bool:
        return chunk
    if chunk.dtype.kind in "iu" and chunk.itemsize == 1 and chunk.view(np.uint8).max(initial=0) <= 1:
        return chunk.view(bool)
    ones, zeros = chunk == 1, chunk == 0
    if np.count_nonzero(ones) + np.count_nonzero(zeros) < chunk.size:
        row, column = np.argwhere(~(ones | zeros))[0]
        raise _not_a_bit(chunk[row, column], start + row, column)
    return ones


def _not_a_bit(value: Any, row: int, column: int) -> InputError:
    shown = value.item() if isinstance(value, np.generic) else value
    return InputError(
        f"Row {row}, column {column} holds {shown!r}, but bits must be 0 or 1. "
        "A Binarizer turns other columns into bits."
    )
