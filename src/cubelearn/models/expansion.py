"""The exact spectrum of a list, tree or rule sum, read from its structure.

Each is a weighted sum of conjunctions. A conjunction of k literals has the coefficient ±2^-k on every subset of its
variables and no other, so a coefficient of the sum is a short signed sum, however many variables there are.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cubelearn.arrays import Floats, Ints
from cubelearn.errors import InputError
from cubelearn.models.spectrum import Spectrum
from cubelearn.models.terms import stack_terms

Literals: TypeAlias = Iterable[tuple[int, bool]]
Cube: TypeAlias = dict[int, bool]

MOST_CUBES = 2**17
MOST_ENTRIES = 2**24  # Pairs of a term and a conjunction that holds it, at one degree.
ROUNDING = 1e-14


@dataclass(frozen=True)
class Subcubes:
    """A function of `n` bits as a weighted sum of conjunctions. `energy` is its mean square on the cube."""

    n: int
    cubes: tuple[Cube, ...]
    weights: Floats
    energy: float

    @classmethod
    def of_partition(cls, n: int, paths: Iterable[Literals], values: ArrayLike) -> Self:
        """Expand a function that has one value on each of some disjoint conjunctions, such as a tree's leaves."""
        cubes, weights = _satisfiable(paths, values)
        return cls(n, cubes, weights, float(_volumes(cubes) @ weights**2))

    @classmethod
    def of_sum(cls, n: int, rules: Iterable[Literals], weights: ArrayLike, constant: float = 0.0) -> Self:
        """Expand `constant` plus the weight of every rule that holds."""
        cubes, kept = _satisfiable([(), *rules], np.append(constant, weights))
        return cls(n, cubes, kept, _mean_square(cubes, kept))

    @classmethod
    def of_list(cls, n: int, rules: Iterable[Literals], values: ArrayLike) -> Self:
        """Expand a list: the value of the first rule that holds, or else the last of `values`."""
        fired: list[tuple[Cube, int, float]] = []
        unclaimed: list[tuple[Cube, int]] = [({}, 1)]
        for literals, value in zip([*rules, ()], np.asarray(values, float).tolist(), strict=True):
            if (rule := _joined({}, literals)) is not None:
                fired += [
                    (both, sign, value) for cube, sign in unclaimed if (both := _joined(cube, rule.items())) is not None
                ]
                unclaimed = [(part, sign * side) for cube, sign in unclaimed for part, side in _without(cube, rule)]
            if len(fired) + len(unclaimed) > MOST_CUBES:
                raise InputError(
                    f"Expanding this list takes more than {MOST_CUBES:,} conjunctions: each rule of several "
                    "conditions can double their number. Expand a shorter list."
                )
        cubes, signs, heights = zip(*fired, strict=True)
        weights = np.multiply(signs, heights)
        # The square of a list is the same list with its values squared.
        return cls(n, cubes, weights, float(_volumes(cubes) @ (weights * heights)))

    def coefficient(self, term: Iterable[int]) -> float:
        """Give a(S), the mean over the cube of the function times the parity of the variables in `term`."""
        variables = set(term)
        if not all(0 <= variable < self.n for variable in variables):
            raise InputError(f"The term {sorted(variables)} has a variable outside 0 to {self.n - 1}.")
        return float(
            sum(
                weight * 0.5 ** len(cube) * (-1) ** sum(cube[variable] for variable in variables)
                for cube, weight in zip(self.cubes, self.weights, strict=True)
                if variables <= cube.keys()
            )
        )

    def to_spectrum(self, tolerance: float = 0.0) -> Spectrum:
        """Give the leading terms, exactly. The squares of those left out add up to at most `tolerance`."""
        if not tolerance >= 0:
            raise InputError(f"tolerance is an energy, so it must be at least 0, not {tolerance}.")
        shares = np.abs(self.weights) * _volumes(self.cubes)
        smallest = shares[shares > 0].min(initial=np.inf)
        floor = np.sqrt(tolerance)
        while True:
            terms, coefficients = self._terms_above(floor)
            left_out = 0.0 if floor <= smallest else self.energy - coefficients @ coefficients
            if left_out <= tolerance:
                break
            floor /= 2
        order = np.argsort(np.abs(coefficients), kind="stable")
        kept = np.sort(order[left_out + np.cumsum(coefficients[order] ** 2) > tolerance])
        return Spectrum.from_terms(self.n, terms[kept], coefficients[kept])

    def _terms_above(self, floor: float) -> tuple[Ints, Floats]:
        """Find, among others, every term with |a(S)| >= floor.

        The sum of |share| over the conjunctions that hold S bounds the coefficients of S and of all its supersets,
        so terms grow one variable at a time, as frequent item sets do.
        """
        lengths = np.array([len(cube) for cube in self.cubes], np.int64)
        ends = np.cumsum(lengths)
        shares = self.weights * _volumes(self.cubes)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        variables = np.array([variable for cube in self.cubes for variable in cube], np.int64)
        signs = np.array([1 - 2 * value for cube in self.cubes for value in cube.values()], np.int64)
        # With the lightest variables first, a term that survives has few extensions that fail.
        order = np.lexsort((variables, np.bincount(variables, np.abs(shares[owners]))[variables], owners))
        variables, signs = variables[order], signs[order]

        terms = np.zeros((1, 0), np.int32)
        found = [(terms, shares.sum(keepdims=True))]
        term, position, end = np.zeros(len(ends), np.int64), ends - lengths, ends
        while total := int((counts := end - position).sum()):
            if total > MOST_ENTRIES:
                raise InputError(
                    f"This spectrum is too large to list: degree {len(found)} alone needs {total:,} entries, and the "
                    f"limit is {MOST_ENTRIES:,}. Give a larger tolerance, or ask for single coefficients."
                )
            parent = np.repeat(np.arange(len(counts)), counts)
            position = np.arange(total) + (end - np.cumsum(counts))[parent]
            shares = shares[parent] * signs[position]
            keys, term = np.unique(term[parent] * self.n + variables[position], return_inverse=True)
            terms = np.column_stack([terms[keys // self.n], (keys % self.n).astype(np.int32)])
            bounds, sums = np.bincount(term, np.abs(shares)), np.bincount(term, shares)
            alive = (bounds >= floor) & (bounds > 0)
            real = alive & (np.abs(sums) > ROUNDING * bounds)
            found.append((terms[real], sums[real]))
            keep = alive[term]
            term, shares, position, end = term[keep], shares[keep], position[keep] + 1, end[parent][keep]
        return stack_terms(*(rows for rows, _ in found)), np.concatenate([sums for _, sums in found])


def _joined(cube: Cube, literals: Literals) -> Cube | None:
    """Conjoin, or give None if nothing satisfies both."""
    both = dict(cube)
    for variable, value in literals:
        if both.setdefault(int(variable), bool(value)) != bool(value):
            return None
    return both


def _without(cube: Cube, rule: Cube) -> list[tuple[Cube, int]]:
    """Write `cube and not rule` as a signed sum of at most two conjunctions."""
    both = _joined(cube, rule.items())
    if both is None:
        return [(cube, 1)]
    match list(both.keys() - cube.keys()):
        case []:
            return []
        case [variable]:
            return [(cube | {variable: not rule[variable]}, 1)]
        case _:
            return [(cube, 1), (both, -1)]


def _satisfiable(rules: Iterable[Literals], weights: ArrayLike) -> tuple[tuple[Cube, ...], Floats]:
    cubes = [_joined({}, rule) for rule in rules]
    kept = np.array([cube is not None for cube in cubes], bool)
    return tuple(cube for cube in cubes if cube is not None), np.asarray(weights, float)[kept]


def _volumes(cubes: Sequence[Cube]) -> Floats:
    return 0.5 ** np.array([len(cube) for cube in cubes], float)


def _mean_square(cubes: Sequence[Cube], weights: Floats) -> float:
    """Add, over all pairs of conjunctions, their weights times the volume of their intersection."""
    columns = {variable: column for column, variable in enumerate(set().union(*cubes))}
    signs = np.zeros((len(cubes), len(columns)))
    for row, cube in zip(signs, cubes, strict=True):
        row[[columns[variable] for variable in cube]] = [1 - 2 * value for value in cube.values()]
    used = np.abs(signs)
    lengths = used.sum(axis=1)
    total = 0.0
    for row, weight, length in zip(signs, weights, lengths, strict=True):
        shared = used @ np.abs(row)
        total += weight * (weights * (signs @ row == shared)) @ 0.5 ** (length + lengths - shared)
    return float(total)
