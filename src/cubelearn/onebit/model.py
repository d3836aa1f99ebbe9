"""A fitted one-bit classifier."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Floats, Words
from cubelearn.bits import BitMatrix
from cubelearn.models.links import Softmax
from cubelearn.onebit.batch import Batch
from cubelearn.onebit.projection import Projection, Projector, feature_layout
from cubelearn.onebit.prototypes import RULES, Prototypes, Rule, margins
from cubelearn.onebit.vertices import Vertices, pack
from cubelearn.tables import Encoding, Target
from cubelearn.tables.phrases import counted

_ROWS_AT_ONCE = 2**14
_RULE_NAMES = {"mistakes": "the mistake-driven rule", "majority": "majority rule", "harmonic": "harmonic update"}


class Training(Struct, frozen=True, forbid_unknown_fields=True):
    """What only further learning needs.

    Attributes:
        prototypes: The rule's state after all rows.
        sibling: Its state after all rows but a held-out fifth.
        reserve: Some of that fifth. The sibling's margins on them calibrate the model.
        rows: The number of rows so far.
    """

    prototypes: Prototypes
    sibling: Prototypes
    reserve: Batch
    rows: int


class OneBitModel(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True, tag="onebit"):
    """One ±1 weight for each class and random projection. Probabilities are softmax(slope·⟨w, u⟩ + intercept).

    Attributes:
        weights: Packed, classes by words.
        training: None in a model that was saved without its hidden state.
    """

    encoding: Encoding
    target: Target
    rule: Rule
    projection: Projection
    weights: Words
    slope: float
    intercepts: Floats
    training: Training | None = None

    def __post_init__(self) -> None:
        classes, bits = len(self.target.classes or ()), self.projection.bits
        if len(Vertices(self.weights, bits)) != classes or self.intercepts.shape != (classes,):
            raise ValueError("the weights do not match the classes")
        if not (np.isfinite(self.intercepts).all() and 0 < self.slope < np.inf):
            raise ValueError("the calibration is not finite")
        if self.projection.centre.size != feature_layout(self.encoding)[0].max(initial=-1) + 1:
            raise ValueError("the projection does not match the columns")
        if self.training is not None:
            reserve, states = self.training.reserve, (self.training.prototypes, self.training.sibling)
            Vertices(reserve.codes, bits)
            known = self.training.rows >= 0 and ((reserve.labels >= 0) & (reserve.labels < classes)).all()
            if not (known and all(type(state) is RULES[self.rule] and state.suits(classes, bits) for state in states)):
                raise ValueError("the hidden state does not match the weights")

    @cached_property
    def projector(self) -> Projector:
        """The projection, regenerated from its seed."""
        return Projector.of(self.projection, self.encoding)

    def logits(self, codes: Vertices) -> Floats:
        """Give the calibrated score of each class, by popcount, for rows that are already projected."""
        return self._margins(pack(codes, self.projection.bits).words)

    def _margins(self, codes: Words) -> Floats:
        return margins(codes, self.weights, self.projection.bits, self.slope, self.intercepts)

    def predict(self, bits: BitMatrix | Vertices) -> Floats:
        """Give each row's probability of each class, from a table's bits or from their projection."""
        if isinstance(bits, Vertices):
            return Softmax().mean(self.logits(bits))
        if bits.rows > _ROWS_AT_ONCE:
            return np.concatenate([self.predict(part) for part in bits.chunks(_ROWS_AT_ONCE)])
        return Softmax().mean(self._margins(self.projector(bits)))

    def summary(self, limit: int | None = None) -> str:
        """Describe the model. It has no terms for `limit` to cut short."""
        classes, bits, columns = len(self.weights), self.projection.bits, len(self.encoding.input_kinds)
        return (
            f"One-bit classifier of {self.target.name}, learnt by {_RULE_NAMES[self.rule]}.\n"
            f"{classes} classes × {bits:,} weights of one bit ({self.weights.nbytes:,} bytes), "
            f"on random projections of {counted(columns, 'column')}.\n"
            "Each weight mixes all columns, so there are no effects or rules to read."
        )

    def __str__(self) -> str:
        return self.summary()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
