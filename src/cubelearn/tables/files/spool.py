"""Where data waits between passes over a table."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import IO, Any, Protocol, TypeAlias

import pyarrow as pa

from cubelearn.errors import InputError
from cubelearn.tables.files.limits import MEGABYTE

MEMORY_BYTES = 128 * MEGABYTE

Replay: TypeAlias = Callable[[], Iterable[pa.RecordBatch]]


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
    """Keeps data in memory while there is little, and the rest in a temporary file.

    The file has no name, so the system removes it however the process ends.
    """

    def __init__(self) -> None:
        self._room, self._lock = MEMORY_BYTES, Lock()
        self._file: IO[bytes] | None = None

    def put(self, data: bytes | bytearray) -> Stored:
        return Held(bytes(data)) if self._fits(len(data)) else self._write(data)

    def keep(self, batches: Sequence[pa.RecordBatch]) -> Replay:
        """Keep batches of one schema."""
        if not batches or self._fits(sum(batch.get_total_buffer_size() for batch in batches)):
            return lambda: batches
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batches[0].schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        slot = self._write(memoryview(sink.getvalue()))
        return lambda: pa.ipc.open_stream(slot.read())

    def get(self, start: int, size: int) -> bytes:
        with self._lock:
            assert self._file is not None
            self._file.seek(start)
            return self._file.read(size)

    def close(self) -> None:
        with self._lock, suppress(OSError):  # What a full disk left unwritten is of no use now.
            if self._file is not None:
                self._file.close()

    def _fits(self, size: int) -> bool:
        with self._lock:
            self._room -= size
            return self._room >= 0

    def _write(self, data: bytes | bytearray | memoryview) -> Stored:
        with self._lock:
            try:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (it lives until `close`)
                start = self._file.seek(0, 2)
                size = self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"Cannot keep working data in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with room."
                ) from error
        return _Slot(self, start, size)


@dataclass(frozen=True)
class _Slot:
    spool: Spool
    start: int
    size: int

    def read(self) -> bytes:
        return self.spool.get(self.start, self.size)

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self.read(),)  # Another process cannot reach the spool.
