"""Exact sums of row values over every column of a bit matrix, within any subset of the rows.

Neighbouring columns are bundled so that a row's bits in a bundle make one of at most 256 patterns. A row then costs
one addition for each bundle, and a short list of additions turns the patterns' sums into the columns'.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.jit import kernel, popcount, trailing_zeros

_PATTERNS = 256


@dataclass(frozen=True)
class Bundles:
    """A bit matrix as patterns. Sums are kept in slots: one for each column, one for the total, then the patterns.

    Attributes:
        codes: Each row's pattern in each bundle.
        offsets: The slot of each bundle's first pattern, and last the number of slots.
        additions: Pairs of slots, in order: the second is added to the first.
    """

    columns: int
    codes: Ints
    offsets: Ints
    additions: Ints

    @classmethod
    def of(cls, bits: BitMatrix) -> Self:
        """Bundle the columns. A bundle ends once its additions would cost as much as a pass over a few of the rows."""
        budget = max(48, bits.rows // 12)
        scratch = np.empty((budget + 4 * _PATTERNS, 2), np.uint32)
        codes: list[Ints] = []
        offsets = [bits.columns + 1]
        # Made last to first. Once all its patterns are merged, a bundle's first holds the total.
        additions = [np.array([[bits.columns, offsets[0]]], np.uint32)]
        column = 0
        while column < bits.columns or not codes:
            codes.append(np.zeros(bits.rows, np.uint8))
            column, patterns, count = _bundle(bits.words, column, offsets[-1], budget, codes[-1], scratch)
            offsets.append(offsets[-1] + patterns)
            additions.append(scratch[:count].copy())
        rows = np.ascontiguousarray(np.array(codes).T)
        return cls(bits.columns, rows, np.array(offsets, np.uint32), np.concatenate(additions)[::-1].copy())

    def sums(self, masks: Words, values: Floats) -> Floats:
        """Sum `values` (rows, k) over the rows set in a mask and in a column, as (masks, columns + 1, k).

        The extra last column is set in every row. If the first mask holds all the rows, no other costs more than half.
        """
        out = np.zeros((len(masks), self.columns + 1, values.shape[1]))
        _add_rows(self.codes, self.offsets, self.additions, np.ascontiguousarray(masks), values, out)
        return out


@kernel
def _bundle(words: Words, column: int, offset: int, budget: int, codes: Any, additions: Ints) -> tuple[int, int, int]:
    """Split the patterns by one column after another. Give the next column, the patterns and the additions made."""
    sizes, ones = np.zeros(_PATTERNS, np.int64), np.zeros(_PATTERNS, np.int64)
    moved = np.zeros(_PATTERNS, np.uint8)
    sizes[0] = codes.size
    patterns, count = 1, 0
    while column < words.shape[0] and count < budget:
        for code in range(patterns):
            ones[code] = 0
        for word in range(words.shape[1]):
            bits = words[column, word]
            while bits:
                ones[codes[np.uint64(64 * word + trailing_zeros(bits))]] += 1
                bits &= bits - np.uint64(1)
        splits = 0
        for code in range(patterns):
            splits += 0 < ones[code] < sizes[code]
        if patterns + splits > _PATTERNS or (count > 0 and count + 2 * splits > budget):
            break
        for code in range(patterns):
            moved[code] = code
            if 0 < ones[code] < sizes[code]:
                moved[code] = patterns
                sizes[patterns] = ones[code]
                sizes[code] -= ones[code]
                additions[count, 0], additions[count, 1] = offset + code, offset + patterns
                patterns += 1
                count += 1
            if ones[code]:
                additions[count, 0], additions[count, 1] = column, offset + moved[code]
                count += 1
        for word in range(words.shape[1]):
            bits = words[column, word]
            while bits:
                row = np.uint64(64 * word + trailing_zeros(bits))
                codes[row] = moved[codes[row]]
                bits &= bits - np.uint64(1)
        column += 1
    return column, patterns, count


@kernel
def _add_rows(codes: Ints, offsets: Ints, additions: Ints, masks: Words, values: Floats, out: Floats) -> None:
    """Take the values two at a time, which keeps them in registers. An odd one out is paired with itself."""
    slots = np.empty(2 * offsets[-1])
    one, two = np.uint64(1), np.uint64(2)
    first_is_full = False
    for mask in range(masks.shape[0]):
        present = 0
        for word in range(masks.shape[1]):
            present += popcount(masks[mask, word])
        by_subtraction = first_is_full and 2 * present > codes.shape[0]
        first_is_full |= mask == 0 and present == codes.shape[0]
        for first in range(0, values.shape[1] if present else 0, 2):
            second = min(first + 1, values.shape[1] - 1)
            for slot in range(slots.size):
                slots[slot] = 0.0
            for word in range(masks.shape[1]):
                bits = masks[mask, word] ^ masks[0, word] if by_subtraction else masks[mask, word]
                while bits:
                    row = np.uint64(64 * word + trailing_zeros(bits))
                    a, b = values[row, first], values[row, second]
                    for bundle in range(codes.shape[1]):
                        at = two * np.uint64(offsets[bundle] + codes[row, bundle])
                        slots[at] += a
                        slots[at + one] += b
                    bits &= bits - one
            for step in range(additions.shape[0]):
                into, source = two * additions[step, 0], two * additions[step, 1]
                slots[into] += slots[source]
                slots[into + one] += slots[source + one]
            for column in range(out.shape[1]):
                a, b = slots[2 * column], slots[2 * column + 1]
                if by_subtraction:
                    a, b = out[0, column, first] - a, out[0, column, second] - b
                out[mask, column, first], out[mask, column, second] = a, b
