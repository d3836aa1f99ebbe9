"""Reinforced approximate message passing: belief propagation whose fields are fed back until the weights freeze."""

import math

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits.jit import kernel
from cubelearn.bits.packing import pack
from cubelearn.onebit.system import Search, System, keep_better


def reinforced_amp(system: System, rng: np.random.Generator, horizon: int, tolerance: float = 0.0) -> Search:
    """Raise the reinforcement to 1 over `horizon` steps. A slower rise gets nearer to capacity.

    `tolerance` is the likelihood left to a violated example. Above zero, the search gives up on a few examples and
    satisfies the rest, which suits a system that has no solution.
    """
    n, rows = system.n, system.examples.words
    strips = np.ascontiguousarray(rows.T)
    fields, means, pulls = np.zeros(64 * len(strips)), np.zeros(64 * len(strips)), np.zeros(system.m)
    means[:n] = np.tanh(0.1 * rng.standard_normal(n))
    # The start is soon forgotten. Restarts differ because each sees a slightly different border and blur.
    border, blur = system.border + rng.uniform(-0.7, 0.2), rng.uniform(0.01, 2)
    pace = 0.2 if system.correlated else 0.7
    best, fewest = rows[0].copy(), system.m + 1
    for reinforcement in np.linspace(0.15, 1, horizon):
        variance = _step(strips, border, blur, fields, means[:n], pulls, reinforcement, tolerance, pace)
        fewest = keep_better(rows, system.allowed, pack(fields[:n] > 0), best, fewest)
        yield fewest, best
        if variance < 0.3:
            break


@kernel
def _step(
    strips: Words,
    border: float,
    blur: float,
    fields: Floats,
    means: Floats,
    pulls: Floats,
    reinforcement: float,
    tolerance: float,
    pace: float,
) -> float:
    """Update each example's pull on the weights, then the weights' fields and means. Return a margin's variance."""
    variance = 0.0
    padded, margins = np.zeros(fields.size), np.zeros(pulls.size)
    for i in range(means.size):
        variance += 1 - means[i] * means[i]
        padded[i] = means[i]
    spread = math.sqrt(variance + blur)
    _add_margins(strips, padded, margins)
    reaction = 0.0
    for row in range(pulls.size):
        z = (margins[row] - variance * pulls[row] - border) / spread
        if z > 6:
            hazard = 0.0
        elif z > -8 or tolerance > 0:
            hazard = math.sqrt(2 / math.pi) * math.exp(-z * z / 2) / (2 * tolerance + math.erfc(-z / math.sqrt(2)))
        else:
            hazard = -z - 1 / z + 2 / (z * z * z)
        reaction += hazard * (hazard + z) / (variance + blur)
        pulls[row] += pace * (hazard / spread - pulls[row])
    for i in range(fields.size):
        fields[i] = reinforcement * fields[i] + reaction * padded[i]
    _add_fields(strips, pulls, fields)
    for i in range(means.size):
        means[i] += pace * (1 - 2 / (1 + math.exp(2 * fields[i])) - means[i])  # The tanh, at half the cost.
    return variance


@kernel
def _add_margins(strips: Words, means: Floats, out: Floats) -> None:
    """Add U·means. For each byte of a word, a table holds the sums of its eight means under all 256 signs."""
    tables = np.empty((8, 256))
    for word in range(strips.shape[0]):
        for byte in range(8):
            first = 64 * word + 8 * byte
            table = tables[byte]
            total = 0.0
            for bit in range(8):
                total -= means[first + bit]
            table[0] = total
            for bit in range(8):
                half, gain = np.uint64(1 << bit), 2 * means[first + bit]
                for low in range(half):
                    table[half + low] = table[low] + gain
        for row in range(out.size):
            bits, total = strips[word, row], 0.0
            for byte in range(8):
                total += tables[byte, (bits >> np.uint64(8 * byte)) & np.uint64(255)]
            out[row] += total


@kernel
def _add_fields(strips: Words, pulls: Floats, out: Floats) -> None:
    """Add Uᵀ·pulls, by the same tables run backwards."""
    tables = np.empty((8, 256))
    for word in range(strips.shape[0]):
        for byte in range(8):
            for value in range(256):
                tables[byte, value] = 0.0
        for row in range(pulls.size):
            bits, pull = strips[word, row], pulls[row]
            for byte in range(8):
                tables[byte, (bits >> np.uint64(8 * byte)) & np.uint64(255)] += pull
        for byte in range(8):
            table = tables[byte]
            for bit in range(7, -1, -1):
                half, total = np.uint64(1 << bit), 0.0
                for low in range(half):
                    total += table[half + low] - table[low]
                    table[low] += table[half + low]
                out[64 * word + 8 * byte + bit] += total
