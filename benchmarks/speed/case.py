"""What the suite times: one call of ours, and the same job done by a peer."""

import math
from collections.abc import Callable
from typing import NamedTuple

SIZES = TINY, USUAL, TEN_TIMES = "tiny", "usual", "ten-times"


class Reading(NamedTuple):
    seconds: float
    megabytes: float
    error: float = math.nan


class Case(NamedTuple):
    """Making a case costs nothing: its inputs are made when a side is read.

    Attributes:
        peer: The peer's name or, if `theirs` is None, why there is none.
        target: How many times faster than the peer we mean to be.
    """

    name: str
    size: str
    ours: Callable[[], Reading]
    peer: str = "no peer exists"
    theirs: Callable[[], Reading] | None = None
    target: float = 1
