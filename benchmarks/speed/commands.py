"""Each command as a process on all cores, beside a user's script. A cold command starts with no compiled kernels."""

import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm as lgb
import pandas as pd

import cubelearn as cl
from benchmarks.measure import python_process
from benchmarks.speed.case import TINY, USUAL, Case, Reading
from benchmarks.speed.files import SHEETS, scratch, written
from benchmarks.speed.onebit import SYSTEMS, system
from benchmarks.speed.tables import MIXED, Shape, table

_SCRIPT = Path(__file__).with_name("script.py")
_PEER = "pandas and LightGBM"


def cases(size: str) -> Iterator[Case]:
    shape, (n, load) = MIXED[size], SYSTEMS[size]
    for cold in (False, True) if size == TINY else (False,):
        title = "command, cold:" if cold else "command, warm:"
        fits = [(shape, "csv", "spectrum")] + [(shape, "csv", "rules")] * (size == TINY)
        fits += [(shape, "parquet", "spectrum"), (SHEETS[size], "xlsx", "spectrum")] * (size == USUAL)
        for rows, suffix, model in fits:
            sides = partial(_fit, rows, suffix, model, cold), _PEER, partial(_script_fit, rows, suffix)
            yield Case(f"{title} fit --model {model}, {suffix}, {rows}", size, *sides)
        for name in ["predict", "score"] + ["show"] * (size == TINY):
            yield Case(
                f"{title} {name}, {shape}", size, partial(_use, name, shape, cold), _PEER, partial(_script, name, shape)
            )
        yield Case(f"{title} suggest, {shape}", size, partial(_use, "suggest", shape, cold))
        yield Case(f"{title} solve, {n:,} weights, load {load}", size, partial(_solve, size, cold), "see `solve`")
        if size == TINY:
            yield Case(f"{title} threshold {n}", size, partial(_ours, cold, "threshold", n))
    if size == TINY:
        yield Case("command, warm: --help", size, partial(_ours, False, "--help"))
        yield Case(f"command, warm: show --report, {shape}", size, partial(_report, shape))


def _ours(cold: bool, *arguments: object) -> Reading:
    run = partial(python_process, "-m", "cubelearn", *arguments)
    if cold:
        with TemporaryDirectory() as empty:
            return Reading(*run(env=os.environ | {"NUMBA_CACHE_DIR": empty}))
    compiled, reading = _last_compiled(), run()
    return Reading(*(reading if _last_compiled() == compiled else run()))


def _last_compiled() -> float:
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(cl.__file__).parent)
    return max((path.stat().st_mtime for path in folder.rglob("*.nbc")), default=0)


def _saved(shape: Shape, suffix: str, model: str) -> Path:
    return scratch(f"{shape} {suffix} {model}.json")


@cache
def _fit(shape: Shape, suffix: str, model: str, cold: bool) -> Reading:
    saved, data = _saved(shape, suffix, model), table(shape)
    reading = _ours(cold, "fit", written(shape, suffix), "--target", "y", "--model", model, "--out", saved)
    return reading._replace(error=data.error("number", cl.load(saved).predict(data.fresh)))


@cache
def _script_fit(shape: Shape, suffix: str) -> Reading:
    saved, data = _saved(shape, suffix, "LightGBM"), table(shape)
    spent = python_process(_SCRIPT, "fit", saved, written(shape, suffix))
    return Reading(*spent, data.error("number", lgb.Booster(model_file=saved).predict(data.fresh)))


def _model(shape: Shape) -> Path:
    _fit(shape, "csv", "spectrum", False)
    return _saved(shape, "csv", "spectrum")


def _rows_for(name: str, shape: Shape) -> list[Path]:
    return [written(shape, "csv")] if name in ("predict", "score") else []


def _use(name: str, shape: Shape, cold: bool) -> Reading:
    return _ours(cold, name, _model(shape), *_rows_for(name, shape))


@cache
def _script(name: str, shape: Shape) -> Reading:
    _script_fit(shape, "csv")
    return Reading(*python_process(_SCRIPT, name, _saved(shape, "csv", "LightGBM"), *_rows_for(name, shape)))


def _report(shape: Shape) -> Reading:
    return _ours(False, "show", _model(shape), "--report", scratch("page.html"))


def _solve(size: str, cold: bool) -> Reading:
    path = scratch("system.csv")
    pd.DataFrame(system(size)).add_prefix("u").to_csv(path, index=False)
    return _ours(cold, "solve", path, "--time-limit", 60)
