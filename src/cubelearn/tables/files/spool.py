"""Where bytes wait between passes over a table."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

from cubelearn.errors import InputError
from cubelearn.tables.files.limits import MEGABYTE


class Stored(Protocol):
    """Bytes that can be read again, from any thread or, after pickling, any process."""

    def read(self) -> bytes: ...


@dataclass(frozen=True)
class Held:
    data: bytes

    def read(self) -> bytes:
        return self.data


@dataclass(frozen=True)
class FileRange:
    path: Path
    start: int
    size: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            data = file.read(self.size)
        if len(data) < self.size:
            raise InputError(f"{self.path} got shorter while it was being read. Try again once it is complete.")
        return data


class Spool:
    """Bytes in memory while they are few, then in a temporary file.

    The file has no name, so the system removes it however the process ends.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(32 * MEGABYTE)  # noqa: SIM115 (it lives until `close`)
        self._lock = Lock()

    def put(self, data: bytes | bytearray | memoryview) -> Stored:
        with self._lock:
            try:
                start = self._file.seek(0, 2)
                size = self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"Cannot keep working data in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with room."
                ) from error
        return _Slot(self, start, size)

    def get(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def close(self) -> None:
        with self._lock:
            self._file.close()


@dataclass(frozen=True)
class _Slot:
    spool: Spool
    start: int
    size: int

    def read(self) -> bytes:
        return self.spool.get(self.start, self.size)

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self.read(),)  # Another process cannot reach the spool.
