"""A list, tree or rule sum as one SQL query, in SQLite's dialect."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from cubelearn.models.links import Logit, Probability, Softmax
from cubelearn.tables import Column, Condition
from cubelearn.tables.columns import EPOCH, number_text

if TYPE_CHECKING:
    from cubelearn.models.rule_model import RuleModel

_CLOCKS = {"date": "%Y-%m-%d %H:%M:%f", "time": "%H:%M:%f"}


def to_sql(model: "RuleModel", table: str, keep: Sequence[str]) -> str:
    """Write the query. An inner select finds each row's rule or sums, and the outer one turns those into outputs."""
    tests = [" AND ".join(map(_test, conditions)) or "1 = 1" for conditions in model.conditions]
    inner, outputs = (_sums if model.additive else _first_match)(model, tests)
    names = ["prediction", *(f"p_{label}" for label in model.target.classes or ())]
    inner = [f"t.{_name(name)} AS k{place}" for place, name in enumerate(keep)] + inner
    outer = [f"k{place} AS {_name(name)}" for place, name in enumerate(keep)]
    outer += [f"{output} AS {_name(name)}" for output, name in zip(outputs, names, strict=True)]
    selected, found = ",\n  ".join(outer), ",\n    ".join(inner)
    return f"SELECT\n  {selected}\nFROM (\n  SELECT\n    {found}\n  FROM {_name(table)} AS t\n) AS rules"


def _first_match(model: "RuleModel", tests: list[str]) -> tuple[list[str], list[str]]:
    cases = "".join(f"\n      WHEN {test} THEN {place}" for place, test in enumerate(tests[:-1], start=1))
    rule = f"CASE{cases}\n      ELSE {len(tests)}\n    END" if cases else "1"
    columns = model.values.T.tolist()
    if classes := model.target.classes:
        columns.insert(0, [classes[code] for code in model.values.argmax(axis=1)])
    lookups = (" ".join(f"WHEN {place} THEN {_value(x)}" for place, x in enumerate(column, 1)) for column in columns)
    return [f"{rule} AS fired"], [f"CASE fired {lookup} END" for lookup in lookups]


def _sums(model: Any, tests: list[str]) -> tuple[list[str], list[str]]:
    inner = []
    for output, (*weights, constant) in enumerate(model.values.T.tolist()):
        terms = (f"\n      + CASE WHEN {test} THEN {x!r} ELSE 0 END" for test, x in zip(tests, weights, strict=False))
        inner.append(f"{constant!r}{''.join(terms)} AS s{output}")
    labels, link = [_value(label) for label in model.target.classes or ()], model.link
    if isinstance(link, Softmax):
        sums = [f"s{output}" for output in range(len(labels))]
        top = f"MAX({', '.join(sums)})"
        cases = " ".join(f"WHEN {own} THEN {label}" for own, label in zip(sums, labels, strict=True))
        total = " + ".join(f"EXP({own})" for own in sums)
        return inner, [f"CASE {top} {cases} END", *(f"EXP({own}) / ({total})" for own in sums)]
    if isinstance(link, Logit):
        chance = "1 / (1 + EXP(-s0))"
    elif isinstance(link, Probability):
        chance = f"MIN(MAX(s0, {link.margin!r}), {1 - link.margin!r})"
    else:
        return inner, ["s0"]
    return inner, [f"CASE WHEN {chance} > 0.5 THEN {labels[1]} ELSE {labels[0]} END", f"1 - {chance}", chance]


def _test(condition: Condition) -> str:
    """Write a condition. Where it does not pass it may be NULL, which AND and CASE take as false."""
    column = condition.column
    source = f"t.{_name(column.input)}"
    if column.kind == "mutation":
        wild = 0 in condition.cells
        mutants = (~condition if wild else condition).levels
        tests = [f"INSTR(COALESCE({source}, ''), {_value(column.name + mutant)}) > 0" for mutant in mutants]
        return f"NOT ({_any(tests)})" if wild else _any(tests)
    if column.numeric:
        value = f"STRFTIME('{_CLOCKS[column.kind]}', {source})" if column.kind in _CLOCKS else source
        tests = [_range(value, column, low, high) for low, high in condition.intervals]
        return _any(tests + [f"{value} IS NULL"] * condition.missing)
    value = source if column.source is None else f"SUBSTR({source}, {column.position}, 1)"
    levels = ", ".join(map(_value, (~condition if condition.other else condition).levels))
    if not condition.other:
        tests = [f"{value} IN ({levels})"] if levels else []
    else:
        tests = [f"{value} NOT IN ({levels})" if levels else f"{source} IS NOT NULL"]
        if not condition.missing:
            tests[0] += f" AND TRIM({source}) <> ''"
    return _any(tests + [f"COALESCE(TRIM({source}), '') = ''"] * condition.missing)


def _range(value: str, column: Column, low: float | None, high: float | None) -> str:
    ends = [f"{value} {sign} {_cut(column, cut)}" for sign, cut in ((">", low), ("<=", high)) if cut is not None]
    return " AND ".join(ends) or f"{value} IS NOT NULL"


def _cut(column: Column, cut: float) -> str:
    if column.kind not in _CLOCKS:
        return number_text(cut)
    day, clock = (EPOCH + timedelta(seconds=cut)).isoformat(" ", "milliseconds").split()
    return f"'{clock}'" if column.kind == "time" else f"'{day} {clock}'"


def _any(tests: list[str]) -> str:
    return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0] if tests else "1 = 0"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _value(value: bool | int | float | str) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return str(value).upper() if isinstance(value, bool) else repr(value)
