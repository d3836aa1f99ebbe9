"""Columns of aligned sequences, such as `0010110` or `VDGV`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cubelearn.arrays import Ints
from cubelearn.tables.categories import text_column
from cubelearn.tables.columns import Column, Expansion
from cubelearn.tables.mutations import AMINO_ACIDS, commonest
from cubelearn.tables.values import Labels

_PROTEIN = AMINO_ACIDS | set("X*-._")
_NUCLEIC = frozenset("ACGTUNacgtun-.")
_ASCII = 128


@dataclass(frozen=True)
class SiteCounts:
    """The weight of each length of text in a column, and of each (length, position, letter).

    Text whose alphabet rules out sequences has its letters left uncounted, so this stays small.
    """

    alphabet: frozenset[str]
    lengths: Counter[int]
    letters: Counter[tuple[int, int, str]]

    @classmethod
    def of(cls, levels: Mapping[str, float]) -> "SiteCounts":
        """Count the letters of each level, times its weight."""
        alphabet = frozenset("".join(levels))
        by_length = defaultdict(list)
        for text in levels if _plausible(alphabet) else ():
            by_length[len(text)].append(text)
        lengths, letters = {}, {}
        for length, texts in by_length.items():
            weights = np.array([levels[text] for text in texts])
            lengths[length] = weights.sum()
            for position, codes in enumerate(_letters(texts, length) if len(by_length) <= 16 else ()):
                totals = np.bincount(codes, weights)
                letters.update({(length, position, chr(code)): totals[code] for code in np.flatnonzero(totals)})
        return cls(alphabet, Counter(lengths), Counter(letters))

    def __add__(self, other: "SiteCounts") -> "SiteCounts":
        alphabet, lengths = self.alphabet | other.alphabet, self.lengths + other.lengths
        hopeful = _plausible(alphabet) and len(lengths) <= 16
        return SiteCounts(alphabet, lengths, self.letters + other.letters if hopeful else Counter())

    def resembles(self, distinct: int) -> bool:
        """Say whether so many different values in this alphabet are sequences, aligned or not.

        Words and codes soon use more than four symbols, and a digit, a small letter or one of B, J, O, U and Z.
        """
        if not (self.lengths and _plausible(self.alphabet)):
            return False
        length = self.lengths.most_common(1)[0][0]
        if len(self.alphabet) <= 4 or self.alphabet <= _NUCLEIC:
            return length >= 3 and distinct >= 6
        return length >= 2 and distinct >= 12 and distinct * length >= 72

    def expand(self, name: str, distinct: int, missing: bool) -> tuple[Expansion, list[Column]] | None:
        """Make a column of each site that varies, unless this does not look like aligned sequences.

        A few rows of another length are a mistake, which packing names.
        """
        if not self.resembles(distinct) or len(self.lengths) > 16:
            return None
        length, weight = self.lengths.most_common(1)[0]
        if weight < 0.95 * self.lengths.total():
            return None
        sites: list[dict[str, float]] = [{} for _ in range(length)]
        for (size, position, letter), total in self.letters.items():
            if size == length:
                sites[position][letter] = total
        columns = [
            text_column(f"{name}[{position}]", letters, missing, source=name, position=position)
            for position, letters in enumerate(sites, start=1)
            if len(letters) > 1
        ]
        return (Expansion(name, "sequence", "".join(map(commonest, sites))), columns) if columns else None


def site_labels(labels: Labels, length: int, sites: Sequence[Column]) -> Iterator[Labels]:
    """Split a column of sequences into the letters at each of its sites."""
    texts = labels.texts
    odd = {level: text for level, text in enumerate(texts) if len(text) != length}
    labels.reject(
        {
            level: f"{text!r:.60} has {len(text)} letters, but the other sequences have {length}. Align them."
            for level, text in odd.items()
        }
    )
    letters = _letters([text[:length].ljust(length) for text in texts] if odd else texts, length)
    alphabet = [chr(code) for code in range(_ASCII)]
    for site in sites:
        yield Labels(np.append(letters[site.position - 1].view(np.int8), np.int8(-1))[labels.codes], alphabet)


def _letters(texts: Sequence[str], length: int) -> Ints:
    """The ASCII codes of texts of one length, sites by texts."""
    return np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8).reshape(len(texts), length).T


def _plausible(alphabet: frozenset[str]) -> bool:
    few = len(alphabet) <= 4 and all("!" <= letter <= "~" for letter in alphabet)
    return few or alphabet <= _PROTEIN or alphabet <= _NUCLEIC
