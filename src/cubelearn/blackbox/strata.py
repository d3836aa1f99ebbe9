"""What can be done with more queries than the Gaussian process holds, at a cost that is linear in them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.blackbox.sampling import unseen_by_size
from cubelearn.blackbox.sizes import sizes_of

_ROWS = 1 << 14  # Rows weighed at once.


@dataclass(frozen=True)
class Strata:
    """A whitening for independent rows: take out each size's mean, and divide by its standard deviation."""

    size: Ints
    spread: Floats

    def whiten(self, values: Floats) -> Floats:
        """Apply the map to a vector or a matrix."""
        rows = np.arange(len(self.size))
        means = csr_array((1 / np.bincount(self.size)[self.size], (self.size, rows))) @ values
        out = values - means[self.size]
        np.divide(out.T, self.spread[self.size], out=out.T)
        return out

    dual = whiten  # The map is symmetric.


def corrected(variance: Floats, known: Bools, x: Bools, residuals: Floats) -> tuple[Floats, Floats]:
    """Estimate the centred Shapley values of a surrogate's error, and give the variance that then remains.

    The surrogate is exact at `known`, and its Shapley values have the error `variance`. Within each size, the rows `x`
    are a random sample of the other inputs. The estimate is shrunk as far as its own sampling error calls for.
    """
    n, size = x.shape[1], x.sum(axis=1)
    sizes, room, drawn = sizes_of(n), unseen_by_size(known), np.bincount(size, minlength=n + 1)
    mass = np.where(room > 0, sizes.mass - sizes.weight * np.bincount(known.sum(axis=1), minlength=n + 1), 0)
    weights = residuals * (mass / np.maximum(drawn, 1))[size]
    unsampled = (1 - drawn / np.maximum(room, 1))[size]
    estimate, noise = np.zeros(n), np.zeros(n)
    for at in range(0, len(x), _ROWS):
        part = slice(at, at + _ROWS)
        shares = weights[part, None] * (x[part] - size[part, None] / n)
        estimate += shares.sum(axis=0)
        noise += unsampled[part] @ shares**2
    covered = mass[drawn > 0].sum() / mass.sum()
    gain = covered * variance.sum() / max(covered**2 * variance.sum() + noise.sum(), 1e-300)
    return gain * estimate, (1 - gain * covered) ** 2 * variance + gain**2 * noise
