"""The plot of a model's leading effects."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.models.effects import EffectModel
from cubelearn.models.rule_sum import RuleSum
from cubelearn.report.forest import Estimate, draw_forest
from cubelearn.report.style import Canvas, blank
from cubelearn.report.subject import Subject, first

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_effects(model: Any, ax: Canvas = None, *, limit: int = 15, of_class: Any = None, terms: Any = None) -> "Axes":
    """Draw the effects with the largest shares, and their intervals. A hollow dot marks one that may be chance.

    Args:
        model: A spectrum or rule-sum estimator, or its `model_`.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        limit: The most effects.
        of_class: One of three or more classes. By default, the leading effects of all are drawn together.
        terms: Rows of `terms()` to draw in their place: from a reference, say, or filtered, sorted or renamed.
    """
    subject = Subject.of(model, EffectModel, RuleSum)
    outputs = subject.outputs(of_class)
    found = _leading(subject, outputs, limit) if terms is None else _given(subject, outputs, terms)
    rows = [
        row._replace(name=f"{subject.classes[output]}: {row.name}") if len(outputs) > 1 else row
        for output, row in first(found, limit)
    ]
    if not rows:
        return blank(ax, "No effects were found.")
    return draw_forest(ax, rows, f"Change in {subject.unit(outputs)}", logarithms=subject.logarithms)


def _leading(subject: Subject, outputs: list[int], limit: int) -> list[tuple[int, Estimate]]:
    model, found = subject.model, []
    for output in outputs:
        if isinstance(model, RuleSum):
            values, lows, highs = (part[:, output] for part in (model.values, *model.intervals()))
            shares = np.abs(values) if model.shares is None else model.shares[:, output]
            names, firm = list(model.texts[:-1]), lows * highs > 0
        else:
            table = subject.tables[output]
            values, lows, highs, shares, firm = table.effects, table.low, table.high, table.shares, table.significant
            names = [table.label(row, 1) for row in range(min(limit, len(table)))]
        rows = map(Estimate, names, values, lows, highs, firm)
        found += [(share, output, row) for share, row in zip(shares, rows, strict=False)]
    return [(output, row) for _, output, row in sorted(found, key=lambda entry: -entry[0])]


def _given(subject: Subject, outputs: list[int], terms: Any) -> list[tuple[int, Estimate]]:
    found = []
    for row in terms.to_dict("records"):
        firm = row.get("significant", row["low"] * row["high"] > 0)
        (output,) = subject.outputs(row["class"]) if subject.classes else outputs
        if output in outputs:
            found.append((output, Estimate(row["term"], row["effect"], row["low"], row["high"], firm)))
    return found
