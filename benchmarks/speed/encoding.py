"""Turning each kind of table into bits, beside LightGBM's binning of the same table."""

from collections.abc import Iterator

import lightgbm as lgb

import cubelearn as cl
from benchmarks.peers import QUIET_AND_SERIAL
from benchmarks.speed.case import Case
from benchmarks.speed.clock import side
from benchmarks.speed.tables import (
    BITS,
    KINDS,
    MIXED,
    RARE_BITS,
    REALS,
    TALL_REALS,
    WIDE_BITS,
    WIDE_REALS,
    Shape,
    table,
)

_PLANS = (
    *((BITS, kind) for kind in ("", "pandas", "Polars")),
    (RARE_BITS, "sparse"),
    *((shapes, "") for shapes in (REALS, TALL_REALS, MIXED, WIDE_BITS, WIDE_REALS)),
)


def cases(size: str) -> Iterator[Case]:
    for shapes, kind in _PLANS:
        if shape := shapes.get(size):
            ours, theirs = (side(prepare, shape, kind) for prepare in (_pack, _bin))
            yield Case(
                f"Binarizer, fit and pack, {shape}, {kind}".rstrip(", "), size, ours, "LightGBM's Dataset", theirs
            )


def _pack(shape: Shape, kind: str):
    X = KINDS[kind](table(shape).X)
    return lambda: cl.Binarizer(n_jobs=1).fit(X).pack(X)


def _bin(shape: Shape, kind: str):
    X = KINDS[kind](table(shape).X)
    return lambda: lgb.Dataset(X, params=QUIET_AND_SERIAL).construct()
