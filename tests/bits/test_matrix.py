import numpy as np
import pytest
from scipy import linalg, sparse

from cubelearn import BitMatrix, InputError
from cubelearn.bits import weighted
from cubelearn.bits.products import and_counts, gram
from cubelearn.bits.walsh import walsh
from cubelearn.bits.weighted import weighted_counts, weighted_gram


@pytest.fixture(params=[(0, 3), (1, 1), (63, 5), (64, 4), (65, 67), (1100, 131), (33_000, 7)], ids=str)
def X(request):
    rng = np.random.default_rng(0)
    return rng.random(request.param) < rng.choice([0.02, 0.5, 0.9], request.param[1])


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, lambda X: X.astype(np.uint8), lambda X: 1.0 * X, sparse.csr_array]
)
def test_every_form_packs_alike_with_zero_padding(X, form):
    bits = BitMatrix.from_rows(form(X))
    assert np.array_equal(bits.to_rows(), X)
    assert np.array_equal(bits.counts(), X.sum(axis=0))


@pytest.mark.parametrize("value", [2, -1, 0.5, np.nan])
@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
def test_other_values_are_named(value, form):
    with pytest.raises(InputError, match="Row 1, column 0"):
        BitMatrix.from_rows(form([[0, 1], [value, 1]]))


def test_select_stack_and_chunks(X):
    bits = BitMatrix.from_rows(X)
    mask = np.random.default_rng(1).random(len(X)) < 0.7
    joined = BitMatrix.stack([bits.select(mask), bits, bits.select(~mask)])
    assert np.array_equal(joined.words, BitMatrix.from_rows(np.vstack([X[mask], X, X[~mask]])).words)
    assert np.array_equal(BitMatrix.stack(bits.chunks(100)).words, bits.words)


def test_products_equal_matrix_products(X):
    rng = np.random.default_rng(2)
    Y, values = rng.random((len(X), 70)) < 0.4, rng.normal(size=len(X))
    a, b, A, B = BitMatrix.from_rows(X), BitMatrix.from_rows(Y), 1.0 * X, 1.0 * Y
    assert np.array_equal(and_counts(a, b), A.T @ B)
    assert np.array_equal(and_counts(a, b, b.words[0]), (A * B[:, :1]).T @ B)
    assert np.array_equal(gram(a), A.T @ A)
    assert np.allclose(weighted_counts(a, b, values), (A.T * values) @ B)
    assert np.allclose(weighted_gram(a, values), (A.T * values) @ A)
    assert np.allclose(a.sums(values), values @ A)
    assert np.allclose(b.dot(np.arange(70)), B @ np.arange(70))
    runs = [(slice(3, 9), np.arange(6)), (slice(None), np.ones(70))]
    assert np.allclose(b.dots(runs), np.c_[B[:, 3:9] @ np.arange(6), B.sum(axis=1)])
    assert np.allclose(a.dot(np.arange(a.columns)), A @ np.arange(a.columns))


@pytest.mark.parametrize("rows", [4095, 4096, 4097])
@pytest.mark.parametrize("shared", [0.8, 1])
def test_rows_that_share_a_value_are_summed_like_any_others(rows, shared):
    rng = np.random.default_rng(rows)
    A, B = 1.0 * (rng.random((rows, 131)) < 0.5), 1.0 * (rng.random((rows, 70)) < 0.6)
    a, b = BitMatrix.from_rows(A), BitMatrix.from_rows(B)
    for levels in [0.3], [-1.5, 0, 0.25]:
        values = np.where(rng.random(rows) < shared, rng.choice(levels, rows), rng.normal(size=rows))
        assert weighted._common(a, a, values) == weighted._common(a, b, values) == [level for level in levels if level]
        assert np.allclose(weighted_counts(a, b, values), (A.T * values) @ B)
        assert np.allclose(weighted_gram(a, values), (A.T * values) @ A)


def test_conjunctions_and_parities():
    X = np.random.default_rng(3).random((65, 4)) < 0.5
    bits, terms = BitMatrix.from_rows(X), np.array([[-1, -1], [2, -1], [0, 3]])
    both = bits.conjunctions(terms, [[1, 1], [0, 1], [1, 0]])
    assert np.array_equal(both.words, BitMatrix.from_rows(np.c_[[True] * 65, ~X[:, 2], X[:, 0] & ~X[:, 3]]).words)
    assert np.array_equal(bits.parities(terms).to_rows(), np.c_[[False] * 65, X[:, 2], X[:, 0] ^ X[:, 3]])
    with pytest.raises(InputError, match="variable 4"):
        bits.parities(np.array([[4]]))


@pytest.mark.parametrize("n", [0, 1, 2, 3, 4, 5, 6, 7, 10, 13, 14, 17, 20])
def test_walsh_equals_the_hadamard_matrix(n):
    values = np.random.default_rng(n).normal(size=2**n)
    high, low = 2 ** (n // 2), 2 ** (n - n // 2)
    expected = linalg.hadamard(high, float) @ values.reshape(high, low) @ linalg.hadamard(low, float)
    assert np.allclose(walsh(values), expected.ravel())


@pytest.mark.parametrize("n", [2, 9, 12])
def test_walsh_reads_any_layout_and_leaves_it_alone(n):
    whole = np.random.default_rng(n).integers(-9, 9, 2**n)
    frozen = np.append(0.0, whole)[1:]
    frozen.flags.writeable = False
    for values in (whole, whole.tolist(), whole.astype(float), whole.astype(">f8"), frozen, frozen.repeat(2)[::2]):
        assert np.array_equal(walsh(walsh(values)), 2**n * whole)
        assert np.array_equal(values, whole)
