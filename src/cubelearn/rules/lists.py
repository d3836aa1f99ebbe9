"""Learning a decision list: a beam finds each new rule and its place, and older rules are edited, moved and pruned."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits import Block, Sample
from cubelearn.models.conjunctions import Conjunction, Matcher, first_only
from cubelearn.models.rule_list import RuleList
from cubelearn.rules.floating import FloatingSearch, Model
from cubelearn.rules.gains import insertions, leaders, smoothed_loss
from cubelearn.rules.pool import LONGEST_RULE, Rows, Rule, extended, shortened
from cubelearn.rules.selection import Limits, select
from cubelearn.rules.tallies import SEARCH_STRENGTH, STRENGTHS, overall, shrunk, tally_for, tally_matches
from cubelearn.tables import Encoding, Target

MOST_CONDITIONS = 100
SEARCH_ROWS = 1 << 16
_RESTARTED = 48  # A list with more conditions than this is an approximation, which a new start would not shorten.
_RESTART_ROWS = 2000  # With fewer, a better fit to the training rows is mostly a better fit to their noise.
_REMEMBERED = 128  # Lists whose gaps are kept, since edits and new starts come back to them.
_LONG = 6  # A step tries to improve one rule. A first search tries two if it is capped or has more rules than this.
_BEAM = 2
_SLACK = 0.9  # A helpful rule grows on while its conditions pay this share of the best rate so far,
_GROWTH = 1.3  # and a promising one while each condition multiplies its promise by this.


def learn_list(sample: Sample[Block], encoding: Encoding, target: Target, limits: Limits) -> RuleList:
    """Search for the rules, then take their probabilities from all the rows."""
    tally = tally_for(sample, target)
    search = partial(ListSearch, capped=limits.conditions is not None)
    rules, strength = select(sample, encoding, tally, search, limits.within(MOST_CONDITIONS, SEARCH_ROWS))
    totals = sample.sum(tally_matches, Matcher.of([*rules, ()]), tally, True)
    values = shrunk(tally, totals, overall(tally, totals.sum(axis=0)), strength)
    support = tally.support(totals, values, strength)
    return RuleList(encoding=encoding, target=target, rules=rules, values=values, support=support)


class _Placed(NamedTuple):
    """A rule at its best place in a list, and its best extensions, from different columns.

    Attributes:
        itself: The log loss that the rule saves, and where.
        helpful: The same for some extensions, each with its literal.
        promising: What some extensions promise, each with its literal.
    """

    itself: tuple[float, int]
    helpful: list[tuple[float, int, int]]
    promising: list[tuple[float, int]]


class _Gaps:
    """A list into which one more rule is to be put."""

    def __init__(self, rows: Rows, rules: tuple[Rule, ...], imaginary: Floats) -> None:
        self.rows, self.rules, self.imaginary = rows, rules, imaginary
        self.caught = first_only(rows.masks([*rules, ()]))
        self.totals = rows.totals(self.caught)
        self.loss = smoothed_loss(self.totals, imaginary)
        self._placed: dict[Rule, _Placed] = {}

    def place(self, rules: list[Rule]) -> list[_Placed]:
        """Try each of `rules` with every extension, at every place."""
        if new := [rule for rule in rules if rule not in self._placed]:
            self._placed.update(zip(new, map(self._scored, self.rows.masks(new).words), strict=True))
        return [self._placed[rule] for rule in rules]

    def filled(self, rule: Rule, gain: float, place: int) -> Model:
        """Give the list with a rule put in."""
        return Model((*self.rules[:place], rule, *self.rules[place:]), self.loss - gain)

    def _scored(self, mask: Words) -> _Placed:
        tables, columns = self.rows.ledger.sums(self.caught.words & mask), self.rows.pool.columns
        scores, places = np.empty((2, 2 * tables.shape[1])), np.zeros(2 * tables.shape[1], np.int64)
        insertions(tables, self.totals, self.imaginary, scores, places)
        best = np.empty((2, 2 * _BEAM), np.int64)
        leaders(scores[0], columns, best[0])
        leaders(scores[1], columns, best[1])
        helpful, promising = best.tolist()
        return _Placed(
            (scores.item(0, -1), places.item(-1)),
            [(scores.item(0, literal), places.item(literal), literal) for literal in helpful if literal >= 0],
            [(scores.item(1, literal), literal) for literal in promising if literal >= 0],
        )


class ListSearch(FloatingSearch[Model]):
    """Lists of every size. Every move is scored exactly, from counts.

    Args:
        boldness: At 0 a step is ranked by what it saves for each condition, which gives the best short lists. At 1 it
            is ranked by all that it saves, which avoids fragments of rules that no later edit can put together.
        first: An earlier search of the same rows, whose work this one reuses.
        capped: Whether the size is limited, so that a poor rule cannot be made up for by later ones.
    """

    def __init__(
        self, rows: Rows, boldness: float = 0.0, first: "ListSearch | None" = None, capped: bool = False
    ) -> None:
        self.boldness, self.capped = boldness, capped
        self.base = overall(rows.tally, rows.total)
        fresh = partial(_Gaps, rows, imaginary=SEARCH_STRENGTH * self.base)
        self._gaps: Callable[[tuple[Rule, ...]], _Gaps] = first._gaps if first else lru_cache(_REMEMBERED)(fresh)
        super().__init__(rows, Model((), self._gaps(()).loss), first)

    def worth(self, rate: float, added: int) -> float:
        return (rate - self.least) * added**self.boldness

    def grow(self, size: int, deadline: float) -> int:
        """Once nothing more helps, start again more boldly, until two searches agree. Keep the best of each size."""
        running = not self.finished and self.rows.weight >= _RESTART_ROWS
        reached = super().grow(size, deadline)
        for boldness in (0.5, 1.0) if running and self.finished and not self.boldness and reached <= _RESTARTED else ():
            again = ListSearch(self.rows, boldness, self)
            again.grow(reached + 1, deadline)
            agree = (again.current.size, round(again.current.loss)) == (reached, round(self.current.loss))
            for model in again.best:
                self.record(model)
            if agree:
                break
        return reached

    def neighbours(self, model: Model, thorough: bool) -> Iterator[Model]:
        rules, longer = model.rules, []
        edited = 2 if not self.boldness and (self.capped or len(rules) > _LONG) else 1
        for place in self.stalest(rules, len(rules) if thorough else edited):
            edits = list(self._edits(rules, place))
            longer += [edit for edit in edits if edit.size > model.size]
            yield min(
                (edit for edit in edits if edit.size <= model.size), key=lambda edit: edit.loss - self.bar(edit.size)
            )
        yield from longer
        pairs = self.pairs if thorough or not rules else []
        seeds: list[Rule] = [(2 * pair.first + value,) for pair in pairs[:_BEAM] for value in range(2)]
        new = self._new_rules(rules, seeds, LONGEST_RULE, 2 * _BEAM if thorough else _BEAM)
        # A lone condition that is taken too soon cuts every later rule in two, so the boldest search holds those back.
        yield from islice(new, int(self.boldness == 1 and not thorough), None)
        if rules and (thorough or self.boldness < 1):
            # The last rule can be turned inside out, so that its rows become the default and can be split at less cost.
            yield from self._new_rules((*rules[:-1], *((literal ^ 1,) for literal in rules[-1])), [], 1, 1)

    def held_out_losses(self, model: Model, held: Rows) -> Floats:
        seen, unseen = self._gaps(model.rules).totals, held.totals(first_only(held.masks([*model.rules, ()])))
        return held.tally.loss(unseen, shrunk(held.tally, seen, self.base, STRENGTHS[:, None])).sum(axis=1)

    def structure(self, size: int, variant: int) -> tuple[tuple[Conjunction, ...], float]:
        """Give the rules, and the strength of shrinkage."""
        return tuple(map(self.rows.pool.conjunction, self.at(size).rules)), float(STRENGTHS[variant])

    def _edits(self, rules: tuple[Rule, ...], place: int) -> Iterator[Model]:
        """Take a rule out. Offer the list without it, and with it back anywhere: whole, shortened or extended."""
        gaps, parents = self._gaps(rules[:place] + rules[place + 1 :]), [rules[place], *shortened(rules[place])]
        yield Model(gaps.rules, gaps.loss)
        for parent, placed in zip(parents, gaps.place(parents), strict=True):
            for gain, gap, literal in placed.helpful[:1]:
                yield gaps.filled(extended(parent, literal), gain, gap)
            if parent:
                yield gaps.filled(parent, *placed.itself)

    def _new_rules(self, rules: tuple[Rule, ...], seeds: list[Rule], longest: int, width: int) -> Iterator[Model]:
        """Grow a beam of rules a condition at a time: some that help the list now, and some that promise to."""
        gaps = self._gaps(rules)
        beam: list[Rule] = [()]
        rate, promised = 0.0, 0.0
        for length in range(1, longest + 1):
            helpful: dict[Rule, tuple[float, int]] = {}
            promising: dict[Rule, float] = {}
            for parent, placed in zip(beam, gaps.place(beam), strict=True):
                for gain, gap, literal in placed.helpful[:width]:
                    helpful[extended(parent, literal)] = gain, gap
                for promise, literal in placed.promising[:width]:
                    # One test shows the same errors on both of its sides.
                    for side in (literal,) if parent else (literal, literal ^ 1):
                        promising[extended(parent, side)] = promise
            if not helpful:
                return
            beam = sorted(helpful, key=lambda rule: -helpful[rule][0])[:width]
            yield gaps.filled(beam[0], *helpful[beam[0]])
            saved, promise = helpful[beam[0]][0] / length, max(promising.values(), default=0.0)
            if saved < (_SLACK - 0.4 * self.boldness) * rate or saved <= 0:
                beam = []
            if promise > max(_GROWTH * promised, length * rate / 4):
                beam += sorted(promising, key=promising.__getitem__, reverse=True)[:width]
            beam = list(dict.fromkeys(beam + seeds))
            rate, promised, seeds = max(rate, saved), promise, []
            if not beam:
                return
