"""One-pass learners on a Dask array: each partition is learned where it lies, and a tree of merges follows."""

from copy import copy
from functools import partial
from typing import Any, TypeVar

from cubelearn.cluster.partitions import Partitions
from cubelearn.cluster.tasks import computed

L = TypeVar("L", bound=Any)


def learn_partitions(learner: L, blank: L, examples: Any) -> L:
    """Merge into `learner` what copies of `blank` learn from the partitions, by `partial_fit` and `merge`."""
    return learner.merge(computed(_merged, Partitions(examples).map(partial(_learned, blank))))


def _learned(blank: L, examples: Any) -> L:
    return copy(blank).partial_fit(examples)


def _merged(first: L, second: L) -> L:
    return copy(first).merge(second)
