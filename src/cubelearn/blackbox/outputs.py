"""Turn what a user's function returns into one number for each input."""

from typing import Any

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.errors import InputError


def one_for_each(answer: Any, count: int, source: str, inputs: str, output: int | None = None) -> Floats:
    """Check the answer of the function `source` to `count` inputs, and take column `output` if one is named."""
    try:
        values = np.asarray(answer)
        if answer is None or values.dtype.kind not in "biufO":
            raise TypeError(f"got {'None' if answer is None else values.dtype}")
        values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} did not return real numbers for {inputs}: {error}.") from error
    shape = values.shape
    if values.ndim not in (1, 2) or len(values) != count:
        raise InputError(f"{source} returned shape {shape} for {inputs}. It must return {count} numbers, one for each.")
    values = values.reshape(count, -1)
    if output is None and values.shape[1] != 1:
        raise InputError(
            f"{source} returned shape {shape} for {inputs}. Only one output can be explained: return one column, or "
            "give `output` to explain_row or explain_parts."
        )
    if not -values.shape[1] <= (output or 0) < values.shape[1]:
        raise InputError(f"There is no output {output}: {source} returned shape {shape} for {inputs}.")
    return values[:, output or 0]
