"""`cubelearn solve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cubelearn.cli import options, results
from cubelearn.cli.terminal import note, say, say_json, working
from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.arrays import Ints
    from cubelearn.onebit import Solution, Vertices
    from cubelearn.tables.files import FileTable
    from cubelearn.tables.files.parts import Excerpt

_LISTED = 10


def solve(
    files: options.Files,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="Each row's label, ±1 or 0/1.")] = None,
    target_index: Annotated[int | None, typer.Option(min=1, metavar="N", help="The same, by position from 1.")] = None,
    margin: Annotated[float, typer.Option(metavar="K", help="The least product that counts as met.")] = 0,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="Counted once the table is read.")] = 10,
    method: Annotated[str, typer.Option(metavar="NAME", help="auto, sbpi, amp or drift.")] = "auto",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the weights as .csv, .tsv or .parquet.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Columns to leave out.")] = None,
    json: options.Json = False,
    sheet: options.Sheet = None,
    encoding: options.EncodingName = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Find ±1 weights whose product with every row is at least zero.

    Entries are ±1 throughout, or 0/1 throughout with 0 for -1. Exits with 1 if some rows are left unmet.
    """
    options.check_outputs([out], files)
    with working("Solving"):
        from cubelearn import onebit
        from cubelearn.cli.sheets import check_format, write_table
        from cubelearn.tables.files import open_table

        check_format(out)
        request = options.file_request(sheet, encoding, target=target, target_index=target_index, ignore=ignore or ())
        with open_table(files, request, n_jobs=jobs) as table:
            results.note_reading(table)
            names, examples = _read_system(table)
        solution = onebit.solve(
            examples,
            margin=margin,
            time_limit=time_limit,
            method=method,  # type: ignore[arg-type]
            random_state=seed,
            n_jobs=jobs,
        )
        if out is not None:
            write_table([[("column", names), ("weight", solution.weights)]], out)
    if json:
        sizes = {"rows": len(examples), "columns": names, "weights": solution.weights}
        outcome = {"solved": solution.solved, "violations": solution.violations, "unmet_rows": solution.unmet + 1}
        say_json(outcome | {"least_margin": solution.margins.min(), "seconds": solution.seconds} | sizes)
    else:
        say(_verdict(solution))
        if out is None:
            say("Weights, in the order of the columns:\n" + ",".join(map(str, solution.weights)))
    if out is not None:
        note(f"Wrote the weights to {out}.")
    raise typer.Exit(0 if solution.solved else 1)


def _read_system(table: "FileTable") -> tuple[list[str], "Vertices"]:
    """Give the variables' names, and the rows times their labels."""
    import numpy as np

    from cubelearn.onebit import pack

    names = [name for name in table.schema.names if name != table.target]
    if not names:
        raise InputError(f"{table.label} has no columns but the labels.")
    columns = names if table.target is None else [*names, table.target]
    entries = np.hstack([_entries(rows, columns) for rows in table.excerpts()])
    examples = pack(entries[: len(names)].T)
    return names, examples if table.target is None else examples.labelled(entries[-1])


def _entries(rows: "Excerpt", names: list[str]) -> "Ints":
    """Give one batch as columns by rows, or name the first cell that is not −1, 0 or 1."""
    import numpy as np

    from cubelearn.tables.values import parse_number

    entries = np.empty((len(names), len(rows.batch)), np.int8)
    for index, name in enumerate(names):
        column = rows.batch[name]
        values = column.to_numpy(zero_copy_only=False)
        if values.dtype.kind not in "biuf":  # One stray word makes a short column text.
            values = np.array([parse_number(str(value)) for value in column.to_pylist()], float)
        for row in np.flatnonzero((values != 1) & (values != 0) & (values != -1))[:1]:
            found = f"holds {column[row].as_py()!r:.40}" if column[row].is_valid else "has no value"
            raise InputError(
                f"{rows.place(int(row))}: column {name!r} {found}, but entries must be ±1, or 0/1 throughout. "
                "If it is no variable, use --ignore."
            )
        entries[index] = values
    return entries


def _verdict(solution: "Solution") -> str:
    rows, violations = len(solution.margins), solution.violations
    if solution.solved:
        return (
            f"Solved in {solution.seconds:.2f} s: 0 violations in {rows:,} rows. "
            f"The least margin is {solution.margins.min()}."
        )
    listed = ", ".join(str(row + 1) for row in solution.unmet[:_LISTED]) + ", ..." * (violations > _LISTED)
    return (
        f"Not solved in {solution.seconds:.1f} s: the best weights found leave {violations:,} "
        f"violation{'s' * (violations > 1)} in {rows:,} rows (counting from 1: {listed}).\n"
        "A solution may still exist. A longer --time-limit searches further."
    )
