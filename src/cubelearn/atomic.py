"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has ended without an error.

    The temporary name ends as `path` does, for writers that choose a format by it.
    """
    given = Path(path)
    if given.exists() and not given.is_file():  # A device or a pipe cannot be replaced, only written to.
        yield given
        return
    final = given.resolve()
    draft = final.with_name(f".{uuid4().hex}{given.suffix}")
    try:
        draft.touch(exist_ok=False)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)
