import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cubelearn.bits import BitMatrix, Sample
from cubelearn.models.basis import Basis
from cubelearn.models.terms import all_terms, as_tuples, stack_terms
from cubelearn.pursuit import extensions, quadratic
from cubelearn.pursuit.likelihoods import Bernoulli, Gaussian, LogNormal, Saturating, Tobit
from cubelearn.pursuit.pool import Pool
from cubelearn.pursuit.scans import scan
from cubelearn.pursuit.singles import seed
from cubelearn.pursuit.solver import improve
from cubelearn.pursuit.space import Space
from cubelearn.tables import Encoding

TERMS = stack_terms(*(all_terms(6, degree) for degree in range(4)))


def problem(rows, likelihood, n=6):
    """Biased bits, a noisy target, and a fit that has every term up to degree 3 of the first six."""
    rng = np.random.default_rng(rows)
    X = rng.random((rows, n)) < np.linspace(0.25, 0.8, n)
    y = X[:, 0] - 2.0 * X[:, 1] * X[:, 2] + rng.logistic(size=rows)
    y = 1.0 * (y > 0) if isinstance(likelihood, Bernoulli) else y
    sample = Sample.of(BitMatrix.from_rows(X), y, n_jobs=1)
    space = Space.of(sample, Encoding.of_bits(n))
    fit = seed(space, likelihood, rows, y.mean(), 0.0).with_pool(Pool.of(TERMS))
    products = np.array([(X - space.centres)[:, list(term)].prod(axis=1) for term in as_tuples(TERMS)]).T
    return X, y, sample, space, fit, products


@pytest.mark.parametrize("rows", [20, 200, 1000])
def test_a_step_gives_the_posterior_of_bayesian_linear_regression(rows):
    _, y, sample, _, fit, products = problem(rows, Gaussian())
    covariance = np.linalg.inv(products.T @ products / fit.likelihood.noise + np.diag(1 / fit.variances))
    fitted = improve(sample, fit, 0)
    np.testing.assert_allclose(fitted.pool.coefficients, covariance @ products.T @ y / fit.likelihood.noise, atol=1e-7)
    np.testing.assert_allclose(fitted.pool.shares, 1 - np.diag(covariance) / fit.variances, atol=1e-7)
    np.testing.assert_allclose(fitted.root @ fitted.root.T, covariance, atol=1e-7)
    np.testing.assert_allclose(fitted.linear(sample.blocks[0].bits), products @ fitted.pool.coefficients, atol=1e-9)


@pytest.mark.parametrize("rows", [500, 40_000])
def test_newton_steps_reach_penalised_logistic_regression_even_from_drawn_rows(rows, monkeypatch):
    monkeypatch.setattr(quadratic, "_TALL", 1000)
    _, y, sample, _, fit, products = problem(rows, Bernoulli())
    scales = np.sqrt(fit.variances)
    peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10).fit(products * scales, y)
    for _ in range(12):
        fit = improve(sample, fit, 0)
    np.testing.assert_allclose(fit.pool.coefficients, peer.coef_[0] * scales, atol=1e-4)


def test_updates_raise_the_evidence_and_find_the_noise():
    _, y, sample, _, fit, products = problem(600, Gaussian())

    def evidence(fit):
        covariance = (products * fit.variances) @ products.T + fit.likelihood.noise * np.eye(len(y))
        return -np.linalg.slogdet(covariance)[1] - y @ np.linalg.solve(covariance, y)

    fitted = improve(sample, fit, 6)
    assert evidence(fitted) > evidence(fit.with_likelihood(fitted.likelihood)) + 4
    assert fitted.likelihood.noise == pytest.approx(np.pi**2 / 3, rel=0.22)  # Three standard errors.
    assert fitted.prior.relevance[:3].min() > fitted.prior.relevance[3:].max()


@pytest.mark.parametrize(
    "likelihood",
    [
        Gaussian(centre=1, scale=2),
        Gaussian(tails=4.0, noise=0.3),
        LogNormal(centre=0.2, scale=0.5),
        Saturating(low=0.5, high=2.5, bounds=(0, 4)),
        Tobit(floor=1.0, ceiling=3.0, noise=0.4),
        Bernoulli(),
    ],
    ids=lambda likelihood: type(likelihood).__name__,
)
def test_a_score_is_the_slope_of_its_loss(likelihood):
    y, eta = np.tile([1.0, 2.0, 3.0], 7), np.linspace(-6, 6, 21)
    score, curvature = likelihood.newton(y, eta)
    np.testing.assert_allclose(
        score, (likelihood.loss(y, eta - 1e-6) - likelihood.loss(y, eta + 1e-6)) / 2e-6, atol=1e-6
    )
    assert (curvature > 0).all()


def test_extensions_are_scored_by_their_product_with_the_residual(monkeypatch):
    X, y, sample, space, fit, products = problem(5000, Gaussian())
    truth, parents = (products.T * y) @ (X - space.centres), Basis(TERMS, space.centres)
    np.testing.assert_allclose(extensions.extension_slopes(sample, space, fit.predictor, parents), truth, atol=1e-8)
    monkeypatch.setattr(extensions, "_EXACT_WORK", 0)
    rounded = extensions.extension_slopes(sample, space, fit.predictor, parents)
    assert 0.95 < np.corrcoef(rounded.ravel(), truth.ravel())[0, 1] < 1


@pytest.mark.parametrize(("n", "term"), [(700, (63, 650)), (70, (5, 63, 64))])
def test_a_scan_finds_a_centred_product_of_biased_bits_and_nothing_else(n, term):
    rng = np.random.default_rng(0)
    X = rng.random((3000, n)) < 0.35
    y = (X[:, term] - 0.35).prod(axis=1) * 2 ** len(term) + 2 * rng.normal(size=3000)
    sample = Sample.of(BitMatrix.from_rows(X), y)
    space = Space.of(sample, Encoding.of_bits(n))
    found, _ = scan(sample, space, seed(space, Gaussian(), 3000, 0.0, 0.0), len(term))
    assert as_tuples(found) == [term]
