"""Generated tables, whose targets follow a few main effects, conjunctions and one parity."""

from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.metrics import log_loss, r2_score

from benchmarks.speed.case import TEN_TIMES, TINY, USUAL


class Shape(NamedTuple):
    cells: str
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"{self.rows:,} × {self.columns:,} {self.cells}"


def _shapes(cells: str, rows: int, columns: int, tiny_columns: int) -> dict[str, Shape]:
    sizes = {TINY: (240, tiny_columns), USUAL: (rows, columns), TEN_TIMES: (10 * rows, columns)}
    return {size: Shape(cells, *shape) for size, shape in sizes.items()}


BITS, CATEGORIES, REALS = (
    _shapes("bits", 4000, 48, 14),
    _shapes("categories", 4000, 12, 6),
    _shapes("reals", 4000, 24, 8),
)
MIXED = _shapes("mixed", 20_000, 21, 9)
TALL_BITS = {TEN_TIMES: Shape("bits", 1_000_000, 100)}
TALL_REALS = {TEN_TIMES: Shape("reals", 200_000, 100)}
WIDE_BITS = {USUAL: Shape("bits", 1200, 1500), TEN_TIMES: Shape("bits", 1200, 15_000)}
WIDE_REALS = {USUAL: Shape("reals", 800, 200), TEN_TIMES: Shape("reals", 800, 2000)}
RARE_BITS = {USUAL: Shape("rare bits", 10_000, 1000), TEN_TIMES: Shape("rare bits", 100_000, 1000)}

KINDS = {
    "": lambda X: X,  # As made: a NumPy array, or a pandas frame if it has categories.
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "Polars": pl.DataFrame,
    "sparse": lambda X: sparse.csr_matrix(X).astype(np.float32),
}


class Table(NamedTuple):
    """Rows to fit and fresh rows, each with a target for every task."""

    X: Any
    y: dict[str, np.ndarray]
    fresh: Any
    answers: dict[str, np.ndarray]

    def error(self, task: str, predicted: np.ndarray) -> float:
        """Give 1 − R² or the log loss of predictions for the fresh rows."""
        truth = self.answers[task]
        return 1 - r2_score(truth, predicted) if task == "number" else log_loss(truth, predicted)


@lru_cache(2)
def table(shape: Shape) -> Table:
    rng, rows = np.random.default_rng(crc32(str(shape).encode())), shape.rows
    X, facts = _CELLS[shape.cells](rng, rows + int(np.clip(rows, 2000, 50_000)), shape.columns)
    signal = _signal(rng, facts)
    logits = 2 * signal + rng.logistic(size=len(signal))
    targets = {"number": signal + rng.normal(0, 0.4, len(signal)), "2 classes": (logits > 0).astype(int)}
    targets["4 classes"] = 2 * targets["2 classes"] + (3 * _signal(rng, facts) > rng.logistic(size=len(signal)))
    y, answers = ({task: values[part] for task, values in targets.items()} for part in (np.s_[:rows], np.s_[rows:]))
    return Table(X[:rows], y, X[rows:], answers)


def _signal(rng: np.random.Generator, facts: np.ndarray) -> np.ndarray:
    """Give a function of variance 1 of at most 16 columns of facts, which lie in [0, 1]."""
    used = facts[:, rng.permutation(facts.shape[1])[:16]].astype(float)
    groups = [used[:, rng.choice(used.shape[1], size, replace=False)] for size in (2, 1, 1, 1, 1, 2, 2, 2, 3, 3)]
    terms = [np.abs(groups[0][:, 0] - groups[0][:, 1]), *(group.prod(axis=1) for group in groups[1:])]
    signal = sum(rng.choice([-1, 1]) * rng.uniform(0.5, 1.5) * term for term in terms)
    return (signal - signal.mean()) / signal.std()


def _bits(rng, rows, columns):
    X = rng.integers(0, 256, (rows, columns), np.uint8) < rng.integers(64, 160, columns, np.uint8)
    return X.view(np.uint8), X


def _rare_bits(rng, rows, columns):
    chances = np.maximum(256 // np.arange(2, columns + 2), 1).astype(np.uint8)
    X = rng.integers(0, 256, (rows, columns), np.uint8) < chances
    return X.view(np.uint8), X[:, :16]


def _reals(rng, rows, columns):
    X = rng.normal(size=(rows, columns))
    return X, np.clip(X[:, :16] - rng.uniform(-1, 0, min(columns, 16)), 0, 1)


def _categories(rng, rows, columns):
    counts = rng.integers(3, 12, columns)
    codes = rng.integers(0, counts, (rows, columns))
    levels = {f"kind{j}": pd.Categorical.from_codes(codes[:, j], [*"abcdefghijkl"[:n]]) for j, n in enumerate(counts)}
    return pd.DataFrame(levels), codes % 2


def _mixed(rng, rows, columns):
    (flags, reals, kinds), facts = zip(
        *(make(rng, rows, columns // 3) for make in (_bits, _reals, _categories)), strict=True
    )
    parts = pd.DataFrame(flags).add_prefix("flag"), pd.DataFrame(reals.round(4)).add_prefix("real"), kinds
    return pd.concat(parts, axis=1), np.hstack(facts)


_CELLS = {"bits": _bits, "rare bits": _rare_bits, "reals": _reals, "categories": _categories, "mixed": _mixed}
