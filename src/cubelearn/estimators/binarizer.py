"""The encoding of a table as a scikit-learn transformer."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from cubelearn.bits import BitMatrix
from cubelearn.cluster import lazy, survey
from cubelearn.errors import InputError
from cubelearn.estimators.base import TableReader
from cubelearn.tables import Encoding

if TYPE_CHECKING:
    import pandas as pd


class Binarizer(TransformerMixin, TableReader):
    """Turn columns of any type into bits with readable names, as every estimator does for itself.

    Args:
        max_thresholds: The most thresholds for one numeric column.
        categorical: Columns whose values are levels, whatever they look like.
        keep: Columns to use even if they look like identifiers or free text.
        random_state: Has no effect: nothing here is random.
        n_jobs: Threads to use. None is all cores.

    Attributes:
        encoding_: The columns with their thresholds and levels, and what was left out.
    """

    def __init__(
        self,
        max_thresholds: int = 16,
        *,
        categorical: Collection[str] = (),
        keep: Collection[str] = (),
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_thresholds = max_thresholds
        self.categorical = categorical
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose thresholds and levels. `y` plays no part."""
        found = survey(X, None, sample_weight, categorical=self.categorical, keep=self.keep, n_jobs=self.n_jobs)
        encoding = found.encoding(self.max_thresholds)
        for rows in found.feed if encoding.expansions else ():  # Packing is what names a faulty sequence or list.
            encoding.packer.pack(rows.batch)
        self.encoding_ = encoding
        self._record_inputs()
        self._warn_of_left_out()
        return self

    @lazy
    def transform(self, X: Any) -> NDArray[np.uint8]:
        """Give zeros and ones, rows by bits."""
        return self._bits(X).to_rows().view(np.uint8)

    def pack(self, X: Any) -> BitMatrix:
        """Give the same bits packed, in an eighth of the memory."""
        return self._bits(X)

    def inverse_transform(self, X: Any) -> "pd.DataFrame":
        """Give a table of the columns in use that transforms to these bits."""
        return self._encoding.decode(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Say what each bit means. `input_features` gives names to the columns of an array."""
        encoding = self._encoding
        if input_features is not None and tuple(input_features) != encoding.inputs:
            if encoding.named:
                raise InputError("input_features is not equal to feature_names_in_.")
            if len(input_features) != len(encoding.inputs):
                raise InputError(f"input_features should have length equal to the {len(encoding.inputs)} features.")
            names = dict(zip(encoding.inputs, map(str, input_features), strict=True))
            columns = tuple(replace(c, name=c.name.replace(c.input, names[c.input], 1)) for c in encoding.columns)
            encoding = replace(encoding, columns=columns, unused=())
        return np.array(encoding.names, dtype=object)

    @property
    def _encoding(self) -> Encoding:
        return self._fitted("encoding_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
