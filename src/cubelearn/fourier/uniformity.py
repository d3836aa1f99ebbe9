"""Testing that bits are fair and independent: every parity of such bits has mean zero."""

from math import log, sqrt

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block, Sample
from cubelearn.errors import InputError
from cubelearn.fourier.averages import overlaps
from cubelearn.models.terms import as_tuples, tidy

# The chance of refusing uniform rows. It is small because a sampler's rows are tested in a great many batches.
_FALSE_ALARM = 1e-10
# A parity with a smaller mean than this moves no estimate by more than 1% of another coefficient.
_HARMLESS = 0.01
# Pairs are tested within runs of this many variables, which keeps the test linear in their number.
_RUN = 64


def require_uniform(sample: Sample[Block], weight: float, count: float) -> None:
    """Refuse rows in which a bit is clearly biased, or two nearby bits are clearly related."""
    runs = [both / weight for both in sample.sum(_overlaps_by_run)]
    ones = np.concatenate([both.diagonal() for both in runs])
    require_balanced(np.arange(len(ones))[:, None], 1 - 2 * ones, count)
    for first, both in zip(range(0, len(ones), _RUN), runs, strict=True):
        means = 1 - 2 * (both.diagonal()[:, None] + both.diagonal()) + 4 * both
        np.fill_diagonal(means, 0)
        for pair in np.argwhere(np.abs(means) > _limit(_RUN * len(ones), count))[:1]:
            raise _refusal(first + pair, means[tuple(pair)], count)


def require_balanced(terms: Ints, means: Floats, count: float) -> None:
    """Refuse rows on which the parity of a term, other than the empty one, clearly has a mean other than zero."""
    for at in np.flatnonzero((np.abs(means) > _limit(len(means), count)) & (terms >= 0).any(axis=1))[:1]:
        raise _refusal(terms[at], means[at], count)


def _limit(tests: int, count: float) -> float:
    """Give the mean beyond which Hoeffding's bound rules out chance."""
    return max(_HARMLESS, sqrt(2 * log(2 * max(tests, 1) / _FALSE_ALARM) / count))


def _refusal(variables: Ints, mean: float, count: float) -> InputError:
    (term,) = as_tuples(tidy(variables[None]))
    subject = f"variable {term[0]}" if len(term) == 1 else f"the XOR of variables {term}"
    return InputError(
        f"These rows are not uniform: {subject} is 1 in {(1 - mean) / 2:.1%} of {count:,.0f} rows, not half, so "
        "plain averages would be wrong. Use SpectrumClassifier, RuleListClassifier, TreeClassifier or "
        "fourier.learn_weighted_dnf, which are right under any distribution."
    )


def _overlaps_by_run(block: Block) -> tuple[Floats, ...]:
    firsts = range(0, block.bits.columns, _RUN)
    return tuple(overlaps(block.bits.take(slice(first, first + _RUN)), block.weight) for first in firsts)
