"""What is sought: a high or low number, or probability of one class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix
from cubelearn.errors import InputError
from cubelearn.models.basis import Basis
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Sigmoid
from cubelearn.models.scatter import normal_quantile
from cubelearn.tables.phrases import listed


@dataclass(frozen=True)
class Goal:
    """An order of inputs. It is read before the link, so inputs whose predictions saturate are still told apart.

    Attributes:
        code: The class whose probability is sought, or None for a number.
        sign: 1 if a higher sum, or a higher log-odds of the class, is better, and else -1.
    """

    model: EffectModel
    code: int | None
    sign: int

    @classmethod
    def of(cls, model: EffectModel, label: Any, lowest: bool) -> "Goal":
        """Check that the label suits the model."""
        code, link = _code(model, label), model.link
        falls = (isinstance(link, Sigmoid) and link.high < link.low) or (code == 0 and len(model.sums) == 1)
        return cls(model, code, -1 if falls != bool(lowest) else 1)

    def merits(self, sums: Floats) -> Floats:
        """Turn the model's sums, along the last axis, into one number that is higher for a better input."""
        if self.code is None or sums.shape[-1] == 1:
            return self.sign * sums[..., 0]
        return self.sign * (sums[..., self.code] - np.logaddexp.reduce(np.delete(sums, self.code, axis=-1), axis=-1))

    def outcomes(self, bits: BitMatrix, level: float) -> dict[str, Floats]:
        """Give each row's prediction and the ends of its interval, by name."""
        model = self.model
        if self.code is None:
            name, middle, ends = "prediction", model.predict(bits), model.interval(bits, level)
        else:
            name, middle = "probability", model.predict(bits)[:, self.code]
            ends = model.interval(bits, level) if len(model.sums) == 1 else self._among_many(bits, self.code, level)
            ends = 1 - ends[:, ::-1] if len(model.sums) == 1 and self.code == 0 else ends
        return {name: middle, "low": ends[:, 0], "high": ends[:, 1]}

    def _among_many(self, bits: BitMatrix, code: int, level: float) -> Floats:
        """Each class's sum has its own uncertainty, which reaches the log-odds through their slope in that sum."""
        sums, centres = self.model.linear(bits), self.model.design.centres
        slopes = np.insert(softmax(np.delete(sums, code, axis=1), axis=1), code, 1.0, axis=1)
        variances = np.transpose([Basis(part.terms, centres).variances(bits, part.root) for part in self.model.sums])
        reach = normal_quantile(level) * np.sqrt((slopes**2 * variances).sum(axis=1))
        return expit(self.sign * self.merits(sums)[:, None] + np.outer(reach, [-1, 1]))


def _code(model: EffectModel, label: Any) -> int | None:
    classes, name = model.target.classes, model.target.name
    if classes is None:
        if label is not None:
            raise InputError(f"The target {name} is a number, so it has no class {label!r}.")
        return None
    if label is None and len(classes) == 2:
        return 1
    texts = [str(known) for known in classes]
    if label in classes or (label is not None and str(label) in texts):
        return classes.index(label) if label in classes else texts.index(str(label))
    wrong = "Say which class to seek" if label is None else f"There is no class {label!r}"
    raise InputError(f"{wrong}: the classes of {name} are {listed(texts)}.")
