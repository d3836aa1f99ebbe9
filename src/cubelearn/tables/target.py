"""What a model predicts."""

from typing import TypeAlias

from msgspec import Struct

Label: TypeAlias = bool | int | float | str


class Target(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The target's name and, for classification, its classes in ascending order. A class's code is its index."""

    name: str = "y"
    classes: tuple[Label, ...] | None = None

    def __post_init__(self) -> None:
        if self.classes is not None and not len(set(self.classes)) == len(self.classes) >= 2:
            raise ValueError("a target needs two or more classes, all different")
