"""Random-looking numbers that are a pure function of their input, on every machine and NumPy version."""

from typing import Any

import numpy as np

from cubelearn.arrays import Floats, Words

_GOLDEN = 0x9E3779B97F4A7C15


def scramble(state: Any) -> Any:
    """Apply SplitMix64's output function to words. Saved models regenerate numbers from it, so it never changes."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def mix(values: Any, seed: int = 0) -> Words:
    """Hash an array of integers, one to one for each seed."""
    return scramble(np.atleast_1d(values).astype(np.uint64) + np.uint64((int(seed) + 1) * _GOLDEN % 2**64))


def uniforms(values: Any, seed: int = 0) -> Floats:
    """Give each integer its own draw from [0, 1)."""
    return np.multiply((mix(values, seed) >> np.uint64(11)).view(np.int64), 2.0**-53)
