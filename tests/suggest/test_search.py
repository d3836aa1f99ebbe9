import numpy as np
import pytest
from naive_suggest import grid, planted_model, rugged

from cubelearn.bits import BitMatrix
from cubelearn.suggest import proposals
from cubelearn.suggest.proposals import suggest
from cubelearn.suggest.slopes import Slopes


def test_slopes_are_the_differences_of_single_flips():
    rng = np.random.default_rng(0)
    X = rng.random((50, 9)) < 0.3
    model = planted_model(X, rugged(rng, 9, 60, [1, 2, 3, 4, 5]))
    sums, gradients = Slopes(model).at(X.T.astype(float))
    np.testing.assert_allclose(sums, model.linear(BitMatrix.from_rows(X)), atol=1e-9)
    for bit, only in enumerate(np.eye(9, dtype=bool)):
        on, off = (model.linear(BitMatrix.from_rows(rows)) for rows in (X | only, X & ~only))
        np.testing.assert_allclose(gradients[bit], on - off, atol=1e-9)


@pytest.mark.parametrize(("bits", "limit"), [(17, None), (50, 3)])
@pytest.mark.parametrize("degrees", [[3], [1, 2, 3]])
def test_the_search_finds_what_the_scan_does_on_a_rugged_landscape(monkeypatch, bits, limit, degrees):
    rng = np.random.default_rng(bits)
    model = planted_model(rng.integers(0, 2, (300, bits)), rugged(rng, bits, 200, degrees))
    scanned = suggest(model, max_changes=limit)
    monkeypatch.setattr(proposals, "can_scan", lambda shortlist: False)
    searched = suggest(model, max_changes=limit)
    assert scanned.attrs["exact"] and not searched.attrs["exact"]
    np.testing.assert_allclose(searched.prediction, scanned.prediction, atol=1e-7)


def test_the_search_nears_the_known_best_of_a_hundred_flags():
    """Ten groups of ten flags do not interact, so the best input is the best of each."""
    rng = np.random.default_rng(0)
    groups = [rugged(rng, np.arange(first, first + 10), 25, [1, 2, 3]) for first in range(0, 100, 10)]
    model = planted_model(rng.integers(0, 2, (300, 100)), {k: v for group in groups for k, v in group.items()})
    rows = np.tile(grid(dict.fromkeys(range(10), (0, 1))).to_numpy(), 10) - model.design.centres
    highest = sum(sum(a * rows[:, term].prod(axis=1) for term, a in group.items()).max() for group in groups)
    assert 0.98 * highest <= suggest(model).prediction[0] <= highest + 1e-9


def test_among_thousands_of_rare_flags_it_takes_the_best_few():
    rng = np.random.default_rng(0)
    X, effects = rng.random((5000, 3000)) < 0.002, rng.normal(size=3000) * (rng.random(3000) < 0.3)
    found = suggest(planted_model(X, {(bit,): effects[bit] for bit in np.flatnonzero(effects)}), 3)
    limit = int(np.quantile(X.sum(axis=1), 0.95, method="inverted_cdf"))
    assert found.attrs == {"exact": False, "max_changes": limit}
    assert set(np.flatnonzero(found.iloc[0, :3000])) == set(np.argsort(-effects * X.any(axis=0))[:limit])


@pytest.mark.parametrize("terms", [{}, {(3,): 1.0}])
def test_of_inputs_that_tie_the_nearest_come_first(terms):
    found = suggest(planted_model(np.random.default_rng(0).integers(0, 2, (300, 80)), terms), 5, reference=[0] * 80)
    assert (found.changes - len(terms)).tolist() == [0, 1, 1, 1, 1]
