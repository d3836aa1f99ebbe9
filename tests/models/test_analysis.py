import numpy as np
import pytest
from naive import cube, transform

from cubelearn import Spectrum

X, VALUES = cube(5), np.random.default_rng(0).normal(size=32)


@pytest.mark.parametrize("fixed", [{}, {2: True}, {0: False, 3: True, 4: True}])
def test_restriction_fixes_variables(fixed):
    spectrum = Spectrum.from_values(VALUES)
    forced = X.copy()
    forced[:, list(fixed)] = list(fixed.values())
    np.testing.assert_allclose(spectrum.restrict(fixed)(X), spectrum(forced), atol=1e-12)


@pytest.mark.parametrize("rho", [-1, 0, 0.6, 1])
def test_noise_stability_is_the_mean_product_over_noisy_pairs(rho):
    chances = np.where(X[:, None] == X, (1 + rho) / 2, (1 - rho) / 2).prod(axis=2)
    assert Spectrum.from_values(VALUES).noise_stability(rho) == pytest.approx(VALUES @ chances @ VALUES / 32)


@pytest.mark.parametrize("degree", range(7))
def test_tail_weight_is_the_energy_above_a_degree(degree):
    expected = sum(a**2 for term, a in transform(VALUES).items() if len(term) > degree)
    assert Spectrum.from_values(VALUES).tail_weight(degree) == pytest.approx(expected)
