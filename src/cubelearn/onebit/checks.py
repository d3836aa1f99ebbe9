"""Checks of the sizes and seeds that callers give."""

from numbers import Integral

import numpy as np

from cubelearn.errors import InputError

LARGEST = 10**10
"""The most weights or examples that the theory takes."""


def whole(name: str, value: int, least: int = 1, most: int = LARGEST) -> int:
    """Return `value` as a Python integer, or refuse it by `name`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def sizes(n: int, m: int) -> tuple[int, int]:
    """Check a number of weights and a number of examples."""
    return whole("n", n), whole("m", m)


def seed_of(random_state: int | None) -> int:
    """Return the seed that was given, or a fresh one for None."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**63))
    return whole("random_state", random_state, 0, 2**64 - 1)
