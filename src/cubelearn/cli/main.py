"""The `cubelearn` command."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import cubelearn
from cubelearn.cli.terminal import note, say
from cubelearn.errors import InputError

# Each with a line short enough for an 80-column terminal.
_COMMANDS = {
    "fit": "Learn a model of one column, score it and print it.",
    "predict": "Predict every row of a table.",
    "score": "Score a saved model on a table that has its target.",
    "show": "Print a saved model, export it as code, or write its report.",
    "suggest": "Propose the best inputs that have not been tried.",
    "solve": "Find ±1 weights that meet a system of inequalities.",
    "threshold": "Show how many random examples one-bit weights can satisfy.",
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name, _line in _COMMANDS.items():
    app.command(_name, short_help=_line)(getattr(import_module(f"cubelearn.cli.{_name}"), _name))


def _version(asked: bool) -> None:
    if asked:
        say(f"cubelearn {cubelearn.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    """Learn which columns of a table, and which combinations of them, drive an outcome.

    Start with: cubelearn fit table.csv --target COLUMN --out model.json
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status: 2 for bad input, after one message."""
    try:
        app(arguments, prog_name="cubelearn")
    except SystemExit as stop:
        return int(stop.code or 0)
    except InputError as error:
        note(f"Error: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes | os.PathLike) else ""
        note(f"Error: {place}{os.strerror(error.errno) if error.errno else error}.")
    except MemoryError:
        note("Error: there is not enough memory. Use fewer columns (--features, --ignore) or fewer threads (--jobs).")
    return 2


def main() -> None:
    """The console script."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwind, so that drafts are removed.
    gc.set_threshold(1_000_000)  # Imports make a great many objects that all live to the end.
    status = run()
    gc.freeze()
    try:
        sys.stdout.flush()
    except OSError:  # Already reported. Keep Python from trying, and complaining, again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
