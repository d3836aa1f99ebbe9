"""The Walsh transform beside fht-cpu, and the pair kernel beside BLAS and the processor's limit."""

from collections.abc import Iterator
from functools import partial

import fht_cpu
import numpy as np
from scipy.linalg.blas import ssyrk

import cubelearn as cl
from benchmarks.speed.case import TEN_TIMES, TINY, USUAL, Case
from benchmarks.speed.clock import side
from cubelearn.bits.jit import kernel, popcount
from cubelearn.bits.products import gram
from cubelearn.bits.walsh import walsh

_POWERS = {TINY: (10,), USUAL: (16, 18, 20), TEN_TIMES: (22, 24)}
_PAIRS = {TINY: (1024, 100), USUAL: (10_240, 1000), TEN_TIMES: (102_400, 1000)}
_CACHED_WORDS = 2048


def cases(size: str) -> Iterator[Case]:
    for n in _POWERS[size]:
        ours, theirs = (side(_transform, call, n) for call in (walsh, partial(fht_cpu.fht, inplace=False)))
        yield Case(f"Walsh transform, 2^{n}", size, ours, "fht-cpu, to a new array", theirs)
    if size == USUAL:
        yield Case(
            "Spectrum.from_values, 2^20, every term present", size, side(_transform, cl.Spectrum.from_values, 20)
        )
    rows, columns = _PAIRS[size]
    name, ours = f"pair kernel, {rows:,} × {columns:,}", side(_pairs, rows, columns)
    yield Case(name, size, ours, "float32 syrk", side(products_by_blas, rows, columns))
    if size == TEN_TIMES:
        yield Case(f"{name}, against the limit", size, ours, "a bare popcount loop", side(_limit, rows, columns))


def _transform(call, n: int):
    return partial(call, np.random.default_rng(n).normal(size=1 << n))


def _fair_bits(rows: int, columns: int) -> cl.BitMatrix:
    return cl.BitMatrix(np.random.default_rng(rows).integers(0, 2**64, (columns, rows // 64), np.uint64), rows)


def _pairs(rows: int, columns: int):
    return partial(gram, _fair_bits(rows, columns))


def products_by_blas(rows: int, columns: int):
    return partial(ssyrk, 1, np.asfortranarray(_fair_bits(rows, columns).to_rows(), np.float32), trans=1)


def _limit(rows: int, columns: int):
    words = columns * (columns + 1) // 2 * rows // 64
    return partial(_count_again_and_again, _fair_bits(64 * _CACHED_WORDS, 1).words[0], words // _CACHED_WORDS)


@kernel
def _count_again_and_again(words, rounds):
    """AND and count words that stay in the first-level cache: as fast as compiled popcounts go."""
    total = 0
    for mask in range(rounds):
        for at in range(words.size):
            total += popcount(words[at] & ~np.uint64(mask))
    return total
