import numpy as np
import pytest

from cubelearn import SpectrumRegressor
from cubelearn.bits import BitMatrix, Sample
from cubelearn.pursuit.likelihoods import Gaussian
from cubelearn.pursuit.path import Search
from cubelearn.pursuit.space import Space
from cubelearn.tables import Encoding

N = 700


def started_from(X, signal, rng):
    y = signal / signal.std() + rng.normal(0, 0.5, len(X))
    sample = Sample.of(BitMatrix.from_rows(X), y, n_jobs=1)
    space = Space.of(sample, Encoding.of_bits(N))
    fit = Search(sample, space, None).start(Gaussian(centre=y.mean(), scale=y.std()))
    return set(fit.pool.terms[1:, 0]), set(np.flatnonzero(space.varying))


@pytest.mark.parametrize("seed", range(3))
def test_idle_variables_are_left_out_and_those_with_effects_are_not(seed):
    rng = np.random.default_rng(seed)
    X, causes = rng.random((800, N)) < 0.4, rng.choice(N, 5, replace=False)
    chosen, _ = started_from(X, X[:, causes].sum(axis=1), rng)
    assert set(causes) <= chosen and len(chosen) < N / 3


def test_small_effects_spread_over_all_variables_keep_them_all():
    rng = np.random.default_rng(0)
    X = rng.random((800, N)) < 0.4
    chosen, varying = started_from(X, X @ rng.normal(size=N), rng)
    assert chosen == varying


def test_mutations_that_are_each_too_rare_to_tell_but_all_harmful_are_all_kept():
    rng = np.random.default_rng(0)
    X = rng.random((400, N)) < 0.004
    chosen, varying = started_from(X, -1.0 * X.sum(axis=1), rng)
    assert chosen == varying


def test_a_copy_or_a_negation_of_a_variable_is_left_out_at_any_width():
    X = np.random.default_rng(0).random((100, 5000)) < 0.5
    X[:, 4998], X[:, 4999] = X[:, 3], ~X[:, 7]
    varying = Space.of(Sample.of(BitMatrix.from_rows(X), np.arange(100.0)), Encoding.of_bits(5000)).varying
    assert varying.sum() == 4998 and varying[[3, 4998]].sum() == varying[[7, 4999]].sum() == 1


def test_an_additive_fit_of_a_wide_table_finds_effects_that_larger_ones_hid():
    rng = np.random.default_rng(0)
    X, effects = rng.random((500, N)) < 0.5, 0.5 ** np.arange(8)
    model = SpectrumRegressor(max_degree=1).fit(X, X[:, :8] @ effects + rng.normal(0, 0.005, 500))
    found = model.terms().set_index("term")["effect"]
    np.testing.assert_allclose(found[[f"x{j}" for j in range(8)]], effects, atol=0.002)  # Four standard errors.
