"""Open a command's files, here or on a cluster."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from cubelearn import cluster
from cubelearn.cli.results import note_reading
from cubelearn.tables.files import FileTable, Request, open_table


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
