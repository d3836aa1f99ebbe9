"""The default learner's model: effects of columns and of their combinations, summed and passed through a link."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import BitMatrix
from cubelearn.errors import InputError
from cubelearn.models.basis import Basis
from cubelearn.models.centred import CentredSum
from cubelearn.models.coverage import Coverage
from cubelearn.models.design import Design
from cubelearn.models.effect_table import EffectTable
from cubelearn.models.effect_text import describe
from cubelearn.models.links import Link, Logit, Probability, Softmax, both_classes
from cubelearn.models.readout import Readout
from cubelearn.models.scatter import Scatter, normal_quantile
from cubelearn.models.spectrum import Spectrum
from cubelearn.models.terms import substitute
from cubelearn.tables import Encoding, Target
from cubelearn.tables.transform import Packer


class EffectModel(Struct, frozen=True, eq=False, dict=True, tag="effects", forbid_unknown_fields=True):
    """A sparse spectrum over a table's bits, under a link.

    Attributes:
        sums: One sum of terms, or one for each class if there are more than two.
        scatter: For a number, how far new rows fall from the prediction.
        tails: The degrees of freedom of the Student's t noise that was fitted, or None for Gaussian noise.
        ceiling: The R² that replicates leave within reach, if the training rows had enough of them.
        coverage: What the training rows showed, which suggestions need.
    """

    encoding: Encoding
    target: Target
    link: Link
    design: Design
    sums: tuple[CentredSum, ...]
    scatter: Scatter | None = None
    tails: float | None = None
    ceiling: float | None = None
    coverage: Coverage | None = None

    def __post_init__(self) -> None:
        classes = len(self.target.classes or ())
        kind = 3 if isinstance(self.link, Softmax) else 2 if isinstance(self.link, Logit | Probability) else 0
        if min(classes, 3) != kind or len(self.sums) != (classes if classes > 2 else 1):
            raise ValueError("the link and the sums do not suit the target")
        if (self.scatter is None) != bool(classes):
            raise ValueError("a model of a number, and no other, has a scatter")
        width = self.encoding.width
        if self.design.centres.size != width or any(part.terms.max(initial=-1) >= width for part in self.sums):
            raise ValueError("the terms do not match the columns")

    def linear(self, bits: BitMatrix) -> Floats:
        """Give the sums, rows by sums, on the link's scale."""
        return self._readout(bits)

    def predict(self, bits: BitMatrix) -> Floats:
        """Give each row's predicted number, or its probability of each class."""
        eta = self.linear(bits)
        if len(self.sums) > 1:
            return self.link.mean(eta)
        mean = self.link.mean(eta[:, 0])
        return mean if self.target.classes is None else both_classes(mean)

    def interval(self, bits: BitMatrix, level: float = 0.95) -> Floats:
        """Give, rows by two, an interval for each row's number, or for its probability of the second of two classes."""
        if len(self.sums) > 1:
            raise InputError("Intervals are given for a number or for two classes, and this model has more classes.")
        eta, variance = self.linear(bits)[:, 0], self._bases[0].variances(bits, self.sums[0].root)
        if self.scatter is not None:
            return self.scatter.interval(self.link, eta, variance, level)
        return self.link.mean(eta[:, None] + normal_quantile(level) * np.outer(np.sqrt(variance), [-1, 1]))

    @cached_property
    def packer(self) -> Packer:
        """What packs the bits that predictions read."""
        return self.encoding.packer_of(np.concatenate([part.terms.ravel() for part in self.sums]))

    @cached_property
    def spectra(self) -> list[Spectrum]:
        """Each sum in the basis of parities, in which x - μ is (½ - μ) - χ / 2."""
        offsets = 0.5 - self.design.centres
        return [
            Spectrum.from_terms(offsets.size, *substitute(part.terms, part.coefficients, offsets, -0.5))
            for part in self.sums
        ]

    def tables(self, reference: Bools | None = None, level: float = 0.95) -> list[EffectTable]:
        """Give each sum's effects, averaged over backgrounds or from the bits of a reference row."""
        return [EffectTable.of(part, self.design, self.encoding, reference, level) for part in self.sums]

    def terms(self, reference: Bools | None = None, level: float = 0.95) -> Any:
        """Give the effects as a pandas DataFrame, largest share first."""
        return self._joined([table.frame() for table in self.tables(reference, level)])

    def variance(self, by: str = "degree") -> Any:
        """Give the shares of the model's variance by "degree", by "column" or by "combination" of columns."""
        return self._joined([table.shares_by(by) for table in self.tables()])

    def summary(self, limit: int | None = 15, reference: Bools | None = None) -> str:
        """Describe the model in words, with at most `limit` effects of each sum."""
        return describe(self.tables(reference), self.link, self.target, self.tails, self.ceiling, limit)

    def __str__(self) -> str:
        return self.summary()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __repr__(self) -> str:
        count = sum(len(part.terms) - 1 for part in self.sums)
        return f"EffectModel({count:,} terms for {self.target.name!r}; {self.link})"

    @cached_property
    def _bases(self) -> list[Basis]:
        return [Basis(part.terms, self.design.centres) for part in self.sums]

    @cached_property
    def _readout(self) -> Readout:
        pairs = zip(self._bases, self.sums, strict=True)
        return Readout.joined([basis.readout(part.coefficients) for basis, part in pairs])

    def _joined(self, frames: list[Any]) -> Any:
        if len(frames) == 1:
            return frames[0]
        import pandas as pd

        labels = self.target.classes or ()
        joined = pd.concat(frame.assign(**{"class": label}) for frame, label in zip(frames, labels, strict=True))
        return joined.sort_values("share", ascending=False, kind="stable", ignore_index=True)
