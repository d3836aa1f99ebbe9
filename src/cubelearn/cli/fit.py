"""`cubelearn fit`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubelearn.atomic import replacing
from cubelearn.cli import options, results
from cubelearn.cli.learners import Model, Task, estimator_name, make_learner
from cubelearn.cli.terminal import note, say, say_json, working
from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.tables.files import FileTable


def _column(purpose: str) -> Any:
    return typer.Option(metavar="COLUMN", help=purpose)


def _columns(purpose: str) -> Any:
    return typer.Option(metavar="A,B", help=purpose)


def _count(purpose: str) -> Any:
    return typer.Option(min=1, metavar="N", help=purpose)


def fit(
    files: options.Files,
    target: Annotated[str | None, _column("The column to predict.")] = None,
    target_index: Annotated[int | None, _count("Its position, from 1, in a file with no header.")] = None,
    model: Annotated[
        Model, typer.Option(help="Effects and interactions, or rules, or one-bit weights.")
    ] = Model.spectrum,
    task: Annotated[Task | None, typer.Option(help="[default: by the target's values]")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the model, as JSON.")] = None,
    report: options.Report = None,
    json: options.Json = False,
    top: options.Limit = 15,
    features: Annotated[list[str] | None, _columns("Use only these columns, whatever they look like.")] = None,
    ignore: Annotated[list[str] | None, _columns("Leave these columns out.")] = None,
    categorical: Annotated[list[str] | None, _columns("Treat these columns' values as levels.")] = None,
    weight_column: options.WeightColumn = None,
    error_column: Annotated[str | None, _column("The standard error of each target. Some may be empty.")] = None,
    group: Annotated[str | None, _column("Rows of one group stay on one side of every validation split.")] = None,
    max_degree: Annotated[int | None, _count("spectrum: the most columns in one interaction.")] = None,
    max_terms: Annotated[int | None, _count("spectrum: the most terms.")] = None,
    link: Annotated[
        str | None, typer.Option(metavar="NAME", help="spectrum: identity, log, sigmoid, censored, robust or logit.")
    ] = None,
    max_conditions: Annotated[int | None, _count("list, tree, rules: the most conditions in all.")] = None,
    time_limit: Annotated[float | None, typer.Option(min=0, metavar="SECONDS", help="For each search.")] = None,
    sheet: options.Sheet = None,
    encoding: options.EncodingName = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
) -> None:
    """Learn a model of one column, score it on held-out rows, and print it."""
    if (target is None) == (target_index is None):
        raise InputError("Give the column to predict: either --target NAME or, with no header, --target-index N.")
    options.check_outputs([out, report], files)
    settings: dict[str, Any] = {"max_degree": max_degree, "max_terms": max_terms, "link": link}
    settings |= {"max_conditions": max_conditions, "time_limit": time_limit}
    roles = {"sample_weight": weight_column, "errors": error_column, "groups": group}
    with working("Starting"):
        from cubelearn import store
        from cubelearn.cli.hints import hints
        from cubelearn.cli.reading import opened, spare_pandas
        from cubelearn.cluster import survey
        from cubelearn.fitting.holdout import fit_scored

        if not (json or report or scheduler or workers):
            spare_pandas()
        learner = make_learner(model, settings, seed, jobs)
        request = options.file_request(
            *(sheet, encoding, decimal, dates, missing),
            target=target,
            target_index=target_index,
            numeric_target=task is Task.regression,
            features=features or (),
            ignore=ignore or (),
            categorical=[*(categorical or ()), *filter(None, [group])],
            numeric=list(filter(None, [weight_column, error_column])),
            extras=list(filter(None, roles.values())),
        )
        with opened(files, request, jobs, scheduler, workers) as (table, X):
            columns = _role_columns(table, roles)
            inputs = set(table.schema.names) - {table.target, *columns.values()}
            if not inputs:
                raise InputError(f"{table.label} has no column to learn from, besides the target {table.target!r}.")
            levels, kept = (inputs.intersection(table.find(names or ())) for names in (categorical, features))
            found = survey(X, table.target, **columns, categorical=levels, keep=kept, n_jobs=jobs)
            chosen = task or Task(found.task)
            name = estimator_name(model, chosen, str(table.target))
            fitted, scores, notes = fit_scored(learner, found, chosen.value)
            saved = store.Saved(name, learner.parameters(chosen.value), fitted, scores, table.reading)
        note("\n".join([*notes.lines(), *hints(notes.encoding, notes.target.name, kept)]))
        with ExitStack() as drafts:  # Neither output takes an earlier file's place until both are whole.
            if out is not None:
                store.write(saved, drafts.enter_context(replacing(out)))
            if report is not None:
                results.write_report(fitted, scores, report)
    if json:
        read = {"rows": notes.rows, "rows_without_target": notes.unlabelled, "copies_of_target": notes.copies}
        say_json(read | results.description(saved, top) | {"notes": table.notes})
        return
    if task is None and notes.target.classes and found.outcomes.numeric and len(notes.target.classes) > 2:
        note("The target's few whole numbers are taken as classes. If they are amounts, use --task regression.")
    say("\n" + results.account(fitted, scores, top))
    note(f"\nSaved the model to {out}." if out else "\nThe model is not saved. To keep it, add --out model.json.")
    if report:
        note(f"Wrote the report to {report}.")


def _role_columns(table: "FileTable", roles: dict[str, str | None]) -> dict[str, Any]:
    """The table's names of the columns of weights, errors and groups."""
    columns = {role: table.find([name]) for role, name in roles.items() if name}
    names = [table.target, *(name for found in columns.values() for name in found)]
    if not len(set(names)) == len(names) == len(columns) + 1:
        raise InputError("The target, --weight-column, --error-column and --group must each be one column of its own.")
    return {role: found[0] for role, found in columns.items()}
