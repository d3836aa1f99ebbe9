"""Exact sums of row values over every column of a bit matrix, within any subset of the rows.

Neighbouring columns are bundled so that a row's bits in a bundle make one of at most 256 patterns. A row then costs
one addition for each bundle, and a short list of additions turns the patterns' sums into the columns'. A mask
that is much like an earlier one costs only the rows in which the two differ.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.jit import kernel, popcount, trailing_zeros
from cubelearn.bits.packing import width_for

_PATTERNS = 256
_SKETCH = 8  # The words of a mask, evenly spaced, by which the likest earlier one is found.
_MOST_REMEMBERED = 1024  # Masks, and bytes for them and their sums:
_MEMORY = 1 << 24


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
        budget = max(48, bits.rows // 48)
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

        The extra last column is set in every row.
        """
        return Ledger(self, values, len(masks)).sums(masks)


class Ledger:
    """The sums of fixed values within one mask after another. It remembers the latest, to start from the likest."""

    def __init__(self, bundles: Bundles, values: Floats, room: int | None = None) -> None:
        words, shape = width_for(len(values)), (bundles.columns + 1, values.shape[1])
        if room is None:  # Looking through the masks must cost much less than summing one afresh.
            afresh = bundles.codes.size // 8 + len(bundles.additions)
            room = min(_MOST_REMEMBERED, afresh // _SKETCH, _MEMORY // (8 * (words + shape[0] * shape[1])))
        room = max(room, 1)
        masks, sketches = np.empty((room, words), np.uint64), np.empty((min(_SKETCH, words), room), np.uint64)
        self._known, self._seen = (masks, sketches, np.empty((room, shape[0] * shape[1]))), 0
        self._bundles, self._values = bundles, values

    def sums(self, masks: Words) -> Floats:
        """As `Bundles.sums`."""
        own, out = self._bundles, np.zeros((len(masks), self._known[2].shape[1]))
        layout = own.codes, own.offsets, own.additions
        self._seen = _sum_masks(layout, self._values, self._known, self._seen, np.ascontiguousarray(masks), out)
        return out.reshape(len(masks), own.columns + 1, self._values.shape[1])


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
def _sum_masks(layout: Any, values: Floats, known: Any, seen: int, masks: Words, out: Floats) -> int:
    """Fill `out`, which starts at zero, and give the number of masks `seen` by then.

    Each new mask, with its sketch and its sums, takes the place of the oldest in `known`.
    """
    earlier, sketches, tables = known
    slots, changed = np.empty(2 * np.int64(layout[1][-1])), np.empty(masks.shape[1], np.uint64)
    distances, stride = np.empty(len(tables), np.uint64), masks.shape[1] // len(sketches)
    for at in range(len(masks)):
        mask, sums, afresh = masks[at], out[at], 0
        for word in range(mask.size):
            afresh += popcount(mask[word])
        if not afresh:
            continue
        count, least = min(seen, len(tables)), ~np.uint64(0)
        for other in range(count):
            distances[other] = other  # The distance goes in the upper half, so that the least names its mask.
        for word in range(len(sketches)):
            bits, others = mask[stride * word], sketches[word]
            for other in range(count):
                distances[other] += np.uint64(popcount(bits ^ others[other]) << 32)
        for other in range(count):
            least = min(least, distances[other])
        likest, differing = np.int64(least) & 0xFFFFFFFF if count else 0, 0
        for word in range(mask.size):
            changed[word] = mask[word] ^ earlier[likest, word]
            differing += popcount(changed[word])
        if reused := count > 0 and differing < afresh:
            for cell in range(sums.size):
                sums[cell] = tables[likest, cell]
            if not differing:
                continue
        _add_rows(layout, values, changed if reused else mask, mask, slots, sums)
        place, seen = seen % len(tables), seen + 1
        for cell in range(sums.size):
            tables[place, cell] = sums[cell]
        for word in range(mask.size):
            earlier[place, word] = mask[word]
        for word in range(len(sketches)):
            sketches[word, place] = mask[stride * word]
    return seen


@kernel
def _add_rows(layout: Any, values: Floats, rows: Words, adding: Words, slots: Floats, table: Floats) -> None:
    """Add to a flat table those of `rows` that are in `adding`, and take the others off it.

    The values go two at a time, which keeps them in registers. An odd one out is paired with zero.
    """
    codes, offsets, additions = layout
    one, two, width = np.uint64(1), np.uint64(2), values.shape[1]
    for first in range(0, width, 2):
        second = first + (first + 1 < width)
        for slot in range(slots.size):
            slots[slot] = 0.0
        for word in range(rows.size):
            bits = rows[word]
            while bits:
                bit = np.uint64(trailing_zeros(bits))
                row, sign = np.uint64(64 * word) + bit, 2.0 * (adding[word] >> bit & one) - 1.0
                a, b = sign * values[row, first], sign * (second - first) * values[row, second]
                for bundle in range(codes.shape[1]):
                    at = two * np.uint64(offsets[bundle] + codes[row, bundle])
                    slots[at] += a
                    slots[at + one] += b
                bits &= bits - one
        for step in range(additions.shape[0]):
            into, source = two * additions[step, 0], two * additions[step, 1]
            slots[into] += slots[source]
            slots[into + one] += slots[source + one]
        for column in range(table.size // width):
            table[width * column + first] += slots[2 * column]
            table[width * column + second] += slots[2 * column + 1]
