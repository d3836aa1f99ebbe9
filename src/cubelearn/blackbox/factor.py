"""Cholesky factors, which turn correlated values into independent ones."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from cubelearn.arrays import Floats
from cubelearn.bits.jit import kernel
from cubelearn.bits.products import mirror


@dataclass(frozen=True)
class Factor:
    """The lower triangle L of a covariance L @ L.T, in Fortran order. What lies above the diagonal means nothing."""

    lower: Floats

    @classmethod
    def of(cls, matrix: Floats) -> "Factor":
        """Factor a symmetric matrix, which is overwritten. Where rounding spoils it, its diagonal is raised."""
        diagonal, lift = matrix.diagonal().copy(), 1e-13
        while True:
            lower, failed = lapack.dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
            if not failed or lift > 1:
                return cls(lower)
            matrix = np.triu(lower, 1)
            lift *= 100
            matrix += matrix.T + np.diag(diagonal * (1 + lift))

    def whiten(self, values: Floats) -> Floats:
        """Multiply a vector or a matrix by the inverse of L."""
        return self._divide(values, transposed=False)

    def dual(self, whitened: Floats) -> Floats:
        """Multiply by the inverse of L.T."""
        return self._divide(whitened, transposed=True)

    def solve(self, values: Floats) -> Floats:
        """Multiply by the inverse of the covariance."""
        return self.dual(self.whiten(values))

    def half_log_determinant(self) -> float:
        """Give half the log determinant of the covariance."""
        return float(np.log(self.lower.diagonal()).sum())

    def inverse(self) -> Floats:
        """Give the inverse of the covariance."""
        inverse = lapack.dpotri(self.lower, lower=1)[0].T
        mirror(inverse)
        return inverse

    def inverse_diagonal(self) -> Floats:
        """Give the diagonal of the inverse of the covariance."""
        return _upper_squares(lapack.dtrtri(self.lower, lower=1)[0].T) if self.lower.size else np.empty(0)

    def bordered(self, whitened: Floats, corner: "Factor") -> "Factor":
        """Add rows, given their whitened covariance with the present ones and the factor of what is left."""
        old, new = whitened.shape
        lower = np.empty((old + new, old + new), order="F")
        lower[:old, :old], lower[old:, :old], lower[old:, old:] = self.lower, whitened.T, corner.lower
        return Factor(lower)

    def _divide(self, values: Floats, transposed: bool) -> Floats:
        if not values.size:
            return np.zeros(values.shape)
        if values.ndim == 1:
            return blas.dtrsv(self.lower, values, lower=1, trans=transposed)
        if values.flags.f_contiguous:
            return blas.dtrsm(1.0, self.lower, values, lower=1, trans_a=transposed)
        return blas.dtrsm(1.0, self.lower, values.T, side=1, lower=1, trans_a=not transposed).T


@kernel
def _upper_squares(matrix: Floats) -> Floats:
    """Sum each row's squares from the diagonal on."""
    sums = np.zeros(len(matrix))
    for i in range(len(matrix)):
        for value in matrix[i, i:]:
            sums[i] += value * value
    return sums
