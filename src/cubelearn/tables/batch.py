"""A run of a table's rows, behind one interface for arrays, sparse matrices, packed bits and frames."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cubelearn.arrays import Bools, Ints, Words
from cubelearn.bits import BitMatrix, pack, unpack
from cubelearn.bits.jit import kernel
from cubelearn.bits.packing import all_rows
from cubelearn.bits.spill import in_own_pages
from cubelearn.errors import InputError
from cubelearn.tables.limits import MAX_LEVELS
from cubelearn.tables.values import BadValue, Labels, Numbers, Values, read_values, unchunked


def row_number(row: int) -> str:
    """Name a row of a table in memory, as its user would index it."""
    return f"row {row}"


@dataclass(frozen=True)
class Header:
    """What a batch says about its columns, and where its rows lie.

    Attributes:
        names: None for an array. A frame's integer labels are x0, x1 and so on.
        named: Whether the names are the user's own text.
        exported: Whether the table is a file's, whole, so that nobody has taken out its row numbers.
        first: The number, for `place`, of the batch's first row.
    """

    names: tuple[str, ...] | None = None
    named: bool = False
    exported: bool = False
    first: int = 0
    place: Callable[[int], str] = field(default=row_number, compare=False)

    @contextmanager
    def blaming(self, what: str) -> Iterator[None]:
        """Turn a `BadValue` into an error that says where it is."""
        try:
            yield
        except BadValue as error:
            where = "" if error.row is None else f", {self.place(self.first + error.row)}"
            raise InputError(f"{what}{where}: {error}") from None


class Batch(ABC):
    """Rows by columns."""

    header: Header

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """Roughly the memory that the batch holds on to."""

    @property
    @abstractmethod
    def plain(self) -> Bools:
        """Which columns have a type of booleans, integers or floats."""

    @abstractmethod
    def _values(self, index: int) -> Values: ...

    @property
    def names(self) -> tuple[str, ...]:
        """The columns' names, made up where there are none."""
        return self.header.names or tuple(f"x{index}" for index in range(self.shape[1]))

    def name(self, index: int) -> str:
        """One column's name."""
        return self.header.names[index] if self.header.names else f"x{index}"

    def blaming(self, index: int) -> Any:
        """A context in which a `BadValue` is put down to this column."""
        return self.header.blaming(f"Column {self.name(index)!r}")

    def values(self, index: int) -> Values:
        """Read a column."""
        with self.blaming(index):
            return self._values(index)

    def take(self, indexes: Sequence[int]) -> "Batch":
        """Keep some columns."""
        header = replace(self.header, names=tuple(map(self.name, indexes)))
        return ColumnBatch([self._raw(index) for index in indexes], self.shape[0], header)

    @cached_property
    def flags(self) -> tuple[BitMatrix, Bools]:
        """Pack the columns that hold only 0 and 1, and say which those are. The other columns stay zero."""
        return self._flags(range(self.shape[1]))

    def flags_among(self, indexes: Ints) -> tuple[BitMatrix, Bools]:
        """As `flags`, but columns other than these may be passed over."""
        return self.__dict__.get("flags") or self._flags(indexes.tolist())

    def _flags(self, indexes: Sequence[int]) -> tuple[BitMatrix, Bools]:
        bits, packed = BitMatrix.zeros(*self.shape), np.zeros(self.shape[1], bool)
        for index in indexes:
            packed[index] = _pack_flags(self._raw(index), bits.words[index])
        return bits, packed

    def _raw(self, index: int) -> Any:
        values = self._values(index)
        assert isinstance(values, Numbers)
        return values.values

    def compact(self) -> "Batch":
        """The same values, as bits if they all are."""
        bits, packed = self.flags
        return BitBatch(in_own_pages(bits), self.header) if packed.all() else self


@dataclass(eq=False)
class ArrayBatch(Batch):
    """A two-dimensional NumPy array."""

    array: NDArray[Any]
    header: Header

    @property
    def shape(self) -> tuple[int, int]:
        return self.array.shape[0], self.array.shape[1]

    @property
    def nbytes(self) -> int:
        return self.array.nbytes

    @property
    def plain(self) -> Bools:
        return np.full(self.shape[1], self.array.dtype.kind in "biuf")

    def _raw(self, index: int) -> Any:
        return self.array[:, index]

    def _values(self, index: int) -> Values:
        return read_values(self._raw(index))

    def _flags(self, indexes: Sequence[int]) -> tuple[BitMatrix, Bools]:
        at_once = self.array.flags.c_contiguous or 2 * len(indexes) > self.shape[1]
        if at_once and self.array.dtype.kind in "biuf" and _only_flags(self.array[:4]):
            with suppress(InputError):
                return BitMatrix.from_rows(self.array), np.ones(self.shape[1], bool)
        return super()._flags(self._maybe_flags(indexes))

    def _maybe_flags(self, indexes: Sequence[int]) -> Sequence[int]:
        if self.array.dtype.kind not in "biuf":
            return ()
        head = self.array[:4]
        likely = ((head == 0) | (head == 1)).all(axis=0).tolist()
        return [index for index in indexes if likely[index]]


@dataclass(eq=False)
class BitBatch(Batch):
    """Bits that are packed already."""

    bits: BitMatrix
    header: Header

    @property
    def shape(self) -> tuple[int, int]:
        return self.bits.shape

    @property
    def nbytes(self) -> int:
        return self.bits.words.nbytes

    @property
    def plain(self) -> Bools:
        return np.ones(self.shape[1], bool)

    def _values(self, index: int) -> Values:
        return Numbers(unpack(self.bits.words[index], self.bits.rows).view(np.uint8))

    def _flags(self, indexes: Sequence[int]) -> tuple[BitMatrix, Bools]:
        return self.bits, np.ones(self.shape[1], bool)


@dataclass(eq=False)
class SparseBatch(Batch):
    """A SciPy matrix in CSR form. One column at a time is made dense."""

    matrix: Any
    header: Header

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def nbytes(self) -> int:
        return (self.matrix.data.nbytes + self.matrix.indices.nbytes) * (1 + ("_columns" in self.__dict__))

    @property
    def plain(self) -> Bools:
        return np.full(self.shape[1], self.matrix.dtype.kind in "biuf")

    @cached_property
    def _columns(self) -> Any:
        columns = self.matrix.tocsc()
        columns.sum_duplicates()
        return columns

    def _values(self, index: int) -> Values:
        entries = slice(*self._columns.indptr[index : index + 2])
        column = np.zeros(self.shape[0], self.matrix.dtype)
        column[self._columns.indices[entries]] = self._columns.data[entries]
        return read_values(column)

    def _flags(self, indexes: Sequence[int]) -> tuple[BitMatrix, Bools]:
        matrix, bits, asked = self.matrix, BitMatrix.zeros(*self.shape), np.zeros(self.shape[1], bool)
        asked[indexes] = matrix.dtype.kind in "biuf"
        packed = asked.copy()
        if asked.any():
            entries = matrix.data.astype(float) if matrix.dtype.char == "g" else matrix.data
            _pack_entries(matrix.indptr, matrix.indices, entries, bits.words, packed)
        bits.words[asked & ~packed] = 0
        return bits, packed


@dataclass(eq=False)
class ColumnBatch(Batch):
    """Columns of their own types: Arrow arrays, pandas Series or NumPy vectors."""

    columns: Sequence[Any]
    rows: int
    header: Header
    _labels: dict[int, Labels] = field(default_factory=dict, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.columns)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in (*self.columns, *(labels.codes for labels in self._labels.values())))

    @property
    def plain(self) -> Bools:
        return np.array([_is_plain(column) for column in self.columns], bool)

    def _raw(self, index: int) -> Any:
        return self.columns[index]

    def _values(self, index: int) -> Values:
        values = self._labels.get(index) or read_values(self.columns[index])
        if isinstance(values, Labels) and len(values.levels) <= MAX_LEVELS:  # The second pass need not hash text again.
            self._labels[index] = values
        return values


def set_bits(words: Words, columns: Any, rows: Any) -> None:
    """Set the bit of each (column, row) pair."""
    np.bitwise_or.at(words, (columns, rows >> 6), np.uint64(1) << (rows & 63).astype(np.uint64))


@kernel
def _pack_entries(starts: Ints, columns: Ints, entries: Any, words: Words, packed: Bools) -> None:
    """Set the bits of the `packed` columns. Clear that for one with entries other than 0 and 1, or two in a cell."""
    for row in range(starts.size - 1):
        word, bit = np.uint64(row >> 6), np.uint64(1) << np.uint64(row & 63)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(columns[entry])
            if packed[column] and entries[entry] != 0:
                packed[column] = entries[entry] == 1 and not words[column, word] & bit
                words[column, word] |= bit


def _only_flags(array: NDArray[Any]) -> bool:
    return np.count_nonzero(array == 1) + np.count_nonzero(array == 0) == array.size


def _is_plain(column: Any) -> bool:
    if isinstance(column, pa.ChunkedArray | pa.Array):
        return pa.types.is_boolean(kind := column.type) or pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf"


def _pack_flags(column: Any, words: Words) -> bool:
    """Pack a column into `words` if it holds only 0 and 1, and say whether it did."""
    if not _is_plain(column):
        return False
    if not isinstance(column, np.ndarray):
        if column.null_count:
            return False
        column = unchunked(column)
        if column.type == pa.bool_() and column.offset % 8 == 0 and len(column):  # Arrow packs booleans as we do.
            size = -(-len(column) // 8)
            words.view(np.uint8)[:size] = np.frombuffer(column.buffers()[1], np.uint8, size, column.offset // 8)
            words[-1] &= all_rows((len(column) - 1) % 64 + 1)[0]
            return True
        column = column.to_numpy(zero_copy_only=False)
    if not _only_flags(column[:64]):
        return False
    column = np.ascontiguousarray(column)
    ones = column == 1
    if np.count_nonzero(ones) != np.count_nonzero(column != 0):
        return False
    words[:] = pack(ones)
    return True
