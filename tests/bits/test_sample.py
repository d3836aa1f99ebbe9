from dataclasses import replace

import numpy as np
import pytest
from naive import cube

from cubelearn.bits import BitMatrix, Sample
from cubelearn.bits.folds import split, with_folds


def sample_of(X, y, rows=None, **options):
    sample = Sample.of(BitMatrix.from_rows(X), y, **options)
    return replace(sample, blocks=sample.merged().blocks[0].chunks(rows)) if rows else sample


def folds_of(sample, count=5):
    return with_folds(sample, count).merged().blocks[0].fold


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return rng.random((600, 20)) < 0.4, rng.normal(size=600)


def test_sums_do_not_depend_on_threads(table):
    X, y = table
    totals = [sample_of(X, y, 64, n_jobs=jobs).sum(lambda block: block.bits.sums(block.y)) for jobs in (1, 2, 5)]
    assert np.allclose(totals[0], y @ X)
    assert all(np.array_equal(total, totals[0]) for total in totals)


def test_thinning_after_a_split_ignores_partitioning(table):
    first, second = (split(with_folds(sample_of(*table, rows), 3), 0)[0].thin(100) for rows in (64, 320))
    assert 70 < first.rows < 130
    assert np.array_equal(first.blocks[0].y, second.blocks[0].y)


@pytest.mark.parametrize("classes", [False, True])
def test_folds_follow_the_contents(table, classes):
    X, y = table
    y = 1.0 * (y > 0) if classes else y
    rng = np.random.default_rng(1)
    folds, rows = folds_of(sample_of(X, y)), rng.permutation(len(X))
    assert np.ptp(np.bincount(folds)) < 12
    assert np.array_equal(folds_of(sample_of(X[rows][:, rng.permutation(20)], 1e12 * y[rows], 128)), folds[rows])
    assert np.array_equal(folds_of(sample_of(X, y + 1e9)), folds)


def test_weights_act_as_repeats_and_replicates_stay_together(table):
    X, y = table
    repeats = np.random.default_rng(2).integers(0, 4, len(X))
    weighted = folds_of(sample_of(X, y, weight=repeats))
    assert np.array_equal(
        folds_of(sample_of(X.repeat(repeats, 0), y.repeat(repeats))), weighted.repeat(repeats[repeats > 0])
    )


def test_a_replicated_small_design_is_in_every_fold():
    X = np.tile(cube(2), (48, 1))
    folds = folds_of(sample_of(X, np.arange(192.0), 64), 3)
    assert all(np.bincount(folds[cell::4]).tolist() == [16] * 3 for cell in range(4))


def test_groups_stay_together(table):
    groups = np.arange(600, dtype=np.uint64) % np.uint64(10)
    folds = folds_of(sample_of(*table, group=groups))
    assert np.array_equal(folds, np.tile(folds[:10], 60))
    assert np.bincount(folds).tolist() == [120] * 5


def test_a_contingency_table_is_dealt_as_its_rows_would_be():
    X, y, counts = np.tile(cube(2), (2, 1)), np.repeat([0.0, 1.0], 4), np.array([50, 3, 21, 1, 7, 44, 12, 30])

    def cells(sample):
        block = with_folds(sample, 5).merged().blocks[0]
        return np.bincount((block.bits.dot([1, 2]) + 4 * block.y + 8 * block.fold).astype(int), block.weight, 40)

    assert np.array_equal(
        cells(sample_of(X, y, weight=counts)), cells(sample_of(X.repeat(counts, 0), y.repeat(counts)))
    )
