"""Predictions for a Dask array or frame, made only when they are asked for."""

from copy import copy
from typing import Any

import numpy as np

from cubelearn.cluster.partitions import whole_rows


class _Method:
    """An estimator's method as a function of one partition, on one thread: Dask runs the partitions side by side."""

    def __init__(self, estimator: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.estimator, self.__name__, self.args, self.kwargs = copy(estimator), name, args, kwargs
        self.estimator.n_jobs = 1

    def __call__(self, rows: Any) -> Any:
        result = getattr(self.estimator, self.__name__)(rows, *self.args, **self.kwargs)
        if not hasattr(rows, "columns") or hasattr(result, "columns"):
            return result
        import pandas as pd

        if result.ndim == 1:
            return pd.Series(result, rows.index, name="prediction")
        return pd.DataFrame(result, rows.index, self._columns())

    def _columns(self) -> Any:
        match self.__name__:
            case "predict_proba":
                return self.estimator.classes_
            case "predict_interval":
                return ["low", "high"]
            case _:
                return self.estimator.get_feature_names_out()


def by_partition(estimator: Any, name: str, X: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Give an array for an array, and for a frame a series or frame with its index. The partitions stay as they are."""
    method, X = _Method(estimator, name, args, kwargs), whole_rows(X)
    # No rows are enough to find the result's type, and to refuse a missing column now.
    if hasattr(X, "columns"):
        return X.map_partitions(method, meta=method(X._meta), enforce_metadata=False)
    empty = method(np.empty((0, X.shape[1]), X.dtype))
    if empty.ndim == 1:
        return X.map_blocks(method, drop_axis=1, meta=empty)
    return X.map_blocks(method, chunks=(X.chunks[0], empty.shape[1:]), meta=empty)
