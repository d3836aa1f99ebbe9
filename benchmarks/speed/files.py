"""Generated files, and reading them beside the fastest plain reader."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pyarrow import csv, parquet

from benchmarks.speed.case import TEN_TIMES, TINY, USUAL, Case
from benchmarks.speed.clock import side
from benchmarks.speed.tables import MIXED, WIDE_BITS, Shape, table
from cubelearn.tables.files import Request, open_table

SHEETS = {TINY: MIXED[TINY], USUAL: Shape("mixed", 2000, 21), TEN_TIMES: MIXED[USUAL]}
_WRITERS = {"csv": pd.DataFrame.to_csv, "parquet": pd.DataFrame.to_parquet, "xlsx": pd.DataFrame.to_excel}
_READERS = {
    "csv": ("PyArrow", partial(csv.read_csv, read_options=csv.ReadOptions(use_threads=False))),
    "parquet": ("PyArrow", partial(parquet.read_table, use_threads=False)),
    "xlsx": ("pandas with calamine", partial(pd.read_excel, engine="calamine")),
}


@cache
def _scratch() -> TemporaryDirectory:
    return TemporaryDirectory()


def scratch(name: str) -> Path:
    """Give a path in a folder that lasts until the process ends."""
    return Path(_scratch().name, name)


@cache
def written(shape: Shape, suffix: str) -> Path:
    """Give a file of the table, with a column y of numbers."""
    path, data = scratch(f"{shape}.{suffix}"), table(shape)
    inputs = data.X if isinstance(data.X, pd.DataFrame) else pd.DataFrame(data.X).add_prefix("x")
    _WRITERS[suffix](inputs.assign(y=data.y["number"].round(4)), path, index=False)
    return path


def cases(size: str) -> Iterator[Case]:
    for shapes, suffix in (MIXED, "csv"), (WIDE_BITS, "csv"), (MIXED, "parquet"), (SHEETS, "xlsx"):
        if shape := shapes.get(size):
            ours, theirs = (side(prepare, shape, suffix) for prepare in (_checked, _plain))
            yield Case(f"read {suffix}, {shape}", size, ours, _READERS[suffix][0], theirs)


def _checked(shape: Shape, suffix: str):
    path = written(shape, suffix)

    def read() -> None:
        with open_table([path], Request(target="y"), n_jobs=1) as opened:
            assert sum(map(len, opened.batches())) == shape.rows

    return read


def _plain(shape: Shape, suffix: str):
    return partial(_READERS[suffix][1], written(shape, suffix))
