import numpy as np
import pandas as pd
import pytest
from naive_suggest import grid, planted_model, rows_of

from cubelearn.bits import BitMatrix, sample
from cubelearn.models.choices import Choices
from cubelearn.models.coverage import slots
from cubelearn.pursuit import coverage, space

LEVELS = {"a": [0, 1], "b": ["p", "q", "r", None], "c": [1.0, 2.0, 3.0, np.nan], "d": ["no", "yes"], "e": list("uvw")}


def record(X, terms=None):
    model = planted_model(X, terms or {})
    return model.coverage, Choices(model.encoding, model.design, model.coverage.twins)


@pytest.fixture
def table():
    return pd.get_dummies(grid(LEVELS).sample(25, random_state=0), columns=["e"], dtype=int)


def test_each_row_takes_the_one_option_of_each_choice_that_gives_its_bits(table):
    choices = record(table)[1]
    bits = choices.encoding.transform(table).to_rows()
    taken = choices.indicators @ np.column_stack([bits, np.ones(25)]).T
    assert np.diff(choices.starts).tolist() == [2, 5, 4, 2, 3]
    assert set(taken.ravel()) == {0, 1} and (np.add.reduceat(taken, choices.starts[:-1]) == 1).all()
    np.testing.assert_array_equal(taken.T @ choices.patterns, bits)


def test_a_small_space_is_recorded_exactly(table):
    found, choices = record(table)
    everything = pd.get_dummies(grid(LEVELS), columns=["e"], dtype=int)
    seen = found.seen(choices.encoding.transform(everything), choices)
    assert found.complete and np.flatnonzero(seen).tolist() == sorted(table.index)


@pytest.mark.parametrize("crossed", [0, 100])
def test_gaps_are_the_pairs_that_no_row_has(monkeypatch, crossed):
    monkeypatch.setattr(space, "_MOST_CROSSED", crossed)
    X = np.random.default_rng(0).integers(0, 4, (20, 5))
    found = record(X)[0]
    met = {(4 * i + row[i], 4 * j + row[j]) for row in X for i in range(5) for j in range(5)}
    gaps = {(p, q) for p in range(20) for q in range(20) if p // 4 != q // 4} - met
    assert set(rows_of(pd.DataFrame(found.lonely[np.argwhere(found.apart)]))) == gaps


def test_a_large_space_misses_no_seen_input_and_mistakes_few():
    X = np.random.default_rng(0).integers(0, 2, (120_000, 70), dtype=np.uint8)
    found, choices = record(np.tile(X[:4000], (8, 1)))
    seen = found.seen(BitMatrix.from_rows(X), choices)
    # At most 0.3**8 of the unseen are expected to be mistaken: 8 of them.
    assert seen[:4000].all() and seen[4000:].sum() <= 20
    assert found.marks.size <= 56 * 4000


def test_the_record_does_not_depend_on_the_blocks(monkeypatch):
    X = np.random.default_rng(0).random((500, 40)) < 0.1
    whole = record(X)[0]
    monkeypatch.setattr(sample, "BLOCK_ROWS", 64)
    parts = record(X)[0]
    assert all(np.array_equal(getattr(whole, name), getattr(parts, name)) for name in whole.__struct_fields__)
    assert whole.farthest == X.sum(axis=1).max()


def test_the_record_is_bounded(monkeypatch):
    monkeypatch.setattr(coverage, "MOST_MARKS", 4096)
    monkeypatch.setattr(coverage, "MOST_PAIRED", 10)
    X = np.random.default_rng(0).random((3000, 300)) < 0.01
    found = record(X, {(bit,): bit - 150.0 for bit in range(300)})[0]
    assert found.marks.size == 0
    assert found.lonely.tolist() == [2 * bit + 1 for bit in (*range(5), *range(295, 300))]


def test_the_hashes_that_saved_models_hold_never_change():
    assert slots(BitMatrix.from_rows([[1, 0, 1, 1, 0]]), 1 << 23, None)[:3, 0].tolist() == [739687, 5304572, 8226027]
