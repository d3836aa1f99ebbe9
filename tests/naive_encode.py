"""Slow, plain counterparts of the table code, and a table with one column of every kind."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import softmax

from cubelearn.bits import Block
from cubelearn.estimators.base import TableClassifier, TableRegressor
from cubelearn.fitting.learner import Learner
from cubelearn.tables import Part, Source


def mixed_table(rows, seed=0):
    rng = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(rows) < 0.1)

    return pd.DataFrame(
        {
            "flag": rng.random(rows) < 0.3,
            "age": rng.integers(18, 90, rows),
            "income": with_gaps(rng.lognormal(10, 1, rows)),
            "job": with_gaps(rng.choice(["admin", "retired", "cook", "nurse"], rows)),
            "smoker": rng.choice(["yes", "no"], rows),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], rows), ["S", "M", "L"], ordered=True),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, rows), unit="D"),
            "dna": ["".join(letters) for letters in rng.choice(list("ACGT"), (rows, 5))],
        }
    )


def mixed_target(table, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.3, len(table))
    return (2.0 * (table["flag"] & (table["smoker"] == "yes")) + (table["age"] > 50) + noise).rename("cost")


def holds(text, row):
    """Apply a printed condition to a row, going by its words alone."""
    if text.startswith("("):
        parts = text[1:-1].split(" or ")
        name = next(word for word in parts[0].split() if word in row)
        return any(pd.isna(row[name]) if part == "missing" else holds(part, row) for part in parts)
    if " and " in text:
        return all(holds(part, row) for part in text.split(" and "))
    if match := re.fullmatch(r"(\S+) is (not )?missing", text):
        return pd.isna(row[match[1]]) != bool(match[2])
    if match := re.fullmatch(r"(\S+) (not )?in \{(.*)\}", text):
        return (row[match[1]] in match[3].split(", ")) != bool(match[2])
    if match := re.fullmatch(r"(\S+) < (\S+) ≤ (\S+)", text):
        return holds(f"{match[2]} > {match[1]}", row) and holds(f"{match[2]} ≤ {match[3]}", row)
    if match := re.fullmatch(r"(\S+) ([=≠]) (\S+)", text):
        return (row[match[1]] == match[3]) == (match[2] == "=")
    if match := re.fullmatch(r"(\S+) ([>≤]) (\S+)", text):
        value = row[match[1]]
        if pd.isna(value):
            return False
        read = "SML".index if isinstance(value, str) else pd.Timestamp if isinstance(value, pd.Timestamp) else float
        return (read(value) > read(match[3])) == (match[2] == ">")
    return not row[text[4:]] if text.startswith("not ") else bool(row[text])


class Pieces(Source, Part):
    """A frame as a stream of Arrow batches, cut at the given rows."""

    def __init__(self, frame, cuts=()):
        self.frame, self.edges, self.reads = frame, [0, *cuts, len(frame)], 0

    def parts(self):
        return [self]

    def batches(self):
        self.reads += 1
        for start, stop in zip(self.edges, self.edges[1:], strict=False):
            yield pa.RecordBatch.from_pandas(self.frame.iloc[start:stop], preserve_index=False)

    def place(self, row):
        return f"t.csv, line {row + 2}"


@dataclass
class RidgeModel:
    encoding: object
    target: object
    coefficients: np.ndarray
    seen: Block

    def predict(self, bits):
        linear = np.column_stack([bits.to_rows(), np.ones(bits.rows)]) @ self.coefficients
        return linear if self.target.classes is None else softmax(5 * linear, axis=1)


class Ridge(Learner):
    """The plainest learner, which also keeps the rows that it was given."""

    def _learn(self, sample, encoding, target):
        (block,) = sample.merged().blocks
        A = np.column_stack([block.bits.to_rows(), np.ones(block.rows)])
        y = block.y if target.classes is None else np.eye(len(target.classes))[block.y]
        weighted = A.T * block.weights
        return RidgeModel(encoding, target, np.linalg.solve(weighted @ A + np.eye(A.shape[1]), weighted @ y), block)


class RidgeRegressor(TableRegressor):
    _learner_type = Ridge

    def __init__(self, n_jobs=1):
        self.n_jobs = n_jobs


class RidgeClassifier(TableClassifier):
    _learner_type = Ridge

    def __init__(self, class_weight=None, n_jobs=1):
        self.class_weight = class_weight
        self.n_jobs = n_jobs
