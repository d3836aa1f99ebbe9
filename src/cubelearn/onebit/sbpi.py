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
    weights = planes[:, -1].copy()
    best, fewest = weights.copy(), system.m + 1
    firming = np.linspace(*_FIRMING, epochs)
    for done in range(0, epochs, system.passes_a_slice):
        key, chances = rng.integers(2**64, dtype=np.uint64), firming[done : done + system.passes_a_slice]
        fewest = _epochs(system.examples.words, system.allowed, planes, weights, best, fewest, chances, key)
        yield fewest, best


@kernel
def _epochs(
    rows: Words, allowed: int, planes: Words, weights: Words, best: Words, fewest: int, chances: Floats, key: np.uint64
) -> int:
    m = rows.shape[0]
    for epoch in range(chances.size):
        for draw in range(2 * epoch * m, 2 * (epoch + 1) * m, 2):
            row = int(uniform(key, draw) * m)
            slack = allowed - distance(rows, row, weights)
            # A violated example moves every counter its way. One that barely holds firms up the weights it rests on.
            if slack < 0 or (slack == 0 and uniform(key, draw + 1) < chances[epoch]):
                for word in range(weights.size):
                    example = rows[row, word]
                    moved = ~np.uint64(0) if slack < 0 else ~(example ^ weights[word])
                    weights[word] = step_counters(planes, word, example, moved)
        fewest = keep_better(rows, allowed, weights, best, fewest)
        if fewest == 0:
            break
    return fewest
