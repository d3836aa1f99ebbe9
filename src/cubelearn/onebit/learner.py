"""What the streaming rules share: a size, a count of examples, merging, and a file."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import msgspec

from cubelearn.arrays import Ints
from cubelearn.atomic import replacing
from cubelearn.checks import whole
from cubelearn.cluster import is_dask
from cubelearn.errors import InputError
from cubelearn.onebit.vertices import Examples, Vertices, pack
from cubelearn.tables.phrases import counted

_VERSION = 1


class _Header(msgspec.Struct):
    rule: str
    version: int


class _Saved(_Header):
    n: int
    count: int
    settings: dict[str, int]
    state: bytes


class StreamingLearner(ABC):
    """A rule that learns n weights in one pass over examples. A call that is refused leaves it as it was.

    Attributes:
        n: The number of weights.
        count_: The number of examples seen.
    """

    _state: Any

    def __init__(self, n: int) -> None:
        self.n = whole("n", n)
        self.count_ = 0

    @property
    @abstractmethod
    def weights_(self) -> Ints:
        """The weights, as ±1."""

    def partial_fit(self, U: Examples) -> Self:
        """Learn from one example, or from a batch as examples by n: ±1 throughout, 0/1 throughout, or packed.

        A Dask array is learned chunk by chunk where it lies, and the results are merged.
        """
        if is_dask(U):
            from cubelearn.cluster.streams import learn_partitions

            return learn_partitions(self, type(self)(self.n, **self._settings()), U)
        examples = pack(U, self.n)
        if len(examples):
            self._learn(examples)
            self.count_ += len(examples)
        return self

    def merge(self, other: Self) -> Self:
        """Take in what `other` has learnt, exactly as if its examples had come here. `other` is left as it is."""
        if type(other) is not type(self):
            raise InputError(f"A {type(self).__name__} merges only with another, not with a {type(other).__name__}.")
        if other.n != self.n:
            raise InputError(f"Cannot merge a learner of {other.n:,} weights into one of {self.n:,}.")
        if other.count_:
            self._absorb(other)
            self.count_ += other.count_
        return self

    def violations(self, U: Examples) -> int:
        """Count the examples on which the weights have a negative margin."""
        return int((pack(U, self.n).margins(self.weights_) < 0).sum())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the learner as JSON. The loaded learner goes on exactly as this one would."""
        saved = _Saved(type(self).__name__, _VERSION, self.n, self.count_, self._settings(), self._state.tobytes())
        with replacing(path) as draft:
            draft.write_bytes(msgspec.json.encode(saved))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a learner that `save` wrote."""
        text = Path(path).read_bytes()
        try:
            header = msgspec.json.decode(text, type=_Header)
            if header.rule != cls.__name__:
                raise ValueError(f"it holds a {header.rule}")
            if header.version > _VERSION:
                raise ValueError("it was written by a newer cubelearn")
            saved = msgspec.json.decode(text, type=_Saved)
            if saved.n > 8 * len(saved.state):
                raise ValueError("its weights are cut short")
            learner = cls(saved.n, **saved.settings)
            learner.count_ = whole("count", saved.count, 0, 2**63 - 1)
            learner._restore(saved.state)
        except (ValueError, TypeError, msgspec.DecodeError) as error:
            raise InputError(f"{path} cannot be loaded as a {cls.__name__}: {str(error).rstrip('.')}.") from error
        return learner

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _state=self._state.copy())
        return twin

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {counted(self.n, 'weight')}, {counted(self.count_, 'example')}>"

    def _settings(self) -> dict[str, int]:
        return {}

    @abstractmethod
    def _learn(self, examples: Vertices) -> None: ...

    @abstractmethod
    def _absorb(self, other: Self) -> None: ...

    @abstractmethod
    def _restore(self, state: bytes) -> None: ...
