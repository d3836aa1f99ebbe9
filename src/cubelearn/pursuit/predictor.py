"""A fit as the blocks see it."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix, Block
from cubelearn.models.basis import Basis
from cubelearn.pursuit.likelihoods import Likelihood


class Predictor(Struct, frozen=True, dict=True):
    """What a block needs to work out its own residuals.

    Attributes:
        stated: The mean stated variance of the target, which stands in where a row gives none.
    """

    basis: Basis
    coefficients: Floats
    likelihood: Likelihood
    stated: float = 0.0

    @cached_property
    def _weights(self) -> Floats:
        return self.basis.weights(self.coefficients)

    def rows(self, block: Block) -> tuple[BitMatrix, Floats, Floats]:
        """Give the conjunctions, η, and each row's weight, which is lower the larger its stated error."""
        conjunctions = self.basis.conjunctions(block.bits)
        weights = block.weights
        if block.error is not None:
            stated = np.nan_to_num(self.likelihood.stated_variance(block.y, block.error), nan=self.stated)
            weights = weights * self.likelihood.noise / (self.likelihood.noise + stated)  # The two variances add.
        return conjunctions, conjunctions.dot(self._weights), weights

    def residuals(self, block: Block) -> Floats:
        """Give each row's weighted score."""
        _, eta, weights = self.rows(block)
        return weights * self.likelihood.newton(block.y, eta)[0]
