"""Write a table of results, a batch at a time, so that a spreadsheet shows its text as text."""

import csv
import gzip
import io
import logging
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

from cubelearn.atomic import replacing
from cubelearn.cli.terminal import harmless
from cubelearn.errors import InputError
from cubelearn.tables.files.layout import unique_names

log = logging.getLogger(__name__)

Columns = list[tuple[str, Any]]

_FORMULA = r"^([\t\r]|\s*[=+@-].)"
_NUMBER = r"^\s*[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?$"


def check_format(out: Path | None) -> None:
    """Refuse a name that promises a format which is not written."""
    if out is not None and out.suffix.lower() in (".xlsx", ".xls", ".json", ".html", ".zip"):
        raise InputError(f"Cannot write {out}: give a name that ends in .csv, .tsv, .csv.gz or .parquet.")


def write_table(parts: Iterable[Columns], out: Path | None, rows: int = 0) -> None:
    """Write named columns to a file, whole or not at all, in the format of its name. With no file, print CSV."""
    batches = _batches(parts, rows)
    if out is None or str(out) == "-":
        for data in _text(batches, ","):
            if sys.stdout.isatty():
                sys.stderr.write("\r\x1b[2K" * sys.stderr.isatty())  # Clear the status line.
            sys.stdout.buffer.write(harmless(data.decode()).encode())
            sys.stdout.flush()
        return
    name = out.name.lower()
    with replacing(out) as draft, draft.open("wb") as file:
        if name.endswith((".parquet", ".pq")):
            _write_parquet(batches, file)
        elif name.endswith(".gz"):
            with gzip.GzipFile("", "wb", 3, file) as packed:
                packed.writelines(_text(batches, "\t" if name.endswith(".tsv.gz") else ","))
        else:
            file.writelines(_text(batches, "\t" if name.endswith(".tsv") else ","))


def _batches(parts: Iterable[Columns], rows: int) -> Iterator[pa.RecordBatch]:
    done = 0
    for columns in parts:
        # Of two columns with one name, the later keeps it: that is ours, which scripts look for.
        names = unique_names([name for name, _ in reversed(columns)])[::-1]
        batch = pa.record_batch([values for _, values in columns], names=names)
        done += len(batch)
        log.info("Writing row %s of %s", f"{done:,}", f"{max(rows, done):,}")
        yield batch


def _write_parquet(batches: Iterator[pa.RecordBatch], file: Any) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(batches)
    plain = pa.schema((f.name, f.type.value_type if pa.types.is_dictionary(f.type) else f.type) for f in first.schema)
    with ParquetWriter(file, plain) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch.cast(plain))


def _text(batches: Iterable[pa.RecordBatch], delimiter: str) -> Iterator[bytes]:
    for index, batch in enumerate(batches):
        if index == 0:
            header = io.StringIO()
            names = _inert(pa.array(batch.schema.names)).to_pylist()
            csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(names)
            yield header.getvalue().encode()
        inert = pa.record_batch([_inert(column) for column in batch.columns], names=batch.schema.names)
        try:
            yield _lines(inert, delimiter, "none")
        except pa.ArrowInvalid:  # A cell needs quotes. Arrow then puts them around all text.
            yield _lines(inert, delimiter, "needed")


def _lines(batch: pa.RecordBatch, delimiter: str, quoting: str) -> bytes:
    sink = pa.BufferOutputStream()
    write_csv(batch, sink, WriteOptions(include_header=False, delimiter=delimiter, quoting_style=quoting))
    return sink.getvalue().to_pybytes()


def _inert(column: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Signed numbers stay as they are."""
    if pa.types.is_dictionary(column.type):
        return _inert(column.dictionary).take(column.indices)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    formula = pc.match_substring_regex(column, _FORMULA)
    if not formula.true_count:
        return column
    formula = pc.and_not(formula, pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(formula, pc.utf8_replace_slice(column, 0, 0, "'"), column)
