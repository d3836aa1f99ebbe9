"""Exhaustive scans for pairs and triples that leave no trace in lower degrees, and so have no parent to grow from."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb, log, prod

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import BitMatrix, Block, Sample
from cubelearn.bits.products import add_counts
from cubelearn.bits.threads import thread_map
from cubelearn.models.terms import stack_terms, tidy
from cubelearn.pursuit.pool import Fit
from cubelearn.pursuit.predictor import Predictor
from cubelearn.pursuit.space import Space

# Words of popcount that a scan may spend, if no residual were small. Rows are thinned to fit, down to the least.
# Fewer rows allow no more terms, since scoring a term then costs more than counting it.
_WORK = {2: 4e10, 3: 8e8}
_LEAST_ROWS = 2000
_TILE = 512
_MOST_REPEATS = 5
_MOST_FOUND = 64


def scan(sample: Sample[Block], space: Space, fit: Fit, degree: int) -> tuple[Ints, Floats]:
    """Give the terms of degree 2 or 3 that are significant among all of that degree, with their squared z-scores."""
    variables = _representatives(space, fit.weight, degree)
    count = comb(len(variables), degree)
    rows = int(64 * _WORK[degree] / max(count, 1))
    if not count or degree > space.max_degree or rows < _LEAST_ROWS:
        return np.empty((0, degree), np.int32), np.empty(0)
    thinned = sample.thin(min(rows, 1 << 20))
    found = thinned.sum(_scan, fit.predictor, variables, degree, getattr(sample, "n_jobs", 1))
    terms = stack_terms(*(terms for terms, _ in found))
    surprise = np.concatenate([surprise for _, surprise in found])
    allowed = np.ones(len(terms), bool)
    for place in range(1, degree):
        allowed &= space.joinable(terms[:, :place])[np.arange(len(terms)), terms[:, place]]
    return tidy(terms[allowed]), surprise[allowed] * (sample.rows / thinned.rows)


def _representatives(space: Space, rows: float, degree: int) -> Ints:
    """Pick the variables to scan: those common enough for a product to have rows, and few of any one column."""
    order = np.lexsort((-space.spreads * space.nudges[:-1], space.columns))
    place = np.arange(space.size) - np.searchsorted(space.columns[order], space.columns[order])
    chosen = order[(place < (4 if degree == 2 else 1)) & (rows * space.spreads[order] ** degree > 0.4)]
    return np.sort(chosen)


def _scan(
    block: Block, predictor: Predictor, variables: Ints, degree: int, n_jobs: int | None
) -> list[tuple[Ints, Floats]]:
    weights = block.weight
    if weights is not None and weights.sum() < _MOST_REPEATS * block.rows and (weights == np.rint(weights)).all():
        block = replace(block, weight=None).repeat(weights.astype(np.int64))  # Rounding then treats both forms alike.
    scanner = Scanner(block.bits.take(variables), predictor.residuals(block), 2 * log(comb(len(variables), degree)) + 2)
    found = scanner.pairs(n_jobs) if degree == 2 else scanner.triples(n_jobs)
    terms, surprise = zip(*found, strict=True)
    best = np.argsort(-np.concatenate(surprise))[:_MOST_FOUND]
    return [(variables[np.concatenate(terms)[best]].astype(np.int32), np.concatenate(surprise)[best])]


class Scanner:
    """Centred products of variables against a residual, as z-scores that take the variables to be independent."""

    def __init__(self, bits: BitMatrix, residuals: Floats, threshold: float) -> None:
        # Residuals count as -1, 0 or 1, parted at the size that suits a Gaussian. Rows of 0 then cost nothing.
        edge = 0.6 * np.sqrt(np.mean(residuals**2))
        self.up, self.down = bits.select(residuals > edge), bits.select(residuals < -edge)
        self.bits, self.threshold = bits, threshold
        self.centres = bits.counts() / bits.rows
        self.weights = 1 / np.maximum(self.centres * (1 - self.centres), 1 / bits.rows)
        self.singles = self.up.sums(None) - self.down.sums(None)
        self.total, self.energy = self.up.rows - self.down.rows, self.up.rows + self.down.rows or 1

    def pairs(self, n_jobs: int | None) -> Iterator[tuple[Ints, Floats]]:
        starts = range(0, self.bits.columns, _TILE)
        return thread_map(self._tile, ((a, b) for a in starts for b in starts if a <= b), n_jobs)

    def triples(self, n_jobs: int | None) -> Iterator[tuple[Ints, Floats]]:
        pairs = self._sums(slice(None), slice(None))
        centred = _centre(pairs, self.singles, self.singles, self.total, self.centres, self.centres)
        threads = n_jobs if self.bits.words.size > 1 << 14 else 1
        return thread_map(lambda first: self._led_by(first, pairs, centred), range(self.bits.columns - 2), threads)

    def _tile(self, corner: tuple[int, int]) -> tuple[Ints, Floats]:
        a, b = (slice(start, start + _TILE) for start in corner)
        slopes = _centre(
            self._sums(a, b), self.singles[a], self.singles[b], self.total, self.centres[a], self.centres[b]
        )
        return self._significant(slopes, a, b, [])

    def _led_by(self, first: int, pairs: Floats, centred: Floats) -> tuple[Ints, Floats]:
        rest = slice(first + 1, None)
        centres, edge = self.centres[rest], pairs[first, rest]
        slopes = _centre(self._sums(rest, rest, first), edge, edge, self.singles[first], centres, centres)
        slopes -= self.centres[first] * centred[rest, rest]
        return self._significant(slopes, rest, rest, [first])

    def _sums(self, a: slice, b: slice, within: int | None = None) -> Floats:
        """Sum the residuals over the rows set in both. Where `a` is `b`, only the upper triangle is right."""
        out = np.zeros((self.centres[a].size, self.centres[b].size))
        for side, sign in (self.up, 1.0), (self.down, -1.0):
            left = side.take(a)
            add_counts(
                left, left if a == b else side.take(b), sign, out, None if within is None else side.words[within]
            )
        return out

    def _significant(self, slopes: Floats, a: slice, b: slice, leading: list[int]) -> tuple[Ints, Floats]:
        if a == b:
            slopes[np.tri(len(slopes), dtype=bool)] = 0
        slopes *= slopes
        slopes *= self.weights[a, None] * (prod(self.weights[leading]) / self.energy)
        slopes *= self.weights[b]
        places = np.flatnonzero(slopes > self.threshold)
        best = places[(-slopes.take(places)).argsort()[:_MOST_FOUND]]
        left, right = np.divmod(best, slopes.shape[1])
        terms = np.empty((best.size, len(leading) + 2), np.int64)
        terms[:, :-2], terms[:, -2], terms[:, -1] = leading, left + a.start, right + b.start
        return terms, slopes.take(best)


def _centre(pairs: Floats, left: Floats, right: Floats, total: float, mu: Floats, nu: Floats) -> Floats:
    """Turn Σ r·a·b into Σ r·(a - μ)·(b - ν), given Σ r·a, Σ r·b and Σ r."""
    return pairs - np.array([mu, left - total * mu]).T @ np.array([right, nu])
