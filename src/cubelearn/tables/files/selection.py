"""Which columns to read, and where each file has them."""

from collections.abc import Sequence

from cubelearn.errors import InputError
from cubelearn.tables.files.pieces import File
from cubelearn.tables.files.request import Request
from cubelearn.tables.files.words import match_names, name_hint
from cubelearn.tables.phrases import listed, quoted


def find_names(given: Sequence[str], file: File) -> list[str]:
    """The file's spelling of each name. `a,b` is two names unless a column has it, and a number is a position."""
    whole = match_names(given, file.names)
    names = [part.strip() for name in given for part in ([name] if name in whole else name.split(","))]
    found = match_names(names, file.names) | whole
    for name in names:
        if name not in found:
            if not (name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(file.names)):
                raise _absent(name, file)
            found[name] = int(name) - 1
    return [file.names[found[name]] for name in names]


def find_target(request: Request, file: File) -> str | None:
    if request.target_index is not None:
        if not 1 <= request.target_index <= len(file.names):
            raise InputError(f"--target-index counts from 1, and {file.label} has {len(file.names)} columns.")
        return file.names[request.target_index - 1]
    if request.target is None:
        return None
    found = match_names([request.target], file.names)
    if not found:
        raise _absent(request.target, file)
    name = file.names[found[request.target]]
    if f"{name} (2)" in file.names:
        raise InputError(f"{file.label} has more than one column {quoted(name)}. Choose one with --target-index.")
    return name


def chosen_names(request: Request, file: File, target: str | None) -> list[str]:
    """The columns to read from a table that no model has seen, in its order."""
    needed = {target, *find_names(request.extras, file)}
    features = set(find_names(request.features, file) or file.names) - set(find_names(request.ignore, file))
    return [name for name in file.names if name in needed or name in features]


def positions_like(first: File, file: File, names: Sequence[str], every: bool) -> dict[str, int]:
    """Where a later file has the first file's columns. If `every` column is read, it must have no others."""
    if not (first.headed and file.headed):
        if len(file.names) != len(first.names):
            raise InputError(f"{file.label} has {len(file.names)} columns, but {first.label} has {len(first.names)}.")
        if first.headed:
            raise InputError(f"{file.label} has no header with the names in {first.label}. Add that header.")
        return match_names(names, first.names)
    found = match_names(first.names, file.names)
    used = set(found.values())
    lacking = [name for name in names if name not in found and name not in first.unnamed]
    extra = [name for index, name in enumerate(file.names) if index not in used and name not in file.unnamed]
    if lacking or (extra and every):
        fault = (
            f"lacks {listed(lacking)}, which {first.label} has"
            if lacking
            else f"has {listed(extra)}, which {first.label} lacks"
        )
        raise InputError(
            f"{file.label} {fault}. The files must have the same columns, or name those to use with --features."
        )
    return {name: found[name] for name in names if name in found}


def expected_positions(request: Request, file: File, target: str | None) -> dict[str, int]:
    """Where a file has the columns that a model needs: by name or, if the model's table had none, by position."""
    positions = list(request.reading.positions)
    found = match_names(request.expected, file.names) if file.headed else {}
    if positions and len(found) < len(request.expected):
        if len(file.names) == len(positions) - 1 and target in positions and target not in request.expected:
            positions.remove(str(target))
        if len(file.names) != len(positions):
            raise InputError(
                f"{file.label} has {len(file.names)} columns. The model's table had no header, so columns go by "
                f"position: give all {len(positions)}"
                + ("." if target in request.expected else ", with or without the target.")
            )
        found = {name: index for index, name in enumerate(positions) if name in request.expected}
    if lacking := [name for name in request.expected if name not in found]:
        hint = name_hint(lacking[0], file.names) if file.headed else "It seems to have no header."
        raise InputError(f"{file.label} has no column {listed(lacking)}, which the model needs. {hint}")
    return {name: found[name] for name in request.expected}


def _absent(name: str, file: File) -> InputError:
    if file.headed:
        return InputError(f"{file.label} has no column {quoted(name)}. {name_hint(name, file.names)}")
    return InputError(
        f"{file.label} has no column {quoted(name)}, and seems to have no header. "
        f"Give the target's position with --target-index, and other columns by number: 1 to {len(file.names)}."
    )
