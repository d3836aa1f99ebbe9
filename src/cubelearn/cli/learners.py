"""From the options of `fit` to a learner."""

from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cubelearn.errors import InputError

if TYPE_CHECKING:
    from cubelearn.fitting.learner import Learner


class Model(StrEnum):
    spectrum = "spectrum"
    list = "list"
    tree = "tree"
    rules = "rules"
    onebit = "onebit"


class Task(StrEnum):
    regression = "regression"
    classification = "classification"


# Each model's learner in `cubelearn.fitting`, and how the names of its estimators begin.
_KINDS = {
    Model.spectrum: ("spectrum", "SpectrumLearner", "Spectrum"),
    Model.list: ("rules", "ListLearner", "RuleList"),
    Model.tree: ("rules", "TreeLearner", "Tree"),
    Model.rules: ("rules", "SumLearner", "RuleSum"),
    Model.onebit: ("onebit", "OneBitLearner", "OneBit"),
}


def make_learner(model: Model, settings: dict[str, Any], seed: int, jobs: int | None) -> "Learner":
    """Refuse an option that the model would ignore. This needs no data, so it comes before any is read."""
    module, name, _ = _KINDS[model]
    kind = getattr(import_module(f"cubelearn.fitting.{module}"), name)
    given = {key: value for key, value in settings.items() if value is not None}
    for key in (key for key in given if key not in kind.settings()):
        raise InputError(f"--{key.replace('_', '-')} does not apply to --model {model}.")
    return kind(random_state=seed, n_jobs=jobs, **given)


def estimator_name(model: Model, task: Task, target: str) -> str:
    """Name the estimator that a saved model will load as. Refuse a task for which there is none."""
    from cubelearn.store.schema import ESTIMATORS

    name = _KINDS[model][2] + ("Regressor" if task is Task.regression else "Classifier")
    if name not in ESTIMATORS:
        raise InputError(
            f"--model {model} predicts classes, and the target {target!r} is a number. Use --model tree, rules or "
            "spectrum or, if the numbers are classes, --task classification."
        )
    return name
