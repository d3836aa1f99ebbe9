"""The learners on rows alone, and what they refuse."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from naive import cube, parity

from cubelearn import BitMatrix, InputError, Spectrum, fourier
from cubelearn.bits import LocalSample, Sample
from cubelearn.fourier.averages import singles_within

UNIFORM = [fourier.coefficients, fourier.learn_low_degree, fourier.learn_decision_list, fourier.learn_read_once_tree]
ALL = [*UNIFORM, fourier.learn_weighted_dnf]
seeds = pytest.mark.parametrize("seed", range(3))


def full_tree(n, depth, rng, equal_siblings):
    unused = rng.permutation(n).tolist()

    def grow(levels):
        if levels > 1:
            return unused.pop(), grow(levels - 1), grow(levels - 1)
        low, high = rng.uniform(0.05, 0.95, 2)
        return unused.pop(), *((low / 4, 1 - low / 4) if equal_siblings else (low, high))

    return fourier.Tree.of(n, grow(depth))


@pytest.mark.parametrize(("rows", "n", "degree"), [(63, 5, 9), (64, 70, 2), (65, 13, 4), (1500, 1, 1), (30, 4, 0)])
@pytest.mark.parametrize("kind", ["binary", "soft", "weighted"])
def test_coefficients_are_averages_of_centred_labels(rows, n, degree, kind):
    rng = np.random.default_rng(rows)
    X, y = rng.random((rows, n)) < 0.5, rng.random(rows) if kind == "soft" else rng.integers(0, 2, rows)
    weights = rng.integers(0, 3, rows) / 2 if kind == "weighted" else None
    terms = [term for size in range(degree + 1) for term in combinations(range(n), size)]
    expected = [np.average((y - 0.5) * parity(X, term), weights=weights) + 0.5 * (not term) for term in terms]
    found = fourier.coefficients(X, y, degree, sample_weight=weights)
    assert list(found) == terms
    np.testing.assert_allclose(found.coefficients, expected, atol=1e-12)


@seeds
def test_a_list(seed):
    concept = fourier.random_list(50, 8, seed)
    assert fourier.mean_error(fourier.learn_decision_list(*fourier.draw(concept, 100_000)), concept) < 0.02


@seeds
@pytest.mark.parametrize("equal_siblings", [False, True])
def test_a_read_once_tree(seed, equal_siblings):
    concept = full_tree(50, 5, np.random.default_rng(seed), equal_siblings)
    assert fourier.mean_error(fourier.learn_read_once_tree(*fourier.draw(concept, 100_000)), concept) < 0.025


@seeds
def test_a_weighted_dnf_under_biased_bits(seed):
    concept = fourier.random_weighted_dnf(20, 8, 3, seed)
    assert fourier.mean_error(fourier.learn_weighted_dnf(*fourier.draw(concept, 100_000, 0.8), 3), concept, 0.8) < 0.01


def test_a_weighted_dnf_without_noise_is_exact_under_copied_and_constant_bits():
    concept = fourier.random_weighted_dnf(10, 5, 2)
    X, _ = fourier.draw(concept, 5000, 0.7)
    X[:, 1], X[:, 2] = X[:, 0], True
    found = fourier.learn_weighted_dnf(X, concept.probability(X), 2)
    np.testing.assert_allclose(found(X), concept.probability(X), atol=1e-8)


def test_low_degree_keeps_the_real_terms_and_few_others():
    truth = Spectrum.from_dict(30, {(): 0.5, (3,): 0.1, (4, 9): -0.15, (1, 7, 20): 0.2})
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 30)) < 0.5
    found = fourier.learn_low_degree(X, rng.random(len(X)) < truth(X), 3)
    assert set(truth) <= set(found)
    assert found.distance(truth) < 0.02


@pytest.mark.parametrize("learn", ALL[1:])
@pytest.mark.parametrize("rate", [0.3, 0.003])
def test_noise_gives_a_constant_in_most_runs(learn, rate):
    noise = fourier.Tree.of(30, rate)
    assert sum(len(learn(*fourier.draw(noise, 2000, random_state=seed))) > 1 for seed in range(20)) <= 4


@pytest.mark.parametrize("learn", ALL[1:])
@pytest.mark.parametrize("label", [0, 1])
def test_constant_labels(learn, label):
    assert learn(cube(6), np.full(64, label)).probability(cube(6)) == pytest.approx(label)


@pytest.mark.parametrize("learn", ALL)
def test_every_form_of_the_same_rows_gives_the_same_spectrum(learn):
    X, y = fourier.draw(fourier.random_list(9, 4), 3000)
    counts = np.random.default_rng(1).integers(0, 3, len(y))
    X_all, y_all = np.repeat(X, counts, axis=0), np.repeat(y, counts)
    bits = BitMatrix.from_rows(X_all)
    (block,) = Sample.of(bits, y_all).blocks
    empty = block.select(np.zeros(block.rows, bool))
    expected = learn(X_all, y_all)
    assert len(expected) > 2
    assert learn(bits, y_all.tolist()).distance(expected) < 1e-12
    assert learn(LocalSample([empty, *block.chunks(700)], *bits.shape)).distance(expected) < 1e-12
    assert learn(X, y, sample_weight=counts).distance(expected) < 1e-12


def test_weights_that_add_up_to_one_count_as_their_rows():
    X, y = fourier.draw(fourier.random_list(9, 4), 3000)
    found = fourier.learn_decision_list(X, y, sample_weight=np.full(3000, 1 / 3000))
    assert found.distance(fourier.learn_decision_list(X, y)) < 1e-9


@pytest.mark.parametrize("learn", [*UNIFORM, partial(fourier.learn_low_degree, epsilon=0.9)])
def test_biased_or_related_bits_are_refused(learn):
    concept = fourier.random_list(8)
    with pytest.raises(InputError, match=r"variable 5 is 1 in (59|60|61)\.\d%.*SpectrumClassifier"):
        learn(*fourier.draw(concept, 9000, np.where(np.arange(8) == 5, 0.6, 0.5)))
    X, y = fourier.draw(concept, 9000)
    X[:, 6] = X[:, 2]
    with pytest.raises(InputError, match=r"XOR of variables \(2, 6\) is 1 in 0\.0%"):
        learn(X, y)


@pytest.mark.parametrize("learn", UNIFORM[1:])
def test_a_distant_copy_of_a_variable_that_matters_is_refused(learn):
    X, y = fourier.draw(fourier.Tree.of(200, (3, 0.2, 0.8)), 2000)
    X[:, 150] = X[:, 3]
    with pytest.raises(InputError, match=r"\(3, 150\)"):
        learn(X, y)


@pytest.mark.parametrize("learn", ALL)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": cube(3) * 2}, "holds 2"),
        ({"X": cube(3)[:0], "y": []}, "0 rows"),
        ({"y": [1, -1] * 4}, r"Row 1 has the label -1.*\[0, 1\]"),
        ({"y": [np.nan] * 8}, "label nan"),
        ({"y": ["yes"] * 8}, "y must hold numbers"),
        ({"y": [0, 1]}, "8 rows"),
        ({"y": None}, "y is missing"),
        ({"sample_weight": [1] * 7 + [-1]}, "weight -1"),
        ({"X": lambda rows: None, "y": None}, "sampler comes with epsilon"),
    ],
)
def test_bad_input_is_named(learn, change, message):
    with pytest.raises(InputError, match=message):
        learn(**{"X": cube(3), "y": [0, 1] * 4} | change)


@pytest.mark.parametrize("learn", ALL[1:])
@pytest.mark.parametrize("options", [{"epsilon": 0}, {"epsilon": 0.1, "delta": 1}, {"delta": 0.1}])
def test_bad_guarantees_are_named(learn, options):
    with pytest.raises(InputError, match="delta" if "delta" in options else "epsilon"):
        learn(cube(3), [0, 1] * 4, **options)


@pytest.mark.parametrize("learn", [fourier.coefficients, fourier.learn_low_degree, fourier.learn_weighted_dnf])
@pytest.mark.parametrize("degree", [4, 500])
def test_a_degree_too_large_for_memory_is_refused_with_its_size(learn, degree):
    X, y = fourier.draw(fourier.random_list(1000, 3), 100)
    with pytest.raises(InputError, match=r"1,000 variables has \S+ terms, which would take \S+ GB"):
        learn(X, y, degree)


@pytest.mark.parametrize("rows", [63, 64, 65])
@pytest.mark.parametrize("kind", ["binary", "real", "weighted"])
def test_sums_within_cubes_are_those_of_their_rows(rows, kind):
    rng = np.random.default_rng(rows)
    X, y = rng.random((rows, 5)) < 0.5, rng.random(rows)
    y, weight = y if kind == "real" else y.round(), rng.uniform(1, 3, rows) if kind == "weighted" else None
    cubes = [{}, {3: True}, {0: False, 4: True}]
    found = Sample.of(BitMatrix.from_rows(X), y, weight).sum(singles_within, cubes)
    for cell, sums in zip(cubes, found, strict=True):
        counted = (X[:, list(cell)] == list(cell.values())).all(axis=1) * (1 if weight is None else weight)
        assert sums == pytest.approx([counted, counted * (y - 0.5)] @ np.column_stack([np.ones(rows), 1 - 2 * X]))
