"""Between a fitted estimator and its file."""

import os
from typing import Any

import numpy as np

import cubelearn
from cubelearn import store
from cubelearn.errors import InputError
from cubelearn.store.schema import ESTIMATORS, Pairs, Parameter


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator. A user's subclass is written as the estimator that it extends."""
    model = estimator._fitted("model_")
    name = next((kind.__name__ for kind in type(estimator).__mro__ if kind.__name__ in ESTIMATORS), None)
    if name is None:
        raise InputError(f"A model file cannot hold a {type(estimator).__name__}.")
    parameters = {key: _stored(value) for key, value in estimator.get_params(deep=False).items()}
    store.write(store.Saved(name, parameters, model, estimator.scores_, estimator.reading_), path)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file, and give back the fitted estimator. Nothing in the file is ever run as code.

    Raises:
        InputError: If the file is damaged, past a limit, or from a newer release.
    """
    saved = store.read(path)
    estimator = getattr(cubelearn, saved.estimator)()
    known = estimator.get_params(deep=False).keys() & saved.parameters.keys()
    estimator.set_params(**{key: _restored(saved.parameters[key]) for key in known})
    estimator._adopt(saved.model, saved.scores, saved.reading)
    return estimator


def _stored(value: Any) -> Parameter:
    """Parameters matter only to a later fit, so one that JSON cannot hold, such as a RandomState, becomes None."""
    if isinstance(value, dict):
        return Pairs(tuple(value.items()))
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(value)
    return value if isinstance(value, bool | int | float | str | np.generic) else None  # type: ignore[return-value]


def _restored(value: Parameter) -> Any:
    return dict(value.pairs) if isinstance(value, Pairs) else value
