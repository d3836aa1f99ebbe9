import numpy as np
import pytest
from naive import cube
from naive_fourier import spectrum_of
from sklearn.dummy import DummyClassifier

from cubelearn import InputError, TreeClassifier, fourier

N = 6
MAKERS = [
    lambda seed: fourier.random_list(N, random_state=seed),
    lambda seed: fourier.random_read_once_tree(N, N + 1, seed),
    lambda seed: fourier.random_tree(N, 50, seed),
    lambda seed: fourier.random_weighted_dnf(N, 5, 3, seed),
    lambda seed: fourier.random_mixture([make(seed) for make in MAKERS[:4]], seed),
]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("seed", range(3))
def test_coefficients_are_exact(make, seed):
    concept = make(seed)
    expected, spectrum = spectrum_of(concept, N), concept.to_spectrum()
    assert {term: concept.coefficient(term) for term in expected} == pytest.approx(expected, abs=1e-12)
    assert {term: spectrum[term] for term in expected} == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("make", MAKERS)
def test_rows_follow_the_density_and_labels_follow_p(make):
    concept, density, rows = make(0), np.linspace(0.2, 0.9, N), 40_000
    X, y = fourier.draw(concept, rows, density)
    four_errors = 4 * 0.5 / rows**0.5
    np.testing.assert_allclose(X.mean(axis=0), density, atol=four_errors)
    np.testing.assert_allclose((y - concept.probability(X)) @ X / rows, 0, atol=four_errors)


def test_a_tree_can_fill_the_cube():
    assert len(set(fourier.random_tree(4, 16).probability(cube(4)))) == 16


def test_mean_error_is_the_mean_gap():
    assert fourier.mean_error(fourier.Tree.of(3, 0.5), fourier.Tree.of(3, (1, 0.5, 1.0)), 0.8) == pytest.approx(
        0.4, 0.01
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fourier.random_list(3, 4), "only 3 variables"),
        (lambda: fourier.random_read_once_tree(3, 5), "only 3 variables"),
        (lambda: fourier.random_tree(3, 9), "at most 8 leaves"),
        (lambda: fourier.Mixture([fourier.random_list(3)], [0.5]), "1 in all"),
        (lambda: fourier.random_mixture([fourier.random_list(3), fourier.random_list(4)]), "share their variables"),
        (lambda: fourier.draw(fourier.random_list(3), 10, 1.5), "density"),
        (lambda: fourier.sample_size("tree", 5, 0.1), "leaves"),
        (lambda: fourier.sample_size("list", 5, 0.1), "decision_list"),
    ],
)
def test_impossible_requests_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_error_of_any_classifier_is_measured_on_the_same_rows():
    concept = fourier.Tree.of(3, (0, 0.25, 0.75))
    X, y = fourier.draw(concept, 2000)
    fitted = TreeClassifier().fit(X, y)
    assert fourier.mean_error(fitted, concept) == pytest.approx(fourier.mean_error(fitted.model_, concept))
    assert fourier.mean_error(DummyClassifier(strategy="uniform").fit(X, y), concept) == 0.25
    with pytest.raises(InputError, match="fitted classifier of two classes"):
        fourier.mean_error(TreeClassifier(), concept)
