"""`cubelearn show`."""

from inspect import signature
from typing import Annotated

import typer

from cubelearn.cli import options, results
from cubelearn.cli.terminal import note, say, say_code, say_json, working
from cubelearn.errors import InputError


def show(
    model: options.ModelFile,
    top: options.Limit = 15,
    everything: Annotated[bool, typer.Option("--all", help="Print every term or rule.")] = False,
    reference: options.Reference = None,
    sql: Annotated[bool, typer.Option("--sql", help="list, tree, rules: print the model as SQL.")] = False,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --sql: the table to read.  [default: data]")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="With --sql: select these columns too, such as a key.")
    ] = None,
    python: Annotated[bool, typer.Option("--python", help="list, tree, rules: print it as Python.")] = False,
    json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Print a saved model, export it as code, or write its report.

    Effects are averaged over the other columns, unless --reference gives a row to hold those at.
    """
    if sql + python + json > 1:
        raise InputError("Choose one of --sql, --python and --json.")
    if (table or keep) and not sql:
        raise InputError("--table and --keep apply only to --sql.")
    options.check_outputs([report], [model])
    with working("Reading the model"):
        from cubelearn import store

        saved, limit = store.read(model), None if everything else top
        if (sql or python) and not hasattr(saved.model, "to_sql"):
            raise InputError(f"{model} holds no rules to export. Fit with --model list, tree or rules.")
        if reference and "reference" not in signature(saved.model.summary).parameters:
            raise InputError(f"--reference applies to effects, and {model} holds a {saved.estimator}.")
        row = None
        if reference:
            from cubelearn.cli.reference import read_reference

            row = read_reference(reference, saved.model, saved.reading)
        view = {} if row is None else {"reference": saved.model.encoding.transform(row).to_rows()[0]}
        if report is not None:
            results.write_report(saved.model, saved.scores, report, **view)
    if sql:
        say_code(
            saved.model.to_sql(table or "data", [name.strip() for names in keep or () for name in names.split(",")])
        )
        if any(condition.column.numeric for conditions in saved.model.conditions for condition in conditions):
            note(
                "The table must store numbers as numbers, and gaps as NULL. A bare .import in sqlite3 stores text, "
                "on which the query gives wrong answers and no error."
            )
    elif python:
        say_code(saved.model.to_python())
    elif json:
        say_json(results.description(saved, limit, **view))
    else:
        say(results.account(saved.model, saved.scores, limit, **view))
    if report:
        note(f"Wrote the report to {report}.")
