"""An input as a person sets it: one option for each of some choices."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cubelearn.arrays import Bools, Ints
from cubelearn.models.design import Design
from cubelearn.tables import Column, Encoding
from cubelearn.tables.conditions import Condition


class Choices:
    """A choice is a column, whose options are its cells, or a set of one-hot flags, whose options are the flags.

    Twins, which are two-valued columns that say the same thing, make one choice with the options of the first.
    Options are numbered through all the choices. Saved models refer to those numbers, so they never change.

    Attributes:
        members: The columns of each choice.
        starts: Choice c has the options from `starts[c]` up to `starts[c + 1]`.
        owners: Each option's choice.
        blank: Whether an option is a missing value.
        nameless: Whether no value stands for it: a level that training never showed, or one missing site of a sequence.
        wild: Whether it is a site's wild type.
        patterns: Options by bits, sparse: the bits that an option sets.
        indicators: Options by bits and then a constant 1, sparse: the sum that is 1 where the option is taken.
    """

    def __init__(self, encoding: Encoding, design: Design, twins: Ints) -> None:
        self.encoding, self._flips = encoding, design.flips
        sets: dict[tuple[str, int], list[int]] = defaultdict(list)
        tied = set(twins.tolist())
        for index, (column, bit) in enumerate(zip(encoding.columns, encoding.starts.tolist(), strict=False)):
            if bit in tied:
                sets["twins", int(design.signatures[bit])].append(index)
            elif column.ordered and design.rivals[bit] >= 0:
                sets["flags", int(design.rivals[bit])].append(index)
            else:
                sets["column", index].append(index)
        self.members, self._one_hot = list(sets.values()), [kind == "flags" for kind, _ in sets]
        sizes = [
            len(own) if one_hot else encoding.columns[own[0]].width + 1
            for own, one_hot in zip(self.members, self._one_hot, strict=True)
        ]
        self.starts = np.cumsum([0, *sizes])
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.patterns, self.indicators = self._matrices()
        self.blank, self.nameless, self.wild = np.zeros((3, self.owners.size), bool)
        for choice, first in enumerate(self.starts[:-1].tolist()):
            if (described := self.column(choice)) is not None:
                self._describe(described, first)

    def __len__(self) -> int:
        return len(self.members)

    def column(self, choice: int) -> Column | None:
        """Give a choice's column or first twin, or None if it is a set of one-hot flags."""
        return None if self._one_hot[choice] else self.encoding.columns[self.members[choice][0]]

    def label(self, option: int) -> str:
        """Write an option in the user's own names."""
        choice = self.owners[option]
        place, column = int(option - self.starts[choice]), self.column(choice)
        if column is None:
            return self.encoding.names[self.encoding.starts[self.members[choice][place]]]
        return str(Condition(column, frozenset([place])))

    def row(self, options: Ints) -> Bools:
        """Give the bits of the input that takes these options."""
        return self.patterns[options].sum(axis=0) > 0

    def _describe(self, column: Column, first: int) -> None:
        if column.kind == "mutation":
            self.wild[first] = True
        elif column.kind == "category":
            # A column of ticks and blanks has one level, and its blanks are all that is other than that.
            (self.blank if len(column.levels) == 1 else self.nameless)[first + column.other_cell] = True
        if column.missing:
            (self.blank if column.source is None else self.nameless)[first + column.missing_cell] = True

    def _matrices(self) -> tuple[Any, Any]:
        firsts, width = self.encoding.starts, self.encoding.width
        alike: dict[Any, list[int]] = defaultdict(list)
        for choice, own in enumerate(self.members):
            column = self.column(choice)
            shape = None if column is None else (column.kind, column.width, column.missing)
            alike[shape if len(own) == 1 else choice].append(choice)
        patterns, indicators = [], []
        for choices in alike.values():
            column = self.column(choices[0])
            bits = firsts[np.array([self.members[choice] for choice in choices])]
            if column is None:
                pattern = indicator = np.eye(bits.shape[1])
            elif bits.shape[1] > 1:
                opposed = self._flips[bits[0]] != self._flips[bits[0, 0]]
                pattern, indicator = np.array([opposed, ~opposed], float), np.zeros((2, opposed.size + 1))
                indicator[:, [0, -1]] = [[-1, 1], [1, 0]]
            else:
                # The last cell of a mutation site has the wild type's bits, and is no option.
                pattern = column.patterns[: column.width + 1].astype(float)
                indicator = np.rint(np.linalg.inv(np.column_stack([pattern, np.ones(len(pattern))]))).T
                bits = bits + np.arange(column.width)
            bits = np.column_stack([bits, np.full(len(bits), width)])
            patterns.append(_placed(pattern, self.starts[choices], bits))
            indicators.append(_placed(indicator, self.starts[choices], bits))
        return _joined(patterns, (self.owners.size, width)), _joined(indicators, (self.owners.size, width + 1))


def _placed(block: Any, starts: Ints, bits: Ints) -> tuple[Any, Ints, Ints]:
    """List the entries of a block that several choices share, each at its own options and bits."""
    rows, columns = np.nonzero(block)
    return np.tile(block[rows, columns], len(starts)), (starts[:, None] + rows).ravel(), bits[:, columns].ravel()


def _joined(entries: list[tuple[Any, Ints, Ints]], shape: tuple[int, int]) -> Any:
    values, *places = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((values, tuple(places)), shape=shape)
