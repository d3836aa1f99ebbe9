"""`cubelearn suggest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubelearn.cli import options
from cubelearn.cli.terminal import note, say_json, working
from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.store import Saved


def suggest(
    model: options.ModelFile,
    top: Annotated[int, typer.Option("--top", "-n", min=1, metavar="N", help="How many inputs to suggest.")] = 10,
    lowest: Annotated[bool, typer.Option("--lowest", help="Seek the lowest prediction, not the highest.")] = False,
    label: Annotated[
        str | None, typer.Option("--class", metavar="LABEL", help="The class to seek.  [default: the second of two]")
    ] = None,
    reference: options.Reference = None,
    max_changes: Annotated[
        int | None, typer.Option(min=0, metavar="M", help="The most columns or sites that differ from the reference.")
    ] = None,
    freeze: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=VALUE]", help="Hold a column or site at the reference, or a value. Repeatable."),
    ] = None,
    familiar: Annotated[bool, typer.Option("--familiar", help="Leave out inputs that would get a caution.")] = False,
    exclude: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A table of more inputs to leave out. Repeatable.")
    ] = None,
    level: Annotated[float, typer.Option(metavar="SHARE", help="The share of outcomes that intervals cover.")] = 0.95,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write .csv, .tsv, .gz or .parquet.  [default: print CSV]")
    ] = None,
    json: options.Json = False,
) -> None:
    """Suggest the best inputs that the model was not fitted on, each with its interval.

    Changes are counted from --reference, which may also be a bare sequence or mutation list. By default they are
    counted from the wild type, and from the commonest value of any other column. A `caution` marks an input of a kind
    that the training rows never showed.
    """
    if json and out is not None:
        raise InputError("Choose one of --json and --out.")
    options.check_outputs([out], [model, *(exclude or ())])
    with working("Searching"):
        from cubelearn import store
        from cubelearn.cli.sheets import check_format, write_table
        from cubelearn.models.effects import EffectModel
        from cubelearn.suggest import proposals

        check_format(out)
        saved = store.read(model)
        if not isinstance(saved.model, EffectModel):
            raise InputError(f"{model} holds a {saved.estimator}. To get suggestions, fit with --model spectrum.")
        table = proposals.suggest(
            saved.model,
            top,
            lowest=lowest,
            label=label,
            reference=_reference(reference, saved) if reference else None,
            max_changes=max_changes,
            frozen=_frozen(freeze or [], saved),
            familiar=familiar,
            exclude=_excluded(exclude, saved) if exclude else None,
            level=level,
        )
    if json:
        say_json({**table.attrs, "suggestions": _plain(table).to_dict("records")})
    else:
        write_table([list(_plain(table).items())], out, len(table))
    free = not (freeze or familiar or exclude)
    note(_remarks(table, top, lowest, _sought(saved.model.target, label), max_changes is None, free))
    if out is not None:
        note(f"Wrote the suggestions to {out}.")


def _reference(given: list[str], saved: "Saved[Any]") -> Any:
    from cubelearn.cli.reference import BASE, read_reference

    text = given[0]
    bare = len(given) == 1 and "=" not in text and text != BASE and saved.model.encoding.expansions
    # A long sequence is no name that a file could have, and asking for one would fail.
    return (
        text
        if bare and (len(text) > 255 or not Path(text).exists())
        else read_reference(given, saved.model, saved.reading)
    )


def _frozen(given: list[str], saved: "Saved[Any]") -> dict[str, Any]:
    from cubelearn.cli.expectations import for_model
    from cubelearn.cli.reference import read_pairs
    from cubelearn.tables.files import Request

    encoding = saved.model.encoding
    sites = {column.name for column in encoding.columns if column.source is not None}
    frozen: dict[str, Any] = {}
    for text in given:
        name, _, value = text.rpartition("=")
        if text in encoding.inputs or text in sites:
            frozen[text] = ...
        elif not name:
            frozen |= dict.fromkeys(map(str.strip, text.split(",")), ...)
        elif name.strip() in sites:
            frozen[name.strip()] = value.strip()
        else:
            pair = read_pairs([text], for_model(Request(), saved.model, saved.reading))
            frozen |= {column: cell[0].as_py() for column, cell in pair.items()}
    return frozen


def _excluded(files: list[Path], saved: "Saved[Any]") -> Any:
    from cubelearn.cli.expectations import for_model
    from cubelearn.tables.files import Request, open_table

    with open_table(files, for_model(Request(), saved.model, saved.reading)) as table:
        return table.to_arrow()


def _plain(table: Any) -> Any:
    """Write dates and times as text, and missing values as None."""
    from datetime import date, time

    cells = table.astype(object).where(table.notna(), None)
    timed = [name for name in cells if any(isinstance(cell, date | time) for cell in cells[name])]
    return cells.assign(
        **{name: [cell and str(cell).removesuffix(" 00:00:00") for cell in cells[name]] for name in timed}
    )


def _sought(target: Any, label: str | None) -> str:
    return f"probability of {target.name} = {label or target.classes[1]}" if target.classes else target.name


def _remarks(table: Any, wanted: int, lowest: bool, target: str, default_limit: bool, free: bool) -> str:
    exact, limit, cautions = table.attrs["exact"], table.attrs["max_changes"], int((table.iloc[:, -1] != "").sum())
    within = "" if limit is None else f" within {limit} change{'s' * (limit != 1)} of the reference"
    lines = [
        f"Unseen inputs{within}, {'lowest' if lowest else 'highest'} {target} first. "
        + (
            "Every candidate was scored."
            if exact
            else "They were too many to score, so these are the best of a search."
        )
    ]
    if limit is not None and default_limit:
        lines.append("That limit follows the training rows. Set another with --max-changes.")
    if table.empty and exact and limit is None and free:
        lines.append("There are none: the training rows hold every possible input.")
    elif table.empty:
        lines.append(f"No unseen input {'meets' if exact else 'was found that meets'} the conditions.")
    elif len(table) < wanted:
        lines.append(f"Only {len(table):,} {'meet' if exact else 'were found that meet'} the conditions.")
    if cautions:
        lines.append(f"{cautions:,} of {len(table):,} carry a caution. --familiar leaves such inputs out.")
    return "\n".join(lines)
