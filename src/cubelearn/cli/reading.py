"""Open a command's files, here or on a cluster."""

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from cubelearn import cluster
from cubelearn.cli.results import note_reading
from cubelearn.tables.files import FileTable, Request, open_table


class _NoPandas:
    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def spare_pandas() -> None:
    """Have Arrow work as it does where pandas is not installed. Call this only if no frame will be made.

    Arrow looks for pandas once, the first time that it converts a value, and the import takes a tenth of a command.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)


@contextmanager
def opened(
    files: Sequence[Path], request: Request, jobs: int | None, scheduler: str | None, workers: int | None
) -> Iterator[tuple[FileTable, Any]]:
    """Read the files and say what was read. Give the table, and what an estimator takes as X for it."""
    with ExitStack() as stack:
        client = None
        if scheduler is not None or workers is not None:
            client = stack.enter_context(cluster.connect(scheduler, workers=workers, threads=jobs))

        def on_workers(tasks: Sequence[Callable[[], Any]]) -> Iterator[Any]:
            assert client is not None
            return (future.result() for future in client.map(operator.call, tasks, pure=False))

        table = stack.enter_context(open_table(files, request, n_jobs=jobs, elsewhere=client and on_workers))
        note_reading(table)
        yield table, table if client is None else cluster.OnWorkers(table)
