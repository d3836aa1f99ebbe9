"""A real function of n bits, as a sparse sum of parities."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import msgspec
import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import BitMatrix
from cubelearn.bits.walsh import walsh
from cubelearn.errors import InputError
from cubelearn.models import analysis, indices
from cubelearn.models.terms import (
    as_terms,
    as_tuples,
    degrees,
    merge_terms,
    stack_terms,
    substitute,
    terms_of_masks,
    tidy,
)

MAX_TABLE_BITS = 28
# Words of parities held at once while evaluating.
_WORKING_WORDS = 1 << 16


class Spectrum(msgspec.Struct, frozen=True, eq=False):
    """The function f(x) = Σ a_S · χ_S(x), where χ_S(x) = (-1)**sum(x[j] for j in S).

    Its energies, influences and indices are those of f on the whole cube, under uniform bits.

    Attributes:
        n: The number of variables.
        terms: The distinct sets S, one a row, in ascending order and padded with -1.
        coefficients: The a_S.
    """

    n: int
    terms: Ints
    coefficients: Floats

    __array_ufunc__ = None  # NumPy scalars then leave arithmetic to the methods here.

    def __post_init__(self) -> None:
        if self.terms.ndim != 2 or self.coefficients.shape != self.terms.shape[:1]:
            raise InputError("A spectrum needs one coefficient for each row of terms.")
        if self.terms.max(initial=-1) >= self.n:
            raise InputError(f"A term uses variable {self.terms.max()}, but there are only {self.n} variables.")

    @classmethod
    def from_terms(cls, n: int, terms: Ints, coefficients: Any) -> "Spectrum":
        """Make a spectrum from terms that may repeat: equal terms are added, and zeros dropped."""
        terms, totals = merge_terms(tidy(terms), np.asarray(coefficients, np.float64))
        return cls(n, terms, totals)._only(totals != 0)

    @classmethod
    def from_dict(cls, n: int, coefficients: Mapping[tuple[int, ...], float]) -> "Spectrum":
        """Make a spectrum from `{(0, 3): 0.5, ...}`. The constant is the empty tuple."""
        return cls.from_terms(n, as_terms(coefficients), list(coefficients.values()))

    @classmethod
    def from_values(cls, values: Any) -> "Spectrum":
        """Transform the 2**n values of a function. Bit j of a value's index is variable j."""
        coefficients = walsh(values)
        if not np.isfinite(coefficients[0]):
            raise InputError("The values must all be finite numbers.")
        n = coefficients.size.bit_length() - 1
        masks = np.flatnonzero(coefficients)
        masks = masks[np.argsort(np.bitwise_count(masks), kind="stable")]
        return cls(n, terms_of_masks(masks, n), coefficients[masks] / coefficients.size)

    @classmethod
    def from_mobius(cls, n: int, coefficients: Mapping[tuple[int, ...], float]) -> "Spectrum":
        """Make the spectrum of Σ m_S · Π x[j] for j in S, from `{S: m_S}`."""
        weights = np.array(list(coefficients.values()), np.float64)
        return cls.from_terms(n, *substitute(as_terms(coefficients), weights, 0.5, -0.5))

    def __call__(self, X: Any) -> Floats:
        """Evaluate on rows of bits, given as an array or a `BitMatrix`."""
        bits = BitMatrix.from_rows(X)
        if bits.columns != self.n:
            raise InputError(f"The spectrum has {self.n} variables, but the rows have {bits.columns}.")
        rows = 64 * max(8, _WORKING_WORDS // max(1, len(self)))
        odd = np.concatenate([part.parities(self.terms).dot(self.coefficients) for part in bits.chunks(rows)])
        return self.coefficients.sum() - 2 * odd

    def probability(self, X: Any) -> Floats:
        """Evaluate, and clip to [0, 1]."""
        return np.clip(self(X), 0, 1)

    def to_values(self) -> Floats:
        """Give all 2**n values, in the order that `from_values` reads."""
        if self.n > MAX_TABLE_BITS:
            raise InputError(f"A table of 2**{self.n} values is too large: the limit is 2**{MAX_TABLE_BITS}.")
        masks = np.append(1 << np.arange(self.n), 0)[self.terms].sum(axis=1)
        return walsh(np.bincount(masks, self.coefficients, 1 << self.n))

    def __len__(self) -> int:
        return len(self.coefficients)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return iter(as_tuples(self.terms))

    def items(self) -> Iterator[tuple[tuple[int, ...], float]]:
        """Yield each term with its coefficient."""
        return zip(self, self.coefficients.tolist(), strict=True)

    def __getitem__(self, term: Any) -> float:
        """Give the coefficient of a set of variables, in any order. An absent term is 0."""
        wanted = as_terms([[term] if isinstance(term, Integral) else term])[0]
        if wanted.max(initial=-1) >= self.n:
            raise InputError(f"There is no variable {wanted.max()}: the spectrum has {self.n}.")
        if wanted.size > self.terms.shape[1]:
            return 0.0
        rows = np.arange(len(self))
        for place, variable in enumerate(np.append(wanted, -1)[: self.terms.shape[1]]):
            rows = rows[self.terms[rows, place] == variable]
        return float(self.coefficients[rows].sum())

    def __add__(self, other: "Spectrum | float") -> "Spectrum":
        if isinstance(other, Real):
            other = Spectrum.from_dict(self.n, {(): float(other)})
        if not isinstance(other, Spectrum):
            return NotImplemented
        if other.n != self.n:
            raise InputError(f"Cannot combine spectra of {self.n} and {other.n} variables.")
        terms = stack_terms(self.terms, other.terms)
        return Spectrum.from_terms(self.n, terms, np.concatenate([self.coefficients, other.coefficients]))

    def __mul__(self, factor: float) -> "Spectrum":
        if not isinstance(factor, Real):
            return NotImplemented
        scaled = self.coefficients * float(factor)
        return Spectrum(self.n, self.terms, scaled)._only(scaled != 0)

    def __radd__(self, other: float) -> "Spectrum":
        return self + other

    def __rmul__(self, factor: float) -> "Spectrum":
        return self * factor

    def __neg__(self) -> "Spectrum":
        return self * -1.0

    def __sub__(self, other: "Spectrum | float") -> "Spectrum":
        return self + -other

    def __rsub__(self, other: float) -> "Spectrum":
        return -self + other

    def __truediv__(self, divisor: float) -> "Spectrum":
        return self * (1 / divisor)

    @property
    def degrees(self) -> Ints:
        """The number of variables in each term."""
        return degrees(self.terms)

    @property
    def degree(self) -> int:
        """The largest degree of any term."""
        return int(self.degrees.max(initial=0))

    def truncate(self, degree: int | None = None, *, terms: int | None = None, threshold: float = 0.0) -> "Spectrum":
        """Keep the terms up to `degree` that exceed `threshold` in size, and of those the `terms` largest."""
        if min(degree or 0, terms or 0) < 0:
            raise InputError("The degree and the number of terms to keep cannot be negative.")
        sizes = np.abs(self.coefficients)
        allowed = np.flatnonzero((sizes > threshold) & (self.degrees <= (self.n if degree is None else degree)))
        return self._only(np.sort(allowed[np.argsort(-sizes[allowed], kind="stable")[:terms]]))

    def energy_by_degree(self) -> Floats:
        """Sum the squared coefficients of each degree from 0. All but the first add up to the variance."""
        return np.bincount(self.degrees, self.coefficients**2, 1).astype(np.float64)

    def influences(self) -> Floats:
        """Give each variable's influence: the energy of the terms that contain it."""
        rows, places = np.nonzero(self.terms >= 0)
        return np.bincount(self.terms[rows, places], self.coefficients[rows] ** 2, self.n).astype(np.float64)

    def tail_weight(self, degree: int) -> float:
        """Give the energy above a degree."""
        return float(self.energy_by_degree()[max(degree + 1, 0) :].sum())

    def noise_stability(self, rho: float) -> float:
        """Give E[f(x)·f(y)], where each bit of y is that of x, flipped with probability (1 - rho) / 2."""
        return float(np.polynomial.polynomial.polyval(rho, self.energy_by_degree()))

    def distance(self, other: "Spectrum") -> float:
        """Give the root mean square of the difference between two functions."""
        return float(np.linalg.norm((self - other).coefficients))

    def restrict(self, fixed: Mapping[int, bool]) -> "Spectrum":
        """Fix some variables. The others keep their numbers."""
        self._expect_variables(fixed)
        return Spectrum.from_terms(self.n, *analysis.restrict(self.terms, self.coefficients, fixed))

    def mobius(self) -> dict[tuple[int, ...], float]:
        """Give `{S: m_S}` such that f(x) = Σ m_S · Π x[j] for j in S: the conjunction basis."""
        terms, weights = substitute(self.terms, self.coefficients, 1.0, -2.0)
        return dict(zip(as_tuples(terms[weights != 0]), weights[weights != 0].tolist(), strict=True))

    def shapley(self) -> Floats:
        """Give each variable's Shapley value. They sum to f(all ones) - f(all zeros)."""
        return indices.shapley(self.terms, self.coefficients, self.n)

    def banzhaf(self) -> Floats:
        """Give each variable's Banzhaf value: the mean change in f when it turns from 0 to 1."""
        return indices.banzhaf(self.terms, self.coefficients, self.n)

    def interactions(self, index: str = "k-SII", order: int = 2) -> dict[tuple[int, ...], float]:
        """Give an interaction index, such as "k-SII", "STII" or "FSII", for sets of up to `order` variables."""
        return indices.interactions(self.terms, self.coefficients, self.n, index, order)

    def __repr__(self) -> str:
        return f"Spectrum({len(self):,} terms of degree up to {self.degree} over {self.n:,} variables)"

    def __str__(self) -> str:
        leading = sorted(self.truncate(terms=20).items(), key=lambda item: -abs(item[1]))
        lines = [f"{value:+12.5g}  {'χ(' + ', '.join(map(str, term)) + ')' if term else ''}" for term, value in leading]
        more = [f"  and {len(self) - len(lines):,} smaller terms"] if len(self) > len(lines) else []
        return "\n".join([repr(self), *map(str.rstrip, lines), *more])

    def _only(self, rows: Any) -> "Spectrum":
        return Spectrum(self.n, tidy(self.terms[rows]), self.coefficients[rows])

    def _expect_variables(self, variables: Iterable[int]) -> None:
        for variable in variables:
            if not 0 <= variable < self.n:
                raise InputError(f"There is no variable {variable}: the spectrum has {self.n}.")
