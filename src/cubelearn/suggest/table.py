"""A shortlist as a table in the user's own columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cubelearn.arrays import Ints
from cubelearn.suggest.region import Region
from cubelearn.suggest.shortlist import Shortlist


def table_of(shortlist: Shortlist, given: Mapping[str, Any], held: Mapping[str, Any], level: float) -> pd.DataFrame:
    """Write the suggestions, with the values that were `given` for the reference or `held` as they were given."""
    region, states = shortlist.region, shortlist.states
    choices, encoding, bits = region.choices, region.choices.encoding, region.bits(states)
    inputs, values = encoding.decode(bits), {**given, **held}
    _keep_numbers(inputs, region, states, given, held)
    unused = {name: values.get(name, np.nan) for name in encoding.left_out if name in values or not encoding.named}
    if unused:
        inputs = pd.concat([inputs, pd.DataFrame(unused, inputs.index)], axis=1)
        inputs = inputs[[name for name in encoding.inputs if name in inputs]]
    labels = {option: choices.label(option) for option in np.unique(states[states != region.reference]).tolist()}
    changed = [", ".join(map(labels.__getitem__, state[state != region.reference].tolist())) for state in states]
    remarks = zip(map(shortlist.novelty.caution, states), shortlist.novelty.aliases.cautions(bits), strict=True)
    results = shortlist.goal.outcomes(bits, level) | {
        "changes": region.changes(states),
        "changed": pd.Series(changed, dtype=str),
        "caution": pd.Series(["; ".join(filter(None, both)) for both in remarks], dtype=str),
    }
    return pd.concat([inputs, pd.DataFrame({_free(name, inputs): results[name] for name in results})], axis=1)


def _keep_numbers(
    inputs: pd.DataFrame, region: Region, states: Ints, given: Mapping[str, Any], held: Mapping[str, Any]
) -> None:
    """A number stands for its whole interval. Where that is the interval of the user's own number, show that."""
    values, columns = {**given, **held}, region.choices.encoding.columns
    for choice, own in enumerate(region.choices.members):
        for name in (columns[at].name for at in own if columns[at].thresholds and columns[at].name in values):
            same = (states[:, choice] == region.reference[choice]) | (name in held)
            inputs[name] = [values[name] if kept else x for kept, x in zip(same, inputs[name], strict=True)]


def _free(name: str, inputs: pd.DataFrame) -> str:
    """The user's columns keep their names, so that the table can be predicted as it is."""
    return _free(name + "_", inputs) if name in inputs else name
