"""The default estimators: a sparse spectrum, with no degree or penalty to choose."""

from typing import Any

from cubelearn.arrays import Bools, Floats
from cubelearn.cluster import lazy
from cubelearn.estimators.base import TableClassifier, TableRegressor
from cubelearn.estimators.suggestions import Suggesting
from cubelearn.fitting.spectrum import SpectrumLearner
from cubelearn.models.spectrum import Spectrum
from cubelearn.pursuit.families import ClassLink, NumberLink


class _SpectrumEstimator(Suggesting):
    _learner_type = SpectrumLearner

    @property
    def spectrum_(self) -> Spectrum | list[Spectrum]:
        """The model as parities of the bits, on the link's scale. For more than two classes, a list with one each."""
        spectra = self._fitted("model_").spectra
        return spectra[0] if len(spectra) == 1 else spectra

    def terms(self, reference: Any = None, level: float = 0.95) -> Any:
        """Give the effects as a pandas DataFrame, largest share first.

        An effect is the change on the link's scale when its condition turns true. That of `A × B` is how much more
        the two do together than apart.

        Args:
            reference: None to average over the other columns. Or a row to hold them at, in any form that `suggest`
                takes: "WT", a sequence, a table of one row, or a mapping of what differs from the typical input.
            level: The probability that each interval holds.

        Returns:
            The columns `term`, `degree`, `effect`, `low`, `high`, `share`, `significant` and `aliased`, and `class`
            if there are more than two classes.
        """
        return self._fitted("model_").terms(self._reference_bits(reference), level)

    def variance(self, by: str = "degree") -> Any:
        """Give the shares of the model's variance by "degree", by "column" or by "combination" of columns."""
        return self._fitted("model_").variance(by)

    @lazy
    def predict_interval(self, X: Any, level: float = 0.95) -> Floats:
        """Give, rows by two, an interval for each row's target, or for its probability of the second of two classes."""
        return self._fitted("model_").interval(self._bits(X), level)

    def _reference_bits(self, reference: Any) -> Bools | None:
        from cubelearn.suggest.rows import reference_row

        return None if reference is None else reference_row(self._fitted("model_"), reference)


class SpectrumRegressor(_SpectrumEstimator, TableRegressor):
    """Predict a number from effects of columns and of their combinations.

    Args:
        max_degree: The most columns in one term.
        max_terms: The most terms besides the constant. Those kept are refitted.
        link: "identity", "log", "sigmoid", "censored" or "robust" (identity, with noise that tolerates outliers). By
            default validation chooses.
        random_state: The seed of the validation folds.
        n_jobs: Threads, by default one for each core. The model does not depend on it.

    Attributes:
        model_ (EffectModel): The fitted model, which prints itself.
    """

    def __init__(
        self,
        *,
        max_degree: int | None = None,
        max_terms: int | None = None,
        link: NumberLink = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_degree = max_degree
        self.max_terms = max_terms
        self.link = link
        self.random_state = random_state
        self.n_jobs = n_jobs


class SpectrumClassifier(_SpectrumEstimator, TableClassifier):
    """Predict the probability of each class from effects of columns and of their combinations.

    Args:
        max_degree: The most columns in one term.
        max_terms: The most terms besides the constant, for each class if there are more than two.
        link: "logit" or, for two classes, "identity". By default validation chooses.
        class_weight: "balanced", or a factor on the weight of each class's rows.
        random_state: The seed of the validation folds.
        n_jobs: Threads, by default one for each core. The model does not depend on it.

    Attributes:
        model_ (EffectModel): The fitted model, which prints itself.
    """

    def __init__(
        self,
        *,
        max_degree: int | None = None,
        max_terms: int | None = None,
        link: ClassLink = "auto",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_degree = max_degree
        self.max_terms = max_terms
        self.link = link
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
