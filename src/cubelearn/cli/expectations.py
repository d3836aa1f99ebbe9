"""What a fitted model expects of a file."""

from dataclasses import replace
from typing import Any

import msgspec

from cubelearn.errors import InputError
from cubelearn.tables.files import Reading, Request
from cubelearn.tables.files.request import Expected


def for_model(request: Request, model: Any, stored: Any, with_target: bool = False) -> Request:
    """Ask for the model's columns, as the kinds and with the `stored` spellings that it was fitted on."""
    encoding, target = model.encoding, model.target
    try:
        reading = msgspec.convert(msgspec.to_builtins(stored or {}), Reading)
    except msgspec.ValidationError as error:
        raise InputError(f"The model file is damaged: {error}. Restore it, or fit the model again.") from None
    levels = {column.name: column.levels for column in encoding.columns if column.source is None}
    expected = {name: Expected(kind, levels.get(name, ())) for name, kind in encoding.input_kinds.items()}
    expected |= {sites.name: Expected("text", like=sites.template) for sites in encoding.expansions}
    if not encoding.named:
        expected = {name: expected.get(name, Expected("text")) for name in encoding.inputs}
        reading = Reading(positions=(*encoding.inputs, target.name))
    if with_target:
        labels = tuple(label for label in target.classes or () if isinstance(label, str))
        expected[target.name] = Expected("text" if labels else "flag" if target.classes else "number", labels)
    return replace(request, target=target.name, expected=expected, reading=reading)
