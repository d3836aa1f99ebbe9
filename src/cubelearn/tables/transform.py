"""Applying an encoding: a batch's values in, packed bits out."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.bits import BitMatrix, pack
from cubelearn.errors import InputError
from cubelearn.tables.batch import ArrayBatch, Batch, set_bits
from cubelearn.tables.columns import Column, Expansion
from cubelearn.tables.mutations import pack_mutations
from cubelearn.tables.phrases import first_few
from cubelearn.tables.sequences import site_labels
from cubelearn.tables.values import Labels, Values

# Up to so many rows, one comparison for all bits beats a pass for each column.
_FEW_ROWS = 256
_FEW_CELLS = 1 << 22


class Packer:
    """An encoding, laid out for speed.

    Attributes:
        spans: For each input in use: its place among all inputs, its columns, and the range of their bits.
    """

    def __init__(
        self, inputs: Sequence[str], columns: Sequence[Column], expansions: Sequence[Expansion], named: bool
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
        self.numeric = all(column.kind in ("flag", "number") for column in columns)

    def quick(self, X: Any) -> BitMatrix | None:
        """Pack a few rows of numbers of one type with the least overhead. Give None for anything else."""
        if type(X) is not np.ndarray:
            X = self._few_rows(X)
        if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == len(self.inputs) and self._suits(X):
            return self._compare(X, self._comparisons[0])
        return None

    def pack(self, batch: Batch, owner: str = "the model") -> BitMatrix:
        """Pack a batch. `owner` is who to name if it has the wrong number of columns."""
        places = self._match(batch, owner)
        if isinstance(batch, ArrayBatch) and self._suits(batch.array):
            return self._compare(batch.array, np.repeat(places, np.diff(self.firsts, append=self.width)))
        bits, ready = BitMatrix.zeros(batch.shape[0], self.width), np.zeros(len(self.spans), bool)
        if self.flags.any():
            flags, packed = batch.flags
            ready = self.flags & packed[places]
            if ready.all() and self.width == flags.columns and np.array_equal(places, self.firsts):
                return flags
            bits.words[self.firsts[ready]] = flags.words[places[ready]]
        for span in np.flatnonzero(~ready):
            _, sites, own = self.spans[span]
            with batch.blaming(places[span]):
                self._pack_input(batch.values(places[span]), sites, bits.words[own])
        return bits

    def _few_rows(self, X: Any) -> NDArray[Any] | None:
        """Make an array of a small sparse matrix, or of a small Polars frame that has just our columns."""
        sparse, polars = hasattr(type(X), "tocsr"), hasattr(type(X), "to_dicts")
        if not (self.numeric and (sparse or polars)):
            return None
        if X.shape[0] > _FEW_ROWS or X.shape[0] * X.shape[-1] > _FEW_CELLS:
            return None
        if sparse:
            return X.toarray()
        kinds = X.dtypes
        alike = tuple(X.columns) == self.inputs and kinds.count(kinds[0]) == len(kinds)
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
                listed = first_few([repr(name) for name in absent], 5)
                raise InputError(f"The table lacks the column{'s' * (len(absent) > 1)} {listed}, which the model uses.")
        if batch.shape[1] != len(self.inputs):
            raise InputError(
                f"X has {batch.shape[1]} features, but {owner} is expecting {len(self.inputs)} features as input."
            )
        return self.places

    def _pack_input(self, values: Values, sites: list[Column], words: Words) -> None:
        first = sites[0]
        expansion = self.expansions.get(first.input)
        if expansion is None and first.numeric:
            scale = first.kind if first.kind == "date" or first.kind == "time" else "number"
            _pack_numbers(values.as_numbers(scale).values, first, words)
        elif expansion is None:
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
        rows = len(array)
        return self.numeric and rows <= _FEW_ROWS and rows * self.width <= _FEW_CELLS and array.dtype.kind in "biuf"

    @cached_property
    def _comparisons(self) -> tuple[Ints, Floats, Bools]:
        """For each bit: its input, the number to exceed, and its value where the input is missing."""
        cuts = [cut for column in self.columns for cut in (*column.cuts, *[np.inf] * column.missing)]
        absent = [column.missing_cell in column.cells_of(bit) for column in self.columns for bit in range(column.width)]
        sources = np.repeat(self.places, np.diff(self.firsts, append=self.width))
        return sources, np.array(cuts, float)[:, None], np.array(absent, bool)[:, None]

    def _compare(self, array: NDArray[Any], sources: Ints) -> BitMatrix:
        _, cuts, absent = self._comparisons
        values = array.T.take(sources, axis=0)
        flags = values > _in_precision(cuts, values)
        if values.dtype.kind == "f":
            np.copyto(flags, absent, where=values != values)
        return BitMatrix.from_columns(flags)


def _in_precision(cuts: Floats, values: NDArray[Any]) -> NDArray[Any]:
    """Round thresholds as narrow floats were rounded, so that a float32 0.1 is not above 0.1."""
    if values.dtype.kind != "f" or values.itemsize >= 8:
        return cuts
    with np.errstate(over="ignore"):
        return cuts.astype(values.dtype)


def _pack_numbers(values: NDArray[Any], column: Column, words: Words) -> None:
    if values.dtype.kind != "f":
        values = values.astype(np.float32 if values.itemsize <= 2 else np.float64)
    cuts = _in_precision(np.array(column.cuts, float), values)
    words[: cuts.size] = pack(values > cuts[:, None])
    if (missing := np.isnan(values)).any():
        words[slice(-1, None) if column.missing else slice(column.fill)] |= pack(missing)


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
