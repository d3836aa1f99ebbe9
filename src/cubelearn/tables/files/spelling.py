"""What a model remembers of how its training file was written."""

from typing import Literal, TypeAlias

from msgspec import Struct

Mark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy"]


class Spelling(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one column's numbers or dates are written. It settles what a later file alone leaves open."""

    decimal: Mark = "."
    dates: DateOrder | None = None
    unit: str = ""


class Reading(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a table was read.

    Attributes:
        positions: If the file had no header, the names given to its columns, in order.
        spellings: By column, where not the default.
        missing: What the user declared to mean a missing value.
        fingerprints: Of the files, so that a score on one of them is not passed off as held out.
    """

    delimiter: str = ","
    positions: tuple[str, ...] = ()
    spellings: dict[str, Spelling] = {}
    missing: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()
