"""Counts and lists, as messages write them."""

from collections.abc import Sequence


def counted(count: int, one: str, many: str | None = None) -> str:
    """Write a count with its noun. The plural adds an s unless it is given."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def first_few(texts: Sequence[str], most: int) -> str:
    """Join at most so many texts with commas, and count the rest."""
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def quoted(text: str) -> str:
    """A cell or name for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: Sequence[str], most: int = 8) -> str:
    """The first few, for a message."""
    return first_few([quoted(text) for text in texts], most)
