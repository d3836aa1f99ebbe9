"""Between the values that a user gives for some columns, and the options that agree with them."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cubelearn.arrays import Bools, Ints
from cubelearn.errors import InputError
from cubelearn.models.choices import Choices
from cubelearn.models.effects import EffectModel
from cubelearn.suggest.novelty import Novelty
from cubelearn.tables import Column, Encoding
from cubelearn.tables.files.words import name_hint
from cubelearn.tables.inputs import as_table
from cubelearn.tables.mutations import parse_mutations
from cubelearn.tables.phrases import listed, quoted


def names_of(encoding: Encoding, keys: Iterable[Any]) -> list[str]:
    """Check the names of some columns or sites. A whole number is a place among the table's columns."""
    inputs = encoding.inputs
    known = dict.fromkeys([*inputs, *(column.name for column in encoding.columns)])
    names = [
        inputs[int(key)] if isinstance(key, Integral) and 0 <= int(key) < len(inputs) else str(key) for key in keys
    ]
    for name in names:
        if name not in known:
            raise InputError(f"The model has no column or site {quoted(name)}. {name_hint(name, list(known))}")
    return names


def values_of(encoding: Encoding, row: Any) -> dict[str, Any]:
    """Read a reference, in any of its forms, as values by the names of columns and sites."""
    if isinstance(row, str):
        names = [sites.name for sites in encoding.expansions] or list(encoding.input_kinds)
        if len(names) > 1:
            raise InputError(f"Say which column {quoted(row)} is for, as in {{{quoted(names[0])}: {quoted(row)}}}.")
        return {names[0]: row}
    if isinstance(row, Mapping):
        # A whole row may carry its target along. In a partial one, a strange name is a mistake.
        known = {*encoding.inputs, *(column.name for column in encoding.columns)}
        keys = [key for key in row if key in known] if encoding.input_kinds.keys() <= row.keys() else list(row)
        return dict(zip(names_of(encoding, keys), (row[key] for key in keys), strict=True))
    table = as_table(row.to_frame().T if isinstance(row, pd.Series) else [row] if np.ndim(row) == 1 else row)
    bits = encoding.transform(table)
    if bits.rows != 1:
        raise InputError(f"The reference must be one row, but it has {bits.rows:,}.")
    if not isinstance(table, pa.Table | pd.DataFrame | np.ndarray):
        table = encoding.decode(bits)
    values = table.to_pylist()[0] if isinstance(table, pa.Table) else pd.DataFrame(table).to_dict("records")[0]
    if encoding.input_kinds.keys() <= values.keys():
        return {name: values[name] for name in encoding.inputs if name in values}
    return dict(zip(encoding.inputs, values.values(), strict=False))


def bits_named(encoding: Encoding, names: Iterable[str]) -> Bools:
    """Say which bits come from these columns and sites."""
    wanted = set(names)
    return np.array([column.name in wanted or column.input in wanted for column in encoding.columns])[
        encoding.bit_columns
    ]


def with_values(encoding: Encoding, row: Bools, values: Mapping[str, Any]) -> Bools:
    """Change a row of bits to hold these values. A site's own value wins over that of its sequence."""
    row = row.copy()
    if columns := tuple(column for column in encoding.columns if column.input in values):
        given = Encoding(columns, tuple(sites for sites in encoding.expansions if sites.name in values), named=True)
        bits = given.transform(pd.DataFrame([{name: values[name] for name in given.inputs}]))
        for sites in given.expansions:
            _check_sites(sites.kind, values[sites.name], given.decode(bits)[sites.name][0])
        row[bits_named(encoding, given.inputs)] = bits.to_rows()[0]
    for column, first in zip(encoding.columns, encoding.starts, strict=False):
        if column.levels and column.name in values and (column.source or isinstance(values[column.name], str)):
            row[first : first + column.width] = column.patterns[_cell(column, str(values[column.name]))]
    return row


def agreeing(choices: Choices, row: Bools, fixed: Bools) -> Bools:
    """Say which options agree with a row in its `fixed` bits."""
    owners = np.empty(row.size, np.int64)
    options, bits = choices.patterns.nonzero()
    owners[bits] = choices.owners[options]
    needed = np.bincount(owners, row & fixed, len(choices))[choices.owners]
    return choices.patterns @ (np.where(row, 1.0, -1.0) * fixed) == needed


def nearest(choices: Choices, state: Ints, allowed: Bools) -> Ints:
    """Keep each choice's option if it is allowed, and else take the first that is. Refuse a choice that has none."""
    current = np.arange(allowed.size) == state[choices.owners]
    found = np.lexsort((~current, ~allowed, choices.owners))[choices.starts[:-1]]
    for choice in np.flatnonzero(~allowed[found] | choices.nameless[found]).tolist():
        column, names = choices.column(choice), [choices.encoding.columns[at].name for at in choices.members[choice]]
        if column is not None and len(names) == 1:
            raise InputError(f"{quoted(column.name)} must be one of its levels: {listed(column.levels)}.")
        fact = f"exactly one of {listed(names)} is set" if column is None else f"{listed(names)} say the same thing"
        raise InputError(f"In every training row, {fact}. Give values that allow that.")
    return found


def changed_state(choices: Choices, state: Ints, values: Mapping[str, Any]) -> Ints:
    """Change a state to hold these values. A set of one-hot flags that is given as all off stays as it is."""
    fixed = bits_named(choices.encoding, values)
    row = with_values(choices.encoding, choices.row(state), values) & fixed
    fitting = agreeing(choices, row, fixed)
    unset = ~np.logical_or.reduceat(fitting | (choices.patterns @ row > 0), choices.starts[:-1])
    return nearest(choices, state, fitting | unset[choices.owners])


def reference_row(model: EffectModel, reference: Any) -> Bools:
    """Give the bits of a reference in any of its forms. What it leaves unsaid is as in the typical input."""
    novelty = Novelty.of(model)
    return novelty.choices.row(changed_state(novelty.choices, novelty.typical, values_of(model.encoding, reference)))


def _cell(column: Column, level: str) -> int:
    if not level.strip() and column.source is None and (column.missing or len(column.levels) == 1):
        return column.missing_cell
    if level not in column.levels:
        raise InputError(f"{quoted(column.name)} has no level {quoted(level)}. Its levels are {listed(column.levels)}.")
    return column.levels.index(level)


def _check_sites(kind: str, given: Any, kept: Any) -> None:
    """Refuse what no bit holds, since the suggestions would silently lack it."""
    text = "" if pd.isna(given) else str(given).strip()
    if kind == "mutations":
        lost = set(parse_mutations(text) or ()) - set(parse_mutations(kept) or ())
        unknown = [f"{wild}{position}{mutant}" for position, wild, mutant in sorted(lost) if mutant != wild]
    elif not text:
        raise InputError("The sequence is empty. Give one, or leave it out to start from the consensus.")
    else:
        pairs = enumerate(zip(text, kept, strict=True), start=1)
        unknown = [f"{letter} at site {position}" for position, (letter, other) in pairs if letter != other]
    if unknown:
        raise InputError(f"No training row has {', '.join(unknown[:5])}, so the model knows nothing about it.")
