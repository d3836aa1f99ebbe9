"""Applying an encoding: a batch's values in, packed bits out."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cubelearn.arrays import Ints, Words
from cubelearn.bits import BitMatrix, pack
from cubelearn.errors import InputError
from cubelearn.tables.batch import ArrayBatch, Batch, set_bits
from cubelearn.tables.columns import Column, Expansion
from cubelearn.tables.comparisons import Comparisons, comparable, is_native
from cubelearn.tables.mutations import pack_mutations
from cubelearn.tables.phrases import listed
from cubelearn.tables.sequences import site_labels
from cubelearn.tables.values import Labels, Values

# Up to so many rows are packed with no batches made, whatever their layout.
_FEW_ROWS = 256
_FEW_CELLS = 1 << 22
# Packing this many flags of one byte costs as much as one comparison.
_BYTES_PER_COMPARISON = 4


class Packer:
    """An encoding, laid out for speed.

    Attributes:
        spans: For each input in use: its place among all inputs, its columns, and the range of their bits.
        wanted: For each bit, whether it must be packed. The others may stay zero, but their columns are still checked.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        columns: Sequence[Column],
        expansions: Sequence[Expansion],
        named: bool,
        wanted: Ints | None = None,
    ) -> None:
        self.inputs, self.columns, self.named = tuple(inputs), columns, named
        self.expansions = {expansion.name: expansion for expansion in expansions}
        places = {name: place for place, name in enumerate(inputs)}
        self.spans: list[tuple[int, list[Column], slice]] = []
        self.width = 0
        for name, group in groupby(columns, lambda column: column.input):
            sites = list(group)
            start, self.width = self.width, self.width + sum(site.width for site in sites)
            self.spans.append((places[name], sites, slice(start, self.width)))
        self.places = np.array([place for place, _, _ in self.spans], np.intp)
        self.firsts = np.array([bits.start for _, _, bits in self.spans], np.intp)
        self.flags = np.array([sites[0].kind == "flag" for _, sites, _ in self.spans], bool)
        self.wanted = np.ones(self.width, bool) if wanted is None else np.isin(np.arange(self.width), wanted)
        self._used = np.logical_or.reduceat(self.wanted, self.firsts) if self.spans else self.flags
        # Inputs with no wanted bit, of a kind in which no plain number can be at fault.
        exacting = [sites[0].kind in ("date", "time") or sites[0].source is not None for _, sites, _ in self.spans]
        self._idle = ~self._used & ~np.array(exacting, bool)
        self._by_input: dict[int, Comparisons] = {}

    def quick(self, X: Any) -> BitMatrix | None:
        """Pack a few rows of numbers of one type with the least overhead. Give None for anything else."""
        if type(X) is not np.ndarray:
            X = self._few_rows(X)
        if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == len(self.inputs) and len(X) <= _FEW_ROWS:
            return self._compare(X) if self._comparable and X.dtype.kind in "biuf" else None
        return None

    def pack(self, batch: Batch, owner: str = "the model") -> BitMatrix:
        """Pack a batch. `owner` is who to name if it has the wrong number of columns."""
        places = self._match(batch, owner)
        if isinstance(batch, ArrayBatch) and self._suits(batch.array):
            return self._compare(batch.array, places[self._used])
        bits = BitMatrix.zeros(batch.shape[0], self.width)
        ready = np.zeros(len(self.spans), bool) if self._used.all() else self._idle & batch.plain[places]
        if (asked := self.flags & ~ready).any():
            flags, packed = batch.flags_among(places[asked])
            copied = asked & packed[places]
            ready |= copied
            if ready.all() and self.width == flags.columns and np.array_equal(places, self.firsts):
                return flags
            bits.words[self.firsts[copied]] = flags.words[places[copied]]
        for span in np.flatnonzero(~ready).tolist():
            with batch.blaming(places[span]):
                self._pack_input(batch.values(places[span]), span, bits.words)
        return bits

    def _few_rows(self, X: Any) -> NDArray[Any] | None:
        """Make an array of a small sparse matrix, or of a small Polars frame that has just our columns."""
        sparse, polars = hasattr(type(X), "tocsr"), hasattr(type(X), "to_dicts")
        if not (self._comparable and (sparse or polars)):
            return None
        if X.shape[0] > _FEW_ROWS or X.shape[0] * X.shape[-1] > _FEW_CELLS:
            return None
        if sparse:
            return X.toarray()
        kinds = X.dtypes
        ours = tuple(X.columns) == self.inputs or (not self.named and set(X.columns).isdisjoint(self.inputs))
        alike = ours and kinds and kinds.count(kinds[0]) == len(kinds)
        return X.to_numpy() if alike and kinds[0].to_python() in (bool, int, float) else None

    def _match(self, batch: Batch, owner: str) -> Ints:
        """Find each input in use among the batch's columns: by name where both have names, and else by position."""
        names = batch.header.names
        if names is not None and names != self.inputs:
            found = {name: place for place, name in enumerate(names)}
            absent = [self.inputs[place] for place in self.places if self.inputs[place] not in found]
            if not absent and (self.named or not batch.header.named or set(self.inputs) <= found.keys()):
                return np.array([found[self.inputs[place]] for place in self.places], np.intp)
            if self.named and batch.header.named:
                noun = "columns" if absent[1:] else "column"
                raise InputError(f"The table lacks the {noun} {listed(absent, 5)}, which the model uses.")
        if batch.shape[1] != len(self.inputs):
            raise InputError(
                f"X has {batch.shape[1]} features, but {owner} is expecting {len(self.inputs)} features as input."
            )
        return self.places

    def _pack_input(self, values: Values, span: int, all_words: Words) -> None:
        _, sites, own = self.spans[span]
        first, words = sites[0], all_words[own]
        expansion = self.expansions.get(first.input)
        if expansion is None and first.numeric:
            numbers = values.as_numbers(first.kind if first.kind == "date" or first.kind == "time" else "number").values
            if span not in self._by_input:
                self._by_input[span] = Comparisons([self._compared(span, 0)])
            floats = numbers if numbers.dtype.kind == "f" else numbers.astype(float)  # Each type compiles anew.
            self._by_input[span].pack(floats[:, None], all_words)
        elif expansion is None:
            if self._used[span]:
                _pack_labels(values.as_labels(), first, words)
        elif expansion.kind == "mutations":
            pack_mutations(values.as_labels(), sites, words)
        else:
            for site, letters in zip(
                sites, site_labels(values.as_labels(), len(expansion.template), sites), strict=True
            ):
                _pack_labels(letters, site, words[: site.width])
                words = words[site.width :]

    def _suits(self, array: NDArray[Any]) -> bool:
        """Say whether an array is best read row by row, and not by columns or as ready-made flags."""
        if array.dtype.kind not in "biuf" or not self._comparable:
            return False
        if len(array) <= _FEW_ROWS and not self.flags.all():
            return True
        cost = np.count_nonzero(self._used) * (_BYTES_PER_COMPARISON if array.itemsize == 1 else 1)
        return is_native(array) and not (self.flags.all() and array.shape[1] <= cost)

    @cached_property
    def _comparable(self) -> bool:
        return all(map(comparable, self.columns))

    @cached_property
    def _comparisons(self) -> Comparisons:
        return Comparisons(self._compared(span, self.spans[span][0]) for span in np.flatnonzero(self._used).tolist())

    def _compared(self, span: int, place: int) -> tuple[int, Column, int, list[int]]:
        _, (column,), own = self.spans[span]
        return place, column, own.start, self.wanted[own].nonzero()[0].tolist()

    def _compare(self, array: NDArray[Any], sources: Ints | None = None) -> BitMatrix:
        bits = BitMatrix.zeros(len(array), self.width)
        self._comparisons.pack(array, bits.words, sources)
        return bits


def _pack_labels(labels: Labels, column: Column, words: Words) -> None:
    cells = labels.lookup(labels.places_among(column.levels, column.other_cell), column.missing_cell, np.int16)
    own = column.size - 1
    if column.missing:
        words[-1] = pack(cells == column.size)
    if column.ordered:
        words[:own] = pack(np.where(cells == column.size, 0, cells) > np.arange(own, dtype=np.int16)[:, None])
    elif own <= 64:
        words[:own] = pack(cells == np.arange(own, dtype=np.int16)[:, None])
    else:
        rows = np.flatnonzero(cells < own)
        set_bits(words, cells[rows], rows)
