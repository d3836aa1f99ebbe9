"""A list, tree or rule sum as the source of a Python function that needs only the standard library."""

from datetime import timedelta
from keyword import iskeyword
from typing import TYPE_CHECKING, Any

from cubelearn.errors import InputError
from cubelearn.models.links import Logit, Probability, Softmax
from cubelearn.tables import Column, Condition
from cubelearn.tables.columns import EPOCH, number_text

if TYPE_CHECKING:
    from cubelearn.models.rule_model import RuleModel

# What a generated function may need to read a value. Every comparison with a missing number or moment is false.
_READERS = {
    "missing": """
    def missing(name):
        return str(row[name]).strip() in ("", "<NA>", "NaT") or row[name] is None or row[name] != row[name]
""",
    "number": """
    def number(name):
        return float("nan" if missing(name) else row[name])
""",
    "text": """
    def text(name):
        if missing(name):
            return ""
        if isinstance(row[name], bool):
            return str(row[name]).lower()
        return str(row[name]).removesuffix(".0") if isinstance(row[name], float) else str(row[name])
""",
    "date": """
    def date(name):
        from datetime import UTC, datetime

        moment = datetime.fromisoformat(str(row[name]))
        return (moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment).isoformat(" ", "microseconds")
""",
    "time": """
    def time(name):
        from datetime import time

        return time.fromisoformat(str(row[name])).isoformat("microseconds")
""",
}


def to_python(model: "RuleModel", name: str) -> str:
    """Write the function. The table's names and levels appear in it only as string literals."""
    if not name.isidentifier() or iskeyword(name):
        raise InputError(f"{name!r} cannot be the name of a Python function.")
    columns = {condition.column for conditions in model.conditions for condition in conditions}
    readers = {"missing", *map(_reader, columns)} if columns else set()
    tests = [" and ".join(map(_test, conditions)) for conditions in model.conditions]
    body = (_sums if model.additive else _first_match)(model, tests)
    result = "each class's probability" if model.target.classes else "the prediction"
    return (
        f'def {name}(row):\n    """Give {result} for a mapping from column name to value. None is missing."""\n'
        + "".join(source for reader, source in _READERS.items() if reader in readers)
        + "".join(f"\n    {line}" for line in body)
        + "\n"
    )


def _first_match(model: "RuleModel", tests: list[str]) -> list[str]:
    classes = model.target.classes
    results = [dict(zip(classes, row, strict=True)) if classes else row[0] for row in model.values.tolist()]
    lines = []
    for test, result in zip(tests[:-1], results, strict=False):
        lines += [f"if {test}:", f"    return {result!r}"]
    return [*lines, f"return {results[-1]!r}"]


def _sums(model: Any, tests: list[str]) -> list[str]:
    link, classes, rules = model.link, model.target.classes, zip(tests[:-1], model.values.tolist(), strict=False)
    if isinstance(link, Softmax):
        lines = ["from math import exp", f"fired = [{model.values[-1].tolist()!r}]"]
        for test, weights in rules:
            lines += [f"if {test or True}:", f"    fired.append({weights!r})"]
        return [
            *lines,
            "odds = [exp(sum(weights)) for weights in zip(*fired)]",
            f"return {{label: own / sum(odds) for label, own in zip({classes!r}, odds)}}",
        ]
    lines = [f"total = {model.values[-1].item()!r}"]
    for test, (weight,) in rules:
        lines += [f"if {test or True}:", f"    total {'-' if weight < 0 else '+'}= {abs(weight)!r}"]
    if isinstance(link, Logit):
        lines = ["from math import exp", *lines, "chance = 1 / (1 + exp(-total))"]
    elif isinstance(link, Probability):
        lines.append(f"chance = min(max(total, {link.margin!r}), {1 - link.margin!r})")
    return [*lines, f"return {{{classes[0]!r}: 1 - chance, {classes[1]!r}: chance}}" if classes else "return total"]


def _reader(column: Column) -> str:
    return column.kind if column.kind in ("date", "time") else "number" if column.numeric else "text"


def _test(condition: Condition) -> str:
    column = condition.column
    value, missing = f"{_reader(column)}({column.input!r})", f"missing({column.input!r})"
    if column.kind == "mutation":
        wild = 0 in condition.cells
        tests = [f"{column.name + mutant!r} in {value}" for mutant in (~condition if wild else condition).levels]
        return f"not ({_any(tests)})" if wild else _any(tests)
    if column.numeric:
        tests = [_range(value, missing, column, low, high) for low, high in condition.intervals]
        if condition.missing:
            return _any([missing, *tests])
        return _any(tests) if _reader(column) == "number" else f"not {missing} and {_any(tests)}"
    if column.source is not None:
        value += f"[{column.position - 1}:{column.position}]"
    listed = ~condition if condition.other else condition
    levels = listed.levels + ("",) * listed.missing
    if len(levels) == 1:
        return f"{value} {'!=' if condition.other else '=='} {levels[0]!r}"
    return f"{value} {'not in' if condition.other else 'in'} {levels!r}"


def _range(value: str, missing: str, column: Column, low: float | None, high: float | None) -> str:
    if low is None:
        return f"not {missing}" if high is None else f"{value} <= {_cut(column, high)}"
    return (
        f"{value} > {_cut(column, low)}" if high is None else f"{_cut(column, low)} < {value} <= {_cut(column, high)}"
    )


def _cut(column: Column, cut: float) -> str:
    if _reader(column) == "number":
        return number_text(cut)
    moment = (EPOCH + timedelta(seconds=cut)).isoformat(" ", "microseconds")
    return repr(moment.split()[1] if column.kind == "time" else moment)


def _any(tests: list[str]) -> str:
    return f"({' or '.join(tests)})" if len(tests) > 1 else tests[0] if tests else "False"
