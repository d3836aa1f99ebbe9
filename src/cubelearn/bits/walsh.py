"""The fast Walsh-Hadamard transform."""

from typing import Any

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits.jit import kernel
from cubelearn.errors import InputError


def walsh(values: Any) -> Floats:
    """Give, at index S, the sum over x of values[x] * (-1)**popcount(S & x). Done twice, it multiplies by the size."""
    out = np.array(values, np.float64)
    if out.ndim != 1 or out.size & (out.size - 1) or not out.size:
        raise InputError(f"Expected 2**n values in one dimension, but the input has shape {out.shape}.")
    _transform(out)
    return out


@kernel
def _transform(values: Floats) -> None:
    half = 1
    while half < values.size:
        for start in range(0, values.size, 2 * half):
            low, high = values[start : start + half], values[start + half :]
            for at in range(half):
                low[at], high[at] = low[at] + high[at], low[at] - high[at]
        half *= 2
