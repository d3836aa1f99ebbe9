"""What the training rows' inputs were like, as far as reading a model's effects needs it."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from cubelearn.arrays import Bools, Floats, Ints, Words
from cubelearn.models.terms import all_terms, degrees

# Aliases of degree 3 are looked for among at most so many variables.
_MOST_FOR_TRIPLES = 100
_MOST_ALIASES = 20


class Design(Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """One entry for each bit.

    Attributes:
        centres: The μ of the products Π (x_j - μ_j): the bit's mean, or ½ where it is balanced within chance.
        rivals: A number shared by bits that are the levels of one choice, and -1 for any other bit.
        signatures: A hash of the bit's training column that is linear under XOR and blind to complementing. Two
            parities agree or disagree on every training row exactly when their signatures, XORed, are equal.
        flips: Which of its two complementary forms the column is.
    """

    centres: Floats
    rivals: Ints
    signatures: Words
    flips: Bools

    def __post_init__(self) -> None:
        if {array.shape for array in (self.centres, self.rivals, self.signatures, self.flips)} != {
            (self.centres.size,)
        }:
            raise ValueError("the design needs one entry of each kind for each bit")
        if not ((self.centres >= 0) & (self.centres <= 1) & (self.rivals < self.centres.size)).all():
            raise ValueError("a bit's mean or its choice is out of range")

    @cached_property
    def choices(self) -> Ints:
        """A number below twice the bits for each bit, which only its rivals share, and last -1 for padding."""
        n = self.centres.size
        return np.append(np.where(self.rivals >= 0, n + self.rivals, np.arange(n)), -1)

    def patterns(self, terms: Ints) -> tuple[Words, Bools]:
        """Give each term's signature and flip."""
        return (
            np.bitwise_xor.reduce(np.append(self.signatures, np.uint64(0))[terms], axis=1),
            np.bitwise_xor.reduce(np.append(self.flips, False)[terms], axis=1),
        )

    def aliases(self, term: tuple[int, ...], columns: Ints) -> list[tuple[int, ...]]:
        """List other terms that the training rows cannot tell from this one, of degree 2 or, for a higher term, 3."""
        wanted = np.bitwise_xor.reduce(self.signatures[list(term)])
        found: list[tuple[int, ...]] = []
        order, ordered = self._sorted
        for stems, signatures in self._stems[: max(2, len(term))]:
            sought = signatures ^ wanted
            firsts = ordered.searchsorted(sought)
            for at in (ordered.take(firsts, mode="clip") == sought).nonzero()[0].tolist():
                stem = tuple(bit for bit in stems[at].tolist() if bit >= 0)
                lasts = order[firsts[at] : ordered.searchsorted(sought[at], "right")].tolist()
                joined = [(*stem, bit) for bit in lasts if bit > max(stem, default=-1)]
                found += [other for other in joined if other != term and self._is_interaction(other, columns)]
                if len(found) >= _MOST_ALIASES:
                    return found[:_MOST_ALIASES]
        return found

    def _is_interaction(self, term: tuple[int, ...], columns: Ints) -> bool:
        bits = list(term)
        kinds = (columns[bits], np.append(self.signatures[bits], np.uint64(0)), self.choices[bits])
        return all(np.unique(kind).size == kind.size for kind in kinds)

    @cached_property
    def _sorted(self) -> tuple[Ints, Words]:
        order = np.argsort(self.signatures, kind="stable")
        return order, self.signatures[order]

    @cached_property
    def _stems(self) -> list[tuple[Ints, Words]]:
        n = self.centres.size
        stems = [all_terms(n, degree) for degree in range(3 if n <= _MOST_FOR_TRIPLES else 2)]
        return [(terms, self.patterns(terms)[0]) for terms in stems]

    def merged(self, terms: Ints, sizes: Floats) -> tuple[Ints, Floats]:
        """Group terms that cannot be told apart. Give each its group's leader, and its effect in units of the leader's.

        The leader has the lowest degree, and then the largest size.
        """
        signatures, flips = self.patterns(terms)
        order = np.lexsort((-sizes, degrees(terms)))
        _, firsts, groups = np.unique(signatures[order], return_index=True, return_inverse=True)
        leaders = np.empty(len(terms), np.int64)
        leaders[order] = order[firsts[groups]]
        # A product of d centred bits is (-½)**d times their parity.
        return leaders, np.where(flips == flips[leaders], 1, -1) * (-0.5) ** (degrees(terms) - degrees(terms)[leaders])
