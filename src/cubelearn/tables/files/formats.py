"""Tell a file's format by its first bytes, whatever its name."""

import hashlib
import io
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from cubelearn.errors import InputError
from cubelearn.tables.files.chunks import open_text
from cubelearn.tables.files.decoding import Text
from cubelearn.tables.files.paths import STDIN
from cubelearn.tables.files.pieces import File
from cubelearn.tables.files.request import Request
from cubelearn.tables.files.spool import Held, Spool

_FINGERPRINT_BYTES = 1 << 20
_SAVE, _UNPACK = "Save the table as CSV, Parquet or xlsx.", "Unpack it, or pack it with gzip."
_REFUSED = {
    b"\xd0\xcf\x11\xe0": f"an old or password-protected Excel workbook. {_SAVE}",
    b"BZh91AY": f"packed with bzip2. {_UNPACK}",
    b"\xfd7zXZ": f"packed with xz. {_UNPACK}",
    b"\x28\xb5\x2f\xfd": f"packed with Zstandard. {_UNPACK}",
    b"ARROW1": f"an Arrow or Feather file. {_SAVE}",
    b"\x93NUMPY": f"a NumPy array. {_SAVE}",
    b"%PDF": f"a PDF. {_SAVE}",
    b"SQLite f": f"a database. {_SAVE}",
    **dict.fromkeys((b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"), f"JSON. {_SAVE}"),
    **dict.fromkeys((b"<!DOCTYP", b"<!doctyp", b"<html", b"<?xml"), f"a web page or XML. {_SAVE}"),
}


def open_file(path: Path, request: Request, spool: Spool) -> File:
    """Open a file, a pipe or standard input, and cut it into pieces."""
    if path == STDIN or not path.is_file():
        return _open(path, None, request, spool)
    with path.open("rb") as stream:
        start = stream.read(_FINGERPRINT_BYTES)
    fingerprint = hashlib.sha256(b"%d %b" % (path.stat().st_size, start)).hexdigest()[:12]
    return replace(_open(path, path.resolve(), request, spool), fingerprint=fingerprint)


def _open(path: Path, regular: Path | None, request: Request, spool: Spool) -> File:
    label = "standard input" if path == STDIN else str(path)
    with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as given:
        magic = given.read(8)
        stream: BinaryIO = io.BufferedReader(_Rewound(magic, given))
        if regular is not None:
            stream = given
            stream.seek(0)
        if magic.startswith((b"PAR1\x15", b"PAR1\0")):
            from cubelearn.tables.files.parquet import open_parquet

            return open_parquet(regular or Held(stream.read()), label)
        if magic.startswith(b"PK\x03\x04"):
            from cubelearn.tables.files.workbook import open_workbook

            return open_workbook(stream if regular else io.BytesIO(stream.read()), label, request, spool)
        for start, what in _REFUSED.items():
            if magic.startswith(start):
                raise InputError(f"{label} is {what}")
        text = Text(stream, label, request.encoding, gzipped=magic.startswith(b"\x1f\x8b"))
        return open_text(text, regular, request, spool)


class _Rewound(io.RawIOBase):
    """A pipe with the bytes that were read from it put back."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self.start, self.rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "bytearray | memoryview") -> int:  # type: ignore[override]
        data = self.start.read(len(buffer)) or self.rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
