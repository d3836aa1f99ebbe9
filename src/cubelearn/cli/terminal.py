"""All that a command prints. Results go to standard output, and notes and progress to standard error."""

import json
import logging
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

# Control characters but for tab and line feed, and the marks that reverse the direction of text.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PLAIN = {"≤": "<=", "≥": ">=", "≠": "!=", "²": "2", "×": "x", "−": "-", "–": "-", "±": "+-", "…": "..."}
_QUIET_SECONDS = 5.0


def harmless(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str) -> None:
    """Print a result."""
    _write(harmless(text), sys.stdout)


def say_code(code: str) -> None:
    """Print code, which must reach a file or a pipe exactly as it is."""
    if sys.stdout.isatty():
        say(code)
    else:
        sys.stdout.buffer.write(code.rstrip("\n").encode() + b"\n")
        sys.stdout.flush()


def say_json(value: Any) -> None:
    """Print a result as one JSON object. Numbers that JSON lacks become null."""
    say(json.dumps(_finite(value), indent=2, allow_nan=False))


def note(text: str) -> None:
    """Print a remark."""
    _write(harmless(text), sys.stderr)


@contextmanager
def working(label: str, *, compiles: bool = True) -> Iterator[None]:
    """Show the package's progress during a block: on a status line or, in a log, on a line every few seconds.

    If the block `compiles`, say so once when Numba starts to.
    """
    logger = logging.getLogger("cubelearn")
    with ExitStack() as stack:
        progress = _Progress(_status_line(label, stack) if sys.stderr.isatty() else _occasional_lines())
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, progress)
        logger.setLevel(logging.INFO)
        logger.addHandler(progress)
        if compiles:
            _note_compiling(stack)
        yield


class _Progress(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(logging.INFO)
        self.show = show

    def emit(self, record: logging.LogRecord) -> None:
        (note if record.levelno > logging.INFO else self.show)(record.getMessage())


def _status_line(label: str, stack: ExitStack) -> Callable[[str], None]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots", Text(label))
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    stack.enter_context(Live(spinner, console=console, transient=True, redirect_stdout=False, refresh_per_second=8))
    return lambda message: spinner.update(text=Text(harmless(message)))


def _occasional_lines() -> Callable[[str], None]:
    last = time.monotonic()

    def show(message: str) -> None:
        nonlocal last
        if time.monotonic() - last > _QUIET_SECONDS:
            last = time.monotonic()
            note(f"{message}...")

    return show


def _note_compiling(stack: ExitStack) -> None:
    from numba.core import event

    class FirstCompile(event.Listener):
        noted = False

        def on_start(self, event: Any) -> None:
            if not self.noted:
                self.noted = True
                note("Compiling for this machine. That takes some seconds, and later runs reuse the result.")

        def on_end(self, event: Any) -> None:
            pass

    stack.enter_context(event.install_listener("numba:compile", FirstCompile()))


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    lacking = {ord(sign): plain for sign, plain in _PLAIN.items() if not sign.encode(encoding, "ignore")}
    stream.write(text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


def _finite(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
