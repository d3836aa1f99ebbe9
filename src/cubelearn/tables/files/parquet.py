"""Parquet files, by row groups."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from cubelearn.errors import InputError
from cubelearn.tables.files.dialect import check_width
from cubelearn.tables.files.layout import unique_names
from cubelearn.tables.files.pieces import Cells, File, Piece
from cubelearn.tables.files.spool import Stored
from cubelearn.tables.files.words import clean

_BATCH_CELLS = 1 << 24
_BATCH_ROWS = 1 << 17


@dataclass(frozen=True)
class RowGroups(Piece):
    """Row groups of a file.

    Attributes:
        stored: The file's own name for each column.
        constants: The values of the columns after those, which come from folders named `key=value`.
    """

    content: Path | Stored
    label: str
    groups: tuple[int, ...]
    start: int
    stored: tuple[str, ...]
    constants: tuple[str, ...]

    def read(self, columns: Sequence[int]) -> Iterator[Cells]:
        width, start = len(self.stored), self.start
        names = [self.stored[index] for index in columns if index < width]
        size = min(_BATCH_ROWS, _BATCH_CELLS // max(1, len(names)))
        with _opened(self.content, self.label) as file:
            for batch in file.iter_batches(size, list(self.groups), names, use_threads=False):
                own = dict(zip(batch.schema.names, batch.columns, strict=True))
                arrays = [
                    _plain(own[self.stored[index]])
                    if index < width
                    else pa.repeat(self.constants[index - width], len(batch))
                    for index in columns
                ]
                yield Cells(arrays, range(start + 1, start + len(batch) + 1), f"{self.label}, row")
                start += len(batch)

    def place(self, row: int) -> str:
        return f"{self.label}, row {self.start + row + 1}"


def open_parquet(content: Path | Stored, label: str) -> File:
    with _opened(content, label) as file:
        schema, metadata = file.schema_arrow, file.metadata
        sizes = [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]
    check_width(len(schema), label)
    if len(set(schema.names)) < len(schema):
        raise InputError(f"{label} has two columns of one name. Rename one.")
    fields = [field for field in schema if _plain_type(field.type) and not field.name.startswith("__index_level_")]
    nested = [field.name for field in schema if not _plain_type(field.type)]
    folders = [part.partition("=") for part in Path(label).parent.parts if "=" in part]
    keys = {key: unquote(value) for key, _, value in folders if key not in schema.names}
    stored = tuple(field.name for field in fields)
    constants = tuple("" if value == "__HIVE_DEFAULT_PARTITION__" else value for value in keys.values())
    pieces, groups, start = [], [], 0
    for index in range(len(sizes)):
        groups.append(index)
        rows = sum(sizes[groups[0] : index + 1])
        if rows >= _BATCH_ROWS or index == len(sizes) - 1:
            pieces.append(RowGroups(content, label, tuple(groups), start, stored, constants))
            groups, start = [], start + rows
    return File(
        label,
        unique_names([clean(name) for name in (*stored, *keys)]),
        pieces,
        "Parquet",
        types=(*(_plain_type(field.type) for field in fields), *[pa.string()] * len(keys)),
        notes=tuple(f"{label}: left out column {name!r}, whose cells are not single values." for name in nested),
        rows=start,
    )


@contextmanager
def _opened(content: Path | Stored, label: str) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(content if isinstance(content, Path) else pa.BufferReader(content.read())) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{label} cannot be read as Parquet. It may be damaged or incomplete: {error}") from error


def _plain_type(kind: pa.DataType) -> pa.DataType | None:
    """The type that the rest of the program is given for a stored one. None if there is none."""
    types = pa.types
    if types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if (
        types.is_large_string(kind)
        or types.is_string_view(kind)
        or types.is_binary(kind)
        or types.is_large_binary(kind)
    ):
        return pa.string()
    if types.is_decimal(kind) or types.is_float16(kind) or types.is_duration(kind):
        return pa.float64()
    return kind if types.is_primitive(kind) or types.is_string(kind) or types.is_null(kind) else None


def _plain(array: pa.Array) -> pa.Array:
    if pa.types.is_duration(array.type):
        ticks = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[array.type.unit]
        return pa.array(array.cast(pa.int64()).to_numpy(zero_copy_only=False) / ticks, from_pandas=True)
    if pa.types.is_decimal(array.type):
        array = array.cast(pa.string())  # The direct cast does not round to the nearest float.
        return array.cast(pa.float64())
    kind = _plain_type(array.type)
    array = array if array.type == kind else array.cast(kind)
    array.validate(full=kind == pa.string())
    return array
