"""Directed drift: flip one random weight that disagrees with a random violated example."""

import numpy as np

from cubelearn.arrays import Words
from cubelearn.bits.jit import kernel
from cubelearn.onebit.coins import uniform
from cubelearn.onebit.system import Search, System, distance, keep_better
from cubelearn.onebit.vertices import random_vertices


def drift(system: System, rng: np.random.Generator) -> Search:
    """Drift from a random start, without end."""
    weights = random_vertices(system.n, 1, rng).words[0]
    best, fewest = weights.copy(), system.m + 1
    while True:
        key = rng.integers(2**64, dtype=np.uint64)
        fewest = _epochs(
            system.examples.words, system.n, system.allowed, weights, best, fewest, system.passes_a_slice, key
        )
        yield fewest, best


@kernel
def _epochs(
    rows: Words, n: int, allowed: int, weights: Words, best: Words, fewest: int, epochs: int, key: np.uint64
) -> int:
    """Both random choices are made by drawing until a draw qualifies."""
    m, draw = rows.shape[0], np.int64(0)
    for _ in range(epochs):
        for _ in range(m):
            row = int(uniform(key, draw) * m)
            draw += 1
            flip = np.uint64(0)
            violated = distance(rows, row, weights) > allowed
            while violated and not flip:
                i = int(uniform(key, draw) * n)
                draw += 1
                flip = (rows[row, i >> 6] ^ weights[i >> 6]) & (np.uint64(1) << np.uint64(i & 63))
                weights[i >> 6] ^= flip
        fewest = keep_better(rows, allowed, weights, best, fewest)
        if fewest == 0:
            break
    return fewest
