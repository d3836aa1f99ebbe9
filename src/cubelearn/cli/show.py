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
    reference: Annotated[
        bool, typer.Option("--reference", help="spectrum: effects relative to a reference, not averaged.")
    ] = False,
    sql: Annotated[bool, typer.Option("--sql", help="list, tree, rules: print the model as SQL.")] = False,
    python: Annotated[bool, typer.Option("--python", help="list, tree, rules: print it as Python.")] = False,
    json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Print a saved model, export it as code, or write its report."""
    if sql + python + json > 1:
        raise InputError("Choose one of --sql, --python and --json.")
    options.check_outputs([report], [model])
    with working("Reading the model"):
        from cubelearn.estimators.loading import load

        estimator = load(model)
        fitted, limit = estimator.model_, None if everything else top
        if (sql or python) and not hasattr(fitted, "to_sql"):
            raise InputError(f"{model} holds no rules to export. Fit with --model list, tree or rules.")
        if reference and "reference" not in signature(fitted.summary).parameters:
            raise InputError(f"--reference applies to effects, and {model} holds a {type(estimator).__name__}.")
        view = {"reference": True} if reference else {}
        results.write_outputs(estimator, None, report)
    if sql or python:
        say_code(fitted.to_sql() if sql else fitted.to_python())
    elif json:
        say_json(results.description(estimator, limit, **view))
    else:
        say(results.account(estimator, limit, **view))
    if report:
        note(f"Wrote the report to {report}.")
