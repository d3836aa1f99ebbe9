"""Operations on the terms of a spectrum."""

from collections.abc import Mapping

import numpy as np

from cubelearn.arrays import Floats, Ints


def restrict(terms: Ints, coefficients: Floats, fixed: Mapping[int, bool]) -> tuple[Ints, Floats]:
    """Fix some variables: each leaves its terms, and flips their sign if it is 1. Terms may then repeat."""
    ones = np.isin(terms, [variable for variable, value in fixed.items() if value]).sum(axis=1)
    return np.where(np.isin(terms, list(fixed)), -1, terms), np.where(ones % 2, -coefficients, coefficients)
