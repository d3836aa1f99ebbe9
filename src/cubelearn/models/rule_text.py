"""Lists, trees and rule sums as text: a line for each rule, with its numbers before it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from cubelearn.arrays import Floats

if TYPE_CHECKING:
    from cubelearn.models.rule_model import RuleModel

Columns: TypeAlias = list[tuple[str, list[str]]]  # Each has a heading, and a cell for each rule.
Line: TypeAlias = tuple[int | None, str]  # The rule whose numbers the line shows, if any, and its text.


def numbers(values: Floats, scale: Floats, signed: bool = False) -> list[str]:
    """Write numbers alike, with the digits that tell apart values spread as widely as `scale`."""
    spread = float(np.ptp(scale)) or float(np.abs(scale).max()) or 1.0
    decimals = max(0, 2 - int(np.floor(np.log10(spread))))
    return [f"{value:{'+' * signed}{'.4g' if decimals > 8 else f',.{decimals}f'}}" for value in values]


def intervals(lows: list[str], highs: list[str]) -> tuple[str, list[str]]:
    """Make a column of 95% intervals."""
    return "95% interval", [f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]


def outcome_columns(model: "RuleModel") -> Columns:
    """Give each rule's rows, and their mean or probability with its interval. Of many classes, show the likeliest."""
    support, classes = model.support, model.target.classes
    means = model.values if support is None else support.means
    shown = means.argmax(axis=1) if classes and len(classes) > 2 else np.full(len(means), -1)

    def cells(table: Floats) -> list[str]:
        values = table[np.arange(len(table)), shown]
        return [f"{value:.3f}" for value in values] if classes else numbers(values, means)

    if not classes:
        columns = [("mean", cells(means))]
    elif len(classes) == 2:
        columns = [(f"P({classes[-1]})", cells(means))]
    else:
        columns = [("class", [str(classes[code]) for code in shown]), ("P", cells(means))]
    if support is None:
        return columns
    rows = ("rows", [f"{count:,.0f}" for count in support.rows])
    return [rows, *columns, intervals(cells(support.low), cells(support.high))]


def layout(title: str, columns: Columns, lines: Sequence[Line], left_out: int) -> str:
    """Align the numbers in columns. The rules' text goes last, since it may be long."""
    rows = [[heading for heading, _ in columns]]
    rows += [["" if rule is None else cells[rule] for _, cells in columns] for rule, _ in lines]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    texts = ["rule", *(text for _, text in lines)]
    body = ["  ".join([*map(str.rjust, row, widths), text]) for row, text in zip(rows, texts, strict=True)]
    return "\n".join([title, *body, *[f"… and {left_out:,} more"] * bool(left_out)])
