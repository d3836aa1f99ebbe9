"""From the options of `fit` to an estimator."""

from enum import StrEnum
from typing import Any

import cubelearn
from cubelearn.errors import InputError


class Model(StrEnum):
    spectrum = "spectrum"
    list = "list"
    tree = "tree"
    rules = "rules"
    onebit = "onebit"


class Task(StrEnum):
    regression = "regression"
    classification = "classification"


_ESTIMATORS = {
    Model.spectrum: {Task.classification: "SpectrumClassifier", Task.regression: "SpectrumRegressor"},
    Model.list: {Task.classification: "RuleListClassifier"},
    Model.tree: {Task.classification: "TreeClassifier", Task.regression: "TreeRegressor"},
    Model.rules: {Task.classification: "RuleSumClassifier", Task.regression: "RuleSumRegressor"},
    Model.onebit: {Task.classification: "OneBitClassifier"},
}


def check_settings(model: Model, settings: dict[str, Any]) -> None:
    """Refuse an option that the model would ignore. This needs no data, so it comes before any is read."""
    for key in (key for key, value in settings.items() if value is not None):
        if not any(key in getattr(cubelearn, name)().get_params() for name in _ESTIMATORS[model].values()):
            raise InputError(f"--{key.replace('_', '-')} does not apply to --model {model}.")


def make_estimator(model: Model, task: Task, target: str, settings: dict[str, Any], seed: int, jobs: int | None) -> Any:
    if task not in _ESTIMATORS[model]:
        raise InputError(
            f"--model {model} predicts classes, and the target {target!r} is a number. Use --model tree, rules or "
            "spectrum or, if the numbers are classes, --task classification."
        )
    estimator = getattr(cubelearn, _ESTIMATORS[model][task])(random_state=seed, n_jobs=jobs)
    given = {key: value for key, value in settings.items() if value is not None}
    for key in given.keys() - estimator.get_params().keys():
        raise InputError(f"--{key.replace('_', '-')} does not apply to {task}.")
    return estimator.set_params(**given)
