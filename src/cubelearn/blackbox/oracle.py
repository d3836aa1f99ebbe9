"""The only place that calls a black box: in batches, with its answers checked and kept."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from cubelearn.arrays import Bools
from cubelearn.blackbox.outputs import one_for_each
from cubelearn.blackbox.queries import Queries
from cubelearn.errors import InputError

BlackBox = Callable[[Bools], Any]


class Oracle:
    """A black box, and every answer that it has given."""

    def __init__(self, f: BlackBox, paid: Queries, batch_size: int, advance: Callable[[int], None]) -> None:
        self._f, self._parts, self._batch_size, self._advance = f, [paid], batch_size, advance

    @property
    def paid(self) -> Queries:
        """The queries so far."""
        if len(self._parts) > 1:
            inputs, values = zip(*((part.inputs, part.values) for part in self._parts), strict=True)
            self._parts = [Queries(np.concatenate(inputs), np.concatenate(values))]
        return self._parts[0]

    def ask(self, x: Bools) -> None:
        """Query new inputs. The good answers of a batch are kept even if it has bad ones."""
        for at in range(0, len(x), self._batch_size):
            batch = x[at : at + self._batch_size]
            inputs = f"a batch of {len(batch)} inputs, starting with {_described(batch[0])}"
            values = one_for_each(self._f(batch.copy()), len(batch), "f", inputs)
            good = np.isfinite(values)
            self._parts.append(Queries(batch[good], values[good]))
            for row in np.flatnonzero(~good)[:1]:
                answer = "NaN" if np.isnan(values[row]) else values[row]
                raise InputError(f"f returned {answer} for {_described(batch[row])}. Every value must be finite.")
            self._advance(len(batch))

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """On any error, Ctrl-C too, put the queries on it as `paid`, and in a file for when nobody catches it."""
        try:
            yield
        except BaseException as error:
            if paid := self.paid:
                with suppress(AttributeError):
                    error.paid = paid  # type: ignore[attr-defined]
                where = "this error's `paid` attribute"
                with suppress(OSError):
                    handle, path = tempfile.mkstemp(".npz", "cubelearn-queries-")
                    os.close(handle)
                    paid.save(path)
                    where = repr(path)
                error.add_note(f"The {len(paid):,} answered queries are kept. To go on, pass as resume= {where}")
            raise


@contextmanager
def progress_bar(shown: bool | None, done: int, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts queries. Unless told, the bar shows in a terminal or a notebook."""
    if shown is None:
        shown = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not shown:
        yield lambda count: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("Querying", completed=done, total=total)
        yield lambda count: bar.advance(task, count)


def _described(row: Bools) -> str:
    on = np.flatnonzero(row).tolist()
    return f"the input with variables {on} on" if on else "the input with no variable on"
