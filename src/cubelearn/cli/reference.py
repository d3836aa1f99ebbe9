"""One row of a model's table, as typed on the command line."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa

from cubelearn.cli.expectations import for_model
from cubelearn.errors import InputError
from cubelearn.tables import Column, Encoding
from cubelearn.tables.columns import EPOCH
from cubelearn.tables.files import Request, open_table
from cubelearn.tables.files.verdict import read_settings
from cubelearn.tables.files.words import match_names, name_hint
from cubelearn.tables.phrases import listed, quoted

BASE = "base"


def read_reference(given: Sequence[str], model: Any, reading: Any) -> pa.Table:
    """Read `base`, a file of one row, or `COLUMN=VALUE` for the columns that differ from `base`.

    In `base`, flags are off, sequences are the wild type or the consensus, and other columns have a typical value.
    """
    request = for_model(Request(), model, reading)
    if len(given) == 1 and given[0] != BASE and Path(given[0]).is_file():
        with open_table(given, request) as table:
            if table.rows != 1:
                raise InputError(f"A reference is one row, but {table.label} has {table.rows:,}.")
            return table.to_arrow()
    base = _base(model.encoding)
    pairs = [pair for pair in given if pair != BASE]
    if len(model.encoding.expansions) == 1 and len(pairs) == 1 and "=" not in pairs[0]:  # A variant, such as WT.
        pairs = [f"{model.encoding.expansions[0].name}={pairs[0]}"]
    changed = read_pairs(pairs, request)
    return pa.table({name: changed.get(name, [base.get(name)]) for name in request.expected})


def read_pairs(pairs: Sequence[str], request: Request) -> dict[str, pa.Array]:
    """Read each `COLUMN=VALUE` as a cell of that column of the model's table."""
    names = list(request.expected)
    cells: dict[str, str] = {}
    for pair in pairs:
        splits = [(pair[:at], pair[at + 1 :]) for at, sign in enumerate(pair) if sign == "="]
        if not splits:
            raise InputError(f"{quoted(pair)} is not COLUMN=VALUE, the name of a file, or `{BASE}`.")
        known = [(names[at], cell) for name, cell in splits for at in match_names([name], names).values()]
        if not known:
            raise InputError(f"The model uses no column {quoted(splits[0][0])}. {name_hint(splits[0][0], names)}")
        cells.update(known[:1])
    values = read_settings(cells, request)
    for name, value in values.items():
        levels = request.expected[name].levels
        if levels and value[0].as_py() not in (*levels, None):
            raise InputError(f"{quoted(name)} has no level {quoted(cells[name])}. Its levels are {listed(levels)}.")
    return values


def _base(encoding: Encoding) -> dict[str, Any]:
    values = {column.name: _typical(column) for column in encoding.columns if column.source is None}
    return values | {sites.name: sites.template or "WT" for sites in encoding.expansions}


def _typical(column: Column) -> Any:
    value: Any = column.examples[0 if column.kind == "flag" else min(column.fill, len(column.examples) - 1)]
    if column.kind not in ("date", "time"):
        return value
    moment = EPOCH + timedelta(seconds=value)
    return moment if column.kind == "date" else moment.time()
