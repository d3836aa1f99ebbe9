"""Estimators whose models a person can read: lists, trees and sums of rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from cubelearn.estimators.base import TableClassifier, TableEstimator, TableRegressor
from cubelearn.fitting.rules import ListLearner, SumLearner, TreeLearner
from cubelearn.models.rule_model import RuleModel
from cubelearn.models.spectrum import Spectrum

if TYPE_CHECKING:
    import pandas as pd


class RuleEstimator(TableEstimator):
    """What the estimators of lists, trees and rule sums share.

    Args:
        max_conditions: The most conditions in the model. Validation chooses the size, below this if it is given.
        time_limit: Seconds for the whole fit, after which the best model so far is kept.
        max_thresholds: The most thresholds for one numeric column.
        random_state: The seed of the validation folds.
        n_jobs: Threads. None is all cores. The model does not depend on it.

    Attributes:
        model_: The fitted model, which prints its rules.
        n_conditions_: The tests of one column against one threshold or one set of levels, each time that one appears.
    """

    def __init__(
        self,
        max_conditions: int | None = None,
        *,
        time_limit: float | None = None,
        max_thresholds: int = 32,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_conditions = max_conditions
        self.time_limit = time_limit
        self.max_thresholds = max_thresholds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def rules(self) -> "pd.DataFrame":
        """Tabulate the rules in order: `rule`, `conditions`, `rows`, `probability` or `mean`, `low`, `high`.

        A rule sum adds `weight`. With more than two classes there is a row for each `class`.
        """
        from cubelearn.models.rule_tables import rules_table

        return rules_table(self._model)

    def terms(self) -> "pd.DataFrame":
        """Tabulate the rules, largest share first: `term`, `degree`, `effect`, `low`, `high`, `share`, maybe `class`.

        An effect is a weight of a rule sum, or how far the rows of a leaf or of a list's rule lie from the mean.
        """
        from cubelearn.models.rule_tables import terms_table

        return terms_table(self._model)

    def fired(self, X: Any) -> list[list[str]]:
        """List, for each row, the rules that fired: one for a list or a tree, and any number for a sum."""
        return self._model.fired(self._bits(X))

    def to_sql(self, table: str = "data", keep: Sequence[str] = ()) -> str:
        """Write a query, for SQLite, that selects the columns `keep`, then `prediction`, then `p_` and each class."""
        return self._model.to_sql(table, keep)

    def to_python(self, name: str = "predict") -> str:
        """Write a function of one row, a mapping, that gives its number or a dict of its classes' probabilities."""
        return self._model.to_python(name)

    def to_spectrum(self, tolerance: float = 0.0) -> Spectrum | list[Spectrum]:
        """Give the exact spectrum over the model's bits, less at most `tolerance` of its squared coefficients.

        A rule sum's is on its link's scale. With more than two classes there is one for each.
        """
        model = self._model
        if model.outputs > 2:
            return [model.to_spectrum(tolerance, output) for output in range(model.outputs)]
        return model.to_spectrum(tolerance)

    @property
    def _model(self) -> RuleModel:
        return self._fitted("model_")

    def _adopt(self, model: Any, scores: Any = None, reading: Any = None) -> None:
        super()._adopt(model, scores, reading)
        self.n_conditions_ = model.n_conditions


class RuleClassifier(RuleEstimator, TableClassifier):
    """A `RuleEstimator` of a class.

    Args:
        class_weight: "balanced", or a weight for each class. Probabilities are then those of the reweighted rows.
    """

    def __init__(
        self,
        max_conditions: int | None = None,
        *,
        time_limit: float | None = None,
        max_thresholds: int = 32,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        options: dict[str, Any] = {"time_limit": time_limit, "max_thresholds": max_thresholds}
        super().__init__(max_conditions, random_state=random_state, n_jobs=n_jobs, **options)
        self.class_weight = class_weight


class RuleListClassifier(RuleClassifier):
    """If / else-if rules of several conditions each, with a probability for every class. See `RuleEstimator`."""

    _learner_type = ListLearner


class TreeClassifier(RuleClassifier):
    """A tree that looks ahead before it splits, with leaves shrunk toward their parents. See `RuleEstimator`."""

    _learner_type = TreeLearner


class TreeRegressor(RuleEstimator, TableRegressor):
    """A tree that looks ahead before it splits, with leaves shrunk toward their parents. See `RuleEstimator`."""

    _learner_type = TreeLearner


class RuleSumClassifier(RuleClassifier):
    """Rules whose weights add up, in log-odds or, where that validates better, in probability. See `RuleEstimator`."""

    _learner_type = SumLearner


class RuleSumRegressor(RuleEstimator, TableRegressor):
    """Rules whose weights add up to the prediction. See `RuleEstimator`."""

    _learner_type = SumLearner
