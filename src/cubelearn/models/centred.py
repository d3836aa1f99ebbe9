"""A sum of centred products, with the uncertainty of its coefficients."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats, Ints
from cubelearn.models.terms import degrees, tidy

# A term of degree d costs 2**d conjunctions.
HIGHEST_DEGREE = 8
# The columns of the covariance's root that are kept. A variance from them is good to about a sixth.
ROOT_COLUMNS = 64
_UNIT = 2**15 - 1


class CentredSum(Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """The function Σ a_S · Π (x_j - μ_j), with the μ of the model's design. The first term is the constant.

    Attributes:
        terms: The sets S.
        coefficients: The a_S, on the link's scale.
        shares: Each term's covariance with the whole sum on the training rows, over the sum's variance.
        biases: About how far shrinkage has moved each coefficient. Intervals of effects allow for it.
        deviations: Each coefficient's posterior standard deviation.
        directions: Terms by a few columns: each row is a unit vector in 16-bit steps, and the product of two rows is
            the correlation of their coefficients.
    """

    terms: Ints
    coefficients: Floats
    shares: Floats
    biases: Floats
    deviations: Floats
    directions: Ints

    def __post_init__(self) -> None:
        numbers = (self.coefficients, self.shares, self.biases, self.deviations)
        if not (
            self.terms.ndim == self.directions.ndim == 2
            and {array.shape for array in numbers} == {self.terms.shape[:1]} == {self.directions.shape[:1]}
            and all(np.isfinite(array).all() for array in numbers)
        ):
            raise ValueError("every term needs one finite coefficient, share and uncertainty")
        if not (
            self.terms.min(initial=-1) == -1
            and self.terms.shape[1] <= HIGHEST_DEGREE
            and np.array_equal(self.terms, tidy(self.terms))
            and np.flatnonzero(degrees(self.terms) == 0).tolist() == [0]
        ):
            raise ValueError(f"terms must be in order, of degree up to {HIGHEST_DEGREE}, with the constant first")

    @classmethod
    def of(cls, terms: Ints, coefficients: Floats, shares: Floats, biases: Floats, root: Floats) -> "CentredSum":
        """Make one whose posterior covariance is `root` · `root`ᵀ. A wide root is projected onto random columns."""
        deviations = np.linalg.norm(root, axis=1)
        root = narrowed(root)
        directions = root / np.maximum(np.linalg.norm(root, axis=1, keepdims=True), 1e-300)
        return cls(tidy(terms), coefficients, shares, biases, deviations, np.rint(_UNIT * directions).astype(np.int16))

    @cached_property
    def root(self) -> Floats:
        """R, for which R · Rᵀ is about the posterior covariance."""
        return self.directions * (self.deviations[:, None] / _UNIT)


def narrowed(root: Floats) -> Floats:
    """Give a root of few columns whose covariance is, on average, that of this one."""
    if root.shape[1] <= ROOT_COLUMNS:
        return root
    return root @ np.random.default_rng(0).choice([-1, 1], (root.shape[1], ROOT_COLUMNS)) / np.sqrt(ROOT_COLUMNS)
