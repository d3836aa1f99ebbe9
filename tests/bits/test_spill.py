import tempfile

import numpy as np
import pytest

from cubelearn.bits import BitMatrix, Block, spill
from cubelearn.bits.spill import Spill
from cubelearn.errors import InputError


def block_of(seed):
    rng = np.random.default_rng(seed)
    return Block(
        BitMatrix.from_columns(rng.random((5, 1000)) < 0.5), rng.integers(0, 3, 1000, np.uint8), rng.random(1000)
    )


def test_blocks_past_the_budget_are_equal_but_mapped_and_leave_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(spill, "_FILE_BYTES", 20_000)
    blocks = [block_of(seed) for seed in range(8)]
    kept = list(map(Spill(budget=20_000).keep, blocks))
    assert [a is b for a, b in zip(kept, blocks, strict=True)] == [True] * 2 + [False] * 6
    for copy, block in zip(kept[2:], blocks[2:], strict=True):
        assert not copy.bits.words.flags.owndata
        assert np.array_equal(copy.bits.sums(copy.weight * copy.y), block.bits.sums(block.weight * block.y))
    assert not list(tmp_path.iterdir())


def test_a_block_that_is_gone_frees_its_share_of_the_budget():
    keeper = Spill(budget=10_000)
    for seed in range(3):
        block = block_of(seed)
        assert keeper.keep(block) is block
        del block
    assert keeper.held == 0


def test_a_large_block_moves_off_the_heap_and_is_still_counted(monkeypatch):
    monkeypatch.setattr(spill, "_OWN_PAGES_BYTES", 100)
    keeper, block = Spill(budget=10_000), block_of(0)
    kept = keeper.keep(block)
    assert np.array_equal(kept.bits.words, block.bits.words)
    del block
    assert (kept.bits.words.flags.owndata, keeper.held) == (False, 9640)
    del kept
    assert keeper.held == 0


def test_the_budget_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("CUBELEARN_MEMORY_MB", "3")
    assert Spill().budget == 3 << 20
    monkeypatch.setenv("CUBELEARN_MEMORY_MB", "3 GB")
    with pytest.raises(InputError, match="whole number of megabytes"):
        Spill()
