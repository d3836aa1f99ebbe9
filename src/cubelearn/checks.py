"""Checks of the counts, seeds and time limits that callers give."""

from numbers import Integral, Real

import numpy as np

from cubelearn.errors import InputError

LARGEST = 10**10
"""The default limit on a count, well above any that fits in memory."""


def whole(name: str, value: int, least: int = 1, most: int = LARGEST) -> int:
    """Return `value` as a Python integer, or refuse it by `name`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def seed_of(random_state: int | np.random.Generator | np.random.RandomState | None) -> int:
    """Return the seed that was given, one drawn from a generator, or a fresh one for None."""
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31)
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    return whole("random_state", random_state, 0, 2**64 - 1)


def check_time_limit(time_limit: float) -> None:
    """Refuse a limit that is not a positive number."""
    if not isinstance(time_limit, Real) or not time_limit > 0:
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
