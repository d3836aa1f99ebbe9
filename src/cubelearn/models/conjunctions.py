"""Conjunctions of tests: what lists, trees and rule sums are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import or_
from typing import Self, TypeAlias

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Bools, Ints
from cubelearn.bits import BitMatrix
from cubelearn.tables import Condition, Encoding


class Literal(Struct, frozen=True, order=True, array_like=True):
    """A test of one column: whether any of `bits` is set must equal `value`. Several bits make a set of levels."""

    bits: tuple[int, ...]
    value: bool = True

    def __invert__(self) -> "Literal":
        return Literal(self.bits, not self.value)

    def condition(self, encoding: Encoding) -> Condition:
        """Say the test in the table's own terms."""
        either = reduce(or_, map(encoding.condition, self.bits))
        return either if self.value else ~either


Conjunction: TypeAlias = tuple[Literal, ...]
Cube: TypeAlias = list[tuple[int, bool]]
Written: TypeAlias = Mapping[int, int] | Iterable[tuple[int, int]]


def conjunction_of(written: Written) -> Conjunction:
    """Read a conjunction written as `{bit: value}` or as pairs."""
    pairs = written.items() if isinstance(written, Mapping) else written
    return tuple(Literal((int(bit),), bool(value)) for bit, value in pairs)


def conditions_of(conjunction: Conjunction, encoding: Encoding) -> tuple[Condition, ...]:
    """Merge the tests of each column into one condition, so that two thresholds read as a range."""
    merged: dict[int, Condition] = {}
    for literal in conjunction:
        column, condition = int(encoding.bit_columns[literal.bits[0]]), literal.condition(encoding)
        merged[column] = merged[column] & condition if column in merged else condition
    return tuple(merged.values())


def cubes_of(conjunction: Conjunction) -> list[Cube]:
    """Write a conjunction as disjoint conjunctions of single bits. There is one unless it tests for a set of levels."""
    choices = []
    for literal in conjunction:
        unset = [(bit, False) for bit in literal.bits]
        choices.append(
            [[*unset[:at], (bit, True)] for at, bit in enumerate(literal.bits)] if literal.value else [unset]
        )
    return [[pair for part in parts for pair in part] for parts in product(*choices)]


def padded(lists: Sequence[Sequence[int]]) -> Ints:
    """Lay lists of numbers out as rows, in their own order, padded with -1."""
    width = max(map(len, lists), default=0)
    return np.array([[*row, *[-1] * (width - len(row))] for row in lists], np.int32).reshape(len(lists), width)


@dataclass(frozen=True)
class Matcher:
    """Conjunctions laid out as arrays, to find the rows in which each holds.

    Attributes:
        sets: The bits of each distinct test, or None if every test has one bit.
        terms: For each conjunction, those single bits, or else the places of its tests in `sets`.
        wanted: Shaped like `terms`: the value of the bit, or whether none of the set may be set.
    """

    sets: Ints | None
    terms: Ints
    wanted: Bools

    @classmethod
    def of(cls, conjunctions: Sequence[Conjunction]) -> Self:
        """Lay some conjunctions out."""
        places: dict[tuple[int, ...], int] = {}
        terms = padded([[places.setdefault(test.bits, len(places)) for test in tests] for tests in conjunctions])
        sets, values = padded(list(places)), padded([[test.value for test in tests] for tests in conjunctions])
        if sets.shape[1] > 1:
            return cls(sets, terms, values == 0)
        return cls(None, np.append(sets, np.int32(-1))[terms], values == 1)

    def holds(self, bits: BitMatrix) -> BitMatrix:
        """Give a column for each conjunction, set in the rows that satisfy it."""
        tests = bits if self.sets is None else bits.conjunctions(self.sets, False)
        return tests.conjunctions(self.terms, self.wanted)

    def first(self, bits: BitMatrix) -> BitMatrix:
        """As `holds`, but each row is set only for the first conjunction that it satisfies."""
        return first_only(self.holds(bits))


def first_only(holds: BitMatrix) -> BitMatrix:
    """Keep, in each row, only the first bit that is set."""
    words = np.bitwise_or.accumulate(holds.words)
    words[1:] = words[1:] ^ words[:-1]
    return BitMatrix(words, holds.rows)
