"""Kernels that score every test from its tallies. A table is (tests + 1, tally), and its last row is the total.

Gains are rounded to single precision, so that tests that part the rows alike tie whatever the order of the sums.
"""

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits.jit import kernel

_EMPTY = 1e-7  # A weight below this is what subtraction left of no rows at all.
STEP = 3.5  # The most that one Newton step may move a weight. Further out, a parabola says little about a log loss.


@kernel
def _log_loss(counts: Floats, imaginary: Floats) -> float:
    """The loss of rows whose probabilities are their own counts plus some imaginary ones."""
    rows, extra, loss = 0.0, 0.0, 0.0
    for label in range(counts.size):
        extra += imaginary[label]
        if counts[label] > _EMPTY:
            rows += counts[label]
            loss -= counts[label] * np.log(counts[label] + imaginary[label])
    return loss + rows * np.log(rows + extra) if rows else 0.0


@kernel
def class_gains(table: Floats, imaginary: Floats, gains: Floats) -> None:
    """Give each test the log loss that a split on it saves."""
    total, rest = table[-1], np.empty(table.shape[1])
    before = _log_loss(total, imaginary)
    for test in range(table.shape[0] - 1):
        passing, failing = 0.0, 0.0
        for label in range(total.size):
            rest[label] = total[label] - table[test, label]
            passing += table[test, label]
            failing += rest[label]
        gains[test] = 0.0
        if min(passing, failing) > _EMPTY:
            gains[test] = np.float32(before - _log_loss(table[test], imaginary) - _log_loss(rest, imaginary))


@kernel
def insertions(tables: Floats, segments: Floats, imaginary: Floats, gains: Floats, places: Ints) -> None:
    """Find, for each literal, the best place in a list for a rule extended by it, and the log loss saved there.

    `tables` has one table for each rule of the list, the default included: the rows that it catches and that satisfy
    the rule being placed. `segments` tallies all that each catches. The last literal stands for the rule unextended.
    """
    tests, classes = tables.shape[1] - 1, tables.shape[2]
    taken, left = np.zeros((2 * tests + 2, classes)), np.empty(classes)
    saved = np.zeros(2 * tests + 2)
    for literal in range(2 * tests + 2):
        gains[literal] = -np.inf
    for place in range(tables.shape[0] - 1, -1, -1):
        table, inside = tables[place], 0.0
        for label in range(classes):
            inside += table[tests, label]
        if inside < _EMPTY:
            continue
        before = _log_loss(segments[place], imaginary)
        for literal in range(2 * tests + 2):
            moving = 0.0
            for label in range(classes):
                count = table[literal >> 1, label]
                if not literal & 1:
                    count = table[tests, label] - count
                moving += count
                taken[literal, label] += count
                left[label] = segments[place, label] - count
            if moving > _EMPTY:
                saved[literal] += before - _log_loss(left, imaginary)
                gain = np.float32(saved[literal] - _log_loss(taken[literal], imaginary))
                if gain > gains[literal]:
                    gains[literal], places[literal] = gain, place


@kernel
def extensions(tables: Floats, trials: Ints, weights: Floats, ridge: float, columns: Ints, gains: Floats, literals: Ints) -> None:
    """Find, for each trial, the literals that most improve a rule sum: the best of each of the best few columns.

    A table holds each output's score and curvature in turn, and table r is that of the sum's rule r. A trial is three
    tables: the rule to be extended; a rule that is taken out first (0 for none); and a rule in the sum that covers the
    extension, whose weight is refitted with it. Gains are those of one Newton step of bounded length.
    """
    tests = tables.shape[1] - 1
    for trial in range(trials.shape[0]):
        parent, removed, cover = tables[trials[trial, 0]], tables[trials[trial, 1]], tables[trials[trial, 2]]
        best, chosen = 0.0, -1
        for test in range(tests):
            for value in range(2):
                gain, inside, outside = 0.0, 0.0, 0.0
                for output in range(weights.shape[0]):
                    weight = weights[output, trials[trial, 1]] if trials[trial, 1] else 0.0
                    score = parent[test, 2 * output] + weight * removed[test, 2 * output + 1]
                    curvature = parent[test, 2 * output + 1]
                    if not value:
                        score = parent[tests, 2 * output] + weight * removed[tests, 2 * output + 1] - score
                        curvature = parent[tests, 2 * output + 1] - curvature
                    inside += curvature
                    outside += parent[tests, 2 * output + 1] - curvature
                    share = curvature / (cover[tests, 2 * output + 1] + _EMPTY)
                    score = abs(score - share * (cover[tests, 2 * output] + weight * removed[tests, 2 * output + 1]))
                    curvature = curvature * (1 - share) + ridge
                    step = min(score / curvature, STEP + abs(weight))
                    gain += step * (score - 0.5 * step * curvature)
                if np.float32(gain) > best and min(inside, outside) > _EMPTY:
                    best, chosen = np.float32(gain), 2 * test + value
            if test == tests - 1 or columns[test + 1] != columns[test]:
                for rank in range(gains.shape[1]):
                    if best > gains[trial, rank]:
                        best, gains[trial, rank] = gains[trial, rank], best
                        chosen, literals[trial, rank] = literals[trial, rank], chosen
                best, chosen = 0.0, -1
