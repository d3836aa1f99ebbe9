"""Whatever a user passes as X, cut into batches."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cubelearn.bits import BitMatrix
from cubelearn.bits.sample import BLOCK_ROWS
from cubelearn.bits.threads import thread_map
from cubelearn.errors import InputError
from cubelearn.tables.batch import ArrayBatch, Batch, BitBatch, ColumnBatch, Header, SparseBatch, row_number
from cubelearn.tables.limits import MAX_COLUMNS
from cubelearn.tables.source import Part, Source

# Small Arrow batches are joined up to this size, since each costs a few Python calls per column.
_JOINED_BYTES = 32 << 20


def as_table(X: Any) -> Any:
    """Give X as one of the few things that `batches` reads, without copying its values where that can be helped."""
    if isinstance(X, BitMatrix | Source | Part | pa.Table | pa.RecordBatchReader):
        return X
    if isinstance(X, pa.RecordBatch):
        return pa.Table.from_batches([X])
    if hasattr(X, "iloc") and hasattr(X, "to_numpy") and X.ndim == 2:
        return X
    if hasattr(X, "tocsr") and X.ndim == 2:
        return X.tocsr()
    if hasattr(X, "collect_schema") and not hasattr(X, "__len__"):
        raise InputError("X is a lazy frame: collect it first, or pass its Arrow batch reader.")
    if isinstance(X, str | os.PathLike):
        raise InputError(
            "X is a path or other text, not a table. Read a file into a frame, or open it with "
            "cubelearn.tables.files.open_table. Give one sequence or mutation list as [[X]]."
        )
    records = isinstance(X, list) and X and all(isinstance(row, dict) for row in X)
    if records or isinstance(X, dict) or (isinstance(X, np.ndarray) and X.dtype.names):
        return _as_frame(X)
    if hasattr(X, "columns"):
        import narwhals

        frame = narwhals.from_native(X, eager_only=True, pass_through=True)
        if frame is not X:
            return frame.to_arrow()
    return _as_array(X)


def rereadable(table: Any) -> Any:
    """Copy an Arrow batch reader, which runs only once, into a temporary file that has no name."""
    if not isinstance(table, pa.RecordBatchReader):
        return table
    return _Spool(table)


def row_count(table: Any) -> int | None:
    """The number of rows, or None for a stream."""
    return None if isinstance(table, Source | Part | pa.RecordBatchReader) else table.shape[0]


def batches(table: Any, n_jobs: int | None = 1) -> Iterator[Batch]:
    """Cut a result of `as_table` into batches of at most one block. A table in memory gives at least one."""
    if isinstance(table, Source | Part):
        for part, pieces in thread_map(_read_ahead, table.parts() if isinstance(table, Source) else [table], n_jobs):
            yield from _stream(pieces, Header(exported=part.exported, place=part.place))
    elif isinstance(table, pa.RecordBatchReader):
        yield from _stream(table, Header())
    else:
        yield from _slices(table, Header())


def _as_frame(X: Any) -> Any:
    """Read named fields: a dict of columns, a dict that is one row, a list of such rows, or a structured array."""
    from pandas import DataFrame

    try:
        return DataFrame([X] if isinstance(X, dict) and not any(map(np.ndim, X.values())) else X)
    except ValueError as error:
        raise InputError(f"X is not a table: {error}.") from None


def _as_array(X: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(X):
        return _as_array(np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan))
    try:
        array = np.asarray(X)
        if array.dtype.kind in "US" and not isinstance(X, np.ndarray):  # NumPy has turned the numbers into text.
            array = np.asarray(X, dtype=object)
    except ValueError:
        raise InputError("The rows of X differ in length: every row needs one value for each column.") from None
    if array.ndim != 2:
        column, row = "X.reshape(-1, 1)", "X.reshape(1, -1)"
        if hasattr(X, "iloc"):
            column, row = "X.to_frame()", "X.to_dict()"
        elif not isinstance(X, np.ndarray):
            column, row = "[[x] for x in X]", "[X]"
        raise InputError(
            f"X must be a table of rows by columns, but this {type(X).__name__} has shape {array.shape}. "
            f"Reshape your data with {column} if it is one column, or {row} if it is one row."
        )
    return array


def _read_ahead(part: Part) -> tuple[Part, Iterator[Any]]:
    """Read the start of a part, which is all of a usual one, so that threads decode parts side by side."""
    pieces = iter(part.batches())
    return part, chain(list(islice(pieces, 2)), pieces)


def _stream(pieces: Iterable[Any], header: Header) -> Iterator[Batch]:
    for table in _joined(pieces):
        yield from _slices(table, header)
        header = replace(header, first=header.first + table.shape[0])


def _joined(pieces: Iterable[Any]) -> Iterator[Any]:
    waiting: list[Any] = []
    rows = size = 0
    for piece in pieces:
        arrow = isinstance(piece, pa.RecordBatch)
        if waiting and not (arrow and rows < BLOCK_ROWS and size < _JOINED_BYTES and piece.schema == waiting[0].schema):
            yield pa.Table.from_batches(waiting)
            waiting, rows, size = [], 0, 0
        if arrow:
            waiting.append(piece)
            rows, size = rows + piece.num_rows, size + piece.get_total_buffer_size()
        else:
            yield as_table(piece)
    if waiting:
        yield pa.Table.from_batches(waiting)


def _slices(table: Any, header: Header) -> Iterator[Batch]:
    rows, columns = table.shape
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    arrow, pandas = isinstance(table, pa.Table), hasattr(table, "iloc")
    if arrow or pandas:
        header = _with_names(header, table.column_names if arrow else table.columns.tolist())
    packed = table.chunks(BLOCK_ROWS) if isinstance(table, BitMatrix) else []
    for start in range(0, max(rows, 1), BLOCK_ROWS):
        here, run = replace(header, first=header.first + start), slice(start, start + BLOCK_ROWS)
        if packed:
            yield BitBatch(packed[start // BLOCK_ROWS], here)
        elif arrow:
            piece = table.slice(start, BLOCK_ROWS)
            yield ColumnBatch(piece.columns, min(BLOCK_ROWS, rows - start), here)
        elif pandas:
            yield _from_pandas(table if rows <= BLOCK_ROWS else table.iloc[run], here)
        elif isinstance(table, np.ndarray):
            yield ArrayBatch(table[run], here)
        else:
            yield SparseBatch(table if rows <= BLOCK_ROWS else table[run], here)


def _from_pandas(frame: Any, header: Header) -> Batch:
    kinds = set(frame.dtypes.tolist())
    if len(kinds) == 1 and _is_plain(*kinds):
        return ArrayBatch(frame.to_numpy(), header)
    columns = [column.to_numpy() if _is_plain(column.dtype) else column for _, column in frame.items()]
    return ColumnBatch(columns, len(frame), header)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _with_names(header: Header, labels: Sequence[Any]) -> Header:
    named = not all(isinstance(label, Integral) for label in labels)
    names = tuple(map(str, labels)) if named else tuple(f"x{label}" for label in labels)
    if len(set(names)) < len(names):
        raise InputError(f"Two columns are named {Counter(names).most_common(1)[0][0]!r}: rename one of them.")
    return replace(header, names=names, named=named)


class _Spool(Part):
    exported = False

    def __init__(self, reader: Any) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115  It goes when this object does.
        with pa.ipc.new_stream(self.file, reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)

    def __del__(self) -> None:
        self.file.close()

    def batches(self) -> Iterator[Any]:
        self.file.seek(0)
        yield from pa.ipc.open_stream(self.file)

    def place(self, row: int) -> str:
        return row_number(row)
