"""Explain a function of a text, or of any list of parts that can be left out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cubelearn.arrays import Bools, Floats
from cubelearn.blackbox.explanation import Explanation
from cubelearn.blackbox.outputs import one_for_each
from cubelearn.blackbox.run import explain
from cubelearn.errors import InputError


def explain_parts(
    f: Callable[[list[Any]], Any],
    parts: str | Iterable[Any] | Mapping[str, Any],
    budget: int | None = None,
    *,
    mask: Any = None,
    join: str | None = None,
    output: int | None = None,
    **options: Any,
) -> Explanation:
    """Say how much each part of an input, such as a token or a section of a prompt, adds to a score.

    Args:
        f: Takes a list of inputs and returns a score for each. An input is the list of the parts kept, in order.
        parts: The parts, or a mapping from names to parts. A string stands for its words, joined by spaces.
            A part that occurs twice has its position added to its name.
        budget: The most inputs to score, as in `explain`.
        mask: What takes the place of a part that is left out. By default nothing does.
        join: If given, each input is one string: its parts joined by this.
        output: The column to explain, where `f` returns several.
        **options: Passed to `explain`.
    """
    if isinstance(parts, str):
        parts, join = parts.split(), " " if join is None else join
    items = list(parts.values() if isinstance(parts, Mapping) else parts)
    names = [str(name) for name in (parts if isinstance(parts, Mapping) else items)]
    repeats = Counter(names)
    names = [name if repeats[name] == 1 else f"{name} [{place}]" for place, name in enumerate(names)]
    if not items:
        raise InputError("There are no parts to explain.")

    def score(x: Bools) -> Floats:
        inputs: list[Any] = [
            [item if on else mask for item, on in zip(items, row, strict=True) if on or mask is not None]
            for row in x.tolist()
        ]
        if join is not None:
            inputs = [join.join(map(str, kept)) for kept in inputs]
        return one_for_each(f(inputs), len(x), "f", f"{len(x)} inputs, starting with {inputs[0]!r:.200}", output)

    return explain(score, len(items), budget, **{"names": names, **options})
