"""The plot of what each rule's rows were like."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.tree import Tree
from cubelearn.report.forest import Estimate, draw_forest
from cubelearn.report.style import Canvas
from cubelearn.report.subject import Subject, first

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_rules(model: Any, ax: Canvas = None, *, limit: int = 20, of_class: Any = None) -> "Axes":
    """Draw the mean, or the probability, in the training rows of each rule, with its 95% interval.

    The upright line is the same figure for all rows.

    Args:
        model: A list, tree or rule-sum estimator, or its `model_`.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        limit: The most rules.
        of_class: One of three or more classes. By default, each rule's likeliest.
    """
    subject = Subject.of(model, RuleList, Tree, RuleSum)
    model, outputs = subject.model, subject.outputs(of_class)
    support, target = model.support, model.target
    if support is None:  # Written by hand, so that its values are all there is.
        means = lows = highs = model.values
        counts = np.ones(len(means))
    else:
        means, lows, highs, counts = support.means, support.low, support.high, support.rows
    overall = means[-1] if model.additive else np.average(means, 0, counts)
    output = outputs[0] if subject.classes else -1
    rows = []
    for rule, text in enumerate(first(list(model.texts), limit)):
        name = (
            f"{'else if' if rule else 'if'} {text}" if isinstance(model, RuleList) and model.conditions[rule] else text
        )
        if len(outputs) > 1:
            output = int(means[rule].argmax())
            name = f"{name} → {subject.classes[output]}"
        rows.append(Estimate(name, means[rule, output], lows[rule, output], highs[rule, output]))
    if len(outputs) > 1:
        return draw_forest(ax, rows, "Probability of the likeliest class")
    measure = f"Probability of {target.name} = {target.classes[output]}" if target.classes else f"Mean {target.name}"
    return draw_forest(ax, rows, measure, overall[output])
