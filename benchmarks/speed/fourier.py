"""The Fourier learners, each on a concept of its own class. The error is the mean |p̂ − p|."""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

from benchmarks import peers
from benchmarks.speed.case import TEN_TIMES, TINY, USUAL, Case
from benchmarks.speed.clock import side
from benchmarks.speed.kernels import products_by_blas
from cubelearn import fourier

_SHAPES = {TINY: (2048, 16), USUAL: (25_600, 60), TEN_TIMES: (256_000, 60)}
_CART, _BOOSTED = ("CART, 16 leaves", peers.cart), ("LightGBM, stopped early", peers.boosted_classes)
_PLANS = (
    (fourier.learn_decision_list, {}, partial(fourier.random_list, length=9), _CART),
    (fourier.learn_read_once_tree, {}, partial(fourier.random_read_once_tree, leaves=16), _CART),
    (fourier.learn_weighted_dnf, {"k": 3}, partial(fourier.random_weighted_dnf, terms=7, k=3), _BOOSTED),
    (fourier.learn_low_degree, {"degree": 2}, partial(fourier.random_weighted_dnf, terms=7, k=2), _BOOSTED),
)


def cases(size: str) -> Iterator[Case]:
    rows, n = _SHAPES[size]
    for learner, options, make, (peer, rival) in _PLANS:
        ours = side(_learn, partial(learner, n_jobs=1, **options), make, rows, n)
        theirs = side(_learn, partial(_as_hypothesis, rival), make, rows, n)
        yield Case(f"fourier.{learner.__name__}, {rows:,} × {n}", size, ours, peer, theirs)
    ours, theirs = side(_coefficients, rows, 8 * n), side(products_by_blas, rows, 8 * n)
    yield Case(f"fourier.coefficients, degree 2, {rows:,} × {8 * n}", size, ours, "float32 syrk", theirs)


def _learn(learner, make, rows: int, n: int):
    concept = make(n, random_state=rows)
    return partial(learner, *fourier.draw(concept, rows)), partial(fourier.mean_error, concept=concept, rows=10_000)


def _as_hypothesis(rival, X, y) -> SimpleNamespace:
    predict = rival(X, y)
    return SimpleNamespace(probability=lambda bits: peers.by_class(predict(bits.to_rows()))[:, 1])


def _coefficients(rows: int, n: int):
    return partial(fourier.coefficients, *fourier.draw(fourier.random_list(n, 9), rows), 2, n_jobs=1)
