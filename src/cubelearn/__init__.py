"""Learn functions of yes/no variables, and see which variables and combinations matter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cubelearn import cluster as cluster
    from cubelearn import fourier as fourier
    from cubelearn import onebit as onebit
    from cubelearn import report as report
    from cubelearn.bits import BitMatrix as BitMatrix
    from cubelearn.blackbox import explain as explain
    from cubelearn.blackbox import explain_parts as explain_parts
    from cubelearn.blackbox import explain_row as explain_row
    from cubelearn.errors import InputError as InputError
    from cubelearn.estimators.binarizer import Binarizer as Binarizer
    from cubelearn.estimators.loading import load as load
    from cubelearn.estimators.onebit import OneBitClassifier as OneBitClassifier
    from cubelearn.estimators.rules import RuleListClassifier as RuleListClassifier
    from cubelearn.estimators.rules import RuleSumClassifier as RuleSumClassifier
    from cubelearn.estimators.rules import RuleSumRegressor as RuleSumRegressor
    from cubelearn.estimators.rules import TreeClassifier as TreeClassifier
    from cubelearn.estimators.rules import TreeRegressor as TreeRegressor
    from cubelearn.estimators.spectrum import SpectrumClassifier as SpectrumClassifier
    from cubelearn.estimators.spectrum import SpectrumRegressor as SpectrumRegressor
    from cubelearn.models.spectrum import Spectrum as Spectrum

# Names load on first use, so that the command line starts without NumPy, Numba or scikit-learn.
_PACKAGES = ("cluster", "fourier", "onebit", "report")
_HOMES = {
    "Binarizer": "estimators.binarizer",
    "BitMatrix": "bits",
    "InputError": "errors",
    "OneBitClassifier": "estimators.onebit",
    "RuleListClassifier": "estimators.rules",
    "RuleSumClassifier": "estimators.rules",
    "RuleSumRegressor": "estimators.rules",
    "Spectrum": "models.spectrum",
    "SpectrumClassifier": "estimators.spectrum",
    "SpectrumRegressor": "estimators.spectrum",
    "TreeClassifier": "estimators.rules",
    "TreeRegressor": "estimators.rules",
    "explain": "blackbox",
    "explain_parts": "blackbox",
    "explain_row": "blackbox",
    "load": "estimators.loading",
}
__all__ = [*_PACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
