"""From what the user typed to a list of files."""

import errno
import glob
import os
from collections.abc import Iterable
from pathlib import Path

from cubelearn.errors import InputError

STDIN = Path("-")
_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx")


def find_files(given: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Expand folders and globs. A file that is named twice is read once; `-` stands for standard input."""
    files: dict[Path, Path] = {}
    for name in given:
        for path in _matches(Path(name)):
            for file in _tables_in(path) if path != STDIN and path.is_dir() else [path]:
                files.setdefault(file.resolve(), file)
    if not files:
        raise InputError("No file was given.")
    return list(files.values())


def _matches(path: Path) -> list[Path]:
    if path == STDIN or path.exists():
        return [path]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (Path.glob refuses an absolute pattern)
    if not matches:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return [Path(match) for match in matches]


def _tables_in(folder: Path) -> list[Path]:
    """The tables at any depth, without the hidden, lock and bookkeeping files that other programs leave."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
        and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    if not files:
        raise InputError(f"The folder {folder} holds no file that ends in {', '.join(_SUFFIXES)}. Name the files.")
    return files
