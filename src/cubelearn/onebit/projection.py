"""From a table's bits to a vertex of a large cube, by the signs of random projections.

Saved models regenerate the projection from its seed. It uses only SplitMix64 and whole numbers, and must never change.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.hashing import mix
from cubelearn.bits.jit import kernel, popcount, trailing_zeros
from cubelearn.bits.packing import all_rows, width_for
from cubelearn.tables import Encoding

MAX_BITS = 2**16
_FRACTION = 256
_WORDS_AT_ONCE = 2**26


class Projection(Struct, frozen=True, forbid_unknown_fields=True):
    """What a seed cannot give. A *feature* is the rank of an ordered column's cell, or any other single bit.

    Attributes:
        bits: The number of hyperplanes.
        centre: Each feature's mean, in 256ths.
        reach: How far from the centre a hyperplane may pass, in 256ths. Without it every output would be odd.
    """

    bits: int
    seed: int
    centre: Ints
    reach: int

    def __post_init__(self) -> None:
        sound = 0 < self.bits <= MAX_BITS and 0 <= self.seed < 2**64 and 0 <= self.reach < 2**31
        if not sound or self.centre.ndim != 1:
            raise ValueError("the projection's sizes are out of range")

    @classmethod
    def around(cls, means: Floats, encoding: Encoding, bits: int, seed: int) -> Self:
        """Centre a projection on rows whose bits have these means."""
        features, scales = feature_layout(encoding)
        below = np.arange(features.size) - np.searchsorted(features, features)
        centre = np.bincount(features, scales * means)
        squares = np.bincount(features, scales**2 * (2 * below + 1) * means)  # The bits of one feature are nested.
        spread = np.sqrt(max(0.0, (squares - centre**2).sum()))
        return cls(bits, seed, np.rint(_FRACTION * centre + 1e-6).astype(np.int32), int(_FRACTION * spread))


def feature_layout(encoding: Encoding) -> tuple[Ints, Ints]:
    """Give each bit's feature, and its scale: a power of two that gives a flag about the range of a 16-cell number."""
    opens, scales = np.ones(encoding.width, bool), np.full(encoding.width, 8)
    for column, start in zip(encoding.columns, encoding.starts, strict=False):
        if column.ordered:
            opens[start + 1 : start + column.size - 1] = False
            scales[start : start + column.size - 1] = 8 >> sum(column.size > size for size in (2, 5, 11))
    return np.cumsum(opens) - 1, scales


@dataclass(frozen=True, eq=False)
class Projector:
    """A projection, regenerated and laid out for popcounts.

    Attributes:
        places: Where each input bit goes in a packed row. A packed word holds bits of one scale only.
        scales: Each word's scale.
        signs: Words by hyperplanes, set where the sign is +1.
        cuts: An output is +1 where the signed sum exceeds this.
    """

    places: Ints
    scales: Ints
    signs: Words
    cuts: Ints

    @classmethod
    def of(cls, projection: Projection, encoding: Encoding) -> Self:
        """Draw one sign for each feature and hyperplane, and an offset for each hyperplane."""
        features, scales = feature_layout(encoding)
        bits, centre = projection.bits, projection.centre.astype(np.int64)
        sign_seed, offset_seed = map(int, mix([0, 1], projection.seed))
        words = mix(np.arange(centre.size * width_for(bits)), sign_seed).reshape(centre.size, width_for(bits))
        signs = BitMatrix(words & all_rows(bits), bits)
        offsets = (mix(np.arange(bits), offset_seed) % np.uint64(2 * projection.reach + 1)).astype(np.int64)
        cuts = (2 * signs.dot(centre).astype(np.int64) - centre.sum() + offsets - projection.reach) // _FRACTION
        places = np.empty(scales.size, np.int64)
        word_scales: list[int] = []
        for scale in (1, 2, 4, 8):
            group = np.flatnonzero(scales == scale)
            places[group] = 64 * len(word_scales) + np.arange(group.size)
            word_scales += [scale] * width_for(group.size)
        by_plane = _by_rows(signs.words[features], bits, places, len(word_scales))
        return cls(places, np.array(word_scales, np.int64), by_plane.T.copy(), cuts)

    def __call__(self, bits: BitMatrix) -> Words:
        """Project every row, into the words of `Vertices`."""
        codes = np.zeros((bits.rows, width_for(self.cuts.size)), np.uint64)
        first = 0
        for chunk in bits.chunks(_WORDS_AT_ONCE // max(1, self.signs.size)):
            rows = _by_rows(chunk.words, chunk.rows, self.places, self.scales.size)
            _project(rows, self.scales, self.signs, self.cuts, codes[first : first + chunk.rows])
            first += chunk.rows
        return codes


@kernel
def _by_rows(words: Words, rows: int, places: Ints, width: int) -> Words:
    """Pack each row's bits into `width` words, with each column's at its place."""
    out = np.zeros((rows, width), np.uint64)
    for first in range(0, rows, 64):
        for column in range(words.shape[0]):
            bits, place = words[column, first >> 6], places[column]
            while bits:
                out[first + trailing_zeros(bits), place >> 6] |= np.uint64(1) << np.uint64(place & 63)
                bits &= bits - np.uint64(1)
    return out


@kernel
def _project(rows: Words, scales: Ints, signs: Words, cuts: Ints, codes: Words) -> None:
    sums = np.zeros(64 * codes.shape[1], np.int64)
    for row in range(rows.shape[0]):
        total = 0
        for word in range(rows.shape[1]):
            total += scales[word] * popcount(rows[row, word])
        for plane in range(cuts.size):
            sums[plane] = -total - cuts[plane]
        for word in range(rows.shape[1]):
            bits, twice = rows[row, word], np.uint32(2 * scales[word])
            if bits:
                for plane in range(cuts.size):
                    sums[plane] += twice * np.uint32(popcount(bits & signs[word, plane]))
        for word in range(codes.shape[1]):
            code = np.uint64(0)
            for bit in range(64):
                code |= np.uint64(sums[np.uint64(64 * word + bit)] > 0) << np.uint64(bit)
            codes[row, word] = code
