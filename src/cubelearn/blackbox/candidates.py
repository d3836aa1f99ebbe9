"""Which terms are worth an exact test against the residual."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.bits import BitMatrix
from cubelearn.blackbox.covariance import Covariance
from cubelearn.models.indices import members
from cubelearn.models.terms import all_terms, degrees, stack_terms, term_keys, tidy, unique_terms

_DEEPEST = 4
_MOST_PARENTS = 500
_LEADERS = 24  # The variables of greatest reach, whose pairs are always extended.
_EVIDENCE = 0.3  # The weight of a rough squared z-score against the log of the prior variance.


def base_variances(prior: Covariance, terms: Ints) -> Floats:
    """Give the prior's variance for each term, with a floor so that no term is out of reach."""
    return prior.term_variances(terms) + 1e-6 * blind_odds(prior.n, degrees(terms))


def blind_odds(n: int, degree: Ints) -> Floats:
    """Give the odds that a term matters when nothing speaks for it but its degree."""
    return 0.3 * np.exp(np.maximum(gammaln(degree + 1) + gammaln(n - degree + 1) - gammaln(n + 1), -200)) / (1 + degree)


def shortlist(prior: Covariance, x: Bools, bits: BitMatrix, dual: Floats, known: Ints, count: int, deep: bool) -> Ints:
    """Give new terms that differ by one variable from a likely one, ranked by their prior and the residual.

    `known` comes largest first. With `deep`, the faint traces of unrelated terms are followed too.
    """
    n = prior.n
    pull = (dual / max(np.abs(dual).max(), 1e-300)).astype(np.float32)
    leaders = np.argsort(-prior.reach)[:_LEADERS]
    parts = [all_terms(n, 0), all_terms(n, 1), leaders[all_terms(len(leaders), 2)], known[:_MOST_PARENTS]]
    parents = unique_terms(tidy(stack_terms(*parts, *(_traces(x, pull) if deep else ()))))[0]
    squares = (_signs(bits.parities(parents).to_rows()).T * pull @ _signs(x)).ravel().astype(np.float64) ** 2
    inside = members(parents, n)
    degree = (degrees(parents)[:, None] + np.where(inside, -1, 1)).ravel()
    squares /= (np.bincount(degree, squares) / np.maximum(np.bincount(degree), 1) + 1e-300)[degree]
    # A rough prior, from the parent's, cuts a wide problem down before any term is built.
    rough = np.log(base_variances(prior, parents))[:, None] + np.where(inside, -1, 1) * np.log(prior.reach / 2)
    places = _largest(rough.ravel() + _EVIDENCE * squares, 8 * (count + len(known)))
    places = np.r_[places, _largest(squares, count), np.flatnonzero(degree < 2)]
    terms = _toggled(parents[places // n], places % n)
    keys, first = np.unique(term_keys(terms, n), return_index=True)
    first = first[~np.isin(keys, term_keys(known, n))]
    terms, squares = terms[first], squares[places[first]]
    merit = np.log(base_variances(prior, terms)) + _EVIDENCE * squares
    merit[_largest(squares, count // 5)] = np.inf
    return tidy(terms[_largest(merit, count)])


def _traces(x: Bools, dual: NDArray[np.float32]) -> list[Ints]:
    """Give, degree by degree, the sets that a beam search takes for parts of larger terms.

    Under uniform bits a parity hides all of its parts. Queries of many sizes do not: among signs of mean μ, a term
    shows in the centred product of any subset, times μ to the number of variables left out.
    """
    n = x.shape[1]
    z = _signs(x)
    mean = z.mean(axis=1, keepdims=True)
    centred = np.column_stack([z - mean, np.ones(len(x), np.float32)]).T.copy()
    levels = [all_terms(n, 1)]
    width = max(n, 64)
    for degree in range(2, min(_DEEPEST, n) + 1):
        products = centred[levels[-1][:, 0]] * dual
        for place in levels[-1].T[1:]:
            products *= centred[place]
        spread = dual**2 @ (1 - mean**2) ** degree, dual**2 @ ((1 - mean**2) ** degree * mean**2)
        scores = (products @ centred[:n].T) ** 2 / (spread[0] + 1e-30)
        products *= mean.T
        scores = np.maximum(scores, (products @ centred[:n].T) ** 2 / (spread[1] + 1e-30))
        scores[members(levels[-1], n)] = -1
        best = _largest(scores.ravel(), 2 * width if degree == 2 else width // 2)
        best = best[scores.ravel()[best] >= 0]
        levels.append(unique_terms(_toggled(levels[-1][best // n], best % n))[0])
    return levels


def _signs(x: Bools) -> NDArray[np.float32]:
    return 1 - 2 * x.astype(np.float32)


def _toggled(terms: Ints, variables: Ints) -> Ints:
    """Take a variable out of each term that has it, and put it into each other one."""
    same = terms == variables[:, None]
    return tidy(np.column_stack([np.where(same, -1, terms), np.where(same.any(axis=1), -1, variables)]))


def _largest(scores: Floats, count: int) -> Ints:
    return np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
