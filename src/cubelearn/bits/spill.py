"""Blocks past a memory budget go to memory-mapped files.

The files never have a name, so the system reclaims them however the process ends, a kill included.
"""

import mmap
import os
import tempfile
import weakref
from dataclasses import fields, replace
from threading import RLock
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cubelearn.bits.block import Block
from cubelearn.bits.matrix import BitMatrix
from cubelearn.errors import InputError

BUDGET_VARIABLE = "CUBELEARN_MEMORY_MB"
_DEFAULT_MEGABYTES = 1024
# Many blocks share a file, since each mapping holds a file descriptor.
_FILE_BYTES = 256 << 20
_OWN_PAGES_BYTES = 256 << 10


class Spill:
    """Keeps blocks in memory while those still alive fit the budget, and on disk after that."""

    def __init__(self, budget: int | None = None) -> None:
        self.budget = memory_budget() if budget is None else budget
        self.held = 0
        self._lock = RLock()  # The collector may release a block while this thread is keeping another.
        self._file: IO[bytes] | None = None
        self._map: Any = b""
        self._end = 0

    def keep(self, block: Block) -> Block:
        """Give an equal block, in memory or mapped from a file."""
        arrays = {field.name: getattr(block, field.name) for field in fields(block)}
        arrays = {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}
        size = block.bits.words.nbytes + sum(array.nbytes for array in arrays.values())
        with self._lock:
            if self.held + size <= self.budget or not block.rows:
                self.held += size
                bits = in_own_pages(block.bits)
                weakref.finalize(bits.words, self._release, size)
                return block if bits is block.bits else replace(block, bits=bits)
            mapped: dict[str, Any] = {name: self._write(array) for name, array in arrays.items()}
            return replace(block, bits=BitMatrix(self._write(block.bits.words), block.rows), **mapped)

    def _release(self, size: int) -> None:
        with self._lock:
            self.held -= size

    def _write(self, array: NDArray[Any]) -> NDArray[Any]:
        if self._file is None or self._end + array.nbytes > len(self._map):
            if self._file is not None:
                self._file.close()
            self._file = tempfile.TemporaryFile()  # noqa: SIM115  It outlives this call.
            weakref.finalize(self, self._file.close)
            self._file.truncate(max(_FILE_BYTES, array.nbytes))
            self._map, self._end = mmap.mmap(self._file.fileno(), 0), 0
        # Written through the file, a full disk is an OSError. Through the mapping, it would be a bus error.
        self._file.seek(self._end)
        self._file.write(np.ascontiguousarray(array).data)
        self._file.flush()
        mapped = np.frombuffer(self._map, array.dtype, array.size, self._end).reshape(array.shape)
        self._end += -(-array.nbytes // 64) * 64
        return mapped


def in_own_pages(bits: BitMatrix) -> BitMatrix:
    """Move a large matrix off the heap, which would hold on to the memory of a whole sample that has been dropped."""
    words = bits.words
    if words.nbytes < _OWN_PAGES_BYTES or not words.flags.owndata:
        return bits
    pages = mmap.mmap(-1, words.nbytes, access=mmap.ACCESS_COPY)
    moved = np.frombuffer(pages, np.uint64).reshape(words.shape)
    moved[:] = words
    return BitMatrix(moved, bits.rows)


def memory_budget() -> int:
    """The bytes of packed rows that may stay in memory."""
    text = os.environ.get(BUDGET_VARIABLE, str(_DEFAULT_MEGABYTES))
    if not text.isdecimal():
        raise InputError(f"{BUDGET_VARIABLE} is {text!r}, but it must be a whole number of megabytes.")
    return int(text) << 20
