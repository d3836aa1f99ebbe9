"""NumPy arrays in JSON, exactly."""

from base64 import b64decode, b64encode
from math import prod
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np
from msgspec import Meta, Struct, convert

_Type = Literal["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"]
_Shape = Annotated[tuple[Annotated[int, Meta(ge=0, le=2**31)], ...], Meta(max_length=4)]


class _Array(Struct, forbid_unknown_fields=True):
    """Values in row order. Booleans and 64-bit words are bits in Base64, least first. Other types are a list."""

    dtype: _Type
    shape: _Shape
    data: str | list[int | float | Literal["nan", "inf", "-inf"]]


def encode_array(value: Any) -> Any:
    """Give JSON's form of a NumPy array or scalar."""
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"a model file cannot hold a {type(value).__name__}")
    flat = value.ravel()
    data: Any
    if value.dtype in (np.bool_, np.uint64):
        packed = np.packbits(flat, bitorder="little") if value.dtype == np.bool_ else flat.astype("<u8")
        data = b64encode(packed.tobytes()).decode()
    else:
        data = flat.tolist()
        for at in np.flatnonzero(~np.isfinite(flat)):
            data[at] = str(data[at])
    return {"dtype": value.dtype.name, "shape": value.shape, "data": data}


def decode_array(annotation: Any, stored: Any) -> Any:
    """Build the array that a field's annotation asks for, or raise ValueError."""
    if (get_origin(annotation) or annotation) is not np.ndarray:
        raise NotImplementedError(f"a model file cannot hold {annotation}")
    array = convert(stored, _Array)
    dtype, size = np.dtype(array.dtype), prod(array.shape)
    wanted = get_args(get_args(annotation)[1])[0] if get_args(annotation) else Any
    if wanted is not Any and not np.issubdtype(dtype, get_origin(wanted) or wanted):
        raise ValueError(f"an array of {dtype} has the wrong type")
    if isinstance(array.data, str) != (dtype in (np.bool_, np.uint64)):
        raise ValueError(f"an array of {dtype} has the wrong form")
    if not isinstance(array.data, str):
        flat = _numbers(array.data, dtype)
    elif dtype == np.uint64:
        flat = np.frombuffer(b64decode(array.data, validate=True), "<u8").astype(np.uint64)
    else:
        flat = np.unpackbits(np.frombuffer(b64decode(array.data, validate=True), np.uint8), bitorder="little")
        flat = flat[:size].astype(bool)
    return flat.reshape(array.shape)


def _numbers(data: list[Any], dtype: np.dtype[Any]) -> Any:
    try:
        return np.array(data if dtype.kind == "f" else convert(data, list[int]), dtype)
    except OverflowError:
        raise ValueError(f"a number is too large for {dtype}") from None
