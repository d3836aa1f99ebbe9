"""Kernels that turn sums into losses and gains. A table is (tests + 1, sums), and its last row is the total.

Gains are rounded to single precision, so that tests that part the rows alike tie whatever the order of the sums.
"""

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits.jit import kernel

STEP = 3.5  # The most that one Newton step may move a weight. Further out, a parabola says little about a log loss.
_EMPTY = 1e-7  # A weight below this is what subtraction left of no rows at all.
_LEAST_CURVATURE = 1e-9
_LOG_TWO = 0.6931471805599453
_ROOT_HALF = 0x3FE6A09E667F3BCD  # The bits of √½.
_ONE = 0x3FF0000000000000


@kernel
def _log(x: float) -> float:
    """The logarithm of a positive number, to 1e-11. Unlike the C library's, a loop over it vectorises."""
    bits = np.float64(x).view(np.uint64) + np.uint64(_ONE - _ROOT_HALF)
    exponent = np.int32(bits >> np.uint64(52)) - np.int32(1023)
    mantissa = np.uint64((bits & np.uint64(2**52 - 1)) + np.uint64(_ROOT_HALF)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    series = 2 + t * (2 / 3 + t * (2 / 5 + t * (2 / 7 + t * (2 / 9 + t * (2 / 11)))))
    return np.int32(exponent) * _LOG_TWO + s * series


@kernel
def _exp(x: float) -> float:
    """The exponential of a number from -700 to 0, to a relative 1e-11, which vectorises too. Less counts as -700."""
    x = x if x > -700.0 else -700.0
    halvings = np.int32(0.5 - x * (1 / _LOG_TWO))
    r = x + halvings * _LOG_TWO
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    return series * np.int64((1023 - halvings) << 52).view(np.float64)


@kernel
def softmax_terms(eta: Floats, labels: Ints, weights: Floats, scores: Floats, curvatures: Floats) -> float:
    """Give the weighted log loss of (outputs, rows), and fill in each slope downhill and its own curvature.

    A lone output is that of class 1, and class 0 has zero.
    """
    lone = len(eta) == 1
    tops, totals, loss = np.empty(labels.size), np.empty(labels.size), 0.0
    for output in range(len(eta)):
        for row in range(labels.size):
            top = tops[row] if output else 0.0 if lone else -np.inf
            tops[row], totals[row] = eta[output, row] if eta[output, row] > top else top, 0.0
    for row in range(labels.size if lone else 0):
        totals[row] = _exp(-tops[row])
    for output in range(len(eta)):
        for row in range(labels.size):
            scores[output, row] = _exp(eta[output, row] - tops[row])
            totals[row] += scores[output, row]
    for row in range(labels.size):
        loss += weights[row] * (_log(totals[row]) + tops[row])
    for output in range(len(eta)):
        for row in range(labels.size):
            chance, hit = scores[output, row] / totals[row], 1.0 if labels[row] == output + lone else 0.0
            loss -= weights[row] * hit * eta[output, row]
            scores[output, row] = weights[row] * (hit - chance)
            curvatures[output, row] = weights[row] * (chance * (1 - chance) + _LEAST_CURVATURE)
    return loss


@kernel
def _log_losses(counts: Floats, imaginary: Floats, rows: Floats, losses: Floats) -> None:
    """Give each column of `counts` its rows, and their loss when it predicts its own counts plus imaginary ones."""
    extra = 0.0
    for at in range(losses.size):
        rows[at], losses[at] = 0.0, 0.0
    for label in range(counts.shape[0]):
        own, added = counts[label], imaginary[label] + _EMPTY
        extra += added
        for at in range(losses.size):
            rows[at] += own[at]
            losses[at] -= own[at] * _log(abs(own[at]) + added)
    for at in range(losses.size):
        losses[at] += rows[at] * _log(abs(rows[at]) + extra)


def smoothed_loss(totals: Floats, imaginary: Floats) -> float:
    """Give the log loss of some tallied sets of rows, when each predicts its own counts plus imaginary ones."""
    rows, losses = np.empty(len(totals)), np.empty(len(totals))
    _log_losses(totals.T.copy(), imaginary, rows, losses)
    return sum(losses.tolist())


@kernel
def _by_literal(table: Floats, counts: Floats) -> None:
    """Lay a table out as (classes, literals). The last two literals hold for no row and for all."""
    for label in range(table.shape[1]):
        total = table[-1, label]
        for test in range(table.shape[0]):
            counts[label, 2 * test], counts[label, 2 * test + 1] = total - table[test, label], table[test, label]


@kernel
def class_gains(table: Floats, imaginary: Floats, gains: Floats) -> None:
    """Give each test the log loss that a split on it saves."""
    literals = 2 * table.shape[0]
    counts, rows, losses = np.empty((table.shape[1], literals)), np.empty(literals), np.empty(literals)
    _by_literal(table, counts)
    _log_losses(counts, imaginary, rows, losses)
    for test in range(gains.size):
        splits = min(rows[2 * test], rows[2 * test + 1]) > _EMPTY
        gains[test] = np.float32(losses[-1] - (losses[2 * test] + losses[2 * test + 1])) if splits else 0.0


@kernel
def insertions(tables: Floats, caught: Floats, imaginary: Floats, scores: Floats, places: Ints) -> None:
    """Score, for each literal, a rule extended by it at its best place in a list. The last literal adds nothing.

    `tables` has a table for each rule of the list, the default included: the rows that it catches and that satisfy
    the rule being placed. `caught` tallies all that each catches. `scores[0]` gets the log loss saved. `scores[1]`
    gets half the chi-squared of the list's errors in those rows, which shows a rule before it is complete.
    """
    classes, literals = tables.shape[2], 2 * tables.shape[1]
    moving, left = np.empty((classes, literals)), np.empty((classes, literals))
    taken, expected = np.zeros((classes, literals)), np.zeros((classes, literals))
    rows, staying, losses, errors = np.empty(literals), np.empty(literals), np.empty(literals), np.empty(literals)
    saved, gains, promises = np.zeros(literals), scores[0], scores[1]
    for literal in range(literals):
        gains[literal], promises[literal] = -np.inf, 0.0
    for place in range(tables.shape[0] - 1, -1, -1):
        inside = 0.0
        for label in range(classes):
            inside += tables[place, -1, label]
        if inside < _EMPTY:
            continue
        _by_literal(tables[place], moving)
        for label in range(classes):
            total = caught[place, label]
            for literal in range(literals):
                left[label, literal] = total - moving[label, literal]
                taken[label, literal] += moving[label, literal]
        _log_losses(left, imaginary, staying, losses)
        before, whole = losses[-2], staying[-2]
        for literal in range(literals):
            saved[literal] += before - losses[literal]
            errors[literal] = 0.0
        for label in range(classes):
            chance = caught[place, label] / whole
            for literal in range(literals):
                expected[label, literal] += chance * (whole - staying[literal])
                errors[literal] += (taken[label, literal] - expected[label, literal]) ** 2 / (
                    expected[label, literal] + 2
                )
        _log_losses(taken, imaginary, rows, losses)
        for literal in range(literals):
            promises[literal] = max(promises[literal], np.float32(0.5 * errors[literal]))
            gain = np.float32(saved[literal] - losses[literal])
            if whole - staying[literal] > _EMPTY and gain > gains[literal]:
                gains[literal], places[literal] = gain, place


@kernel
def leaders(scores: Floats, columns: Ints, literals: Ints) -> None:
    """Find the best literal in each of the best few columns, best first. A score of minus infinity gives -1.

    Neighbouring thresholds score alike, so one column would otherwise crowd out the rest. A literal that scores the
    same as the last, which holds for all rows, changes nothing and is left out.
    """
    kept = np.empty(literals.size)
    for rank in range(literals.size):
        kept[rank], literals[rank] = -np.inf, -1
    best, chosen = -np.inf, -1
    for test in range(columns.size):
        for literal in range(2 * test, 2 * test + 2):
            if scores[literal] > best and scores[literal] != scores[-1]:
                best, chosen = scores[literal], literal
        if test == columns.size - 1 or columns[test + 1] != columns[test]:
            for rank in range(literals.size if best > kept[-1] else 0):
                if best > kept[rank]:
                    best, kept[rank] = kept[rank], best
                    chosen, literals[rank] = literals[rank], chosen
            best, chosen = -np.inf, -1


@kernel
def extensions(
    tables: Floats, trials: Ints, weights: Floats, ridge: float, columns: Ints, gains: Floats, literals: Ints
) -> None:
    """Find, for each trial, the `leaders` among the literals that might extend a rule of a sum, and their gains.

    A table holds each output's score and curvature in turn. A trial names three tables: the rule to be extended; a
    rule that is taken out first, whose weights are the trial's `weights`; and a rule that covers the extension and is
    refitted with it. A gain is that of one Newton step of bounded length.
    """
    count = 2 * tables.shape[1]
    parent, removed, scores = np.empty((tables.shape[2], count)), np.empty((tables.shape[2], count)), np.empty(count)
    for trial in range(trials.shape[0]):
        _by_literal(tables[trials[trial, 0]], parent)
        _by_literal(tables[trials[trial, 1]], removed)
        cover = tables[trials[trial, 2], -1]
        for literal in range(count):
            scores[literal] = 0.0
        for output in range(weights.shape[1]):
            slopes, curvatures, lost = parent[2 * output], parent[2 * output + 1], removed[2 * output + 1]
            weight, inverse = weights[trial, output], 1 / (cover[2 * output + 1] + _EMPTY)
            drift, longest = cover[2 * output] + weight * lost[-1], STEP + abs(weight)
            for literal in range(count):
                share = curvatures[literal] * inverse
                slope = abs(slopes[literal] + weight * lost[literal] - share * drift)
                curvature = curvatures[literal] * (1 - share) + ridge
                step = min(slope / curvature, longest)
                scores[literal] += step * (slope - 0.5 * step * curvature)
        for literal in range(count):
            splits = min(parent[1, literal], parent[1, literal ^ 1]) > _EMPTY
            scores[literal] = np.float32(scores[literal]) if splits else -np.inf
        leaders(scores, columns, literals[trial])
        for rank in range(literals.shape[1]):
            gains[trial, rank] = scores[literals[trial, rank]]
