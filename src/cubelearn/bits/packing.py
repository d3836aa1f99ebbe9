"""Between booleans and words.

Row r of a column is bit r % 64 of word r // 64. Bits past the last row are zero.
"""

from typing import Any

import numpy as np

from cubelearn.arrays import Bools, Words
from cubelearn.bits.jit import kernel, popcount

_SIX, _LAST = np.uint64(6), np.uint64(63)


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
    moves, packed = np.empty((6, mask.size), np.uint64), np.empty(mask.size, np.uint64)
    for word in range(mask.size):
        kept = mask[word]
        dropped = ~kept << np.uint64(1)
        for step in range(6):
            odd = dropped
            for doubling in range(6):
                odd ^= odd << np.uint64(1 << doubling)
            moving = odd & kept
            moves[step, word] = moving
            kept = (kept ^ moving) | (moving >> np.uint64(1 << step))
            dropped &= ~odd
    for column in range(source.shape[0] if first < 64 * words.shape[1] else 0):
        for word in range(mask.size):
            value = source[column, word] & mask[word]
            for step in range(6):
                moving = value & moves[step, word]
                value = (value ^ moving) | (moving >> np.uint64(1 << step))
            packed[word] = value
        # The word being filled is stored at every turn, which is cheaper than a branch that cannot be predicted.
        target, at, last = words[column], np.uint64(first), np.uint64(words.shape[1] - 1)
        filling = target[at >> _SIX]
        for word in range(mask.size):
            place, offset = at >> _SIX, at & _LAST
            if place > last:
                break
            filling |= packed[word] << offset
            target[place] = filling
            at += np.uint64(popcount(mask[word]))
            filling = packed[word] >> np.uint64(1) >> (_LAST - offset) if at >> _SIX > place else filling
        if at >> _SIX <= last:
            target[at >> _SIX] = filling
