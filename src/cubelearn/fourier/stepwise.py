"""Stepwise least squares over all short conjunctions, from parity averages alone.

A conjunction is a signed sum of the parities of its subsets. So one scan of the parities on the rows of a chosen
conjunction gives its product with every candidate, and each step picks the exact best.
"""

from math import comb

import numpy as np
from scipy.linalg import hadamard

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block
from cubelearn.fourier.averages import label_sums, rows_within, terms_up_to, weight_sums
from cubelearn.fourier.examples import Examples
from cubelearn.fourier.significance import critical_square
from cubelearn.fourier.sizes import require_room
from cubelearn.models.expansion import Cube, Subcubes
from cubelearn.models.terms import subsets, term_keys

MOST_CANDIDATES = 1 << 25
# Variances and shares of the rows below this are rounding.
_TINY = 1e-12


class _Candidates:
    """Every conjunction of at most k literals, numbered by term and then by the values of its variables."""

    def __init__(self, n: int, k: int) -> None:
        counts = [comb(n, size) << size for size in range(k + 1)]
        self.count = sum(counts)
        require_room(f"k = {k} over {n:,} variables", self.count, MOST_CANDIDATES, self.count * (80 + 12 * k))
        self._terms = terms_up_to(n, k)
        self._owners, parts, self._values = subsets(self._terms)
        keys = term_keys(self._terms, n)
        order = np.argsort(keys)
        places = order[np.searchsorted(keys[order], term_keys(parts, n))]
        self._subsets = [
            run.reshape(-1, 1 << size) for size, run in enumerate(np.split(places, np.cumsum(counts[:-1])))
        ]

    def averages(self, parities: Floats) -> Floats:
        """Turn the averages of something times each parity into its averages times each conjunction."""
        return np.concatenate(
            [(parities[run] @ hadamard(run.shape[1])).ravel() / run.shape[1] for run in self._subsets]
        )

    def literals(self, number: int) -> Cube:
        """Give a conjunction's variables and their values."""
        term = self._terms[self._owners[number]]
        return dict(zip(term[term >= 0].tolist(), self._values[number].tolist(), strict=False))

    def expansion(self, number: int) -> tuple[Ints, Floats]:
        """Give the parities that add up to a conjunction, and their coefficients."""
        for run in self._subsets:
            if number < run.size:
                break
            number -= run.size
        row, values = divmod(number, run.shape[1])
        return run[row], hadamard(run.shape[1])[values] / run.shape[1]


def stepwise_conjunctions(examples: Examples, k: int) -> Subcubes:
    """Add the conjunction that lowers the squared error most, while one does so significantly. Then prune."""
    k = min(k, examples.n)
    candidates = _Candidates(examples.n, k)
    balance = examples.average(weight_sums, k)
    residual = examples.centred(balance, examples.average(label_sums, k))
    shares, products = candidates.averages(balance), candidates.averages(residual)
    # Labels are noisier where their mean is near 1/2, so a conjunction there must clear a higher bar.
    means = examples.mean + products / np.maximum(shares, _TINY)
    noisier = np.maximum(1, means * (1 - means) / max(examples.mean * (1 - examples.mean), _TINY))
    bars = noisier * critical_square(candidates.count) / examples.count

    # Row j of `basis` is the j-th orthonormal function's average with each parity. The first is the constant.
    chosen, basis, fit = [0], [balance], [examples.mean]
    unexplained, variance = shares * (1 - shares), examples.variance
    while True:
        gains = np.where(unexplained > _TINY, products**2 / np.maximum(unexplained, _TINY), 0.0)
        best = int(np.argmax(gains / bars))
        if gains[best] <= bars[best] * max(variance, _TINY):
            break
        places, signs = candidates.expansion(best)
        direction = examples.average(_sums_within, candidates.literals(best), k)
        for earlier in basis:
            direction -= (earlier[places] @ signs) * earlier
        length = np.sqrt(unexplained[best])
        chosen.append(best)
        basis.append(direction / length)
        fit.append(products[best] / length)
        along = candidates.averages(basis[-1])
        products -= fit[-1] * along
        unexplained -= along**2
        unexplained[best] = 0
        variance -= gains[best]

    factor = np.array([[row[places] @ signs for row in basis] for places, signs in map(candidates.expansion, chosen)])
    weights = _pruned(np.linalg.inv(factor), np.array(fit), bars[chosen] * max(variance, _TINY))
    return Subcubes.of_sum(examples.n, [candidates.literals(number).items() for number in chosen], weights)


def _pruned(inverse: Floats, fit: Floats, bars: Floats) -> Floats:
    """Solve for the weights, and zero in turn those that later choices made needless. The constant stays."""
    weights, covariance = inverse.T @ fit, inverse.T @ inverse
    free = list(range(1, len(fit)))
    while free:
        worth = weights[free] ** 2 / covariance.diagonal()[free] / bars[free]
        if worth.min() > 1:
            break
        worst = free.pop(int(worth.argmin()))
        shift = covariance[worst] / covariance[worst, worst]
        weights -= shift * weights[worst]
        covariance -= np.outer(shift, covariance[worst])
    return np.where(np.isin(np.arange(len(fit)), [0, *free]), weights, 0.0)


def _sums_within(block: Block, cube: Cube, k: int) -> Floats:
    return weight_sums(rows_within(block, cube), k)
