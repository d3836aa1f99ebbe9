"""What every single move would do to a model's sums, from one gradient.

A term has at most one bit of each choice, so a sum is linear in any one choice and its gradient is exact for a move.
"""

import numpy as np
from scipy.sparse import csr_array

from cubelearn.arrays import Floats, Ints
from cubelearn.models.effects import EffectModel
from cubelearn.models.terms import degrees


class Slopes:
    """A model's sums as polynomials in the bits that they use.

    Attributes:
        bits: Those bits, in order.
        work: The factors of all terms.
    """

    def __init__(self, model: EffectModel) -> None:
        self.bits: Ints = np.setdiff1d(np.concatenate([part.terms.ravel() for part in model.sums]), [-1])
        self._centres = model.design.centres[self.bits, None]
        self._constants = np.array([part.coefficients[0] for part in model.sums])
        self._groups = []
        for index, part in enumerate(model.sums):
            sizes = degrees(part.terms)
            for degree in np.unique(sizes)[1:]:
                places = np.searchsorted(self.bits, part.terms[sizes == degree, :degree].T)
                weights = np.tile(part.coefficients[sizes == degree], degree)
                gather = csr_array((weights, (places.ravel(), np.arange(places.size))), (self.bits.size, places.size))
                self._groups.append((index, places, gather))
        self.work = sum(places.size for _, places, _ in self._groups)

    def at(self, values: Floats) -> tuple[Floats, Floats]:
        """Given bits by rows, give the sums as rows by sums, and their gradients as bits by rows by sums."""
        centred = values - self._centres
        sums = np.tile(self._constants, (values.shape[1], 1))
        gradients = np.zeros((*values.shape, self._constants.size))
        for index, places, gather in self._groups:
            factors = centred[places]
            others = np.ones_like(factors)
            for place in range(1, len(places)):
                np.multiply(others[place - 1], factors[place - 1], out=others[place])
            for place in range(len(places) - 1, 0, -1):
                others[place - 1] *= factors[place]
                factors[place - 1] *= factors[place]
            gradient = gather @ others.reshape(places.size, -1)
            gradients[:, :, index] += gradient
            sums[:, index] += (gradient * centred).sum(axis=0) / len(places)
        return sums, gradients
