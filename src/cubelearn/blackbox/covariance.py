"""The prior over black boxes: a Gaussian process on the cube.

    f(x) = amplitude(x) · h(x) + a linear function + a trend in size + noise whose variance depends on size

h has the hierarchical prior of the default learner, Var(a_S) = λ_|S| · Π θ_j, as a mixture of three product kernels
exp(-rate · Σ reach_j · [x_j ≠ x'_j]). The amplitude, profile(size) · exp(Σ tilt_j · x_j), says where f varies: a model
that saturates is flat over much of the cube, and queries there are wasted. Noise is part of f's value at one input.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits import pack
from cubelearn.bits.jit import kernel, popcount
from cubelearn.blackbox.sizes import NOISE_KNOTS, PROFILE_KNOTS, Sizes, sizes_of
from cubelearn.models.terms import degrees

RATES = (1, 4, 16)  # The kernels below take these powers by squaring.
_FARTHEST = 20.0  # Beyond this distance, powers of the kernel would be slow subnormal numbers.
_NUGGET = 1e-11  # The share of each variance that keeps a Cholesky factor possible.

# The places of the parameters, all on a log scale. Each variable's reach follows, and then each variable's tilt.
SCALES = slice(0, 3)
LINEAR, TREND = 3, 4
NOISE = slice(5, 5 + NOISE_KNOTS)
PROFILE = slice(NOISE.stop, NOISE.stop + PROFILE_KNOTS)
COMMON_REACH, COMMON_TILT = PROFILE.stop, PROFILE.stop + 1
SHARED = COMMON_TILT + 1


@dataclass(frozen=True, eq=False)
class Covariance:
    """The prior covariance of f, for values of unit variance.

    `spreads` are the variances, from one variable to the next, of the log reach and of the tilt.
    """

    n: int
    parameters: Floats
    spreads: Floats

    @classmethod
    def default(cls, n: int) -> "Covariance":
        """Give the prior that is held before any query."""
        parameters = np.zeros(SHARED + 2 * n)
        parameters[SCALES], parameters[LINEAR], parameters[TREND], parameters[NOISE] = (-1, -2, -3), -2, -1, -5
        return cls(n, parameters, np.array([2.0, 1 / n]))

    def scaled(self, factor: float) -> "Covariance":
        """Multiply every variance."""
        shift = np.log(factor) * (np.arange(len(self.parameters)) < NOISE.stop)
        return Covariance(self.n, self.parameters + shift, self.spreads)

    @property
    def sizes(self) -> Sizes:
        """The tables by size."""
        return sizes_of(self.n)

    @cached_property
    def scales(self) -> Floats:
        """The variance of each product kernel."""
        return np.exp(self.parameters[SCALES])

    @cached_property
    def linear(self) -> float:
        """The variance of each coefficient of the linear function."""
        return float(np.exp(self.parameters[LINEAR])) / self.n

    @cached_property
    def trend(self) -> Floats:
        """The covariance of the trend, sizes by sizes."""
        return np.exp(self.parameters[TREND]) * self.sizes.trend

    @cached_property
    def noise(self) -> Floats:
        """The variance of the noise, by size."""
        return np.exp(self.sizes.noise_basis @ self.parameters[NOISE])

    @cached_property
    def reach(self) -> Floats:
        """How much each variable changes h."""
        return 0.7 / self.n * np.exp(self.parameters[COMMON_REACH] + self.parameters[SHARED : SHARED + self.n])

    @cached_property
    def tilt(self) -> Floats:
        """How much each variable adds to the log amplitude."""
        own = self.parameters[SHARED + self.n :]
        return own - own.mean() + 2 * self.parameters[COMMON_TILT] / self.n

    @cached_property
    def node_profile(self) -> Floats:
        """The profile at the nodes. Defined there, it keeps the Shapley values in closed form."""
        return np.exp(self.sizes.profile_basis @ self.parameters[PROFILE])

    @cached_property
    def profile(self) -> Floats:
        """The profile by size."""
        return np.exp(_with_ends(np.log(self.sizes.blur @ self.node_profile)))

    def amplitude(self, x: Bools) -> Floats:
        """Give the factor on h at each row."""
        return self.profile[x.sum(axis=1)] * np.exp(x @ self.tilt - self.tilt.sum() / 2)

    def term_variances(self, terms: Ints) -> Floats:
        """Give about the variance that the prior has for each term's coefficient."""
        near = np.exp(-np.outer(RATES, self.reach))
        odds = np.pad((1 - near) / (1 + near), ((0, 0), (0, 1)), constant_values=1)
        products = (self.scales * ((1 + near) / 2).prod(axis=1)) @ odds[:, terms].prod(axis=2)
        return self.profile[self.n // 2] ** 2 * products + self.linear * (degrees(terms) == 1)

    def between(self, x: Bools, other: Bools) -> Floats:
        """Give the covariance of the values at two sets of rows, without noise."""
        out = self._nearness(x, other)
        ends = (self.amplitude(x), self.amplitude(other), x.sum(axis=1), other.sum(axis=1))
        # The linear function's covariance is linear · (n - 2 · the number of bits that differ).
        _mix_products(out, self.scales, self.trend + self.n * self.linear, *ends)
        _add_differences(out, -2 * self.linear, pack(x), pack(other).T.copy())
        return out

    def within(self, x: Bools) -> Floats:
        """Give the covariance of the values at distinct rows, with noise."""
        out = self.between(x, x)
        np.fill_diagonal(out, out.diagonal() * (1 + _NUGGET) + self.noise[x.sum(axis=1)])
        return out

    def derivatives(self, x: Bools, inverse: Floats, dual: Floats) -> tuple[Floats, Floats]:
        """For the derivative D of `within(x)` by each parameter, give D @ dual as a column, and trace(inverse @ D)."""
        z, size, amplitude = signs(x), x.sum(axis=1), self.amplitude(x)
        moves, traces = np.empty((len(x), len(self.parameters))), np.empty(len(self.parameters))
        products = self._nearness(x, x)
        slope, row_moves, row_traces = _split_products(products, inverse, dual, self.scales, amplitude)
        moves[:, SCALES], traces[SCALES] = row_moves, row_traces.sum(axis=0)

        moves[:, LINEAR], traces[LINEAR] = self.linear * (z @ (dual @ z)), self.linear * np.vdot(z, inverse @ z)
        moves[:, TREND] = (self.trend @ np.bincount(size, dual, self.n + 1))[size]
        traces[TREND] = _trace_by_size(inverse, self.trend, size)
        noise = (self.noise[:, None] * self.sizes.noise_basis)[size]
        moves[:, NOISE], traces[NOISE] = noise * dual[:, None], inverse.diagonal() @ noise

        reaches, tilts = slice(SHARED, SHARED + self.n), slice(SHARED + self.n, None)
        moves[:, reaches] = (z * (slope @ (z * dual[:, None])) - (slope @ dual)[:, None]) * self.reach / 2
        slope *= inverse
        traces[reaches] = (np.einsum("rj,rj->j", z, slope @ z) - slope.sum()) * self.reach / 2
        moves[:, COMMON_REACH], traces[COMMON_REACH] = moves[:, reaches].sum(axis=1), traces[reaches].sum()

        shares = self.sizes.blur * self.node_profile
        by_knot = _with_ends(shares @ self.sizes.profile_basis / shares.sum(axis=1, keepdims=True))
        lifts = np.column_stack([by_knot[size], 2 * size / self.n - 1, x - size[:, None] / self.n])
        places = np.r_[PROFILE, COMMON_TILT, np.arange(len(self.parameters))[tilts]]
        moves[:, places] = lifts * row_moves.sum(axis=1, keepdims=True) + products @ (lifts * dual[:, None])
        traces[places] = 2 * row_traces.sum(axis=1) @ lifts
        return moves, traces

    def _nearness(self, x: Bools, other: Bools) -> Floats:
        roots = np.sqrt(self.reach / 2)
        left = np.where(x, -roots, roots)
        out = left @ (left if other is x else np.where(other, -roots, roots)).T  # BLAS does half of a square.
        _exponentiate(out.ravel(), self.reach.sum() / 2)
        return out


def signs(x: Bools) -> Floats:
    """Give 1 for a bit that is off and -1 for one that is on."""
    return 1.0 - 2.0 * x


def _with_ends(inner: Floats) -> Floats:
    """Extend a table of the inner sizes in a straight line to sizes 0 and n."""
    return np.concatenate([2 * inner[:1] - inner[1:2], inner, 2 * inner[-1:] - inner[-2:-1]])


@kernel
def _exponentiate(values: Floats, top: float) -> None:
    """Take exp(value - top) in place. A short series, squared six times, vectorises where exp does not."""
    for at in range(values.size):
        small, series = max(values[at] - top, -_FARTHEST) / 64, 1.0
        for power in range(11, 0, -1):
            series = 1 + series * small * (1 / power)
        values[at] = series**64


@kernel
def _mix_products(
    out: Floats, scales: Floats, trend: Floats, left: Floats, right: Floats, rows: Ints, columns: Ints
) -> None:
    """Turn nearness into the product kernels plus the trend, given each side's amplitudes and then its sizes."""
    first, second, third = scales[0], scales[1], scales[2]
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            slow = out[i, j]
            middle = slow**4
            out[i, j] = left[i] * right[j] * (first * slow + second * middle + third * middle**4)
        by_size = trend[rows[i]]
        for j in range(out.shape[1]):
            out[i, j] += by_size[columns[j]]


@kernel
def _add_differences(out: Floats, factor: float, rows: Words, columns: Words) -> None:
    """Add a multiple of the number of bits that differ. `rows` is rows by words, and `columns` words by columns."""
    counts = np.empty(out.shape[1], np.int64)
    for i in range(out.shape[0]):
        counts[:] = 0
        for word in range(rows.shape[1]):
            own = rows[i, word]
            for j in range(counts.size):
                counts[j] += popcount(own ^ columns[word, j])
        for j in range(counts.size):
            out[i, j] += factor * np.int32(counts[j])


@kernel
def _split_products(
    nearness: Floats, inverse: Floats, dual: Floats, scales: Floats, amplitude: Floats
) -> tuple[Floats, Floats, Floats]:
    """Give the product kernels' sum weighted by rate, and each one's row sums with `dual` and with `inverse`.

    Their plain sum overwrites `nearness`.
    """
    count = len(dual)
    slope = np.empty((count, count))
    moves, traces = np.zeros((count, 3)), np.zeros((count, 3))
    for i in range(count):
        first, second, third = scales[0] * amplitude[i], scales[1] * amplitude[i], scales[2] * amplitude[i]
        move_a = move_b = move_c = trace_a = trace_b = trace_c = 0.0
        for j in range(count):
            middle = nearness[i, j] ** 4
            a, b, c = (
                first * amplitude[j] * nearness[i, j],
                second * amplitude[j] * middle,
                third * amplitude[j] * middle**4,
            )
            nearness[i, j], slope[i, j] = a + b + c, a + 4 * b + 16 * c
            move_a, move_b, move_c = move_a + a * dual[j], move_b + b * dual[j], move_c + c * dual[j]
            pull = inverse[i, j]
            trace_a, trace_b, trace_c = trace_a + a * pull, trace_b + b * pull, trace_c + c * pull
        moves[i, 0], moves[i, 1], moves[i, 2] = move_a, move_b, move_c
        traces[i, 0], traces[i, 1], traces[i, 2] = trace_a, trace_b, trace_c
    return slope, moves, traces


@kernel
def _trace_by_size(matrix: Floats, table: Floats, size: Ints) -> float:
    total = 0.0
    for i in range(len(size)):
        row = table[size[i]]
        for j in range(len(size)):
            total += matrix[i, j] * row[size[j]]
    return total
