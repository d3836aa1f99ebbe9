"""Options that several commands share."""

import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.tables.files import Request


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV (gzip too), Parquet or xlsx files, folders or globs; - is standard input.",
        show_default=False,
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from fit --out.", show_default=False)]
Report = Annotated[Path | None, typer.Option("--report", metavar="FILE", help="Write an HTML report with plots.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Seed = Annotated[int, typer.Option("--seed", min=0, max=2**32 - 1, metavar="N", help="Seed for random choices.")]
Jobs = Annotated[int | None, typer.Option("--jobs", metavar="N", help="Threads to use.  [default: all cores]")]
Scheduler = Annotated[str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, metavar="N", help="Work on N new processes on this machine.")
]
Reference = Annotated[
    list[str] | None,
    typer.Option(
        "--reference",
        metavar="ROW",
        help="`base` (flags off, wild type), a change to it as COLUMN=VALUE (repeatable), or a file of one row.",
    ),
]
Limit = Annotated[int, typer.Option("--top", min=1, metavar="N", help="How many terms or rules to print.")]

Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The xlsx sheet, by name or number.")]
EncodingName = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")
]
Decimal = Annotated[DecimalMark | None, typer.Option("--decimal", help="The decimal mark, if 1,234 is unclear.")]
Dates = Annotated[DateOrder | None, typer.Option("--dates", help="Day or month first, if 01/02/2024 is unclear.")]
Missing = Annotated[
    list[str] | None, typer.Option("--missing", metavar="TEXT", help="One more spelling of no value. Repeatable.")
]
WeightColumn = Annotated[
    str | None, typer.Option("--weight-column", metavar="COLUMN", help="How many times each row counts.")
]


def file_request(
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    missing: list[str] | None = None,
    **others: Any,
) -> "Request":
    """What the options say about how a file is written."""
    from cubelearn.tables.files import Request

    return Request(
        sheet=sheet,
        encoding=encoding,
        decimal=None if decimal is None else "," if decimal is DecimalMark.comma else ".",
        dates=None if dates is None else "dmy" if dates is DateOrder.dmy else "mdy",
        missing=[word.strip() for word in missing or ()],
        **others,
    )


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any long work, an output that cannot be written or that would replace an input or another."""
    from cubelearn.tables.files.paths import STDIN, find_files

    given = list(inputs)
    taken = {_identity(path): "an input" for path in (find_files(given) if given else ()) if path != STDIN}
    if STDIN in given:
        piped = os.fstat(0)
        taken[piped.st_dev, piped.st_ino] = "the standard input"
    for path in filter(None, outputs):
        folder = Path(os.path.realpath(path)).parent
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
        if path.exists() and not path.is_file():
            continue
        if _identity(path) in taken:
            raise InputError(f"Cannot write {path}: it is also {taken[_identity(path)]}. Choose another name.")
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: the folder {folder} does not exist.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: permission denied.")
        taken[_identity(path)] = "another output"


def _identity(path: Path) -> object:
    """What two names of one file share, be they links or spellings."""
    if not path.exists():
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino
