"""A sum's effects with their intervals, as a person reads them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import comb, ndtri

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.errors import InputError
from cubelearn.models.centred import CentredSum
from cubelearn.models.contrasts import contrasts, missing_marks
from cubelearn.models.design import Design
from cubelearn.models.scatter import normal_quantile
from cubelearn.models.terms import as_terms, as_tuples, degrees, term_keys
from cubelearn.tables import Encoding
from cubelearn.tables.columns import Column

# The leading terms for which aliases are looked for outside the model too.
_SEARCHED = 200


@dataclass(frozen=True)
class EffectTable:
    """One row for each effect but the constant, largest share first. Aliased terms share a row.

    Attributes:
        base: The sum at the average background, or at the reference.
        referenced: Whether effects are from a reference row.
        terms: The bits of each row's term.
        aliases: The other terms that the row stands for just as well.
        significant: Whether the effect stands out at the 5% level among all terms of its degree that there could be.
        root: How far shrinkage has moved each effect, and then R, for which R · Rᵀ is about their covariance.
        level: The probability that each interval holds.
        opposed: The pairs of a row's term and an alias whose effect would have the opposite sign.
        swings: In a `folded` table, the names of the rows that stand for all steps of a column.
    """

    encoding: Encoding
    base: float
    referenced: bool
    terms: list[tuple[int, ...]]
    aliases: list[list[tuple[int, ...]]]
    effects: Floats
    low: Floats
    high: Floats
    significant: Bools
    shares: Floats
    root: Floats
    level: float
    opposed: set[tuple[tuple[int, ...], tuple[int, ...]]]
    swings: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, part: CentredSum, design: Design, encoding: Encoding, reference: Bools | None, level: float
    ) -> "EffectTable":
        """Work out a sum's effects."""
        terms, matrix = contrasts(part.terms, design, missing_marks(encoding), reference)
        known = dict(zip(term_keys(part.terms, encoding.width).tolist(), part.shares, strict=True))
        shares = np.array([known.get(key, 0.0) for key in term_keys(terms, encoding.width).tolist()])
        leaders, factors = design.merged(terms, np.abs(shares))
        # Where aliases are rivals, as in a choice between two, the leader's contrast holds them already.
        factors[(leaders != np.arange(len(terms))) & _same_choices(terms, leaders, design)] = 0
        matrix = csr_array((factors, (leaders, np.arange(len(terms)))), shape=(len(terms),) * 2) @ matrix
        shares = np.bincount(leaders, shares, len(terms)).astype(np.float64)
        effects, root = matrix @ part.coefficients, matrix @ np.column_stack([part.biases, part.root])
        if reference is not None:
            # Only the model's own terms were measured: these are the variances that each has alone.
            rates = np.append(np.abs(reference - design.centres), 1.0)[terms].prod(axis=1)
            shares = effects**2 * rates * (1 - rates)
            shares /= shares.sum() or 1.0
        rows = np.unique(leaders)[1:]
        rows = rows[np.lexsort((-np.abs(effects[rows]), -shares[rows]))]
        listed, members = as_tuples(terms), defaultdict(set)
        for at in np.flatnonzero(leaders != np.arange(len(terms))):
            members[leaders[at]].add(listed[at])
        for at in rows[:_SEARCHED]:
            members[at].update(design.aliases(listed[at], encoding.bit_columns))
        tests = np.maximum(comb(encoding.width, degrees(terms[rows])), 1)
        return cls(
            encoding,
            float(effects[0]),
            reference is not None,
            [listed[at] for at in rows],
            [sorted(members[at], key=lambda term: (len(term), term)) for at in rows],
            effects[rows],
            *_judged(effects[rows], root[rows], tests, level),
            shares[rows],
            root[rows],
            level,
            _opposed([(listed[at], alias) for at in rows for alias in members[at]], design),
        )

    def folded(self) -> "EffectTable":
        """Make one row of all steps of an ordered column: its widest swing, with the sum of their shares.

        Neighbouring steps can stand in for each other, so each may be doubtful where the whole is clear.
        """
        effects, root, shares = self.effects.copy(), self.root.copy(), self.shares.copy()
        low, high, significant = self.low.copy(), self.high.copy(), self.significant.copy()
        kept, swings = np.ones(len(self), bool), {}
        for index, steps in self._steps().items():
            curve = np.cumsum([0, *self.effects[steps]])
            start, stop = sorted((int(curve.argmin()), int(curve.argmax())))
            row, spanned = steps[0], steps[start:stop] or steps
            effects[row], root[row] = self.effects[spanned].sum(), self.root[spanned].sum(axis=0)
            column, tests = self.encoding.columns[index], self.encoding.width * len(steps) / 2
            low[row], high[row], significant[row] = _judged(effects[row], root[row], tests, self.level)
            shares[row], kept[steps[1:]] = self.shares[steps].sum(), False
            first, last = (self.terms[spanned[end]][0] - self.encoding.starts[index] for end in (0, -1))
            names = _cell_names(column)
            swings[row] = f"{column.name}, from {names[first]} to {names[last + 1]}"
        rows = [row for row in np.argsort(-shares, kind="stable").tolist() if kept[row]]
        return replace(
            self,
            terms=[self.terms[row] for row in rows],
            aliases=[self.aliases[row] for row in rows],
            effects=effects[rows],
            low=low[rows],
            high=high[rows],
            significant=significant[rows],
            shares=shares[rows],
            root=root[rows],
            swings={place: swings[row] for place, row in enumerate(rows) if row in swings},
        )

    def __len__(self) -> int:
        return len(self.terms)

    def name(self, term: tuple[int, ...]) -> str:
        """Write a term in the user's own column names."""
        return " × ".join(self.encoding.names[bit] for bit in term)

    def label(self, row: int, most: int | None = None) -> str:
        """Write a row's term, and at most so many of its aliases."""
        aliases = self.aliases[row]
        more = [f"{len(aliases) - most} more"] if most is not None and len(aliases) > most else []
        term = self.terms[row]
        names = [f"−({self.name(it)})" if (term, it) in self.opposed else self.name(it) for it in aliases[:most]]
        return " | ".join([self.swings.get(row) or self.name(term), *names, *more])

    def frame(self) -> Any:
        """Give the table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(
            {
                "term": pd.Series([self.label(row) for row in range(len(self))], dtype=str),
                "degree": np.array([len(term) for term in self.terms], int),
                "effect": self.effects,
                "low": self.low,
                "high": self.high,
                "share": self.shares,
                "significant": self.significant,
                "aliased": np.array([bool(aliases) for aliases in self.aliases], bool),
            }
        )

    def totals(self, by: str) -> dict[Any, float]:
        """Add up the shares by "degree", "column", "pair" or "combination" of columns.

        A share is split equally among all that it could be. Pairs leave out the terms of one column.
        """
        if by not in ("degree", "column", "pair", "combination"):
            raise InputError(f"Shares are given by 'degree', 'column', 'pair' or 'combination', not by {by!r}.")
        totals: dict[Any, float] = defaultdict(float)
        for term, aliases, share in zip(self.terms, self.aliases, self.shares.tolist(), strict=True):
            equals = [self._columns(other) for other in (term, *aliases) if len(other) == len(term)]
            keys: list[Any] = {
                "degree": [len(term)],
                "column": [name for names in equals for name in names],
                "pair": [pair for names in equals for pair in combinations(names, 2)],
                "combination": [" × ".join(names) for names in equals],
            }[by]  # type: ignore[assignment]
            for key in keys:
                totals[key] += share / len(keys)
        return dict(sorted(totals.items(), key=lambda item: item[0] if by == "degree" else -item[1]))

    def shares_by(self, by: str) -> Any:
        """Give `totals` as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(list(self.totals(by).items()), columns=[by, "share"])

    def _steps(self) -> dict[int, list[int]]:
        """Give the rows of each ordered column's steps, in order, if there are several and none is aliased."""
        encoding, steps, aliased = self.encoding, defaultdict(list), set()
        for row in sorted(range(len(self)), key=self.terms.__getitem__):
            for bit in (term[0] for term in (self.terms[row], *self.aliases[row]) if len(term) == 1):
                index = int(encoding.bit_columns[bit])
                column = encoding.columns[index]
                if column.ordered and bit - encoding.starts[index] < column.size - 1:
                    steps[index].append(row)
                    aliased.update([index] * bool(self.aliases[row]))
        return {index: rows for index, rows in steps.items() if len(rows) > 1 and index not in aliased}

    def _columns(self, term: tuple[int, ...]) -> list[str]:
        return [self.encoding.columns[self.encoding.bit_columns[bit]].name for bit in term]


def _cell_names(column: Column) -> Sequence[str]:
    """Name each cell of an ordered column by its highest value, or by its one bound."""
    if not column.numeric:
        return column.levels
    cuts = list(map(column.text, column.cuts))
    return [f"≤ {cuts[0]}", *cuts[1:], f"> {cuts[-1]}"]


def _judged(effects: Any, root: Floats, tests: Any, level: float) -> tuple[Any, Any, Any]:
    """Give the ends of intervals, and whether each effect stands out among so many tests.

    An interval holds both the effect and what it would be without shrinkage.
    """
    biases, deviations = root[..., 0], np.linalg.norm(root[..., 1:], axis=-1)
    reach = normal_quantile(level) * deviations
    low, high = effects + np.minimum(biases, 0) - reach, effects + np.maximum(biases, 0) + reach
    return low, high, (np.abs(effects) > -ndtri(0.025 / tests) * deviations) & ((low > 0) | (high < 0))


def _opposed(
    pairs: list[tuple[tuple[int, ...], tuple[int, ...]]], design: Design
) -> set[tuple[tuple[int, ...], tuple[int, ...]]]:
    """A product of centred bits has the sign of their parity, turned over once for each bit."""
    terms = as_terms(term for pair in pairs for term in pair)
    signs = (design.patterns(terms)[1] + degrees(terms)) % 2
    return {pair for pair, differ in zip(pairs, signs[::2] != signs[1::2], strict=True) if differ}


def _same_choices(terms: Ints, leaders: Ints, design: Design) -> Bools:
    keys = term_keys(design.choices[terms], 2 * design.centres.size)
    return keys == keys[leaders]
