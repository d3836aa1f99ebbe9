"""The paper's concept classes: drawing a concept at random, and drawing labelled rows from one.

By hand, a concept is `RuleList.of(...)`, `Tree.of(...)`, `RuleSum.of(...)` or a `Mixture` of such.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import BitMatrix
from cubelearn.checks import whole
from cubelearn.errors import InputError
from cubelearn.fourier.examples import Sampler
from cubelearn.models.expansion import Subcubes
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.spectrum import Spectrum
from cubelearn.models.tree import Nested, Tree

Seed: TypeAlias = int | np.random.Generator | None

# Random numbers held at once while drawing bits.
_CELLS = 1 << 20


@dataclass(frozen=True)
class Mixture:
    """A convex combination of concepts over the same variables (Theorem 4.2)."""

    concepts: Sequence["Concept"]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.concepts) or not np.isclose(sum(self.weights), 1) or min(self.weights) < 0:
            raise InputError("A convex combination needs a weight for each concept: none negative, and 1 in all.")
        if len(sizes := {_variables(concept) for concept in self.concepts}) > 1:
            raise InputError(f"The concepts must share their variables, but have {sorted(sizes)} of them.")

    def probability(self, X: Any) -> Floats:
        """Give the probability that each row's label is 1."""
        bits = BitMatrix.from_rows(X)
        return np.dot(self.weights, [concept.probability(bits) for concept in self.concepts])

    def subcubes(self) -> Subcubes:
        """Give the concept as a weighted sum of conjunctions."""
        parts = [concept.subcubes() for concept in self.concepts]
        weights = np.concatenate([share * part.weights for share, part in zip(self.weights, parts, strict=True)])
        return Subcubes.of_sum(parts[0].n, [cube.items() for part in parts for cube in part.cubes], weights)

    def coefficient(self, term: Iterable[int]) -> float:
        """Give the exact Fourier coefficient of one set of variables."""
        variables = tuple(term)
        return float(np.dot(self.weights, [concept.coefficient(variables) for concept in self.concepts]))

    def to_spectrum(self, tolerance: float = 0.0) -> Spectrum:
        """Give the spectrum, leaving out at most `tolerance` of its squared coefficients."""
        return self.subcubes().to_spectrum(tolerance)


Concept: TypeAlias = RuleList | Tree | RuleSum | Mixture


def random_list(n: int, length: int | None = None, random_state: Seed = 0) -> RuleList:
    """Draw a list that tests `length` distinct variables, or all n, with probabilities uniform in [0, 1]."""
    rng = np.random.default_rng(random_state)
    variables = _distinct(rng, n, "length", n if length is None else length)
    return RuleList.of(n, [({v: int(rng.integers(2))}, rng.random()) for v in variables], rng.random())


def random_read_once_tree(n: int, leaves: int, random_state: Seed = 0) -> Tree:
    """Draw a tree that tests each variable at most once. A node divides its leaves between its sides at random."""
    rng = np.random.default_rng(random_state)
    unused = _distinct(rng, n, "leaves - 1", whole("leaves", leaves) - 1)

    def grow(size: int) -> Nested:
        if size == 1:
            return rng.random()
        left = int(rng.integers(1, size))
        return unused.pop(), grow(left), grow(size - left)

    return Tree.of(n, grow(leaves))


def random_tree(n: int, leaves: int, random_state: Seed = 0) -> Tree:
    """Draw a tree that may test a variable in many branches, though once at most along a path."""
    rng = np.random.default_rng(random_state)
    if whole("leaves", leaves) > 2 ** whole("n", n):
        raise InputError(f"A tree over {n} variables has at most {2**n:,} leaves, not {leaves:,}.")

    def grow(size: int, free: list[int]) -> Nested:
        if size == 1:
            return rng.random()
        room = min(size - 1, 2 ** (len(free) - 1))
        left, variable = int(rng.integers(size - room, room + 1)), free[rng.integers(len(free))]
        rest = [other for other in free if other != variable]
        return variable, grow(left, rest), grow(size - left, rest)

    return Tree.of(n, grow(leaves, list(range(n))))


def random_weighted_dnf(n: int, terms: int, k: int, random_state: Seed = 0) -> RuleSum:
    """Draw conjunctions of k literals each, with weights that add up to 1."""
    rng = np.random.default_rng(random_state)
    weights = rng.dirichlet(np.ones(whole("terms", terms)))
    return RuleSum.of(n, [({v: int(rng.integers(2)) for v in _distinct(rng, n, "k", k)}, w) for w in weights])


def random_mixture(concepts: Iterable[Concept], random_state: Seed = 0) -> Mixture:
    """Combine concepts with weights drawn uniformly from those that add up to 1."""
    listed = tuple(concepts)
    return Mixture(listed, np.random.default_rng(random_state).dirichlet(np.ones(len(listed))).tolist())


def draw(
    concept: Concept, rows: int, density: ArrayLike = 0.5, random_state: Seed = 0
) -> tuple[Bools, NDArray[np.uint8]]:
    """Draw rows of independent bits, and for each a label that is 1 with probability p(x).

    `density` is P(bit = 1): one number, or one for each variable.
    """
    rng = np.random.default_rng(random_state)
    X = _bits(rng, rows, _variables(concept), density)
    return X, (rng.random(rows) < concept.probability(X)).view(np.uint8)


def sampler(concept: Concept, density: ArrayLike = 0.5, random_state: Seed = 0) -> Sampler:
    """Give a function that draws as many fresh labelled rows as a learner asks for."""
    rng = np.random.default_rng(random_state)
    return lambda rows: draw(concept, rows, density, rng)


def mean_error(
    hypothesis: Any, concept: Concept, density: ArrayLike = 0.5, rows: int = 100_000, random_state: Seed = 0
) -> float:
    """Estimate the paper's error, the mean of |p̂ - p|, on rows that no seed of `draw` repeats.

    `hypothesis` is a learned `Spectrum`, a concept, or a fitted classifier of two classes, such as scikit-learn's.
    """
    rng = np.random.default_rng(random_state).spawn(1)[0]
    X = _bits(rng, whole("rows", rows), _variables(concept), density)
    bits = BitMatrix.from_rows(X)
    if hasattr(hypothesis, "probability"):
        chances = hypothesis.probability(bits)
    elif len(getattr(hypothesis, "classes_", ())) == 2:
        chances = hypothesis.predict_proba(X)[:, 1]
    else:
        raise InputError(
            f"The hypothesis is a {type(hypothesis).__name__}. Give a Spectrum, a concept, or a fitted classifier "
            "of two classes."
        )
    return float(np.abs(chances - concept.probability(bits)).mean())


def _variables(concept: Concept) -> int:
    return _variables(concept.concepts[0]) if isinstance(concept, Mixture) else concept.encoding.width


def _distinct(rng: np.random.Generator, n: int, name: str, count: int) -> list[int]:
    if whole(name, count, 0) > whole("n", n):
        raise InputError(f"{name} is {count}, but there are only {n} variables to test.")
    return rng.choice(n, count, replace=False).tolist()


def _bits(rng: np.random.Generator, rows: int, n: int, density: ArrayLike) -> Bools:
    chances = np.asarray(density, np.float32)
    if chances.shape not in ((), (n,)) or not ((chances >= 0) & (chances <= 1)).all():
        raise InputError(f"density must be a probability, or {n} of them, not {chances}.")
    X = np.empty((whole("rows", rows, 0), n), bool)
    step = max(1, _CELLS // n)
    for part in np.split(X, range(step, rows, step)):
        np.less(rng.random(part.shape, np.float32), chances, out=part)
    return X
