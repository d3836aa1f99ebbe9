"""The likelihood of one class among several, under a softmax."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.models import links
from cubelearn.pursuit.likelihoods import Likelihood


@dataclass(frozen=True, kw_only=True)
class Multinomial(Likelihood):
    """Class codes, with η as (rows, classes). The curvature is the diagonal of each row's Hessian."""

    noisy: ClassVar[bool] = False

    def loss(self, y: Any, eta: Floats) -> Floats:
        shifted = eta - eta.max(axis=1, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(y)), y]

    def newton(self, y: Any, eta: Floats) -> tuple[Floats, Floats]:
        chances = links.Softmax().mean(eta)
        score = -chances
        score[np.arange(len(y)), y] += 1
        return score, chances * (1 - chances)

    def link(self) -> tuple[links.Link, float, float]:
        return links.Softmax(), 0.0, 1.0
