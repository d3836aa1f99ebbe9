"""A sum's effects with their intervals, as a person reads them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import comb, ndtri

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.errors import InputError
from cubelearn.models.centred import CentredSum
from cubelearn.models.contrasts import contrasts
from cubelearn.models.design import Design
from cubelearn.models.scatter import normal_quantile
from cubelearn.models.terms import as_tuples, degrees, term_keys
from cubelearn.tables import Encoding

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
    """

    encoding: Encoding
    base: float
    referenced: bool
    terms: list[tuple[int, ...]]
    aliases: list[list[tuple[int, ...]]]
    effects: Floats
    low: Floats
    high: Floats
    shares: Floats
    significant: Bools

    @classmethod
    def of(
        cls, part: CentredSum, design: Design, encoding: Encoding, reference: Bools | None, level: float
    ) -> "EffectTable":
        """Work out a sum's effects."""
        terms, matrix = contrasts(part.terms, design, reference)
        known = dict(zip(term_keys(part.terms, encoding.width).tolist(), part.shares, strict=True))
        shares = np.array([known.get(key, 0.0) for key in term_keys(terms, encoding.width).tolist()])
        leaders, factors = design.merged(terms, np.abs(shares))
        # Where aliases are rivals, as in a choice between two, the leader's contrast holds them already.
        factors[(leaders != np.arange(len(terms))) & _same_choices(terms, leaders, design)] = 0
        matrix = csr_array((factors, (leaders, np.arange(len(terms)))), shape=(len(terms),) * 2) @ matrix
        shares = np.bincount(leaders, shares, len(terms))
        effects, deviations = matrix @ part.coefficients, np.linalg.norm(matrix @ part.root, axis=1)
        rows = np.unique(leaders)[1:]
        rows = rows[np.lexsort((-np.abs(effects[rows]), -shares[rows]))]
        listed, members = as_tuples(terms), defaultdict(set)
        for at in np.flatnonzero(leaders != np.arange(len(terms))):
            members[leaders[at]].add(listed[at])
        for at in rows[:_SEARCHED]:
            members[at].update(design.aliases(listed[at], encoding.bit_columns))
        reach = normal_quantile(level) * deviations[rows]
        tests = np.maximum(comb(encoding.width, degrees(terms[rows])), 1)
        return cls(
            encoding,
            float(effects[0]),
            reference is not None,
            [listed[at] for at in rows],
            [sorted(members[at], key=lambda term: (len(term), term)) for at in rows],
            effects[rows],
            effects[rows] - reach,
            effects[rows] + reach,
            shares[rows],
            np.abs(effects[rows]) > -ndtri(0.025 / tests) * deviations[rows],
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
        return " | ".join([*map(self.name, [self.terms[row], *aliases[:most]]), *more])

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
        """Add up the shares by "degree", "column" or "combination". A share is split equally among all it could be."""
        if by not in ("degree", "column", "combination"):
            raise InputError(f"Shares are given by 'degree', 'column' or 'combination', not by {by!r}.")
        totals: dict[Any, float] = defaultdict(float)
        for term, aliases, share in zip(self.terms, self.aliases, self.shares.tolist(), strict=True):
            equals = [self._columns(other) for other in (term, *aliases) if len(other) == len(term)]
            keys: list[Any] = {
                "degree": [len(term)],
                "column": [name for names in equals for name in names],
                "combination": [" × ".join(names) for names in equals],
            }[by]  # type: ignore[assignment]
            for key in keys:
                totals[key] += share / len(keys)
        return dict(sorted(totals.items(), key=lambda item: item[0] if by == "degree" else -item[1]))

    def shares_by(self, by: str) -> Any:
        """Give `totals` as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(list(self.totals(by).items()), columns=[by, "share"])

    def _columns(self, term: tuple[int, ...]) -> list[str]:
        return [self.encoding.columns[self.encoding.bit_columns[bit]].name for bit in term]


def _same_choices(terms: Ints, leaders: Ints, design: Design) -> Bools:
    keys = term_keys(design.choices[terms], 2 * design.centres.size)
    return keys == keys[leaders]
