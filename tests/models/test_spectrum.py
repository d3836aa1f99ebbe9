from itertools import combinations

import naive
import numpy as np
import pytest

from cubelearn import InputError, Spectrum
from cubelearn.models.terms import all_terms, as_tuples

X = naive.cube(5)
VALUES, OTHER = np.random.default_rng(0).normal(size=(2, 32))


def test_coefficients_match_their_definition():
    spectrum = Spectrum.from_values(VALUES)
    for term, coefficient in naive.transform(VALUES).items():
        assert spectrum[term[::-1]] == pytest.approx(coefficient)
    assert np.allclose(spectrum(X), VALUES)
    assert np.allclose(spectrum.to_values(), VALUES)
    assert np.allclose(spectrum.probability(X), VALUES.clip(0, 1))


def test_arithmetic_is_that_of_the_functions():
    f, g = Spectrum.from_values(VALUES), Spectrum.from_values(OTHER)
    assert np.allclose((1 - np.float64(2) * f + g / 4 - 3)(X), -2 - 2 * VALUES + OTHER / 4)
    assert f.distance(g) == pytest.approx(np.sqrt(np.mean((VALUES - OTHER) ** 2)))
    assert len(f - f) == 0
    assert not (f - f)(X).any()


def test_mobius_coefficients_sum_to_the_values_and_convert_back():
    mobius = Spectrum.from_values(VALUES).mobius()
    assert np.allclose(sum(weight * X[:, list(term)].all(axis=1) for term, weight in mobius.items()), VALUES)
    assert np.allclose(Spectrum.from_mobius(5, mobius)(X), VALUES)


def test_energies_and_influences():
    spectrum = Spectrum.from_values(VALUES)
    assert spectrum.energy_by_degree()[1:].sum() == pytest.approx(VALUES.var())
    flipped = [np.mean((VALUES - VALUES[np.arange(32) ^ (1 << j)]) ** 2) / 4 for j in range(5)]
    assert np.allclose(spectrum.influences(), flipped)


def test_truncation_and_absent_terms():
    spectrum = Spectrum.from_dict(100, {(): 0.1, (99,): -3, (0, 63): 2, (1, 2, 64): 5})
    assert dict(spectrum.truncate(2, terms=2).items()) == {(99,): -3, (0, 63): 2}
    assert list(spectrum.truncate(threshold=4)) == [(1, 2, 64)]
    assert spectrum[(0,)] == spectrum[(1, 2, 3, 4)] == 0
    assert spectrum[99] == -3


def test_all_terms_are_the_combinations():
    for degree in range(8):
        assert as_tuples(all_terms(6, degree)) == list(combinations(range(6), degree))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Spectrum.from_values([1, 2, 3]), r"2\*\*n"),
        (lambda: Spectrum.from_values([1, np.nan]), "finite"),
        (lambda: Spectrum.from_values(VALUES)(X[:, :4]), "5 variables"),
        (lambda: Spectrum.from_dict(2, {(2,): 1}), "variable 2"),
        (lambda: Spectrum.from_dict(50, {tuple(range(40)): 1}).mobius(), "Truncate"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
