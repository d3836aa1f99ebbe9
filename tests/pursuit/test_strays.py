import numpy as np
import pytest
from scipy.special import expit

from cubelearn import SpectrumRegressor

ROWS, MUTATIONS = 3000, 150


def library(seed):
    """Harmful mutations under a sigmoid, and three more that are each in one dead variant, mislabelled as bright."""
    rng = np.random.default_rng(seed)
    X, effects = rng.random((ROWS, MUTATIONS)) < 0.02, -rng.exponential(1.5, MUTATIONS)
    X[:, :4], effects[:4] = False, [0, 0, 0, 6]
    dead = rng.permutation(np.flatnonzero((X @ effects < -6.5) & (X @ effects > -9)))
    X[dead[:3], [0, 1, 2]] = X[dead[3:15], 3] = True
    y = expit(3 + X @ effects) + rng.normal(0, 0.03, ROWS)
    y[dead[:3]] = 0.9
    return X, y


@pytest.mark.parametrize("seed", range(3))
def test_one_stray_row_makes_no_significant_rescue_but_a_dozen_rows_do(seed):
    table = SpectrumRegressor(link="sigmoid", n_jobs=1).fit(*library(seed)).terms().set_index("term")
    assert table.index[table.significant & (table.effect > 0) & (table.degree == 1)].tolist() == ["x3"]
    assert table.effect["x3"] == pytest.approx(6, abs=1)
