"""Writing and reading a model file, within limits."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np

from cubelearn.atomic import replacing
from cubelearn.errors import InputError
from cubelearn.store.arrays import decode_array, encode_array
from cubelearn.store.schema import ESTIMATORS, FORMAT, VERSION, Saved, model_type

MAX_BYTES = 256 << 20
MAX_DEPTH = 32
MAX_CONTAINERS = 5_000_000

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


class _Stamp(msgspec.Struct):
    """The fields that every version has."""

    format: Any = None
    version: Any = None


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    checksum: str
    content: msgspec.Raw


class _Kind(msgspec.Struct):
    estimator: str


def write(saved: Saved[Any], path: str | os.PathLike[str]) -> None:
    """Write a model file, whole or not at all. A file that could not be read back is never written."""
    try:
        content = msgspec.json.encode(saved, enc_hook=encode_array)
    except UnicodeError as error:
        raise InputError(f"Cannot save the model to {path}: a name or level is not valid text ({error}).") from None
    data = msgspec.json.encode(_Envelope(FORMAT, VERSION, checksum(content), msgspec.Raw(content))) + b"\n"
    try:
        _decode(data, verify=False)
    except InputError as error:
        raise InputError(f"Cannot save the model to {path}: the result {error}") from None
    with replacing(path) as draft:
        draft.write_bytes(data)


def read(path: str | os.PathLike[str]) -> Saved[Any]:
    """Read a model file. One that is damaged, too large or from a newer release is an `InputError`."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return _decode(data.removeprefix(b"\xef\xbb\xbf"), verify=True)
    except InputError as error:
        raise InputError(f"{path} {error}") from None


def checksum(content: bytes) -> str:
    """Hash what JSON text says, and not how it is laid out: spaces, the order of keys and 1 for 1.0 play no part."""
    canonical = json.dumps(json.loads(content, parse_int=float), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def _decode(data: bytes, verify: bool) -> Saved[Any]:
    """Each error's message completes a sentence that starts with the file's name."""
    _check_limits(data)
    try:
        stamp = msgspec.json.decode(data, type=_Stamp)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"is not a model file, or is damaged ({error}).") from None
    if stamp.format != FORMAT:
        raise InputError("is not a cubelearn model file.")
    if type(stamp.version) is int and stamp.version > VERSION:
        raise InputError(
            f"is from a newer release: it has format version {stamp.version}, and this release reads up to {VERSION}. "
            "Upgrade cubelearn."
        )
    try:
        return _content(msgspec.json.decode(data, type=_Envelope), verify)
    except (ValueError, LookupError, OverflowError, msgspec.DecodeError) as error:
        raise InputError(f"is damaged: {str(error).rstrip('.'):.300}. Restore it, or fit the model again.") from None


def _content(envelope: _Envelope, verify: bool) -> Saved[Any]:
    if envelope.version < 1:
        raise ValueError(f"there is no format version {envelope.version}")
    if verify and checksum(bytes(envelope.content)) != envelope.checksum:
        raise ValueError("its content has changed since it was saved")
    estimator = msgspec.json.decode(envelope.content, type=_Kind).estimator
    if estimator not in ESTIMATORS:
        raise ValueError(f"there is no estimator named {estimator!r}")
    schema = cast(Any, Saved)[model_type(estimator)]
    saved = msgspec.json.decode(envelope.content, type=schema, dec_hook=decode_array)
    if (saved.model.target.classes is None) != estimator.endswith("Regressor"):
        raise ValueError(f"its target does not suit a {estimator}")
    return saved


def _check_limits(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES >> 20} MB for a model file.")
    if data.count(b"[") + data.count(b"{") > MAX_CONTAINERS:
        raise InputError(f"has more than the limit of {MAX_CONTAINERS:,} lists and objects for a model file.")
    if not data.lstrip().startswith(b"{"):
        raise InputError("is not a cubelearn model file.")
    brackets = np.frombuffer(_STRING.sub(b"", data).translate(None, _NOT_BRACKETS)[: 2 * MAX_CONTAINERS], np.uint8)
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max() > MAX_DEPTH:
        raise InputError(f"is nested deeper than the limit of {MAX_DEPTH} levels for a model file.")
