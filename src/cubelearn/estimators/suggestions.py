"""What to try next, as a method of the estimators whose models are effects."""

from collections.abc import Iterable, Mapping
from typing import Any

from cubelearn.estimators.base import TableEstimator


class Suggesting(TableEstimator):
    """An estimator that can search its own model for good inputs."""

    def suggest(
        self,
        n: int = 10,
        *,
        lowest: bool = False,
        label: Any = None,
        reference: Any = None,
        max_changes: int | None = None,
        frozen: Mapping[Any, Any] | Iterable[Any] = (),
        familiar: bool = False,
        exclude: Any = None,
        level: float = 0.95,
    ) -> Any:
        """Give the inputs with the best predictions among those that were not in the training rows, best first.

        Args:
            n: How many. There are fewer if no more unseen inputs exist.
            lowest: Seek the lowest prediction, not the highest.
            label: The class whose probability is sought. Of two, by default the second.
            reference: The input that changes are counted from: a table of one row, a vector, a sequence or mutation
                list, or a mapping of the columns and sites in which it differs from the default. That is the wild
                type, and the commonest value of any other column.
            max_changes: The most columns or sites that may differ from the reference. By default any number may,
                unless the training rows all lie near the typical input: then as many as 95% of them stay within.
            frozen: Columns or sites to hold at the reference, or a mapping from them to the values to hold, where
                `...` stands for that of the reference.
            familiar: Leave out the inputs that would get a caution.
            exclude: A table of more inputs to leave out, such as experiments that are under way.
            level: The probability that each interval holds.

        Returns:
            A pandas DataFrame: the table's own columns, then `prediction` (for a class, `probability`), `low`, `high`,
            the number of `changes`, what was `changed`, and a `caution` where the training rows showed nothing of the
            kind. In its `attrs`, `exact` says whether every candidate was scored, and `max_changes` gives the limit.
        """
        from cubelearn.suggest.proposals import suggest

        return suggest(
            self._fitted("model_"),
            n,
            lowest=lowest,
            label=label,
            reference=reference,
            max_changes=max_changes,
            frozen=frozen,
            familiar=familiar,
            exclude=exclude,
            level=level,
        )
