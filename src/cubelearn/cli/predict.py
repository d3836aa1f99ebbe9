"""`cubelearn predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubelearn.cli import options, results
from cubelearn.cli.terminal import note, working
from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.tables.files.parts import Excerpt


def predict(
    model: options.ModelFile,
    files: options.Files,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write .csv, .tsv, .gz or .parquet.  [default: print CSV]")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Copy these columns, such as identifiers, to the output.")
    ] = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add each prediction's low and high end.")] = False,
    level: Annotated[float, typer.Option(metavar="SHARE", help="The share of outcomes that intervals cover.")] = 0.95,
    rules: Annotated[bool, typer.Option("--rules", help="list, tree, rules: add the rules that fired.")] = False,
    sheet: options.Sheet = None,
    encoding: options.EncodingName = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
    jobs: options.Jobs = None,
) -> None:
    """Predict every row of a table, in order: a column `prediction`, then each class's probability."""
    if not 0 < level < 1:
        raise InputError(f"--level is a share between 0 and 1, such as 0.95, not {level:g}.")
    options.check_outputs([out], [model, *files])
    from cubelearn import store
    from cubelearn.bits.threads import thread_map
    from cubelearn.cli.expectations import for_model
    from cubelearn.cli.reading import spare_pandas
    from cubelearn.cli.sheets import check_format, write_table
    from cubelearn.tables.files import open_table

    spare_pandas()
    check_format(out)
    saved = store.read(model)
    if intervals and not hasattr(saved.model, "interval"):
        raise InputError(f"{model} holds a {saved.estimator}, which gives no intervals.")
    if rules and not hasattr(saved.model, "fired"):
        raise InputError(f"{model} holds no rules. Fit with --model list, tree or rules.")
    request = for_model(options.file_request(sheet, encoding, decimal, dates, missing), saved.model, saved.reading)
    with working("Predicting"), open_table(files, request, n_jobs=jobs) as table:
        results.note_reading(table)

        def columns(excerpt: "Excerpt") -> list[tuple[str, Any]]:
            return [*excerpt.carried.items(), *_predictions(saved.model, excerpt, level if intervals else None, rules)]

        write_table(thread_map(columns, table.excerpts(keep or ()), jobs), out, table.rows)
    if out is not None:
        note(f"Wrote the predictions to {out}.")


def _predictions(model: Any, rows: "Excerpt", level: float | None, rules: bool) -> list[tuple[str, Any]]:
    import pyarrow as pa

    classes, bits = model.target.classes, model.encoding.transform(rows)
    if classes is None:
        columns = [("prediction", model.predict(bits))]
    else:
        chances = model.predict(bits)
        columns = [("prediction", pa.DictionaryArray.from_arrays(chances.argmax(axis=1), list(classes)))]
        columns += [(f"p_{label}", chance) for label, chance in zip(classes, chances.T, strict=True)]
    if level is not None:
        columns += zip(("low", "high"), model.interval(bits, level).T, strict=True)
    if rules:
        columns.append(("rules", ["; ".join(fired) for fired in model.fired(bits)]))
    return columns
