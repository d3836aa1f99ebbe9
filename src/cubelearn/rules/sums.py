"""Learning a rule sum: search for the rules, then weigh them on all the rows."""

from functools import partial

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.bits.threads import serial_blas
from cubelearn.models.conjunctions import Matcher
from cubelearn.models.rule_model import Support
from cubelearn.models.rule_sum import RuleSum
from cubelearn.pursuit.likelihoods import Gaussian
from cubelearn.rules.selection import Limits, select
from cubelearn.rules.sum_search import SumSearch
from cubelearn.rules.tallies import Tally, overall, shrunk, tally_for, totals_of
from cubelearn.rules.weights import (
    covariances,
    curvatures,
    fit_weights,
    loss_and_score,
    overlaps,
    toward_constant,
)
from cubelearn.tables import Encoding, Target

MOST_CONDITIONS = 100
SEARCH_ROWS = 1 << 15
_TOLERANCE = 1e-3


def learn_sum(sample: Sample[Block], encoding: Encoding, target: Target, limits: Limits) -> RuleSum:
    """Learn the rules, their weights and the link. The rules come in the order of their shares."""
    tally = tally_for(sample, target)
    found = select(sample, encoding, tally, SumSearch, limits.within(MOST_CONDITIONS, SEARCH_ROWS))
    design, family = sample.map(_design, Matcher.of(found.rules)), found.family
    totals, shared = design.sum(_coverage, tally)
    with serial_blas():
        curvature = shared[None] if isinstance(family, Gaussian) else design.sum(curvatures, family, found.weights)
        noise = family.noise if isinstance(family, Gaussian) else 1.0
        covariance = covariances(curvature / noise, found.weights)
        evaluate = partial(design.sum, loss_and_score, family)
        weights, loss, _ = fit_weights(evaluate, found.weights, covariance, noise, _TOLERANCE)
        if isinstance(family, Gaussian):
            noise = 2 * loss / max(shared[0, 0] - len(shared), 1) + 1e-12
        variances = covariances(curvature / noise, weights).diagonal(axis1=1, axis2=2)
    weights = toward_constant(weights, curvature, found.shrink)
    shares = _shares(weights, shared)
    link, offset, scale = family.link()
    weights = scale * weights
    weights[:, 0] += offset
    order = [*(1 + np.argsort(-shares[:, 1:].sum(axis=0).astype(np.float32), kind="stable")).tolist(), 0]
    return RuleSum(
        encoding=encoding,
        target=target,
        rules=tuple(found.rules[place] for place in order[:-1]),
        link=link,
        values=weights.T[order],
        errors=scale * np.sqrt(variances.T[order]),
        shares=shares.T[order],
        support=_support(tally, totals[order]),
    )


def _design(block: Block, matcher: Matcher) -> Block:
    return Block(matcher.holds(block.bits), block.y, block.weight)


def _coverage(design: Block, tally: Tally) -> tuple[Floats, Floats]:
    """Tally each rule's rows, and weigh the rows that each pair of rules shares."""
    return totals_of(design.bits, tally.layers(design)), overlaps(design)


def _shares(weights: Floats, shared: Floats) -> Floats:
    """Give each rule's covariance with the whole sum, over the variance of that sum, for each output."""
    means = shared[0] / shared[0, 0]
    parts = weights * (weights @ (shared / shared[0, 0] - np.outer(means, means)))
    return parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)


def _support(tally: Tally, totals: Floats) -> Support:
    """Describe the rows that each rule fires for. The last fires for all."""
    return tally.support(totals, shrunk(tally, totals, overall(tally, totals[-1]), 1e-3), 1e-3)
