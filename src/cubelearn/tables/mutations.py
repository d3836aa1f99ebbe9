"""Columns of mutation lists, such as `A108D:N144D`."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Words
from cubelearn.tables.batch import set_bits
from cubelearn.tables.columns import Column, Expansion
from cubelearn.tables.values import Labels

AMINO_ACIDS = frozenset("ACDEFGHIKLMNPQRSTVWY")

_RESIDUE = "Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val|Ter|[A-Z*]"
_MUTATION = re.compile(rf"(?:p\.)?({_RESIDUE})([0-9]{{1,9}})({_RESIDUE}|del|[-=])")
_SEPARATORS = ":;,/+|_- \t"
_WILD_TYPE = frozenset({"", "wt", "wildtype", "wild type", "wild-type", "wild_type"})


class Mutation(NamedTuple):
    """One change. The mutant equals the wild type where the change is silent."""

    position: int
    wild: str
    mutant: str


def parse_mutations(text: str) -> list[Mutation] | None:
    """Read a list, or give None if it is not one."""
    if text.strip().lower() in _WILD_TYPE:
        return []
    found, end = [], 0
    for match in _MUTATION.finditer(text):
        between = text[end : match.start()]
        if between.strip(_SEPARATORS) or (end and not between):
            return None
        wild, position, mutant = match.groups()
        found.append(Mutation(int(position), wild, wild if mutant == "=" else mutant))
        end = match.end()
    return found if found and not text[end:].strip(_SEPARATORS) else None


@dataclass(frozen=True)
class MutationCounts:
    """The weight of each mutation in a column, and of the signs that the column is one of mutation lists.

    Attributes:
        separators: The weight of the lists of two or more, by what parts their first two.
        wild: The weight of the rows that spell out the wild type.
        unread: The weight of the rows that are no list.
    """

    mutations: Counter[Mutation] = field(default_factory=Counter)
    separators: Counter[str] = field(default_factory=Counter)
    wild: float = 0.0
    unread: float = 0.0

    @classmethod
    def of(cls, levels: Mapping[str, float]) -> "MutationCounts":
        """Count the mutations of each level, times its weight."""
        mutations: dict[Mutation, float] = defaultdict(float)
        separators: dict[str, float] = defaultdict(float)
        wild = unread = 0.0
        for text, weight in levels.items():
            found = parse_mutations(text)
            if found is None:
                unread += weight
                continue
            wild += 0 if found else weight
            for mutation in found:
                mutations[mutation] += weight
            if len(found) > 1:
                separators[_MUTATION.split(text, maxsplit=2)[_MUTATION.groups + 1]] += weight
        return cls(Counter(mutations), Counter(separators), wild, unread)

    def __add__(self, other: "MutationCounts") -> "MutationCounts":
        return MutationCounts(
            self.mutations + other.mutations,
            self.separators + other.separators,
            self.wild + other.wild,
            self.unread + other.unread,
        )

    def expand(self, name: str, present: float) -> tuple[Expansion, list[Column]] | None:
        """Make a column of each mutated site, unless this does not look like mutation lists.

        A site's wild type is the one that most rows give. Packing names any row that disagrees or cannot be read.
        """
        claims: dict[int, Counter[str]] = defaultdict(Counter)
        mutants: dict[int, set[str]] = defaultdict(set)
        for mutation, weight in self.mutations.items():
            claims[mutation.position][mutation.wild] += weight
            mutants[mutation.position].add(mutation.mutant)
        if not self._convincing(claims, present):
            return None
        columns = []
        for position in sorted(claims):
            wild = commonest(claims[position])
            if levels := sorted(mutants[position] - {wild}):
                columns.append(Column(f"{wild}{position}", "mutation", (wild, *levels), source=name, position=position))
        separator = commonest(self.separators) if self.separators else ":"
        return (Expansion(name, "mutations", separator=separator), columns) if columns else None

    def _convincing(self, claims: Mapping[int, Counter[str]], present: float) -> bool:
        """Single codes such as K1A could be anything, so they must use amino acids and agree about each site."""
        if self.separators or (self.wild and len(self.mutations) > 1):
            return self.unread <= 0.3 * present
        agreeing = sum(max(weights.values()) for weights in claims.values())
        letters = {letter for mutation in self.mutations for letter in mutation[1:] if letter.isupper()}
        return len(self.mutations) >= 5 and len(claims) > 1 and agreeing >= 0.9 * present and letters <= AMINO_ACIDS


def commonest(weights: Mapping[str, float]) -> str:
    """The key of the greatest weight, and the first in order among equals."""
    return min(weights, key=lambda key: (-weights[key], key))


def pack_mutations(labels: Labels, sites: Sequence[Column], words: Words) -> None:
    """Set the bits of the sites of one column of lists. A mutation that has no bit sets none."""
    wilds = {site.position: site.levels[0] for site in sites}
    known = (Mutation(site.position, site.levels[0], mutant) for site in sites for mutant in site.levels[1:])
    bit_of = {mutation: bit for bit, mutation in enumerate(known)}
    lists, problems = [], {}
    for level, text in enumerate(labels.texts):
        found = parse_mutations(text)
        if problem := _problem(text, found, wilds):
            problems[level] = problem
        lists.append([bit_of[mutation] for mutation in found or () if mutation in bit_of])
    labels.reject(problems)
    lengths = labels.lookup(map(len, lists), 0, np.int64)
    ends = labels.lookup(np.cumsum([len(bits) for bits in lists]), 0, np.int64)
    entries = np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
    bits = np.fromiter(chain.from_iterable(lists), np.int64)[entries]
    set_bits(words, bits, np.repeat(np.arange(len(labels)), lengths))


def _problem(text: str, found: list[Mutation] | None, wilds: Mapping[int, str]) -> str | None:
    if found is None:
        return f"{text!r:.60} is not a list of mutations such as A108D:N144D. The wild type is WT, or empty."
    for position, wild, mutant in found:
        if wilds.get(position, wild) != wild:
            return (
                f"{wild}{position}{mutant} says that the wild type at site {position} is {wild}, "
                f"but other mutations say {wilds[position]}. Check the numbering."
            )
    if len({mutation.position for mutation in found}) < len(set(found)):
        return f"{text!r:.60} changes one site in two ways."
    return None
