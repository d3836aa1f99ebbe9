"""The pair kernel beside BLAS, and the Walsh transform beside fht-cpu. All run on one thread."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fht_cpu
import numpy as np
from scipy.linalg.blas import ssyrk

from benchmarks.measure import best_time, print_table
from cubelearn import BitMatrix, Spectrum
from cubelearn.bits.jit import kernel, popcount
from cubelearn.bits.products import gram
from cubelearn.bits.threads import serial_blas
from cubelearn.bits.walsh import walsh


@kernel
def _count_again_and_again(words, rounds):
    """AND and count words that stay in the first-level cache: as fast as compiled popcounts go."""
    total = 0
    for mask in range(rounds):
        for at in range(words.size):
            total += popcount(words[at] & ~np.uint64(mask))
    return total


def _pairs(columns: int, rows: int) -> Iterator[tuple]:
    flags = np.random.default_rng(0).integers(0, 2, (columns, rows), bool)
    bits, floats = BitMatrix.from_columns(flags), flags.astype(np.float32).T
    counts = np.empty((columns, columns), np.float32, order="F")
    with serial_blas():
        peer = best_time(lambda: ssyrk(1, floats, c=counts, trans=1, overwrite_c=True), 1)
    ours = best_time(lambda: gram(bits))
    assert np.array_equal(np.triu(gram(bits)), np.triu(counts))
    words, rounds = bits.words.ravel()[:2048].copy(), 50_000
    limit = words.size * rounds / best_time(lambda: _count_again_and_again(words, rounds))
    rate = columns * (columns + 1) / 2 * bits.words.shape[1] / ours
    yield f"{columns:,} × {rows:,}", ours, peer, peer / ours, rate / 1e9, limit / 1e9


def _transforms() -> Iterator[tuple]:
    for n in range(16, 25, 2):
        values = np.random.default_rng(n).normal(size=1 << n)
        assert np.allclose(walsh(values), fht_cpu.fht(values, inplace=False))
        calls = walsh, partial(fht_cpu.fht, inplace=False), fht_cpu.fht
        yield n, *(1e3 * best_time(partial(call, values), 20 if n <= 20 else 5) for call in calls)


def run(shared: Path) -> None:
    header = ["Columns × rows", "Ours, s", "float32 syrk, s", "Ratio", "10⁹ words/s", "A bare popcount loop's"]
    print_table("All pair counts", header, _pairs(1000, 100_000))
    print_table("Walsh transform of 2ⁿ float64, ms", ["n", "Ours", "fht-cpu", "fht-cpu, in place"], _transforms())
    values = np.random.default_rng(0).normal(size=1 << 20)
    row = 20, 1e3 * best_time(lambda: Spectrum.from_values(values))
    print_table("Spectrum.from_values, with every term present", ["n", "ms"], [row])
