"""`cubelearn score`."""

from dataclasses import replace

from cubelearn.cli import options, results
from cubelearn.cli.terminal import note, say, say_json, working
from cubelearn.errors import InputError


def score(
    model: options.ModelFile,
    files: options.Files,
    json: options.Json = False,
    weight_column: options.WeightColumn = None,
    sheet: options.Sheet = None,
    encoding: options.EncodingName = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
) -> None:
    """Score a saved model on a table that has its target."""
    with working("Scoring"):
        from cubelearn import store
        from cubelearn.cli.expectations import for_model
        from cubelearn.cli.reading import opened, spare_pandas
        from cubelearn.fitting import scoring
        from cubelearn.tables.files.request import Expected

        if not (scheduler or workers):
            spare_pandas()
        saved = store.read(model)
        written = options.file_request(sheet, encoding, decimal, dates, missing)
        request = for_model(written, saved.model, saved.reading, with_target=True)
        if weight_column in request.expected:
            raise InputError(f"The model uses {weight_column!r}, so it cannot be the --weight-column too.")
        if weight_column is not None:
            request = replace(request, expected={**request.expected, weight_column: Expected("number")})
        with opened(files, request, jobs, scheduler, workers) as (table, X):
            if set(table.reading.fingerprints) & set(request.reading.fingerprints):
                note("Warning: the model was fitted on these rows, so this score flatters it. `show` has a fair one.")
            scores = scoring.score(saved.model, X, sample_weight=weight_column, n_jobs=jobs)
    if scores.rows < table.rows:
        note(f"Left out {table.rows - scores.rows:,} of them, with no target or no weight.")
    if json:
        task = "regression" if saved.model.target.classes is None else "classification"
        say_json({"rows": scores.rows, "task": task} | results.figures(scores))
    else:
        say(str(scores))
