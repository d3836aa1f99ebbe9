"""Choosing a model's size by validation, on as many rows as a readable model needs."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from operator import methodcaller
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import Block, LocalSample, Sample
from cubelearn.bits.folds import with_folds
from cubelearn.bits.hashing import uniforms
from cubelearn.bits.identity import row_keys
from cubelearn.bits.threads import serial_blas, thread_map
from cubelearn.rules.pool import Pool, Rows
from cubelearn.rules.tallies import Counts, Tally
from cubelearn.tables import Encoding

logger = logging.getLogger(__name__)
S = TypeVar("S", covariant=True)

_SEARCH_CELLS = 1 << 27  # A wide table is searched on fewer rows, down to this many:
_LEAST_SEARCH_ROWS = 1 << 14
_RARE = 0.1  # A class below this share keeps more of its rows in the search than the others do.
_THREADED_CELLS = 1 << 19  # Smaller searches spend their time in Python, where threads only wait for each other.
# From so many different rows, or groups, on: the number of folds, and how many of them are held out in turn.
_FOLD_PLANS = ((25_000, (8, 1)), (8_000, (6, 1)), (2_000, (4, 2)), (0, (3, 3)))
_PRICES = np.geomspace(1e-6, 1e6, 181)
_COST = 0.05  # The held-out log loss by which a condition must win, so that ties go to the shorter model.
_PATIENCE = 7  # How many conditions the search goes on past the best size.
_LITTLE = 0.02  # A saving, for each row, so small that the search goes on for longer.


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a search may spend.

    Attributes:
        conditions: The most conditions in the model.
        rows: The most rows that the search sees. The model's values always come from all of them.
        patience: How many conditions the search goes on past the size that validates best.
        deadline: The `time.time()` by which the fit must be over.
    """

    conditions: int | None = None
    rows: int | None = None
    patience: int = _PATIENCE
    deadline: float = np.inf
    seed: int = 0
    n_jobs: int | None = None

    def within(self, conditions: int, rows: int) -> Self:
        """Fill in a learner's own limits where none are given. Whoever names a size is ready for a model that large."""
        if self.conditions is None:
            return replace(self, conditions=conditions, rows=self.rows or rows)
        return replace(self, rows=self.rows or rows, patience=4 * self.patience)

    def part(self, share: float) -> float:
        """Give the time at which this share of what is left will have passed."""
        now = time.time()
        return now + share * (self.deadline - now)


class Path(Protocol[S]):
    """A search that finds models of one size after another, each in a few variants, such as strengths of shrinkage."""

    def grow(self, size: int, deadline: float) -> int:
        """Search up to `size` conditions, and give the size reached, which is less if nothing more helps."""

    def fitted_losses(self, size: int) -> Floats:
        """Give the loss on the training rows for each size up to `size`, or that plus a constant."""

    def losses(self, held: Rows, sizes: Ints) -> Floats:
        """Give the loss on other rows for each of some sizes, and each variant."""

    def structure(self, size: int, variant: int) -> S:
        """Give the best model of at most `size` conditions."""


def select(
    sample: Sample[Block], encoding: Encoding, tally: Tally, path: Callable[[Rows], Path[S]], limits: Limits
) -> S:
    """Find the structure that validates best."""
    room = min(limits.rows or sample.rows, max(_LEAST_SEARCH_ROWS, _SEARCH_CELLS // max(sample.columns, 1)))
    rates = _rates(sample, tally, room) if sample.rows > room else None
    pilot = sample.thin(room, limits.seed) if rates is None else sample.where(_drawn, rates, limits.seed).merged()
    # The search makes thousands of small sums, so it runs whole, beside the rows.
    return pilot.sum(_search, rates, encoding, tally, path, limits)[0]


def _rates(sample: Sample[Block], tally: Tally, room: int) -> Floats | None:
    """If a class is rare, give the share of each class's rows to search: all of the rarest, as far as there is room."""
    if not isinstance(tally, Counts):
        return None
    rows = sample.sum(_class_rows, tally.outputs)
    ascending = np.sort(rows)
    if ascending[0] >= _RARE * 2 / len(rows) * sample.rows:
        return None
    quota = ((room - np.cumsum(ascending) + ascending) / np.arange(len(rows), 0, -1)).max()
    return np.minimum(1.0, quota / np.maximum(rows, 1))


def _class_rows(block: Block, classes: int) -> Any:
    return np.bincount(block.y, minlength=classes)


def _drawn(block: Block, rates: Floats, seed: int) -> Bools:
    return uniforms(block.index, seed) < rates[block.y]


def _search(
    block: Block,
    rates: Floats | None,
    encoding: Encoding,
    tally: Tally,
    path: Callable[[Rows], Path[S]],
    limits: Limits,
) -> list[S]:
    def start(rows: Block) -> Rows:
        return Rows(rows, Pool.of(rows, encoding, tally), tally)

    def fold_of(mask: Bools) -> tuple[Path[S], Rows]:
        train = start(block.select(~mask))
        return path(train), replace(train, block=block.select(mask))

    units = np.sort(row_keys(block.bits, np.arange(block.bits.columns)) if block.group is None else block.group)
    count, used = next(plan for least, plan in _FOLD_PLANS if np.count_nonzero(np.diff(units)) + 1 >= least)
    (block,) = with_folds(LocalSample([block], block.rows, block.bits.columns), count, limits.seed).sum(_listed)
    if rates is not None:
        block = replace(block, weight=block.weights * (rates.max() / rates)[block.y])
    masks = [mask for fold in range(count) if 0 < (mask := np.asarray(block.fold == fold)).sum() < block.rows][:used]
    again = used > 1  # One fold of a large sample is too little to be worth a second search.
    n_jobs = limits.n_jobs if block.rows * block.bits.columns > _THREADED_CELLS else 1
    with serial_blas():
        logger.info("Choosing the number of conditions")
        deadline = limits.part(0.65 if again else 0.9)
        began = time.time()
        crowded = limits.part(0.25)  # Under a tight limit, fewer folds leave time to search them.
        affordable = (mask for fold, mask in enumerate(masks) if not fold or time.time() < crowded)
        folds = list(thread_map(fold_of, affordable, n_jobs))
        setting_up = time.time() - began
        price, size, variant = _validate(folds, limits, deadline, n_jobs) if folds else _Choice()
        if folds and not (again and time.time() + 2 * setting_up / len(folds) < limits.deadline):
            final, most = folds[0][0], round(size)
        else:
            logger.info("Searching again on all the rows")
            final, most = path(start(block)), min(limits.conditions or 0, ceil(1.35 * size))
        final.grow(most, limits.part(0.92))
        return [final.structure(int(_sizes(final.fitted_losses(most), price)) if most else 0, variant)]


def _listed(block: Block) -> list[Block]:
    return [block]


class _Choice(NamedTuple):
    """What validation chose: what a condition must save on the training rows, and the mean size that gave."""

    price: float = np.inf
    size: float = 0.0
    variant: int = 0


def _sizes(losses: Floats, prices: Floats | float) -> Any:
    """Give the size that is worth its conditions at each price."""
    costs = losses - losses.min() + np.multiply.outer(prices, np.arange(len(losses)))
    return costs.astype(np.float32).argmin(axis=-1)


def _validate(folds: list[tuple[Path[S], Rows]], limits: Limits, deadline: float, n_jobs: int | None) -> _Choice:
    """Grow every fold's models until they are well past those that do best on the rows left out.

    A price carries over to all the rows better than a size does: real conditions save more there, and chance ones
    do not.
    """
    paths, weight = [path for path, _ in folds], sum(held.weight for _, held in folds)
    size, choice, patience = -1, _Choice(), limits.patience
    while size < (wanted := min(limits.conditions or 0, int(1.125 * choice.size) + patience)):
        size = max(wanted, min(limits.conditions or 0, size + 3))
        reached = max(thread_map(methodcaller("grow", size, deadline), paths, n_jobs))
        sizes = [_sizes(path.fitted_losses(size), _PRICES) for path in paths]
        losses = np.sum([path.losses(held, own) for (path, held), own in zip(folds, sizes, strict=True)], axis=0)
        if not isinstance(folds[0][1].tally, Counts):  # Squared errors become log loss once the noise is fitted.
            losses = 0.5 * weight * np.log(np.maximum(losses / weight, 1e-10))
        means = np.mean(sizes, axis=0)
        scores = (losses - losses.min() + _COST * means[:, None]).astype(np.float32)
        first, variant = np.unravel_index(scores.argmin(), scores.shape)
        tied = np.flatnonzero(scores[:, variant] == scores[first, variant])
        choice = _Choice(_PRICES[tied[len(tied) // 2]], means[first], int(variant))
        if losses[-1].min() - losses.min() < _LITTLE * weight:  # Interactions may pay only once several are in.
            patience = max(patience, 3 * _PATIENCE)
        if reached < size or time.time() >= deadline:
            break
    return choice
