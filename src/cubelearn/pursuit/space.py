"""The terms that a fit may use, and what is known of their variables before the target is looked at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits import Block, Sample
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.identity import column_ranks, column_signatures
from cubelearn.bits.products import and_counts
from cubelearn.models.centred import HIGHEST_DEGREE
from cubelearn.models.contrasts import missing_marks
from cubelearn.models.terms import multiplied
from cubelearn.tables import Encoding

# Up to this many variables, it is noted for every pair whether their product says anything new.
_MOST_CROSSED = 4096
# Variables that agree in every row may do so by chance, unless each value has so many rows.
_LEAST_TWIN = 20
_LEAN_ROWS = 200_000
# A mean within four standard errors of ½ counts as ½, if it is no farther than this.
_NEAR_HALF = 0.11


@dataclass(frozen=True)
class Space:
    """The variables of a sample.

    Attributes:
        centres: Each variable's mean, or ½ where it is near enough.
        varying: Whether it takes both values, and is not just another's twin.
        columns: The column that it comes from. A term has at most one variable of each column.
        gaps: For a threshold of a column with missing values, the variable that marks those, and else -1.
        ranks: An order of the variables that follows from their contents, to break ties by.
        signatures: With `flips`, as `column_signatures` gives them.
        together: The rows in which both of two variables are set. None where the variables are too many.
    """

    centres: Floats
    varying: Bools
    columns: Ints
    gaps: Ints
    ranks: Ints
    signatures: Words
    flips: Bools
    together: Ints | None
    rows: int
    max_degree: int

    @classmethod
    def of(cls, sample: Sample[Block], encoding: Encoding, max_degree: int | None = None) -> "Space":
        """Describe a sample's variables."""
        counts, weights, total = sample.sum(_margins)
        together = sample.sum(_pairs) if sample.columns <= _MOST_CROSSED else None
        columns = encoding.bit_columns
        degree = min(HIGHEST_DEGREE, np.unique(columns).size, HIGHEST_DEGREE if max_degree is None else max_degree)
        ranks = column_ranks(sample)
        signatures, flips = column_signatures(sample)
        varying = (counts > 0) & (counts < sample.rows)
        varying &= _firsts(signatures, ranks) | (np.minimum(weights, total - weights) < _LEAST_TWIN)
        means = (weights / total).clip(0, 1)
        # Products of bits that are balanced within chance are plain parities, so a sparse spectrum stays sparse.
        centres = np.where(np.abs(means - 0.5) <= min(_NEAR_HALF, 2 / total**0.5), 0.5, means)
        return cls(
            centres, varying, columns, missing_marks(encoding), ranks, signatures, flips, together, sample.rows, degree
        )

    @property
    def size(self) -> int:
        """The number of variables."""
        return self.centres.size

    @property
    def lean(self) -> bool:
        """Whether the rows are so many that any term that matters stands out, and no other need be carried."""
        return self.rows >= _LEAN_ROWS

    @cached_property
    def spreads(self) -> Floats:
        """Each variable's variance."""
        return self.centres * (1 - self.centres) * self.varying

    @cached_property
    def nudges(self) -> Floats:
        """A factor near 1 for each variable, and 1 for padding. It parts equal scores, whatever the column order."""
        return np.append(1 + 1e-4 * uniforms(self.ranks), 1.0)

    def nudged(self, terms: Ints) -> Floats:
        """Give each term's factor near 1."""
        return multiplied(self.nudges, terms)

    def joinable(self, terms: Ints) -> Bools:
        """Say, terms by variables, which variable may be added to which term."""
        allowed = np.tile(self.varying, (len(terms), 1))
        for variables in terms.T:
            if self.together is None:
                allowed &= np.append(self.columns, -1)[variables, None] != self.columns
            else:
                allowed &= self._apart.take(variables, axis=0)
        return allowed

    @cached_property
    def _apart(self) -> Bools:
        """Pairs that occur in all four combinations, and a row for padding. Any other product is no interaction."""
        both = self.together
        assert both is not None
        counts = np.diag(both)
        crossed = (
            (both > 0) & (both < counts) & (both < counts[:, None]) & (both > counts + counts[:, None] - self.rows)
        )
        return np.vstack([crossed & (self.columns[:, None] != self.columns), np.ones(self.size, bool)])


def _firsts(signatures: Words, ranks: Ints) -> Bools:
    """Say which variables neither equal nor negate one of lower rank. Copies of every term would crowd the pool."""
    order, firsts = np.argsort(ranks), np.zeros(ranks.size, bool)
    firsts[order[np.unique(signatures[order], return_index=True)[1]]] = True
    return firsts


def _margins(block: Block) -> tuple[Ints, Floats, float]:
    return block.bits.counts(), block.bits.sums(block.weight), float(block.weights.sum())


def _pairs(block: Block) -> Ints:
    return and_counts(block.bits, block.bits)
