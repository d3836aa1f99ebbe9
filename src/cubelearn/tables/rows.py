"""Training rows: batches of inputs, each with its target, weights, errors and groups, checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa

from cubelearn.arrays import Floats, Words
from cubelearn.bits.hashing import mix
from cubelearn.errors import InputError
from cubelearn.tables.batch import Batch
from cubelearn.tables.inputs import as_table, batches, rereadable, row_count
from cubelearn.tables.limits import MAX_NUMBER
from cubelearn.tables.phrases import listed
from cubelearn.tables.values import BadValue, Labels, Numbers, Values, read_values

_ROLES = ("y", "sample_weight", "errors", "groups")


@dataclass(frozen=True, eq=False)
class Rows:
    """A batch of inputs with all else that is known about its rows.

    Attributes:
        weight: Zero for a row that has no target, of which there are `unlabelled`.
    """

    batch: Batch
    y: Values | None
    weight: Floats | None
    error: Floats | None
    group: Words | None
    unlabelled: int = 0

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the rows hold on to."""
        y = self.y.codes if isinstance(self.y, Labels) else None if self.y is None else self.y.values
        vectors = (y, self.weight, self.error, self.group)
        return self.batch.nbytes + sum(vector.nbytes for vector in vectors if vector is not None)


class Feed:
    """A table and its per-row arguments, which yields `Rows` each time that it is iterated.

    Each argument is None, a vector, or the name of a column of X, which is then no input. A row with no target is
    left out if `y` is a name, and an error if `y` is a vector.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        errors: Any = None,
        groups: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.table, self.n_jobs = rereadable(as_table(X)), n_jobs
        given = dict(zip(_ROLES, (y, sample_weight, errors, groups), strict=True))
        self.names = {role: value for role, value in given.items() if isinstance(value, str)}
        self.vectors = {
            role: _vector(role, value) for role, value in given.items() if value is not None and role not in self.names
        }
        self.target_name = target_name(y)
        if (rows := row_count(self.table)) is not None:
            self._check_lengths(rows)

    def __iter__(self) -> Iterator[Rows]:
        start = 0
        for batch in batches(self.table, self.n_jobs):
            stop = start + batch.shape[0]
            given = {role: _run(vector, start, stop) for role, vector in self.vectors.items()}
            if any(len(values) < stop - start for values in given.values()):
                self._check_lengths(stop)
            yield self._rows(batch, given)
            start = stop
        self._check_lengths(start)

    def _check_lengths(self, rows: int) -> None:
        for role, vector in self.vectors.items():
            if len(vector) != rows:
                raise InputError(f"X has {rows:,} rows, but {role} has {len(vector):,} values.")

    def _rows(self, batch: Batch, given: dict[str, Values]) -> Rows:
        if self.names:
            names = batch.names
            for role, name in self.names.items():
                if name not in names:
                    raise InputError(
                        f"There is no column named {name!r}, which was given as {role}. "
                        f"The columns are {listed(names, 20)}."
                    )
                given[role] = batch.values(names.index(name))
            batch = batch.take([index for index, name in enumerate(names) if name not in self.names.values()])

        def blaming(role: str) -> Any:
            return batch.header.blaming(f"Column {self.names[role]!r}" if role in self.names else role)

        y, weight, error, group = (given.get(role) for role in _ROLES)
        with blaming("y"):
            unlabelled = np.zeros(0, bool) if y is None else _unlabelled(y, allowed="y" in self.names)
        count = int(np.count_nonzero(unlabelled))
        with blaming("sample_weight"):
            weights = None if weight is None else weight.as_numbers().values.astype(float)
            if count:
                weights = np.where(unlabelled, 0.0, 1.0 if weights is None else weights)
            if weights is not None:
                _reject(weights, ~((weights >= 0) & (weights < MAX_NUMBER)), "a weight must be a number, 0 or more")
        with blaming("errors"):
            errors = None if error is None else error.as_numbers().values.astype(float)
            if errors is not None:
                _reject(errors, (errors < 0) | (errors > MAX_NUMBER), "a standard error must be 0 or more, or missing")
        return Rows(batch, y, weights, errors, None if group is None else _group_keys(group), count)


def target_name(y: Any) -> str:
    """The name of a target that is given by name, or as a vector that may have one."""
    name = y if isinstance(y, str) else getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"


def _vector(role: str, given: Any) -> Values:
    if not (isinstance(given, pa.Array | pa.ChunkedArray) or (hasattr(given, "iloc") and given.ndim == 1)):
        if hasattr(given, "to_arrow") and not hasattr(given, "columns"):
            return _vector(role, given.to_arrow())
        array = np.asarray(given)
        if array.ndim != 1:
            raise InputError(f"{role} must hold one value for each row, but it has shape {array.shape}.")
        given = np.asarray(given, object) if array.dtype.kind == "U" else array
    try:
        return read_values(given)
    except BadValue as error:
        raise InputError(f"{role}{'' if error.row is None else f', row {error.row}'}: {error}") from None


def _run(vector: Values, start: int, stop: int) -> Values:
    if isinstance(vector, Numbers):
        return Numbers(vector.values[start:stop], vector.scale)
    codes = vector.codes[start:stop]
    if len(vector.levels) <= len(codes):
        return Labels(codes, vector.levels)
    used, codes = np.unique(codes, return_inverse=True)
    return Labels.of(codes, [None if level < 0 else vector.levels[level] for level in used])


def _unlabelled(y: Values, allowed: bool) -> Any:
    missing = y.missing
    if not allowed and missing.any():
        raise BadValue("the target is missing (NaN). Drop such rows.", int(missing.argmax()))
    if isinstance(y, Numbers) and y.as_numbers().values.dtype.kind == "f":
        _reject(y.values, np.isinf(y.values), "a target must be finite")
    return missing


def _reject(values: Any, bad: Any, rule: str) -> None:
    if bad.any():
        raise BadValue(f"{rule}, but this is {values[bad.argmax()]}.", int(bad.argmax()))


def _group_keys(groups: Values) -> Words:
    """Hash each row's group. Rows with none are one group."""
    if isinstance(groups, Numbers):
        return np.where(groups.missing, np.uint64(0), mix((groups.values.astype(float) + 0.0).view(np.uint64)))
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in groups.texts)
    return groups.lookup(map(int.from_bytes, digests), 0, np.uint64)
