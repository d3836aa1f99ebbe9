import pickle
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from naive_encode import Pieces, mixed_table, mixed_target

import cubelearn as cl
from cubelearn.bits.sample import BLOCK_ROWS, add
from cubelearn.tables import ingest, tally
from cubelearn.tables.choice import choose_encoding
from cubelearn.tables.ingest import summarise, survey
from cubelearn.tables.rows import Feed


def sample_of(found):
    return found.sample(found.encoding(16), found.target(found.task))


@pytest.mark.parametrize("most_distinct", [100_000, 300])
def test_the_encoding_is_the_same_for_any_partitioning_and_order(monkeypatch, most_distinct):
    rng = np.random.default_rng(0)
    table = mixed_table(4000).assign(
        late=np.where(np.arange(4000) < 3990, rng.integers(0, 2, 4000), 7),
        sparse=np.where(np.arange(4000) < 3900, None, rng.choice(["a", "b", "c"], 4000)),
        changes=[f"A{a}C:G{b}T" for a, b in rng.integers([1, 50], [40, 90], (4000, 2))],
    )
    expected = cl.Binarizer().fit(table).encoding_
    monkeypatch.setattr(tally, "MAX_DISTINCT", most_distinct)
    for arranged in (table, table.sort_values("income"), table.iloc[::-1]):
        edges = [0, 0, *sorted(rng.integers(0, 4000, 6)), 4000]
        parts = [summarise(rows) for a, b in pairwise(edges) for rows in Feed(arranged.iloc[a:b])]
        shipped = [pickle.loads(pickle.dumps(parts[index])) for index in rng.permutation(len(parts))]
        assert choose_encoding(reduce(add, shipped)[0], 16) == expected


@pytest.mark.parametrize(("kept_bytes", "reads"), [(0, 2), (1 << 30, 1)])
def test_a_stream_gives_the_blocks_of_the_table_in_memory(monkeypatch, kept_bytes, reads):
    rng = np.random.default_rng(0)
    rows = 2 * BLOCK_ROWS + 500
    table = pd.DataFrame({"a": rng.random(rows) < 0.5, "b": np.sort(rng.random(rows)), "y": rng.random(rows)})
    table.loc[[5, 70_000], "y"] = np.nan
    clean = table.dropna()
    expected = sample_of(survey(clean[["a", "b"]], clean["y"]))
    monkeypatch.setattr(ingest, "_KEPT_BYTES", kept_bytes)
    source = Pieces(table, [10, 66_000, 66_001])
    found = survey(source, "y")
    sample = sample_of(found)
    assert (found.unlabelled, source.reads, len(sample.blocks)) == (2, reads, 3)
    for block, other in zip(sample.blocks, expected.blocks, strict=True):
        assert (block.start, block.weight) == (other.start, None)
        assert np.array_equal(block.bits.words, other.bits.words)
        assert np.array_equal(block.y, other.y)


def test_columns_with_a_role_are_not_inputs():
    table = mixed_table(50)
    table = table.assign(cost=mixed_target(table), w=np.arange(50) % 3, se=[np.nan, 0.5] * 25)
    found = survey(table, "cost", "w", groups="job", errors="se")
    (block,), kept = sample_of(found).blocks, table[table["w"] > 0]
    assert not {"cost", "w", "job", "se"} & set(found.summary.names)
    assert np.array_equal(block.weight, kept["w"])
    assert np.array_equal(block.error, kept["se"], equal_nan=True)
    assert np.array_equal(pd.factorize(block.group)[0], pd.factorize(kept["job"], use_na_sentinel=False)[0])


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([True, False], "classification"),
        ([-1.0, 1.0], "classification"),
        ([0, 1, 2], "classification"),
        ([0, 1, 2, 7], "regression"),
        ([0.5, 1.5, 2.0], "regression"),
        (list(range(30)), "regression"),
    ],
)
def test_the_task_follows_from_the_target(values, task):
    y = np.resize(values, 300)
    assert survey(np.eye(300, 2), y).task == task


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, 2]}, "X has 3 rows, but y has 2 values"),
        ({"y": [1, np.nan, 2]}, "y, row 1: the target is missing"),
        ({"y": ["a", "b", None]}, "y, row 2: the target is missing"),
        ({"y": [1, 2, np.inf]}, "y, row 2: a target must be finite"),
        ({"y": [1, 2.5, 1e200]}, "The target 'y', row 2: 1e.200 is not a finite number within"),
        ({"y": "cost"}, "no column named 'cost'.* The columns are '"),
        ({"y": "blank"}, "No row has a value for the target 'blank'"),
        ({"y": ["a", "a", "a"]}, "only one class, 'a'"),
        ({"y": "a", "sample_weight": [1, -1, 1]}, "sample_weight, row 1: a weight must be"),
        ({"y": "a", "sample_weight": [0, 0, 0]}, "every weight is zero"),
        ({"y": "a", "errors": "b"}, "Column 'b', row 0: a standard error must be"),
    ],
)
def test_bad_rows_are_named(arguments, message):
    with pytest.raises(cl.InputError, match=message):
        sample_of(survey(pd.DataFrame({"a": [0, 1, 1], "b": [-1, 2, 3], "blank": np.nan}), **arguments))


def test_too_many_classes_are_refused():
    with pytest.raises(cl.InputError, match="more than the limit of 200 classes"):
        sample_of(survey(np.eye(402, 2), [f"c{row // 2}" for row in range(402)]))
