import numpy as np
import pandas as pd
import pytest

from cubelearn.bits import BitMatrix, unpack
from cubelearn.onebit.projection import Projection, Projector, feature_layout
from cubelearn.tables import Encoding
from cubelearn.tables.columns import Column

ENCODING = Encoding(
    (
        Column("flag"),
        Column("dose", "number", thresholds=tuple(range(15)), values=(15,), missing=True),
        Column("size", "ordinal", levels=("s", "m", "l")),
        Column("colour", "category", levels=("red", "green")),
    ),
    named=True,
)


def splitmix(value, seed):
    state = (value + (seed + 1) * 0x9E3779B97F4A7C15) % 2**64
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
    return state ^ state >> 31


@pytest.mark.parametrize("bits", [1, 63, 64, 130])
def test_the_projection_is_the_one_that_saved_models_rely_on(bits):
    """The definition in Python's own integers, which no NumPy can change."""
    rng = np.random.default_rng(0)
    flag, dose, size, colour = (rng.integers(count, size=200) for count in (2, 17, 3, 3))
    frame = pd.DataFrame(
        {
            "flag": flag,
            "dose": np.where(dose == 16, np.nan, dose),
            "size": np.array(["s", "m", "l"])[size],
            "colour": np.array(["red", "green", "blue"])[colour],
        }
    )
    features = np.stack([8 * flag, dose % 16, 8 * (dose == 16), 4 * size, 8 * (colour == 0), 8 * (colour == 1)], axis=1)
    table = ENCODING.transform(frame)
    projection = Projection.around(table.counts() / 200, ENCODING, bits, seed=7)
    assert projection.centre == pytest.approx(256 * features.mean(axis=0), abs=0.5)
    assert projection.reach == pytest.approx(256 * np.sqrt(features.var(axis=0).sum()), abs=1)

    words, reach = (bits + 63) // 64, projection.reach
    signs = [[splitmix(f * words + j // 64, splitmix(0, 7)) >> j % 64 & 1 for j in range(bits)] for f in range(6)]
    offsets = [splitmix(j, splitmix(1, 7)) % (2 * reach + 1) - reach for j in range(bits)]
    expected = (256 * features - projection.centre) @ (2 * np.array(signs) - 1) > offsets
    assert unpack(Projector.of(projection, ENCODING)(table), projection.bits).tolist() == expected.tolist()


def test_scales_even_out_the_columns():
    columns = [Column(str(k), "number", thresholds=tuple(range(k - 1)), values=(k,)) for k in (2, 3, 5, 6, 11, 12)]
    encoding = Encoding(tuple(columns))
    assert feature_layout(encoding)[1][encoding.starts[:-1]].tolist() == [8, 4, 4, 2, 2, 1]


def test_no_rows_project_to_none():
    projection = Projection.around(np.full(ENCODING.width, 0.5), ENCODING, 100, seed=0)
    assert len(Projector.of(projection, ENCODING)(BitMatrix.zeros(0, ENCODING.width))) == 0
