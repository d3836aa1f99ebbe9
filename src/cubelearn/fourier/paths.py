"""Averaging the coefficients that Lemmas 3.2 and 3.8 make equal.

A node v of a list or read-once tree owns the terms that hold v and any of its ancestors. They are all ±a_v, with
one sign for each ancestor, so the mean of 2^k of them has 2^(k/2) times less noise than each.
"""

from collections.abc import Mapping
from functools import cache
from math import comb, sqrt
from typing import Any, NamedTuple, TypeAlias

from cubelearn.fourier.significance import critical_square
from cubelearn.models.expansion import Cube
from cubelearn.models.spectrum import Spectrum

Term: TypeAlias = frozenset[int]

_SWEEPS = 2
# The squared z-score at which two halves of a node's terms are taken to differ.
_UNEQUAL = 12.0


class Pooled(NamedTuple):
    """A spectrum, and for each variable that is a node in it, the values of the ancestors that lead there."""

    spectrum: Spectrum
    paths: dict[int, Cube]


class _Node(NamedTuple):
    path: Cube
    signs: dict[Term, int]
    size: float = 0.0
    gain: float = 0.0

    def below(self, ancestor: int, value: bool) -> "_Node":
        added = {term | {ancestor}: -sign if value else sign for term, sign in self.signs.items()}
        return _Node(self.path | {ancestor: value}, self.signs | added)


def node_gain(score: Any, n: int, ancestors: int, grain: float) -> Any:
    """Give how far a node's z-score, squared, clears the bar among all nodes with this many ancestors.

    A score that rests on a few rare labels is far from normal, so it is discounted as in Bernstein's inequality.
    """
    return score**2 / (1 + abs(score) * grain * 2 ** (ancestors / 2) / 3) - _bar(n, ancestors)


@cache
def _bar(n: int, ancestors: int) -> float:
    return critical_square(n * comb(n, ancestors) << ancestors)


def pool_paths(scores: Spectrum, hints: Mapping[int, Cube], grain: float) -> Pooled:
    """Fit one node to each variable, in turns, to z-scores whose terms include all their own subsets.

    `hints` are paths worth trying, and `grain` is `Examples.grain`. What the nodes leave is kept too where it is
    significant, so a concept that is no tree loses nothing clear.
    """
    rest = {frozenset(term): score for term, score in scores.items() if term}
    partners: dict[int, list[int]] = {v: [] for term in rest if len(term) == 1 for v in term}
    for u, v in (term for term in rest if len(term) == 2):
        partners[u].append(v)
        partners[v].append(u)

    def best(v: int) -> _Node:
        starts = [{}, hints[v]] if hints.get(v) else [{}]
        grown = (_grown(v, start, partners[v], rest, scores.n, grain) for start in starts)
        return max(grown, key=lambda node: node.gain)

    # Deep nodes go first. Once they are taken out, no descendant can pass for an ancestor.
    trials = {v: best(v) for v in partners}
    nodes = {v: _Node({}, {}) for v in sorted(trials, key=lambda v: (-len(trials[v].path), -trials[v].gain))}
    for _ in range(_SWEEPS):
        for v in nodes:
            _add(rest, nodes[v], 1)
            nodes[v] = best(v)
            _add(rest, nodes[v], -1)
    # Terms were chosen for their size from all that there are, so the bar is that of all terms of their degree.
    bars = [critical_square(comb(scores.n, degree) << degree) for degree in range(scores.degree + 1)]
    fitted = {term: score if score**2 > bars[len(term)] else 0.0 for term, score in rest.items()}
    for node in nodes.values():
        _add(fitted, node, 1)
    spectrum = Spectrum.from_dict(scores.n, {tuple(term): score for term, score in fitted.items() if score})
    return Pooled(spectrum, {v: node.path for v, node in nodes.items() if node.signs})


def _grown(v: int, start: Cube, partners: list[int], rest: dict[Term, float], n: int, grain: float) -> _Node:
    """Add ancestors to a path one at a time, and give the node along the way that clears its bar by most.

    Each ancestor echoes the node's total. An unrelated variable echoes none of it, and a descendant its own total.
    """
    best, node = _Node({}, {}), _Node({}, {frozenset([v]): 1})
    for ancestor, value in start.items():
        node = node.below(ancestor, value)
    while True:
        signed = {term: sign * rest[term] for term, sign in node.signs.items()}
        total, count = sum(signed.values()), len(signed)
        gaps = (total - 2 * sum(score for term, score in signed.items() if u in term) for u in node.path)
        gain = node_gain(total / sqrt(count), n, len(node.path), grain)
        if gain > best.gain and all(gap**2 < _UNEQUAL * count for gap in gaps):
            best = node._replace(size=total / count, gain=gain)
        whole = frozenset([v, *node.path])
        echoes = {
            u: sum(sign * rest[term | {u}] for term, sign in node.signs.items())
            for u in partners
            if u not in whole and whole | {u} in rest
        }
        # Above √2 - 1 of the total, an echo raises the z-score.
        low, high = (sqrt(2) - 1) * abs(total), abs(total) + sqrt(2 * _UNEQUAL * count)
        u = max((u for u in echoes if low < abs(echoes[u]) < high), key=lambda u: abs(echoes[u]), default=None)
        if u is None:
            return best
        node = node.below(u, echoes[u] * total < 0)


def _add(scores: dict[Term, float], node: _Node, times: int) -> None:
    for term, sign in node.signs.items():
        scores[term] += times * sign * node.size
