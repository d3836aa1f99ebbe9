"""What lists, trees and rule sums share: each is some conjunctions, with a value for each."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix
from cubelearn.errors import InputError
from cubelearn.models.conjunctions import Conjunction, Cube, Matcher, conditions_of, cubes_of
from cubelearn.models.expansion import Subcubes
from cubelearn.models.spectrum import Spectrum
from cubelearn.models.to_python import to_python
from cubelearn.models.to_sql import to_sql
from cubelearn.tables import Condition, Encoding, Target
from cubelearn.tables.phrases import counted
from cubelearn.tables.transform import Packer

BINARY = Target("y", (0, 1))


class Support(Struct, frozen=True, forbid_unknown_fields=True):
    """What the training rows say about each rule.

    Attributes:
        rows: How many rows the rule fired for, counted by their weights.
        means: The probability of each class in those rows, or their mean target, as (rules, outputs).
        low: The lower end of a 95% interval around each mean. It takes the rules as given.
        high: The upper end.
    """

    rows: Floats
    means: Floats
    low: Floats
    high: Floats

    def __post_init__(self) -> None:
        if self.means.ndim != 2 or not self.means.shape == self.low.shape == self.high.shape:
            raise ValueError("the rules' means and intervals differ in shape")
        if self.rows.shape != self.means.shape[:1]:
            raise ValueError("each rule needs one count of rows")


class RuleModel(Struct, frozen=True, dict=True, kw_only=True, eq=False, omit_defaults=True, forbid_unknown_fields=True):
    """Conjunctions with values. Unless a subclass says otherwise, a row takes the values of the first that holds.

    Attributes:
        values: One row for each of `conjunctions`: the probability of each class, or the predicted number.
        support: Row counts and intervals. A model written by hand has none.
    """

    encoding: Encoding
    target: Target
    values: Floats
    support: Support | None = None

    def __post_init__(self) -> None:
        count, columns = len(self.conjunctions), self.encoding.bit_columns
        for bits in {literal.bits for conjunction in self.conjunctions for literal in conjunction}:
            if not bits or min(bits) < 0 or max(bits) >= len(columns) or columns[min(bits)] != columns[max(bits)]:
                raise InputError(f"A condition tests bits {bits}, but needs bits of one column, below {len(columns)}.")
        if self.values.shape != (count, self.outputs) or not np.isfinite(self.values).all():
            raise InputError(f"The model needs {count} × {self.outputs} finite values, not {self.values.shape}.")
        if self.support is not None and self.support.means.shape != (count, len(self.target.classes or [0])):
            raise InputError("The model's row counts do not match its rules.")
        probabilities = self.target.classes and not self.additive
        if probabilities and (self.values.min() < 0 or not np.allclose(self.values.sum(axis=1), 1)):
            raise InputError("Each rule's probabilities must lie between 0 and 1, and add up to 1.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.n_conditions} conditions)"

    def __str__(self) -> str:
        return self.summary(None)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    @property
    def conjunctions(self) -> tuple[Conjunction, ...]:
        """A tree's paths; or the rules, and last the empty conjunction for a list's default or a sum's constant."""
        raise NotImplementedError

    @property
    def additive(self) -> bool:
        """Whether every rule that holds counts, and not only the first."""
        return False

    @property
    def ordered(self) -> bool:
        """Whether a conjunction takes only the rows that those before it have left."""
        return False

    @property
    def outputs(self) -> int:
        """The number of values that each rule has."""
        return len(self.target.classes or [0])

    @cached_property
    def conditions(self) -> tuple[tuple[Condition, ...], ...]:
        """For each conjunction, one condition for each column that it tests."""
        return tuple(conditions_of(conjunction, self.encoding) for conjunction in self.conjunctions)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """Each conjunction as a person reads it."""
        empty = "otherwise" if len(self.conditions) > 1 and not self.additive else "always"
        return tuple(" and ".join(map(str, conditions)) or empty for conditions in self.conditions)

    @property
    def n_conditions(self) -> int:
        """The tests of one column against one threshold or one set of levels, each time that one appears."""
        return sum(condition.count for conditions in self.conditions for condition in conditions)

    @cached_property
    def packer(self) -> Packer:
        """What packs the bits that the rules test."""
        tested = [bit for conjunction in self.conjunctions for literal in conjunction for bit in literal.bits]
        return self.encoding.packer_of(np.array(tested, np.intp))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher.of(self.conjunctions)

    @cached_property
    def _places(self) -> Floats:
        return np.arange(len(self.values), dtype=np.float64)

    def firing(self, bits: BitMatrix) -> BitMatrix:
        """Give a column for each conjunction, set in the rows whose prediction it takes part in."""
        if bits.columns != self.encoding.width:
            raise InputError(f"The model reads {self.encoding.width:,} bits, but the rows have {bits.columns:,}.")
        return self._matcher.first(bits) if self.ordered else self._matcher.holds(bits)

    def fired(self, bits: BitMatrix) -> list[list[str]]:
        """List, for each row, the rules that fired. A sum's constant is left out."""
        texts = np.array(self.texts[: -1 if self.additive else None], object)
        return [texts[row].tolist() for row in self.firing(bits).to_rows()[:, : len(texts)]]

    def predict(self, bits: BitMatrix) -> Floats:
        """Give each row's number, or its probability of each class."""
        if self.target.classes is None:
            return self.firing(bits).dot(self.values[:, 0])
        return self.values.take(self.firing(bits).dot(self._places).astype(np.intp), axis=0)

    def probability(self, X: Any) -> Floats:
        """Give the probability of the last class for rows of plain bits."""
        if self.target.classes is None:
            raise InputError("This model predicts a number, not a probability: call predict.")
        return self.predict(BitMatrix.from_rows(X))[:, -1]

    def subcubes(self, output: int = -1) -> Subcubes:
        """Give one output, by default the last class's, as a weighted sum of conjunctions of single bits."""
        raise NotImplementedError

    def coefficient(self, term: Iterable[int], output: int = -1) -> float:
        """Give the exact Fourier coefficient of one set of bits."""
        return self.subcubes(output).coefficient(term)

    def to_spectrum(self, tolerance: float = 0.0, output: int = -1) -> Spectrum:
        """Give the spectrum of one output, leaving out at most `tolerance` of its squared coefficients."""
        return self.subcubes(output).to_spectrum(tolerance)

    def summary(self, limit: int | None = 20) -> str:
        """Print at most `limit` rules, with their rows, values and intervals."""
        raise NotImplementedError

    def to_sql(self, table: str = "data", keep: Sequence[str] = ()) -> str:
        """Write a query, for SQLite, that selects the columns `keep`, then `prediction`, then `p_` and each class."""
        return to_sql(self, table, [keep] if isinstance(keep, str) else keep)

    def to_python(self, name: str = "predict") -> str:
        """Write a function of one row, a mapping, that gives its number or a dict of its classes' probabilities."""
        return to_python(self, name)

    def _title(self, kind: str, parts: str) -> str:
        return f"{kind} for {self.target.name}: {parts}, {counted(self.n_conditions, 'condition')}"

    def _cubes(self, output: int) -> tuple[list[Cube], Floats]:
        parts = [cubes_of(conjunction) for conjunction in self.conjunctions]
        return [cube for part in parts for cube in part], np.repeat(self.values[:, output], list(map(len, parts)))
