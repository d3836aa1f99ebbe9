"""What a list or a tree needs to know about a set of rows, and the values and intervals that follow from it."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import betaincinv, stdtrit

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix, Block, Sample
from cubelearn.bits.identity import target_scale
from cubelearn.models.conjunctions import Matcher
from cubelearn.models.rule_model import Support
from cubelearn.tables import Target

# The strengths of shrinkage that validation chooses among: how many imaginary rows stand at the parent's value.
STRENGTHS = np.array([0.25, 1, 2, 4, 8, 16, 32, 64, 128])
SEARCH_STRENGTH = 4.0  # That under which rules and splits are compared, so that a few pure rows do not look certain.
_TAIL = 0.025


@dataclass(frozen=True)
class Counts:
    """Tallies of a class label: the weight of the rows in each class."""

    outputs: int

    def row_values(self, block: Block) -> Floats:
        """Give what each row adds to a tally."""
        return np.eye(self.outputs).take(block.y, axis=0) * block.weights[:, None]

    def layers(self, block: Block) -> BitMatrix | Floats:
        """Lay the rows out for `totals_of`."""
        labels = block.y == np.arange(self.outputs)[:, None]
        return BitMatrix.from_columns(labels) if block.weight is None else labels * block.weight

    def rows(self, tallies: Floats) -> Floats:
        """Give the weight of the rows."""
        return tallies.sum(axis=-1)

    def sums(self, tallies: Floats) -> Floats:
        """Give what `rows` divides to make the values."""
        return tallies

    def unit(self, total: Floats) -> float:
        """Give the `loss` that is worth one unit of log loss among these rows."""
        return 1.0

    def axes(self, total: Floats) -> Floats:
        """Give the map from a tally to its rows and then to sums whose squared deviations add up to chi-squared."""
        chances = np.maximum(total / total.sum(), 1e-12)
        if self.outputs == 2:  # Two classes deviate alike, so one stands for both.
            return np.array([[1, 1], [0, (chances[0] * chances[1]) ** -0.5]])
        return np.vstack([np.ones(self.outputs), np.diag(chances**-0.5)])

    def loss(self, totals: Floats, values: Floats) -> Floats:
        """Give the log loss of predicting `values` for the tallied rows."""
        return -(totals * np.log(np.maximum(values, 1e-12))).sum(axis=-1)

    def support(self, totals: Floats, values: Floats, strength: float) -> Support:
        """Put the Beta posterior's interval around each shrunk probability, or Jeffreys' where that is wider."""
        rows = self.rows(totals)[:, None]
        low, high = values, values
        for hits, trials in ((values * (rows + strength), rows + strength), (totals + 0.5, rows + 1)):
            a, b = np.maximum(hits, 1e-9), np.maximum(trials - hits, 1e-9)
            low, high = np.fmin(low, betaincinv(a, b, _TAIL)), np.fmax(high, betaincinv(a, b, 1 - _TAIL))
        return Support(rows[:, 0], values, low, high)


@dataclass(frozen=True)
class Moments:
    """Tallies of a number: the weight of the rows, and the sum of (y - centre) / scale. Totals add its squares."""

    centre: float
    scale: float
    outputs: int = 1

    def row_values(self, block: Block) -> Floats:
        return np.column_stack([block.weights, block.weights * self._standard(block)])

    def layers(self, block: Block) -> BitMatrix | Floats:
        standard = self._standard(block)
        return block.weights * np.array([np.ones(block.rows), standard, standard**2])

    def rows(self, tallies: Floats) -> Floats:
        return tallies[..., 0]

    def sums(self, tallies: Floats) -> Floats:
        return tallies[..., 1:2]

    def unit(self, total: Floats) -> float:
        return float(max(total[2] / total[0] - (total[1] / total[0]) ** 2, 1e-12))

    def axes(self, total: Floats) -> Floats:
        return np.diag([1, self.unit(total) ** -0.5])

    def loss(self, totals: Floats, values: Floats) -> Floats:
        """Give half the squared error."""
        value = values[..., 0]
        return 0.5 * totals[..., 2] - value * (totals[..., 1] - 0.5 * totals[..., 0] * value)

    def support(self, totals: Floats, values: Floats, strength: float) -> Support:
        """Give Student's interval for each mean, in the target's units, stretched to hold the shrunk value.

        Two imaginary rows with the pooled variance steady the smallest sets.
        """
        rows, sums, squares = totals.T[..., None]
        counted = np.maximum(rows, 1e-9)
        means = sums / counted
        scatter = np.maximum(squares - sums * means, 0)
        pooled = scatter.sum() / max(rows.sum() - len(rows), 1)
        reach = stdtrit(rows + 1, 1 - _TAIL) * np.sqrt((scatter + 2 * pooled) / (rows + 1) / counted)
        ends = (values, np.minimum(means - reach, values), np.maximum(means + reach, values))
        return Support(rows[:, 0], *(self.centre + self.scale * end for end in ends))

    def _standard(self, block: Block) -> Floats:
        return (block.y - self.centre) / self.scale


Tally: TypeAlias = Counts | Moments


def tally_for(sample: Sample[Block], target: Target) -> Tally:
    """Choose how to tally a target."""
    return Counts(len(target.classes)) if target.classes else Moments(*target_scale(sample)[1:])


def totals_of(masks: BitMatrix, layers: BitMatrix | Floats) -> Floats:
    """Tally the rows of each mask."""
    if isinstance(layers, BitMatrix):
        # There are too few layers for the tiled pair kernel to repay its compiling.
        totals = [np.bitwise_count(masks.words & layer).sum(1, np.uint32) for layer in layers.words]
    else:
        totals = [masks.sums(layer) for layer in layers]
    return np.array(totals, np.float64).T.copy()


def shrunk(tally: Tally, totals: Floats, parent: Floats, strength: float | Floats) -> Floats:
    """Give the values of tallied rows, joined by `strength` imaginary rows whose values are `parent`."""
    strength = np.asarray(strength)[..., None]
    return (tally.sums(totals) + strength * parent) / (tally.rows(totals)[..., None] + strength)


def overall(tally: Tally, total: Floats) -> Floats:
    """Give the values of all the rows, at which shrinkage starts. No class is ever impossible."""
    if isinstance(tally, Counts):
        return (total + 1 / tally.outputs) / (total.sum() + 1)
    return tally.sums(total) / total[0]


def tally_matches(block: Block, matcher: Matcher, tally: Tally, first: bool) -> Floats:
    """Tally the rows that each conjunction holds for or, with `first`, is the first to hold for."""
    return totals_of(matcher.first(block.bits) if first else matcher.holds(block.bits), tally.layers(block))
