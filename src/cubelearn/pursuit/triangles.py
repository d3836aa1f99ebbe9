"""Cholesky factors and their inverses, in place."""

import numpy as np
from scipy.linalg import blas, lapack

from cubelearn.arrays import Floats

_SMALL_TRIANGLE = 64


def cholesky(matrix: Floats, rounding: float) -> Floats:
    """Give L for L·Lᵀ = I + matrix, of which only the lower triangle is read. The matrix is overwritten."""
    diagonal = matrix.ravel("K")[:: len(matrix) + 1]
    # The second part outweighs relative rounding errors, which could make a singular matrix slightly negative.
    diagonal += 1 + rounding * np.abs(diagonal)
    factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The posterior's precision is not positive definite.")
    return factor


def inverted(lower: Floats) -> Floats:
    """Invert a triangle in place, by halves: OpenBLAS's own routine runs at half the speed of its products."""
    if len(lower) <= _SMALL_TRIANGLE:
        lower[...] = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        return lower
    half = len(lower) // 2
    corner = blas.dtrmm(-1.0, inverted(lower[:half, :half]), lower[half:, :half], side=1, lower=True)
    lower[half:, :half] = blas.dtrmm(1.0, inverted(lower[half:, half:]), corner, lower=True, overwrite_b=True)
    return lower
