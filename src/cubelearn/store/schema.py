"""What a model file holds. The models' own Structs are the rest of the schema.

Stored models must open in every later release. So a stored field is never renamed, removed or given a new meaning,
and a new field has a default. Raise `VERSION` with each new field, so that older releases say what is wrong.
"""

from importlib import import_module
from typing import Any, Generic, TypeAlias, TypeVar

from msgspec import Struct

from cubelearn.models.scores import Scores
from cubelearn.tables.files.spelling import Reading
from cubelearn.tables.target import Label

FORMAT = "cubelearn model"
VERSION = 1

M = TypeVar("M")

_MODELS = {
    "OneBitClassifier": "onebit.model.OneBitModel",
    "RuleListClassifier": "models.rule_list.RuleList",
    "RuleSumClassifier": "models.rule_sum.RuleSum",
    "RuleSumRegressor": "models.rule_sum.RuleSum",
    "SpectrumClassifier": "models.effects.EffectModel",
    "SpectrumRegressor": "models.effects.EffectModel",
    "TreeClassifier": "models.tree.Tree",
    "TreeRegressor": "models.tree.Tree",
}
ESTIMATORS = frozenset(_MODELS)


class Pairs(Struct, frozen=True, forbid_unknown_fields=True):
    """A parameter that is a dict. JSON's own objects would turn its keys into text."""

    pairs: tuple[tuple[Label, Label], ...]


Parameter: TypeAlias = Label | Pairs | tuple[Label, ...] | None


class Saved(Struct, Generic[M], frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A model, and what its estimator knew besides.

    Attributes:
        estimator: The name of the estimator's class.
        reading: How the training files were read, if the model came from the command line.
    """

    estimator: str
    parameters: dict[str, Parameter]
    model: M
    scores: Scores | None = None
    reading: Reading | None = None


def model_type(estimator: str) -> Any:
    """The type of an estimator's model. Only that model's module is imported."""
    module, _, name = _MODELS[estimator].rpartition(".")
    return getattr(import_module(f"cubelearn.{module}"), name)
