from itertools import combinations

import numpy as np
import pytest
from naive_encode import holds, mixed_table

import cubelearn as cl
from cubelearn.tables import Column, Condition, Encoding

AGE = Column("age", "number", thresholds=(30, 42), values=(60,), fill=1)
PAY = Column("pay", "number", thresholds=(0.5,), values=(1,), missing=True)
JOB = Column("job", "category", ("admin", "cook, head", "retired"), missing=True)
SITE = Column("A108", "mutation", ("A", "D", "E"), source="m", position=108)


@pytest.mark.parametrize(
    ("column", "cells", "text", "count"),
    [
        (AGE, {2}, "age > 42", 1),
        (AGE, {0}, "age ≤ 30", 1),
        (AGE, {1}, "30 < age ≤ 42", 2),
        (AGE, {0, 2}, "(age ≤ 30 or age > 42)", 2),
        (AGE, {0, 1, 2}, "always", 0),
        (PAY, {2}, "pay is missing", 1),
        (PAY, {0, 1}, "pay is not missing", 1),
        (PAY, {0, 2}, "(pay ≤ 0.5 or missing)", 1),
        (JOB, {0, 2}, "job in {admin, retired}", 1),
        (JOB, {1}, 'job = "cook, head"', 1),
        (JOB, {1, 3, 4}, "job not in {admin, retired}", 1),
        (JOB, {1, 2, 3}, "job ≠ admin and job is not missing", 1),
        (SITE, {1}, "A108D", 1),
        (SITE, {0, 2, 3}, "not A108D", 1),
        (SITE, {1, 2}, "A108 in {D, E}", 1),
        (Column("lto"), {0}, "not lto", 1),
        (Column("t", "time", thresholds=(34200,), values=(40000,)), {1}, "t > 09:30", 1),
    ],
)
def test_a_condition_reads_as_a_person_writes_it(column, cells, text, count):
    condition = Condition(column, frozenset(cells))
    assert (str(condition), condition.count) == (text, count)


def test_the_printed_condition_is_the_one_applied():
    table = mixed_table(60).drop(columns="dna")
    encoding = cl.Binarizer(4).fit(table).encoding_
    flags, rows = encoding.transform(table).to_rows(), table.to_dict("records")
    literals = [(bit, value) for bit in range(encoding.width) for value in (True, False)]
    for (a, on_a), (b, on_b) in combinations(literals, 2):
        if encoding.bit_columns[a] == encoding.bit_columns[b]:
            both = encoding.condition(a, on_a) & encoding.condition(b, on_b)
            expected = (flags[:, a] == on_a) & (flags[:, b] == on_b)
            for condition, truth in ((both, expected), (~both, ~expected)) if both.count else ():
                assert np.array_equal([holds(str(condition), row) for row in rows], truth), str(condition)


def test_a_condition_says_what_it_does_with_values_that_training_lacked():
    encoding = Encoding((AGE, JOB))
    assert [encoding.condition(bit).missing for bit in range(6)] == [True, False, False, False, False, True]
    assert not encoding.condition(2).other
    assert encoding.condition(2, False).other
    assert (encoding.condition(0) & encoding.condition(1, False)).intervals == [(30, 42)]
    with pytest.raises(ValueError, match="one column"):
        encoding.condition(0) & encoding.condition(2)
