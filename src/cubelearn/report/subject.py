"""What a plot or a page is about: a model, with what has been worked out from it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cubelearn.arrays import Bools
from cubelearn.errors import InputError
from cubelearn.models.effect_table import EffectTable
from cubelearn.models.effect_text import effect_unit
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Log
from cubelearn.models.rule_model import RuleModel
from cubelearn.onebit.model import OneBitModel


@dataclass(frozen=True)
class Subject:
    """A fitted model. The plots of one page share one, so that its effects are worked out once.

    Attributes:
        reference: The bits of the row that effects are measured from, or None for averages.
    """

    model: Any
    reference: Bools | None = None

    @classmethod
    def of(cls, given: Any, *kinds: type) -> "Subject":
        """Take an estimator, a model or a subject. If `kinds` are named, the model must be of one of them."""
        subject = given if isinstance(given, cls) else cls(getattr(given, "model_", given))
        found = type(subject.model).__name__
        if not isinstance(subject.model, EffectModel | RuleModel | OneBitModel):
            raise InputError(f"Give a fitted estimator or its model_. This {found} is neither.")
        if kinds and not isinstance(subject.model, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise InputError(f"This plot is for a model of the kind {wanted}, and this one is of the kind {found}.")
        return subject

    @cached_property
    def tables(self) -> list[EffectTable]:
        """The effects of each sum, with each column's steps folded into one row."""
        return [table.folded() for table in self.model.tables(self.reference)]

    @cached_property
    def averaged(self) -> list[EffectTable]:
        """The same, but never from a reference: variance is shared out among these."""
        return self.tables if self.reference is None else self.model.tables()

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, if each has a sum of its own."""
        classes = self.model.target.classes or ()
        return classes if len(classes) > 2 else ()

    def outputs(self, of_class: Any) -> list[int]:
        """Give the place of one class's sum, or for None the places of all sums."""
        if of_class is None:
            return list(range(len(self.classes) or 1))
        if of_class not in self.classes:
            choice = f"choose from {list(self.classes)}" if self.classes else "leave it out, as the model has one sum"
            raise InputError(f"of_class is {of_class!r}: {choice}.")
        return [self.classes.index(of_class)]

    def shares(self, by: str, of_class: Any = None) -> dict[Any, float]:
        """Give the shares of variance, largest first. Those of several classes are averaged."""
        tables = [self.averaged[output] for output in self.outputs(of_class) if len(self.averaged[output])]
        totals: dict[Any, float] = defaultdict(float)
        for table in tables:
            for key, share in table.totals(by).items():
                totals[key] += share / len(tables)
        return dict(sorted(totals.items(), key=lambda item: -item[1]))

    @property
    def logarithms(self) -> bool:
        """Whether effects are logarithms of factors."""
        return isinstance(self.model.link, Log)

    def unit(self, outputs: list[int]) -> str:
        """Name what the effects of these sums are changes in."""
        link, target = self.model.link, self.model.target
        if target.classes is None:
            return effect_unit(link, target)
        if len(outputs) > 1:
            return f"{effect_unit(link, target)} of the class"
        return f"{effect_unit(link, target)} of {target.name} = {target.classes[outputs[0] if self.classes else -1]}"


def first(items: list[Any], limit: int) -> list[Any]:
    """Keep as many items as the user's `limit` allows."""
    if limit < 1:
        raise InputError(f"A plot needs a limit of at least 1, not {limit}.")
    return items[:limit]
