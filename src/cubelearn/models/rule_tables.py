"""The rules of a list, tree or sum as data frames."""

from typing import Any

import numpy as np
import pandas as pd

from cubelearn.arrays import Floats
from cubelearn.models.rule_model import RuleModel
from cubelearn.models.rule_sum import RuleSum


def rules_table(model: RuleModel) -> pd.DataFrame:
    """Give a row for each rule, in the model's order, and for each class if there are more than two."""
    support = model.support
    assert support is not None
    columns = {
        "rule": model.texts,
        "conditions": _degrees(model),
        "rows": support.rows,
        "probability" if model.target.classes else "mean": support.means,
        "low": support.low,
        "high": support.high,
    }
    return _frame(model, columns | ({"weight": model.values} if model.additive else {}))


def terms_table(model: RuleModel) -> pd.DataFrame:
    """Give each rule's effect, largest share first. In a list or tree, that is its distance from the overall mean."""
    if isinstance(model, RuleSum):
        effects, (low, high), shares = model.values, model.intervals(), model.shares
    else:
        support = model.support
        assert support is not None
        mean = support.rows @ support.means / support.rows.sum()
        effects, low, high = support.means - mean, support.low - mean, support.high - mean
        spread = support.rows[:, None] * effects**2
        shares = spread / np.maximum(spread.sum(axis=0), 1e-300)
    columns = {"term": model.texts, "degree": _degrees(model), "effect": effects, "low": low, "high": high}
    frame = _frame(model, columns | {"share": shares})
    frame = frame[frame["term"] != "always"]
    return frame.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def _degrees(model: RuleModel) -> list[int]:
    return [sum(condition.count for condition in conditions) for conditions in model.conditions]


def _frame(model: RuleModel, columns: dict[str, Any]) -> pd.DataFrame:
    """Lay out columns that have one value for each rule, or one for each rule and output."""
    classes = model.target.classes or ()
    count = len(classes) if len(classes) > 2 else 1

    def cells(values: Floats) -> Any:
        return values[:, -count:].ravel() if np.ndim(values) == 2 else np.repeat(values, count)

    frame = pd.DataFrame({name: cells(values) for name, values in columns.items()})
    return frame.assign(**{"class": list(classes) * len(model.values)}) if count > 1 else frame
