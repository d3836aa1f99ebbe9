"""Excel workbooks. A sheet is written out as text, so that titles, headers and spellings are read in one way."""

import csv
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cubelearn.errors import InputError
from cubelearn.tables.columns import number_text
from cubelearn.tables.files import limits
from cubelearn.tables.files.chunks import open_text
from cubelearn.tables.files.decoding import Text
from cubelearn.tables.files.dialect import Dialect
from cubelearn.tables.files.pieces import File
from cubelearn.tables.files.request import Request
from cubelearn.tables.files.spool import Spool
from cubelearn.tables.files.words import clean, match_names, name_key
from cubelearn.tables.phrases import listed, quoted

_REFERENCE = re.compile(rb"""\sr=["']([A-Za-z]+)([0-9]+)["'][^>/]*>(?!</)""")  # Of a cell that holds something.


def open_workbook(stream: BinaryIO, label: str, request: Request, spool: Spool) -> File:
    try:
        _check_size(stream, label)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheet, others = _choose_sheet(book, label, request)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(f"{label} cannot be read as an xlsx workbook: {error}. If it is a zip, unpack it.") from error
    with tempfile.SpooledTemporaryFile(32 * limits.MEGABYTE) as copy:
        _write_text(sheet, copy, label)  # type: ignore[arg-type]
        copy.seek(0)
        text = Text(copy, f"{label}, sheet {quoted(sheet.name)}" if others else label, "utf-8")  # type: ignore[arg-type]
        file = open_text(text, None, request, spool, Dialect())
    notes = (f"{label}: did not read {listed(others)}. Choose a sheet with --sheet.",) * bool(
        others and not request.sheet
    )
    return replace(file, form="xlsx" + ", no header" * (not file.headed), delimiter="", notes=(*notes, *file.notes))


def _check_size(stream: BinaryIO, label: str) -> None:
    """The reader allocates the whole rectangle around a sheet's cells, so two far corners could exhaust memory."""
    with zipfile.ZipFile(stream) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"{label} expands to more than the limit of {limits.WORKBOOK_BYTES // limits.MEGABYTE} MB. "
                "Save it as CSV."
            )
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile("it has no sheets")
        for entry in archive.infolist():
            rows = columns = 0
            with archive.open(entry) as member:
                tail = b""
                while block := member.read(4 * limits.MEGABYTE):
                    if references := _REFERENCE.findall(tail + block):
                        letters, numbers = zip(*references, strict=True)
                        rows = max(rows, *(int(number[:12]) for number in set(numbers)))
                        columns = max(columns, *map(_column_number, set(letters)))
                    tail = block[-200:]
            if rows * columns > limits.SHEET_CELLS:
                raise InputError(
                    f"{label} has a sheet that spans {rows:,} rows and {columns:,} columns, and the limit is "
                    f"{limits.SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters[:8].upper())))


def _choose_sheet(book: CalamineWorkbook, label: str, request: Request) -> tuple[CalamineSheet, list[str]]:
    """The sheet that was asked for or else the first visible one that has most of the sought names; and the others."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if request.sheet is not None:
        found = match_names([request.sheet], names) or {str(index + 1): index for index in range(len(names))}
        if request.sheet not in found:
            raise InputError(f"{label} has no sheet {quoted(request.sheet)}. Its sheets are {listed(names, 20)}.")
        candidates = [names[found[request.sheet]]]
    else:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    keys = set(map(name_key, request.sought))
    best, most = None, -1
    for sheet in (book.get_sheet_by_name(name, load_merged_cells=False) for name in candidates):
        rows = [[name_key(str(cell)) for cell in row if cell != ""] for row in islice(_rows(sheet), 50)]
        width = max(map(len, rows), default=0)
        found_names = max((len(keys.intersection(row)) for row in rows), default=0)
        merit = 2 * found_names + (width > 1)
        if width and merit > most:
            best, most = sheet, merit
        if most > 2 * len(keys):
            break
    if best is None:
        raise InputError(f"{label} is empty." if request.sheet is None else f"{label}: that sheet is empty.")
    return best, [name for name in names if name != best.name]


def _rows(sheet: CalamineSheet) -> Iterator[Iterable[object]]:
    """Rows from the sheet's first, so that line numbers are row numbers."""
    return iter(sheet.iter_rows() if sheet.height and sheet.start is not None else ())


def _write_text(sheet: CalamineSheet, file: BinaryIO, label: str) -> None:
    rows, size = _rows(sheet), 0
    while batch := list(islice(rows, 200)):
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for row in batch:
            cells = list(map(_cell_text, row))
            size += writer.writerow(cells if any(cells) else [])
            if size > limits.WORKBOOK_BYTES:  # One long shared string can stand in any number of cells.
                raise InputError(f"{label} holds more text than the limit for a workbook. Save it as CSV.")
        file.write(text.getvalue().encode())


def _cell_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        text = number_text(cell)
        return text + "0" if text[-4:-3] == "." else text  # 1.2340 cannot be taken for a thousand and more.
    return clean(cell) if isinstance(cell, str) else str(cell)
