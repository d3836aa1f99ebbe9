"""Choosing a model's size by validation, on as many rows as a readable model needs."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import Block, LocalSample, Sample
from cubelearn.bits.folds import with_folds
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.threads import serial_blas, thread_map
from cubelearn.rules.pool import Pool, Rows
from cubelearn.rules.tallies import Counts, Tally
from cubelearn.tables import Encoding

log = logging.getLogger(__name__)
S = TypeVar("S", covariant=True)

# Past this many rows, a condition that the search cannot see changes the mean log loss by less than 0.0001.
SEARCH_ROWS = 1 << 17
_SEARCH_CELLS = 1 << 27
_LEAST_SEARCH_ROWS = 1 << 14
_THREADED_CELLS = 1 << 19  # Smaller searches spend their time in Python, where threads only wait for each other.
COST = 0.05
FOLDS = 3


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a search may spend.

    Attributes:
        conditions: The most conditions in the model. With None, validation alone decides.
        deadline: The `time.time()` by which the fit must be over.
    """

    conditions: int | None = None
    deadline: float = np.inf
    seed: int = 0
    n_jobs: int | None = None

    def part(self, share: float) -> float:
        """Give the time at which this share of what is left will have passed."""
        now = time.time()
        return now + share * (self.deadline - now)


class Path(Protocol[S]):
    """A search that finds models of one size after another, each in a few variants, such as strengths of shrinkage."""

    def grow(self, size: int, deadline: float) -> int:
        """Search up to `size` conditions, and give the size reached: less if time ran out or nothing more helps."""

    def losses(self, held: Rows, size: int) -> Floats:
        """Give the loss on other rows for each size up to `size`, and each variant."""

    def structure(self, size: int, variant: int) -> S:
        """Give the best model of at most `size` conditions."""


def select(
    sample: Sample[Block], encoding: Encoding, tally: Tally, path: Callable[[Rows], Path[S]], most: int, limits: Limits
) -> S:
    """Find the structure that validates best, with at most `most` conditions unless the limits name a number."""
    rates = _rates(sample, tally)
    pilot = (sample if rates.min() == 1 else sample.where(_drawn, rates, limits.seed)).merged()
    # The search makes thousands of small sums, so it runs whole, beside the rows.
    return pilot.sum(_search, rates, encoding, tally, path, most, limits)[0]


def _rates(sample: Sample[Block], tally: Tally) -> Floats:
    """Give the share of each class's rows that the search sees. Rare classes keep all of theirs."""
    room = min(SEARCH_ROWS, max(_LEAST_SEARCH_ROWS, _SEARCH_CELLS // max(sample.columns, 1)))
    if sample.rows <= room or not isinstance(tally, Counts):
        return np.array([min(1.0, room / sample.rows)])
    rows = sample.sum(_class_rows, tally.classes)
    ascending = np.sort(rows)
    quota = ((room - np.cumsum(ascending) + ascending) / np.arange(len(rows), 0, -1)).max()
    return np.minimum(1.0, quota / np.maximum(rows, 1))


def _class_rows(block: Block, classes: int) -> Any:
    return np.bincount(block.y, minlength=classes)


def _drawn(block: Block, rates: Floats, seed: int) -> Bools:
    return uniforms(block.index, seed) < (rates[block.y] if len(rates) > 1 else rates[0])


def _search(
    block: Block,
    rates: Floats,
    encoding: Encoding,
    tally: Tally,
    path: Callable[[Rows], Path[S]],
    most: int,
    limits: Limits,
) -> list[S]:
    def start(rows: Block) -> Rows:
        return Rows(rows, Pool.of(rows, encoding, tally), tally)

    if len(rates) > 1:
        block = replace(block, weight=block.weights * (rates[np.bincount(block.y, block.weight).argmin()] / rates)[block.y])
    weight = block.weights.sum()
    count, used = (FOLDS, FOLDS) if weight < 5_000 else (4, 2) if weight < 25_000 else (8, 1)
    (folded,) = with_folds(LocalSample([block], block.rows, block.bits.columns), count, limits.seed).sum(_listed)
    held_out = [mask for fold in range(used) if 0 < (mask := folded.fold == fold).sum() < block.rows]
    trains = [start(block.select(~mask)) for mask in held_out]
    folds = [(path(train), replace(train, block=block.select(mask))) for train, mask in zip(trains, held_out, strict=True)]
    again = used > 1 or not folds  # One large split leaves out too few rows to be worth a second search.
    jobs = limits.n_jobs if block.rows * block.bits.columns > _THREADED_CELLS else 1
    with serial_blas():
        log.info("Choosing the number of conditions")
        most = most if limits.conditions is None else limits.conditions
        size, variant = _validate(folds, most, limits.part(0.65 if again else 0.9), jobs, limits.conditions is not None) if folds else (0, 0)
        log.info("Searching for the best %d conditions", size)
        final = path(start(block)) if again else folds[0][0]
        final.grow(size, limits.part(0.92))
        return [final.structure(size, variant)]


def _listed(block: Block) -> list[Block]:
    return [block]


def _validate(folds: list[tuple[Path[S], Rows]], most: int, deadline: float, n_jobs: int | None, capped: bool) -> tuple[int, int]:
    """Grow every fold's models until they are well past the size that does best on the rows left out."""
    weight = sum(held.block.weights.sum() for _, held in folds)
    size, best, variant = -1, 0, 0
    while size < (wanted := min(most, best + best // 4 + PATIENCE)):
        size = wanted
        reached = list(thread_map(lambda fold: fold[0].grow(wanted, deadline), folds, n_jobs))  # noqa: B023
        late = time.time() >= deadline
        losses = sum(path.losses(held, size) for path, held in folds)
        if not isinstance(folds[0][1].tally, Counts):  # Squared errors become log loss once the noise is fitted.
            losses = 0.5 * weight * np.log(np.maximum(losses / weight, 1e-10))
        DEBUG[:] = [losses]
        scores = (losses - losses[0].min() + COST * np.arange(size + 1)[:, None]).astype(np.float32)
        best, variant = map(int, np.unravel_index(scores.argmin(), scores.shape))
        if late or max(reached) < size:
            break
    return best, variant

PATIENCE = 8
DEBUG = []
