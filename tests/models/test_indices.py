import naive_games
import numpy as np
import pytest

from cubelearn.errors import InputError
from cubelearn.models import indices


def random_spectrum(n, count, seed):
    rng = np.random.default_rng(seed)
    terms = np.full((count, n), -1, np.int32)
    for row, members in zip(terms, naive_games.cube(n)[rng.choice(1 << n, count, replace=False)], strict=True):
        row[: members.sum()] = np.flatnonzero(members)
    coefficients = rng.normal(size=count)
    return terms, coefficients, naive_games.parity_sum(terms, coefficients)(naive_games.cube(n))


@pytest.mark.parametrize("index", ["shapley", "banzhaf", "mobius", "k-SII", "STII", "FSII"])
@pytest.mark.parametrize(("n", "count"), [(1, 2), (2, 3), (5, 4), (6, 9), (6, 64)])
def test_indices_equal_their_definitions_at_every_order(index, n, count):
    terms, coefficients, values = random_spectrum(n, count, seed=n + count)
    for order in range(1, n + 1):
        found = indices.interactions(terms, coefficients, n, index, order)
        expected = naive_games.index(values, n, index, order)
        assert set(found) <= set(expected)
        assert {s: found[s] for s in expected} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_values_equal_their_definitions(seed):
    terms, coefficients, values = random_spectrum(7, 30, seed)
    assert indices.shapley(terms, coefficients, 7) == pytest.approx(naive_games.shapley(values, 7))
    banzhaf = list(naive_games.index(values, 7, "banzhaf", 1).values())
    assert indices.banzhaf(terms, coefficients, 7) == pytest.approx(banzhaf)


@pytest.mark.parametrize("index", ["k-SII", "STII", "FSII"])
@pytest.mark.parametrize("degree", [40, 101])
def test_a_long_term_is_shared_out_whole(index, degree):
    found = indices.interactions(np.arange(degree, dtype=np.int32)[None], np.ones(1), 500, index, 2)
    assert sum(found.values()) == pytest.approx((-1) ** degree - 1, abs=1e-8)
    assert found[7, 3] == found[3, 7]
    assert found[3, 499] == 0


def test_a_constant_has_no_indices():
    terms = np.empty((1, 0), np.int32)
    assert indices.interactions(terms, np.ones(1), 3) == {}
    assert indices.shapley(terms, np.ones(1), 3).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("index", "order", "message"),
    [("owen", 2, "Unknown index 'owen'"), ("STII", 0, "at least 1"), ("mobius", 40, "lower order")],
)
def test_refusals_name_the_cause(index, order, message):
    with pytest.raises(InputError, match=message):
        indices.interactions(np.arange(40, dtype=np.int32)[None], np.ones(1), 40, index, order)
