"""Where a learner's labelled rows come from: a table that it is given, or a sampler that it draws from."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, TypeAlias

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix, Block, LocalSample, Sample
from cubelearn.cluster import is_dask
from cubelearn.errors import InputError
from cubelearn.fourier.uniformity import require_uniform

logger = logging.getLogger(__name__)

Sampler: TypeAlias = Callable[[int], tuple[Any, ...]]

# Cells asked of a sampler at a time.
_BATCH = 1 << 23


@dataclass(frozen=True)
class Examples:
    """Checked rows, and what is known of their labels.

    Attributes:
        weight: The rows' total weight.
        count: How many independent draws they are worth. Whole weights are repeats.
        lean: The labels' third central moment over their variance: 0 if they are symmetric, near 1 if one is rare.
    """

    sample: Sample[Block]
    weight: float
    count: float
    mean: float
    variance: float
    lean: float

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, n_jobs: int | None, *, uniform: bool) -> "Examples":
        """Check rows given as an array, a `BitMatrix` or a `Sample`. With `uniform`, test their bits too."""
        sample = _as_sample(X, y, sample_weight, n_jobs)
        if not sample.rows or not sample.columns:
            raise InputError(f"Nothing to learn from: there are {sample.rows} rows of {sample.columns} variables.")
        weight, weight_squares, *powers = sample.sum(_label_sums).tolist()
        mean, square, cube = (total / weight for total in powers)
        variance = max(square - mean**2, 0.0)
        lean = min(1.0, abs(cube - 3 * mean * variance - mean**3) / max(variance, 1e-12))
        count = max(weight, weight**2 / weight_squares)
        if uniform:
            require_uniform(sample, weight, count)
        return cls(sample, weight, count, mean, variance, lean)

    @property
    def n(self) -> int:
        """The number of variables."""
        return self.sample.columns

    @property
    def noise(self) -> float:
        """The standard error of a coefficient estimated from labels centred on their mean."""
        return max(sqrt(self.variance / self.count), 1e-12)

    @property
    def grain(self) -> float:
        """How far one row with the rarer kind of label moves a coefficient's z-score."""
        return self.lean / (self.count * self.noise)

    def average(self, function: Callable[..., Floats], *args: Any) -> Floats:
        """Average over the rows what `function(block, *args)` sums."""
        return self.sample.sum(function, *args) * (1 / self.weight)

    def centred(self, balance: Floats, labels: Floats) -> Floats:
        """Turn averages of χ_S and of (label - 1/2)·χ_S into those of (label - mean)·χ_S, which vary least."""
        return labels - (self.mean - 0.5) * balance

    def require(self, rows: int) -> None:
        """Refuse to promise anything from fewer rows than the proof needs."""
        if self.count < rows:
            raise InputError(
                f"The proof needs {rows:,} rows for this epsilon and delta, but there are {self.count:,.0f}. "
                "Give a sampler in place of X, or leave out epsilon and delta to learn what these rows allow."
            )

    def stage(self, rows: int, function: Callable[..., Floats], *args: Any) -> Floats:
        """Average for one stage of a proof. Every stage may use all rows: the union bounds cover that."""
        return self.average(function, *args)


class Draws:
    """Fresh rows for each stage of a proof, drawn and summed a batch at a time."""

    def __init__(self, sampler: Sampler, n_jobs: int | None, *, uniform: bool) -> None:
        self._sampler, self._n_jobs, self._uniform = sampler, n_jobs, uniform
        self.n = self._batch(1).n

    def require(self, rows: int) -> None:
        """A sampler has as many rows as any proof needs."""

    def stage(self, rows: int, function: Callable[..., Floats], *args: Any) -> Floats:
        """Average what `function(block, *args)` sums over `rows` new rows."""
        total: Any = 0.0
        drawn = 0.0
        while drawn < rows:
            batch = self._batch(min(ceil(rows - drawn), max(64, _BATCH // self.n)))
            if batch.n != self.n:
                raise InputError(f"The sampler gave rows of {self.n} variables, and then rows of {batch.n}.")
            total += batch.count * batch.average(function, *args)
            drawn += batch.count
            logger.info("Drew %s of %s rows", f"{drawn:,.0f}", f"{rows:,}")
        return total / drawn

    def _batch(self, rows: int) -> Examples:
        match self._sampler(rows):
            case (X, y):
                return Examples.of(X, y, None, self._n_jobs, uniform=self._uniform)
            case (X, y, counts):
                return Examples.of(X, y, counts, self._n_jobs, uniform=self._uniform)
        raise InputError("A sampler takes a number of rows, and returns (X, y) or (X, y, counts).")


def rows_alone(
    X: Any, y: Any, sample_weight: Any, delta: float | None, n_jobs: int | None, *, uniform: bool
) -> Examples:
    """Read the arguments of a learner that was given no epsilon."""
    if delta is not None:
        raise InputError("delta is the chance of an error above epsilon: give epsilon too.")
    return Examples.of(X, y, sample_weight, n_jobs, uniform=uniform)


def proof_source(X: Any, y: Any, sample_weight: Any, n_jobs: int | None, *, uniform: bool) -> Examples | Draws:
    """Read the arguments of a learner that was given epsilon."""
    if _is_sampler(X) and y is None and sample_weight is None:
        return Draws(X, n_jobs, uniform=uniform)
    return Examples.of(X, y, sample_weight, n_jobs, uniform=uniform)


def _is_sampler(X: Any) -> bool:
    return callable(X) and not hasattr(X, "shape")


def _as_sample(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> Sample[Block]:
    if _is_sampler(X):
        raise InputError("A sampler comes with epsilon, which sets how many rows to draw, and without y or weights.")
    if isinstance(X, Sample):
        if y is not None or sample_weight is not None:
            raise InputError("A Sample holds its own labels and weights: leave out y and sample_weight.")
        return X
    if y is None:
        raise InputError("y is missing: give a label between 0 and 1 for each row.")
    if is_dask(X):
        from cubelearn.cluster.partitions import Partitions
        from cubelearn.cluster.sample import sample_of

        return sample_of(Partitions(X, y=y, sample_weight=sample_weight).map(_blocks), n_jobs)
    return _local_sample(X, y, sample_weight, n_jobs)


def _local_sample(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> LocalSample[Block]:
    weight = None if sample_weight is None else _numbers("sample_weight", sample_weight)
    return Sample.of(BitMatrix.from_rows(X), _numbers("y", y), weight, n_jobs=n_jobs)


def _blocks(X: Any, y: Any, sample_weight: Any) -> list[Block]:
    return list(_local_sample(X, y, sample_weight, 1).blocks)


def _numbers(name: str, values: Any) -> Floats:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error


def _label_sums(block: Block) -> Floats:
    y, weights = block.y, block.weights
    for at in np.flatnonzero(~((y >= 0) & (y <= 1)))[:1]:
        raise InputError(
            f"Row {block.start + at} has the label {y[at]:g}, but labels must lie in [0, 1]. "
            "Map ±1 labels by (1 - y) / 2. SpectrumRegressor takes any real target."
        )
    for at in np.flatnonzero(~((weights > 0) & (weights < np.inf)))[:1]:
        raise InputError(f"Row {block.start + at} has the weight {weights[at]:g}: weights must be finite and >= 0.")
    first = weights * y
    second = first * y
    return np.array([weights.sum(), np.square(weights).sum(), first.sum(), second.sum(), (second * y).sum()])
