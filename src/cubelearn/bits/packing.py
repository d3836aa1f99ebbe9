"""Between booleans and words.

Row r of a column is bit r % 64 of word r // 64. Bits past the last row are zero.
"""

from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Words
from cubelearn.bits.jit import kernel, popcount


def width_for(rows: int) -> int:
    """Count the words that hold a column of so many rows."""
    return -(-rows // 64)


def pack(flags: Any) -> Words:
    """Pack the last axis of a boolean array into words."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], width_for(8 * packed.shape[-1])), np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def unpack(words: Words, rows: int) -> Bools:
    """Unpack the last axis of an array of words into `rows` booleans."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, count=rows, bitorder="little").view(bool)


def all_rows(rows: int) -> Words:
    """Give the column that is set in every row."""
    words = np.full(width_for(rows), 2**64 - 1, np.uint64)
    if rows % 64:
        words[-1] = 2 ** (rows % 64) - 1
    return words


@kernel
def pack_rows(flags: Any, words: Words, first: int) -> None:
    """Write bytes that are 0 or 1, rows by columns, into `words` from word `first` on."""
    rows, columns = flags.shape
    gathered = np.empty(columns, np.uint64)
    for word in range((rows + 63) // 64):
        for column in range(columns):
            gathered[column] = 0
        for bit in range(min(64, rows - 64 * word)):
            row = flags[64 * word + bit]
            for column in range(columns):
                gathered[column] |= np.uint64(row[column]) << np.uint64(bit)
        for column in range(columns):
            words[column, first + word] = gathered[column]


@kernel
def append_rows(source: Words, mask: Words, words: Words, first: int) -> None:
    """Copy the rows set in `mask` into `words`, next to each other from row `first` on. Those must be zero so far."""
    # A kept bit moves down by the number of dropped bits below it: one step for each binary digit of that number.
    moves = np.empty((mask.size, 6), np.uint64)
    for word in range(mask.size):
        kept = mask[word]
        dropped = ~kept << np.uint64(1)
        for step in range(6):
            odd = dropped
            for doubling in range(6):
                odd ^= odd << np.uint64(1 << doubling)
            moving = odd & kept
            moves[word, step] = moving
            kept = (kept ^ moving) | (moving >> np.uint64(1 << step))
            dropped &= ~odd
    for column in range(source.shape[0]):
        at = first
        for word in range(mask.size):
            count = popcount(mask[word])
            value = source[column, word] & mask[word]
            if value:
                if count < 64:
                    for step in range(6):
                        moving = value & moves[word, step]
                        value = (value ^ moving) | (moving >> np.uint64(1 << step))
                offset = at & 63
                words[column, at >> 6] |= value << np.uint64(offset)
                if offset + count > 64:
                    words[column, (at >> 6) + 1] |= value >> np.uint64(64 - offset)
            at += count
