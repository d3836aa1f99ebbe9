"""Slow, plain versions of what the rule learners compute, and concepts to learn."""

import numpy as np
import pandas as pd

from cubelearn import BitMatrix
from cubelearn.bits import Block
from cubelearn.rules.pool import Pool, Rows
from cubelearn.rules.tallies import Counts, Moments
from cubelearn.tables import Encoding


def holds(conjunction, X):
    """Whether each row of bits satisfies a conjunction of a model."""
    return np.array([all(any(row[bit] for bit in test.bits) == test.value for test in conjunction) for row in X])


def rule_rows(rule, X):
    """Whether each row of test results satisfies a rule of a search."""
    return np.array([all(row[literal >> 1] == literal & 1 for literal in rule) for row in X])


def smoothed_loss(counts, imaginary):
    return -(counts * np.log((counts + imaginary) / (counts.sum() + imaginary.sum()))).sum()


def list_loss(rules, X, y, imaginary):
    caught = np.array([rule_rows(rule, X) for rule in [*rules, ()]]).argmax(axis=0)
    counts = (np.bincount(y[caught == place], minlength=len(imaginary)) for place in range(len(rules) + 1))
    return sum(smoothed_loss(own, imaginary) for own in counts)


def rows_of(X, y, weight=None):
    """Plain bits as a search sees them. Integers are classes."""
    classes = y.dtype.kind in "biu"
    tally = Counts(int(y.max()) + 1) if classes else Moments(0.0, 1.0)
    block = Block(BitMatrix.from_rows(X), y.astype(np.uint8) if classes else y, weight)
    return Rows(block, Pool.of(block, Encoding.of_bits(X.shape[1]), tally), tally)


def coins(rng, rows, columns):
    return rng.random((rows, columns)) < 0.5


def labels(rng, chances):
    return (rng.random(len(chances)) < chances).astype(int)


def awkward_table(rng, rows):
    """Every kind of column, with gaps, and with quotes, spaces and code in names and values."""
    jobs = ["it's", 'say "hi"', "a, b", "x'); DROP TABLE data; --", "back\\slash", "two\nlines", "é"]

    def gaps(values):
        return pd.Series(values).mask(rng.random(rows) < 0.15)

    def mutations():
        return ":".join(name for name in ("A5T", "A15T", "K20R", "D31E", "L44P") if rng.random() < 0.3) or "WT"

    return pd.DataFrame(
        {
            'age "in" years': gaps(rng.normal(40, 12, rows)),
            "hours": rng.integers(0, 60, rows),
            "job's kind": gaps(rng.choice(jobs, rows)),
            "colour": rng.choice(["red", "green", "blue", "grey"], rows),
            "smokes": gaps(rng.choice(["yes", "no"], rows)),
            "owner": rng.choice(["yes", "no"], rows),
            "flag": rng.random(rows) < 0.4,
            "fired": gaps(rng.integers(0, 2, rows)),
            "joined": gaps(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 60, rows), "D")),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], rows), ["S", "M", "L"], ordered=True),
            "dna": ["".join(letters) for letters in rng.choice(list("ACGT"), (rows, 3))],
            "variant": [mutations() for _ in range(rows)],
        }
    )
