"""The counting and scoring under the searches, against plain NumPy."""

import naive_rules as naive
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from cubelearn import BitMatrix
from cubelearn.bits import Block, pack
from cubelearn.bits.weighted import weighted_gram
from cubelearn.pursuit.likelihoods import Gaussian
from cubelearn.rules import gains, weights
from cubelearn.rules.histograms import Bundles, Ledger
from cubelearn.rules.sum_moves import Moves


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 700, 9000])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_bundled_sums_equal_a_matrix_product(rows, width):
    rng = np.random.default_rng(rows)
    nested, levels = rng.random((rows, 1)) > np.linspace(0, 1, 20), rng.integers(0, 300, (rows, 1)) == np.arange(300)
    X = np.hstack([naive.coins(rng, rows, 19), nested, levels, np.ones((rows, 1), bool)])
    masks, values = rng.random((4, rows)) < np.array([[1], [0.1], [0.6], [0]]), rng.normal(size=(rows, width))
    expected = np.einsum("mr,rc,rk->mck", masks, np.column_stack([X, np.ones(rows)]), values, optimize=True)
    np.testing.assert_allclose(Bundles.of(BitMatrix.from_rows(X)).sums(pack(masks), values), expected, atol=1e-9)


@pytest.mark.parametrize("rows", [63, 64, 65, 3000])
@pytest.mark.parametrize("room", [1, 7, None])
def test_a_ledger_gives_the_same_sums_whatever_it_remembers(rows, room):
    rng = np.random.default_rng(rows)
    X, values = naive.coins(rng, rows, 20), rng.normal(size=(rows, 3))
    ledger, masks = Ledger(Bundles.of(BitMatrix.from_rows(X)), values, room), rng.random((5, rows)) < 0.5
    for change in [0, 0, *rng.random(30) / 10]:
        masks = rng.permutation(masks ^ (rng.random(masks.shape) < change))
        masks[0] &= change > 0.03
        expected = np.einsum("mr,rc,rk->mck", masks, np.column_stack([X, np.ones(rows)]), values, optimize=True)
        np.testing.assert_allclose(ledger.sums(pack(masks)), expected, atol=1e-9)


def test_the_vectorised_exponential_is_accurate():
    xs = -np.append(np.geomspace(1e-9, 700, 2000), 0)
    np.testing.assert_allclose([gains._exp(x) for x in xs], np.exp(xs), rtol=2e-11)
    assert 0 < gains._exp(-1e300) < 1e-300


@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize("spread", [1, 1000])
def test_softmax_terms_agree_with_scipy(classes, spread):
    rng = np.random.default_rng(classes)
    y, weight, eta = rng.integers(0, classes, 99, np.uint8), rng.random(99), rng.normal(0, spread, (classes, 99))
    eta[0] *= classes > 2
    logs, hits, free = log_softmax(eta, axis=0), y == np.arange(classes)[:, None], slice(int(classes == 2), None)
    design = Block(BitMatrix.zeros(99, 1), y, weight)
    loss, scores, curvatures = weights.row_terms(design, weights.Categorical(classes), eta[free])
    assert loss == pytest.approx(-(weight * hits * logs).sum(), rel=1e-9)
    np.testing.assert_allclose(scores, weight * (hits - np.exp(logs))[free], atol=1e-9)
    np.testing.assert_allclose(curvatures, weight * (np.exp(logs) * -np.expm1(logs))[free], atol=1e-8)


def test_the_vectorised_logarithm_is_accurate():
    xs = np.concatenate([np.geomspace(1e-8, 1e12, 2000), np.sqrt([0.5, 2]), [1.0]])
    np.testing.assert_allclose([gains._log(x) for x in xs], np.log(xs), rtol=0, atol=1e-10)


@pytest.mark.parametrize("classes", [2, 3])
def test_split_gains_are_differences_of_log_loss(classes):
    rng = np.random.default_rng(0)
    X, y, imaginary = naive.coins(rng, 200, 6), rng.integers(0, classes, 200), rng.random(classes) + 0.5
    rows, found = naive.rows_of(X, y), np.empty(6)
    gains.class_gains(rows.bundles.sums(rows.everything[None], rows.values)[0], imaginary, found)
    whole = naive.list_loss([], X, y, imaginary)
    np.testing.assert_allclose(
        found, [whole - naive.list_loss([(2 * j,)], X, y, imaginary) for j in range(6)], atol=1e-4
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_insertions_find_the_best_place_for_every_extension(classes):
    rng = np.random.default_rng(1)
    X, y, imaginary = naive.coins(rng, 150, 5), rng.integers(0, classes, 150), rng.random(classes) + 0.5
    rules, parent, rows = [(1, 2), (5,), (6, 9)], (7,), naive.rows_of(X, y)
    caught = np.array([naive.rule_rows(rule, X) for rule in [*rules, ()]]).argmax(axis=0) == np.arange(4)[:, None]
    tables = rows.bundles.sums(pack(caught & naive.rule_rows(parent, X)), rows.values)
    scores, places = np.empty((2, 12)), np.zeros(12, np.int64)
    gains.insertions(tables, caught @ rows.values, imaginary, scores, places)
    before = naive.list_loss(rules, X, y, imaginary)
    for literal in [0, 1, 2, 3, 4, 5, 8, 9, -1]:
        new = parent if literal < 0 else (*parent, literal)
        saved = [before - naive.list_loss([*rules[:at], new, *rules[at:]], X, y, imaginary) for at in range(4)]
        assert scores[0, literal] == pytest.approx(saved[places[literal]], abs=1e-4)
        assert scores[0, literal] == pytest.approx(max(gain for gain in saved if abs(gain) > 1e-9), abs=1e-4)


def test_leaders_take_one_literal_from_a_column_and_none_that_changes_nothing():
    scores, literals = np.array([1, 9, 8, 2, 3, 5, -np.inf, -np.inf, 7, 7, 0, 7]), np.empty(3, np.int64)
    gains.leaders(scores, np.array([0, 0, 1, 2, 3]), literals)
    assert literals.tolist() == [1, 5, -1]


def design_of(rng, likelihood, rules=4):
    X = np.column_stack([np.ones(300, bool), naive.coins(rng, 300, rules)])
    outputs = 3 if likelihood == weights.Categorical(3) else 1
    eta = X @ rng.normal(size=(rules + 1, 3)) + rng.gumbel(size=(300, 3))
    y = eta[:, 0] if isinstance(likelihood, Gaussian) else eta[:, : max(outputs, 2)].argmax(axis=1).astype(np.uint8)
    return Block(BitMatrix.from_rows(X), y, rng.random(300) + 0.5), np.zeros((outputs, rules + 1))


@pytest.mark.parametrize("likelihood", [Gaussian(), weights.Categorical(2), weights.Categorical(3)], ids=str)
def test_fitted_weights_are_as_good_as_a_general_optimiser_finds(likelihood):
    design, start = design_of(np.random.default_rng(2), likelihood)

    def objective(flat):
        own = flat.reshape(start.shape)
        return weights.loss_and_score(design, likelihood, own)[0] + weights.prior(own)[0]

    covariance = weights.covariances(weights.curvatures(design, likelihood, start), start)
    fitted, _, _ = weights.fit_weights(
        lambda w: weights.loss_and_score(design, likelihood, w), start, covariance, 1, 1e-6
    )
    assert objective(fitted.ravel()) == pytest.approx(minimize(objective, start.ravel()).fun, abs=0.01)


def test_moves_are_exact_for_a_quadratic_loss():
    design, _ = design_of(np.random.default_rng(3), Gaussian(), rules=6)
    X, hessian = design.bits.to_rows(), weighted_gram(design.bits, design.weight)
    slopes, current = design.bits.sums(design.weight * design.y), np.zeros((1, 5))
    for _ in range(50):
        current = np.linalg.solve(hessian[:5, :5] + np.diag(weights.prior(current)[1]), slopes[:5])[None]
    hessian += np.diag([*weights.prior(current)[1], weights.NEW_PRECISION, weights.NEW_PRECISION])

    def solved(places):
        best = np.linalg.solve(hessian[np.ix_(places, places)], slopes[places])
        return best, -0.5 * best @ slopes[places]

    values = np.column_stack([design.weight * (design.y - X[:, :5] @ current[0]), design.weight])
    moves = Moves(current, Bundles.of(design.bits.take(slice(5))).sums(design.bits.words, values))
    for candidate, out in np.ndindex(3, 5):
        places, start, covariance = moves.apply(candidate, out)
        best, loss = solved(places)
        np.testing.assert_allclose(start[0], best, atol=1e-8)
        np.testing.assert_allclose(covariance[0], np.linalg.inv(hessian[np.ix_(places, places)]), atol=1e-8)
        assert moves.changes[candidate, out] == pytest.approx(loss - solved([0, 1, 2, 3, 4])[1], abs=1e-4)
