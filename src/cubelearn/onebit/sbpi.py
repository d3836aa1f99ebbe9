"""SBPI, the perceptron rule with hidden counters of Baldassi, Braunstein, Brunel and Zecchina (2007)."""

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits.jit import kernel
from cubelearn.onebit.coins import uniform
from cubelearn.onebit.counters import counters_at, step_counters
from cubelearn.onebit.system import Search, System, distance, keep_better

# The chance of firming up rises through the value at which the counters set. Near capacity that beats any fixed one.
_FIRMING = (0.25, 0.36)


def sbpi(system: System, rng: np.random.Generator, epochs: int) -> Search:
    """Run from a random start for so many epochs of m draws. The counters reach about ±√n."""
    planes = counters_at(-rng.integers(2, size=system.n), digits=max(2, round(np.log2(2 * np.sqrt(system.n)))))
    best, fewest = planes[-1].copy(), system.m + 1
    firming = np.linspace(*_FIRMING, epochs)
    for done in range(0, epochs, system.passes_a_slice):
        key, chances = rng.integers(2**64, dtype=np.uint64), firming[done : done + system.passes_a_slice]
        fewest = _epochs(system.examples.words, system.allowed, planes, best, fewest, chances, key)
        yield fewest, best


@kernel
def _epochs(rows: Words, allowed: int, planes: Words, best: Words, fewest: int, chances: Floats, key: np.uint64) -> int:
    m, weights, moved = rows.shape[0], planes[-1], np.empty_like(best)
    for epoch in range(chances.size):
        for draw in range(2 * epoch * m, 2 * (epoch + 1) * m, 2):
            row = int(uniform(key, draw) * m)
            slack = allowed - distance(rows, row, weights)
            # A violated example moves every counter its way. One that barely holds firms up the weights it rests on.
            if slack < 0 or (slack == 0 and uniform(key, draw + 1) < chances[epoch]):
                for word in range(weights.size):
                    moved[word] = ~np.uint64(0) if slack < 0 else ~(rows[row, word] ^ weights[word])
                step_counters(planes, rows[row], moved)
        fewest = keep_better(rows, allowed, weights, best, fewest)
        if fewest == 0:
            break
    return fewest
