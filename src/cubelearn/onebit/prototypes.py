"""One vertex for each class, and the three rules that learn them. Each rule is the state that it keeps.

`learn` gives a new state and leaves the old one as it is. Its `passes` matter only to a rule that learns by trial.
"""

from typing import Literal, Self, TypeAlias

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix
from cubelearn.bits.hashing import mix, uniforms
from cubelearn.bits.jit import kernel, popcount
from cubelearn.bits.packing import all_rows, pack, unpack
from cubelearn.onebit.batch import Batch
from cubelearn.onebit.coins import biased_coins, coins, uniform
from cubelearn.onebit.counters import counters_at, step_counters
from cubelearn.onebit.system import distance

Rule: TypeAlias = Literal["mistakes", "majority", "harmonic"]

_DIGITS = 8
# A row is a mistake until its class is nearer than any other by this share of the bits.
_LEAD = 0.045
# The chance that a counter moves: at a mistake in a single pass, and from the first to the last of many passes.
_CHANCE, _CHANCES = 0.25, (0.5, 0.5, 0.25, 0.25, 0.125)
# Words of coins that a pass tosses. Each move takes a random run of them, which is far cheaper than new ones.
_TOSSES = 2048


class Harmonic(Struct, frozen=True, tag="harmonic", forbid_unknown_fields=True):
    """Harmonic update on each class's rows: the weights themselves, and how much each class has been seen."""

    weights: Words
    totals: Floats

    @classmethod
    def start(cls, classes: int, bits: int, seed: int) -> Self:
        """Give the state before any row."""
        return cls(_random_weights(classes, bits, seed), np.zeros(classes))

    def suits(self, classes: int, bits: int) -> bool:
        """Say whether the state has the shapes that `start` gives."""
        return self.weights.shape == (classes, all_rows(bits).size) and self.totals.shape == (classes,)

    def learn(self, batch: Batch, bits: int, passes: int, seed: int) -> "Harmonic":
        """Make each weight a copy from one of its class's rows so far, chosen in proportion to their weights."""
        ones, added = _class_sums(batch, len(self.totals), bits)
        totals = self.totals + added
        ones += unpack(self.weights, bits) * self.totals[:, None]
        drawn = uniforms(np.arange(ones.size), seed).reshape(ones.shape) * totals[:, None] < ones
        return Harmonic(np.where(added[:, None] > 0, pack(drawn), self.weights), totals)


class Majority(Struct, frozen=True, tag="majority", forbid_unknown_fields=True):
    """Majority rule on each class's rows: the sum of their codes."""

    sums: Floats

    @classmethod
    def start(cls, classes: int, bits: int, seed: int) -> Self:
        """Give the state before any row."""
        return cls(np.zeros((classes, bits)))

    @property
    def weights(self) -> Words:
        """The packed signs, classes by words."""
        return pack(self.sums >= 0)

    def suits(self, classes: int, bits: int) -> bool:
        """Say whether the state has the shapes that `start` gives."""
        return self.sums.shape == (classes, bits)

    def learn(self, batch: Batch, bits: int, passes: int, seed: int) -> "Majority":
        """Add the rows."""
        ones, added = _class_sums(batch, len(self.sums), bits)
        return Majority(self.sums + 2 * ones - added[:, None])


class Mistakes(Struct, frozen=True, tag="mistakes", forbid_unknown_fields=True):
    """The mistake-driven rule: a hidden counter behind each weight, and the number and weight of the rows so far.

    The counters are classes by words by digits.
    """

    counters: Words
    rows: int = 0
    total: float = 0.0

    @classmethod
    def start(cls, classes: int, bits: int, seed: int) -> Self:
        """Give the state before any row. All classes start alike, so that none is favoured."""
        levels = unpack(_random_weights(1, bits, seed), bits) - 1
        return cls(np.tile(counters_at(levels[0], _DIGITS).T, (classes, 1, 1)))

    @property
    def weights(self) -> Words:
        """The packed signs, classes by words."""
        return self.counters[..., -1].copy()

    def suits(self, classes: int, bits: int) -> bool:
        """Say whether the state has the shapes that `start` gives."""
        return self.counters.shape == (classes, all_rows(bits).size, _DIGITS) and self.rows >= 0 and self.total >= 0

    def learn(self, batch: Batch, bits: int, passes: int, seed: int) -> "Mistakes":
        """Pass over the rows, shuffled, each drawn as often as its weight holds the mean weight."""
        if not len(batch):
            return self
        planes, every = self.counters.swapaxes(1, 2).copy(), all_rows(bits)
        rows, total = self.rows + len(batch), self.total + batch.weights.sum()
        ends = np.concatenate([[0], np.cumsum(batch.weights * (rows / total))])
        for number, key in enumerate(mix(np.arange(passes), seed)):
            draws = np.repeat(np.arange(len(batch)), np.diff(np.floor(ends + uniforms(key))).astype(np.int64))
            draws = draws[np.argsort(mix(np.arange(draws.size), int(key)))]
            chance = _CHANCES[number * len(_CHANCES) // passes] if passes >= len(_CHANCES) else _CHANCE
            _correct(batch.codes, batch.labels, draws, planes, every, _LEAD * bits, chance, key)
        return Mistakes(planes.swapaxes(1, 2).copy(), rows, float(total))


Prototypes: TypeAlias = Mistakes | Majority | Harmonic
RULES: dict[str, type[Prototypes]] = {"mistakes": Mistakes, "majority": Majority, "harmonic": Harmonic}


def margins(codes: Words, weights: Words, bits: int, slope: float = 1.0, intercepts: Floats | None = None) -> Floats:
    """Give slope·⟨w, u⟩ + intercept for every code and class."""
    out = np.empty((len(codes), len(weights)))
    shifts = np.zeros(len(weights)) if intercepts is None else np.array(intercepts)
    _margins(codes, np.array(weights), bits, float(slope), shifts, out)
    return out


def _random_weights(classes: int, bits: int, seed: int) -> Words:
    every = all_rows(bits)
    return mix(np.arange(classes * every.size), seed).reshape(classes, -1) & every


def _class_sums(batch: Batch, classes: int, bits: int) -> tuple[Floats, Floats]:
    """Give the weight of each class's rows that set each bit, and of all its rows."""
    members = (batch[batch.labels == label] for label in range(classes))
    ones = np.array([BitMatrix(rows.codes, bits).dot(rows.weights) for rows in members])
    return ones, np.bincount(batch.labels, batch.weights, classes).astype(np.float64)


@kernel
def _margins(codes: Words, weights: Words, bits: int, slope: float, intercepts: Floats, out: Floats) -> None:
    """Four rows share each load of a weight. Past the end, the last row stands in."""
    last = codes.shape[0] - 1
    for row in range(0, codes.shape[0], 4):
        r0, r1 = np.uint64(row), np.uint64(min(row + 1, last))
        r2, r3 = np.uint64(min(row + 2, last)), np.uint64(min(row + 3, last))
        for label in range(weights.shape[0]):
            d0 = d1 = d2 = d3 = 0
            for word in range(codes.shape[1]):
                weight = weights[label, word]
                d0 += popcount(codes[r0, word] ^ weight)
                d1 += popcount(codes[r1, word] ^ weight)
                d2 += popcount(codes[r2, word] ^ weight)
                d3 += popcount(codes[r3, word] ^ weight)
            out[r0, label] = slope * (bits - 2 * d0) + intercepts[label]
            out[r1, label] = slope * (bits - 2 * d1) + intercepts[label]
            out[r2, label] = slope * (bits - 2 * d2) + intercepts[label]
            out[r3, label] = slope * (bits - 2 * d3) + intercepts[label]


@kernel
def _correct(
    codes: Words, labels: Ints, draws: Ints, planes: Words, every: Words, lead: float, chance: float, key: np.uint64
) -> None:
    """At each mistake, move the counters of the row's class towards it, and those of its best rival away."""
    classes, digits, width = planes.shape
    tosses, up, moved = np.empty(_TOSSES + width, np.uint64), np.empty_like(every), np.empty_like(every)
    for at in range(tosses.size):
        tosses[at] = biased_coins(coins(~key, at), chance)
    rows = planes.reshape(classes * digits, width)
    for draw in range(draws.size):
        code, label = codes[draws[draw]], labels[draws[draw]]
        rival, nearest = label, 64 * width + 1
        for turn in range(1, classes):
            other = (label + turn) % classes
            apart = distance(rows, (other + 1) * digits - 1, code)
            if apart < nearest:
                rival, nearest = other, apart
        if nearest - distance(rows, (label + 1) * digits - 1, code) < lead:
            for away in range(2):
                run = tosses[int(uniform(key, 2 * draw + away) * _TOSSES) :]
                for word in range(width):
                    up[word], moved[word] = ~code[word] if away else code[word], run[word] & every[word]
                step_counters(planes[rival if away else label], up, moved)
