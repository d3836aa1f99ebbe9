"""Inputs on which a model's aliased terms part ways, so that its prediction rests on a guess between them."""

import numpy as np

from cubelearn.arrays import Bools
from cubelearn.bits import BitMatrix
from cubelearn.models.effects import EffectModel
from cubelearn.models.terms import as_terms, as_tuples

_LEAST_SHARE = 0.01
_MOST_TERMS = 20


class Aliases:
    """The model's leading terms, each paired with every term that the training rows cannot tell from it."""

    def __init__(self, model: EffectModel) -> None:
        self.encoding, design = model.encoding, model.design
        shares = [pair for part in model.sums for pair in zip(part.shares, as_tuples(part.terms), strict=True)]
        leading = dict.fromkeys(term for share, term in sorted(shares)[::-1][:_MOST_TERMS] if share >= _LEAST_SHARE)
        self.pairs = [(term, other) for term in leading for other in design.aliases(term, model.encoding.bit_columns)]
        # The parity of the bits that only one of the two has is the same in every training row.
        self._words = as_terms(set(term) ^ set(other) for term, other in self.pairs)
        self._parities = design.patterns(self._words)[1]

    def parted(self, bits: BitMatrix) -> Bools:
        """Say, rows by pairs, where the two terms do not go together as they did in every training row."""
        return bits.parities(self._words).to_rows() != self._parities

    def cautions(self, bits: BitMatrix) -> list[str]:
        """Name, for each row, the first pair that it parts, or nothing."""
        texts = [
            [" × ".join(str(self.encoding.condition(bit)) for bit in term) for term in pair] for pair in self.pairs
        ]
        firsts = [np.flatnonzero(row)[:1] for row in self.parted(bits)]
        return [
            "".join("the rows cannot tell {} from {}, and here it matters".format(*texts[at]) for at in first)
            for first in firsts
        ]
