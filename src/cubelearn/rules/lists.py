"""Learning a decision list: a beam finds each new rule and its place, and older rules are edited, moved and pruned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block, Sample
from cubelearn.models.conjunctions import Conjunction, Matcher, first_only
from cubelearn.models.rule_list import RuleList
from cubelearn.rules.floating import FloatingSearch, Model
from cubelearn.rules.gains import insertions, leaders
from cubelearn.rules.lookahead import hidden_pairs
from cubelearn.rules.pool import LONGEST_RULE, Rows, Rule, extended, shortened
from cubelearn.rules.selection import Limits, select
from cubelearn.rules.tallies import SEARCH_STRENGTH, STRENGTHS, overall, shrunk, tally_for, tally_matches
from cubelearn.tables import Encoding, Target

MOST_CONDITIONS = 100
SEARCH_ROWS = 1 << 16
_RESTARTED = 64  # A list with more conditions than this is an approximation, which a new start would not shorten.
_RESTART_ROWS = 2000  # With fewer, a better fit to the training rows is mostly a better fit to their noise.
_BEAM = 2
_EDITS = 2  # The rules that a step tries to improve.
_SLACK = 0.9  # A helpful rule grows on while its conditions pay this share of the best rate so far,
_GROWTH = 1.3  # and a promising one while each condition multiplies its promise by this.


def learn_list(sample: Sample[Block], encoding: Encoding, target: Target, limits: Limits) -> RuleList:
    """Search for the rules, then take their probabilities from all the rows."""
    tally = tally_for(sample, target)
    rules, strength = select(sample, encoding, tally, ListSearch, limits.within(MOST_CONDITIONS, SEARCH_ROWS))
    totals = sample.sum(tally_matches, Matcher.of([*rules, ()]), tally, True)
    values = shrunk(tally, totals, overall(tally, totals.sum(axis=0)), strength)
    support = tally.support(totals, values, strength)
    return RuleList(encoding=encoding, target=target, rules=rules, values=values, support=support)


class _Placed(NamedTuple):
    """For each literal added to `rule`, the scores of `insertions` and the best place. The last adds nothing."""

    rule: Rule
    gains: Floats
    promises: Floats
    places: Ints


class _Gaps:
    """A list into which one more rule is to be put."""

    def __init__(self, rows: Rows, rules: tuple[Rule, ...], base: Floats) -> None:
        self.rows, self.rules, self.imaginary = rows, rules, SEARCH_STRENGTH * base
        self.caught = first_only(rows.masks([*rules, ()]))
        self.totals = rows.totals(self.caught)
        self.loss = float(rows.tally.loss(self.totals, shrunk(rows.tally, self.totals, base, SEARCH_STRENGTH)).sum())

    def place(self, rules: list[Rule]) -> Iterator[_Placed]:
        """Try each of `rules` with every extension, at every place."""
        for rule, mask in zip(rules, self.rows.masks(rules).words, strict=True):
            tables = self.rows.bundles.sums(self.caught.words & mask, self.rows.values)
            scores, places = np.empty((2, 2 * tables.shape[1])), np.zeros(2 * tables.shape[1], np.int64)
            insertions(tables, self.totals, self.imaginary, scores, places)
            yield _Placed(rule, scores[0], scores[1], places)

    def leaders(self, scores: Floats, count: int) -> list[int]:
        """Give the best literals, leaving out those that do not change the rule's rows."""
        literals = np.empty(count, np.int64)
        leaders(np.where(scores == scores[-1], -np.inf, scores), self.rows.pool.columns, literals)
        return [literal for literal in literals.tolist() if literal >= 0]

    def filled(self, placed: _Placed, literal: int) -> Model:
        """Give the list with a rule put in, extended by a literal unless that is -1."""
        rule = placed.rule if literal < 0 else extended(placed.rule, literal)
        place = placed.places[literal]
        return Model((*self.rules[:place], rule, *self.rules[place:]), self.loss - placed.gains[literal])


class ListSearch(FloatingSearch[Model]):
    """Lists of every size. Every move is scored exactly, from counts.

    Args:
        boldness: At 0 a step is ranked by what it saves for each condition, which gives the best short lists. At 1 it
            is ranked by all that it saves, which avoids fragments of rules that no later edit can put together.
    """

    def __init__(self, rows: Rows, boldness: float = 0.0) -> None:
        self.boldness = boldness
        self.base = overall(rows.tally, rows.total)
        super().__init__(rows, Model((), _Gaps(rows, (), self.base).loss))

    def worth(self, rate: float, added: int) -> float:
        return (rate - self.least) * added**self.boldness

    def grow(self, size: int, deadline: float) -> int:
        """Once nothing more helps, start again more boldly, until two searches agree. Keep the best of each size."""
        running = not self.finished and self.rows.weight >= _RESTART_ROWS
        reached = super().grow(size, deadline)
        for boldness in (0.5, 1.0) if running and self.finished and not self.boldness and reached <= _RESTARTED else ():
            again = ListSearch(self.rows, boldness)
            again.grow(reached, deadline)
            agree = (again.current.size, round(again.current.loss)) == (reached, round(self.current.loss))
            for model in again.best:
                self.record(model)
            if agree:
                break
        return reached

    def neighbours(self, model: Model, thorough: bool) -> Iterator[Model]:
        rules, longer = model.rules, []
        for place in self.stalest(rules, len(rules) if thorough else _EDITS):
            edits = list(self._edits(rules, place))
            longer += [edit for edit in edits if edit.size > model.size]
            yield min(
                (edit for edit in edits if edit.size <= model.size), key=lambda edit: edit.loss - self.bar(edit.size)
            )
        yield from longer
        pairs = hidden_pairs(self.rows, self.rows.everything) if thorough or not rules else []
        seeds: list[Rule] = [(2 * pair.first + value,) for pair in pairs[:_BEAM] for value in range(2)]
        yield from self._new_rules(rules, seeds, LONGEST_RULE, 2 * _BEAM if thorough else _BEAM)
        if rules and (thorough or self.boldness < 1):
            # The last rule can be turned inside out, so that its rows become the default and can be split at less cost.
            yield from self._new_rules((*rules[:-1], *((literal ^ 1,) for literal in rules[-1])), [], 1, 1)

    def held_out_losses(self, model: Model, held: Rows) -> Floats:
        seen, unseen = (rows.totals(first_only(rows.masks([*model.rules, ()]))) for rows in (self.rows, held))
        return held.tally.loss(unseen, shrunk(held.tally, seen, self.base, STRENGTHS[:, None])).sum(axis=1)

    def structure(self, size: int, variant: int) -> tuple[tuple[Conjunction, ...], float]:
        """Give the rules, and the strength of shrinkage."""
        return tuple(map(self.rows.pool.conjunction, self.at(size).rules)), float(STRENGTHS[variant])

    def _edits(self, rules: tuple[Rule, ...], place: int) -> Iterator[Model]:
        """Take a rule out. Offer the list without it, and with it back anywhere: whole, shortened or extended."""
        gaps = _Gaps(self.rows, rules[:place] + rules[place + 1 :], self.base)
        yield Model(gaps.rules, gaps.loss)
        for placed in gaps.place([rules[place], *shortened(rules[place])]):
            for literal in gaps.leaders(placed.gains, 1) + [-1] * bool(placed.rule):
                yield gaps.filled(placed, literal)

    def _new_rules(self, rules: tuple[Rule, ...], seeds: list[Rule], longest: int, width: int) -> Iterator[Model]:
        """Grow a beam of rules a condition at a time: some that help the list now, and some that promise to."""
        gaps = _Gaps(self.rows, rules, self.base)
        beam: list[Rule] = [()]
        rate, promised = 0.0, 0.0
        for length in range(1, longest + 1):
            helpful: dict[Rule, Model] = {}
            promising: dict[Rule, float] = {}
            for placed in gaps.place(beam):
                for literal in gaps.leaders(placed.gains, width):
                    helpful[extended(placed.rule, literal)] = gaps.filled(placed, literal)
                for literal in gaps.leaders(placed.promises, width):
                    # One test shows the same errors on both of its sides.
                    for side in (literal,) if placed.rule else (literal, literal ^ 1):
                        promising[extended(placed.rule, side)] = placed.promises[literal]
            if not helpful:
                return
            beam = sorted(helpful, key=lambda rule: helpful[rule].loss)[:width]
            yield helpful[beam[0]]
            saved, promise = (gaps.loss - helpful[beam[0]].loss) / length, max(promising.values(), default=0.0)
            if saved < (_SLACK - 0.4 * self.boldness) * rate or saved <= 0:
                beam = []
            if promise > max(_GROWTH * promised, length * rate / 4):
                beam += sorted(promising, key=promising.__getitem__, reverse=True)[:width]
            beam = list(dict.fromkeys(beam + seeds))
            rate, promised, seeds = max(rate, saved), promise, []
            if not beam:
                return
