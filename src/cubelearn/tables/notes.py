"""Saying what was read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cubelearn.tables.encoding import Encoding
from cubelearn.tables.phrases import counted, first_few
from cubelearn.tables.target import Target

_LISTED = 12
_KINDS = {
    "flag": "yes/no",
    "number": "number",
    "date": "date",
    "time": "time of day",
    "binary": "two-valued",
    "ordinal": "ordered category",
    "category": "category",
}


@dataclass(frozen=True)
class Notes:
    """What a fit made of its table.

    Attributes:
        rows: The rows used.
        unlabelled: The rows left out for having no target.
        copies: The columns that all but copy the target.
    """

    rows: int
    unlabelled: int
    encoding: Encoding
    target: Target
    copies: tuple[str, ...] = ()

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each input in use, in words."""
        sites = Counter(column.source for column in self.encoding.columns)
        expanded = {
            e.name: f"sequences of {len(e.template):,} sites" if e.template else f"mutations at {sites[e.name]:,} sites"
            for e in self.encoding.expansions
        }
        return {column.input: expanded.get(column.input) or _KINDS[column.kind] for column in self.encoding.columns}

    def lines(self) -> list[str]:
        """Write the notes for a person. Long lists of names are cut short."""
        kinds = self.kinds
        bits = counted(self.encoding.width, "bit")
        lines = [f"Using {counted(self.rows, 'row')} and {counted(len(kinds), 'column')}, as {bits}."]
        lines += [f"  {kind}: {_listed(names)}" for kind, names in _by_value(kinds).items()]
        lines += [f"Left out ({why}): {_listed(names)}" for why, names in _by_value(self.encoding.left_out).items()]
        if self.unlabelled:
            lines.append(
                f"Left out {counted(self.unlabelled, 'row')} with no target (no value for {self.target.name})."
            )
        if self.copies:
            lines.append(
                f"Warning: {_listed(self.copies)} all but {'copy' if self.copies[1:] else 'copies'} the target "
                f"{self.target.name}. Leave out any column that will not be known when predicting."
            )
        return lines


def _by_value(mapping: dict[str, str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name, value in mapping.items():
        groups[value].append(name)
    return groups


def _listed(names: Sequence[str]) -> str:
    return first_few(names, _LISTED if len(names) > 2 * _LISTED else len(names))
