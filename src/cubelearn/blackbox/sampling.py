"""Draw inputs that have not been queried, size by size."""

from math import comb

import numpy as np

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.models.terms import all_terms

_PLENTY = 1 << 52
_CELLS = 1 << 22  # Random numbers held at once.


def keys_of(x: Bools) -> list[bytes]:
    """Give each row a key that is equal only for equal rows."""
    packed = np.ascontiguousarray(np.packbits(x, axis=1))
    return packed.view(f"V{packed.shape[1]}").ravel().tolist()


def unseen_by_size(seen: Bools) -> Ints:
    """Count the inputs of each size that are not among the distinct rows `seen`. Huge counts are capped."""
    n = seen.shape[1]
    totals = [_PLENTY if min(size, n - size) > 30 else min(comb(n, size), _PLENTY) for size in range(n + 1)]
    return totals - np.bincount(seen.sum(axis=1), minlength=n + 1)


def draw(seen: Bools, count: int, shares: Floats, rng: np.random.Generator) -> Bools:
    """Give `count` new inputs in random order, or all that are left. Each size gets its share while it lasts."""
    n, room, taken = seen.shape[1], unseen_by_size(seen), set(keys_of(seen))
    wanted = _allot(min(count, int(room.clip(max=count).sum())), shares, room, rng)
    parts = [seen[:0]]
    for size in np.flatnonzero((wanted > 0) & (room < 2 * wanted + len(seen))).tolist():
        every = _of_size(n, size)
        parts.append(rng.permutation(fresh(every, taken))[: wanted[size]])
        wanted[size] = 0
    while wanted.any():
        sizes = np.repeat(np.arange(n + 1), wanted)[: _CELLS // n]
        parts.append(fresh(rng.permuted(np.arange(n) < sizes[:, None], axis=1), taken))
        wanted -= np.bincount(parts[-1].sum(axis=1), minlength=n + 1)
    return rng.permutation(np.concatenate(parts))


def fresh(x: Bools, taken: set[bytes]) -> Bools:
    """Keep the rows that are not taken, once each, and mark them as taken."""
    first = {key: row for row, key in enumerate(keys_of(x)) if key not in taken}
    taken.update(first)
    return x[list(first.values())]


def _allot(count: int, shares: Floats, room: Ints, rng: np.random.Generator) -> Ints:
    """Share out a count by systematic sampling, and pass on what a size has no room for."""
    wanted = np.zeros(len(room), np.int64)
    while left := count - wanted.sum():
        edges = np.cumsum(np.where(wanted < room, shares + 1e-9 * shares.max(), 0))
        sizes = np.searchsorted(edges, (np.arange(left) + rng.random()) / left * edges[-1], side="right")
        wanted = np.minimum(room, wanted + np.bincount(sizes.clip(max=len(room) - 1), minlength=len(room)))
    return wanted


def _of_size(n: int, size: int) -> Bools:
    members = all_terms(n, min(size, n - size))
    x = np.zeros((len(members), n), bool)
    np.put_along_axis(x, members, True, axis=1)
    return x if 2 * size <= n else ~x
