"""Files as one table."""

import logging
import operator
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import pyarrow as pa

from cubelearn.bits.threads import thread_map
from cubelearn.errors import InputError
from cubelearn.tables.files.conversion import Conversion, Levels, Values
from cubelearn.tables.files.evidence import LEVELS, Tally, stored_tally
from cubelearn.tables.files.formats import open_file
from cubelearn.tables.files.parts import Excerpt, FilePart, examine
from cubelearn.tables.files.paths import find_files
from cubelearn.tables.files.pieces import File
from cubelearn.tables.files.request import Request
from cubelearn.tables.files.selection import chosen_names, expected_positions, find_names, find_target, positions_like
from cubelearn.tables.files.spelling import Reading, Spelling
from cubelearn.tables.files.spool import Spool
from cubelearn.tables.files.verdict import Judge, shown_marks
from cubelearn.tables.phrases import counted, listed, quoted
from cubelearn.tables.source import Source

log = logging.getLogger(__name__)

_NOTES = 12

Runner: TypeAlias = Callable[[Sequence[Callable[[], Any]]], Iterable[Any]]


@contextmanager
def open_table(
    paths: Iterable[str | os.PathLike[str]],
    request: Request | None = None,
    *,
    n_jobs: int | None = None,
    elsewhere: Runner | None = None,
) -> Iterator["FileTable"]:
    """Read files, folders or globs (`-` is standard input) as one table, which lasts for the `with` block.

    Args:
        elsewhere: Calls functions in other processes, and gives their results in order. By default, threads do.

    Raises:
        InputError: If a file cannot be read beyond doubt. The message names the place and the cause.
    """
    with closing(Spool()) as spool:
        request = request or Request()
        files: list[File] = []
        for path in find_files(paths):
            log.info("Reading %s", path)
            if len(files) == 1 and not request.expected and files[0].headed:
                request = replace(request, header=files[0].names)
            files.append(open_file(path, request, spool))
        yield FileTable(files, request, spool, n_jobs, elsewhere)


class FileTable(Source):
    """Files that have been read once, so that every cell is known to fit its column.

    Attributes:
        target: The target's name, as the table spells it.
        rows: The number of rows.
        notes: What was left out, merged or assumed.
        reading: What a model must remember to read later files in the same way.
    """

    def __init__(
        self, files: Sequence[File], request: Request, spool: Spool, n_jobs: int | None, elsewhere: Runner | None
    ) -> None:
        self._files, self._request, self._spool, self._n_jobs = files, request, spool, n_jobs
        first = files[0]
        self.headed = first.headed
        self.notes = [note for file in files for note in file.notes]
        self.rows = sum(file.rows for file in files)
        if request.expected:
            self.target = request.target
            names = list(request.expected)
            positions = [expected_positions(request, file, request.target) for file in files]
        else:
            self.target = find_target(request, first)
            names = chosen_names(request, first, self.target)
            positions = [positions_like(first, file, names, every=not request.features) for file in files]
        self._parts: list[FilePart] = []
        tallies = self._examine(positions, elsewhere)
        if not self.rows:
            raise InputError(f"{self.label} has a header but no rows.")
        if len(self.notes) > _NOTES:
            self.notes[_NOTES:] = [f"{len(self.notes) - _NOTES:,} more such lines were left out."]
        self._conversions = self._judge({name: tallies[name] for name in names})
        self._parts = [replace(part, conversions=self._conversions) for part in self._parts]
        if any(_is_slow(tallies[name], conversion) for name, conversion in self._conversions.items()):
            self._parts = list(thread_map(lambda part: part.settled(spool) if part.kept else part, self._parts, n_jobs))

    def parts(self) -> Sequence[FilePart]:
        return self._parts

    @property
    def label(self) -> str:
        """The files' names, for a message."""
        others = len(self._files) - 1
        return self._files[0].label + (f" and {counted(others, 'other file')}" if others else "")

    @property
    def form(self) -> str:
        """How the first file is written, in words."""
        commas = any(spelling.decimal == "," for spelling in self.reading.spellings.values())
        return self._files[0].form + ", decimal commas" * commas

    @property
    def schema(self) -> pa.Schema:
        return pa.schema({name: conversion.type for name, conversion in self._conversions.items()})

    @property
    def reading(self) -> Reading:
        first = self._files[0]
        spellings = {name: how.spelling for name, how in self._conversions.items() if isinstance(how, Values)}
        return Reading(
            first.delimiter or ",",
            () if first.headed else first.names,
            {name: spelling for name, spelling in spellings.items() if spelling != Spelling()},
            self._request.missing_words,
            tuple(file.fingerprint for file in self._files if file.fingerprint),
        )

    def find(self, names: Sequence[str]) -> list[str]:
        """The table's spelling of names that a user typed."""
        return find_names(names, self._files[0])

    def to_arrow(self) -> pa.Table:
        """The whole table, in memory."""
        return pa.Table.from_batches(self.batches(), self.schema)

    def excerpts(self, carry: Sequence[str] = ()) -> Iterator[Excerpt]:
        """The batches one by one, each with the same rows of the columns to `carry`, unchanged."""
        names, parts = self.find(carry), iter(self._parts)
        found = [find_names(names, file) for file in self._files]
        for file, own in zip(self._files, found, strict=True):
            positions = dict(zip(names, map(file.names.index, own), strict=True))
            for part in islice(parts, len(file.pieces)):
                written = list(FilePart(part.piece, positions).as_written(list(positions))) if names else []
                start = 0
                for batch in part.batches():
                    rows = pa.Table.from_batches(written).slice(start, len(batch)) if names else None
                    carried = {name: rows[name].combine_chunks() for name in positions} if rows else {}
                    yield Excerpt(batch, part, start, carried)
                    start += len(batch)

    def _examine(self, positions: Sequence[dict[str, int]], elsewhere: Runner | None) -> dict[str, Tally]:
        """The first pass. A column whose type the file gives is not read."""
        tallies: dict[str, Tally] = defaultdict(Tally)
        types: dict[str, set[pa.DataType | None]] = defaultdict(set)
        tasks, counted = [], []
        for file, where in zip(self._files, positions, strict=True):
            texts = []
            for name, index in where.items():
                kind = file.types[index] if file.types and file.types[index] != pa.string() else None
                types[name].add(kind)
                if kind is None:
                    texts.append(name)
                else:
                    tallies[name].add(stored_tally(kind, file.rows, file.label))
            spool = None if file.types or elsewhere else self._spool
            tasks += [partial(examine, FilePart(piece, where), texts, self._request, spool) for piece in file.pieces]
            counted += [file.types is not None] * len(file.pieces)
        results = elsewhere(tasks) if elsewhere else thread_map(operator.call, tasks, self._n_jobs)
        for findings, is_counted in zip(results, counted, strict=True):
            self._parts.append(findings.part)
            self.rows += 0 if is_counted else findings.rows
            self.notes += findings.notes
            for name, tally in findings.tallies.items():
                tallies[name].add(tally)
            log.info("Reading %s: %d%%", self.label, 100 * len(self._parts) // len(tasks))
        for name, kinds in types.items():
            if len(kinds) == 1 and pa.null() not in kinds:
                tallies[name].stored = kinds.pop()
        return tallies

    def _judge(self, tallies: dict[str, Tally]) -> dict[str, Conversion]:
        request, first = self._request, self._files[0]
        judge = Judge(request, first.delimiter, shown_marks(tallies.values()))
        verdicts: dict[str, Conversion | None]
        if request.expected:
            verdicts = {
                name: judge.expected_verdict(name, tallies[name], want) for name, want in request.expected.items()
            }
        else:
            numeric, categorical = set(self.find(request.numeric)), set(self.find(request.categorical))
            numeric |= {str(self.target)} if request.numeric_target else set()
            verdicts = {
                name: judge.verdict(name, tally, name in numeric, name in categorical, name == self.target)
                for name, tally in tallies.items()
            }
        empty = [name for name, verdict in verdicts.items() if verdict is None]
        for name in set(empty).intersection([self.target, *([] if request.expected else self.find(request.extras))]):
            raise InputError(f"Column {quoted(name)} of {self.label} is empty.")
        self.notes += judge.notes
        if gaps := sorted(judge.gaps - {""}):
            self.notes.append(f"Read as missing: {listed(gaps)}.")
        if empty:
            self.notes.append(f"Left out, as empty: {listed(empty)}.")
        return {name: verdict for name, verdict in verdicts.items() if verdict is not None}


def _is_slow(tally: Tally, conversion: Conversion) -> bool:
    """Whether the first pass kept a column in a form that is wrong after all, or slow to convert on every pass."""
    if isinstance(conversion, Levels):
        return tally.cast
    regrouped = any(sort.mark and sort.mark != conversion.spelling.decimal for sort in tally.counts)
    return (tally.cast and regrouped) or len(tally.levels) > LEVELS
