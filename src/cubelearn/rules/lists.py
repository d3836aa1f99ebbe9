"""Learning a decision list: a beam finds each new rule and its place, and older rules are edited, moved and pruned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cubelearn.arrays import Floats, Ints
from cubelearn.bits import Block, Sample
from cubelearn.models.conjunctions import Conjunction, Matcher, first_only
from cubelearn.models.rule_list import RuleList
from cubelearn.rules.floating import FloatingSearch, Model
from cubelearn.rules.gains import insertions
from cubelearn.rules.pool import Rows, Rule, extended, shortened
from cubelearn.rules.selection import Limits, select
from cubelearn.rules.tallies import STRENGTHS, overall, shrunk, tally_for, tally_matches
from cubelearn.tables import Encoding, Target

MOST_CONDITIONS = 100
BEAM = 3
LONGEST = 6
STRENGTH = 4.0
EDITS = 2


def learn_list(sample: Sample[Block], encoding: Encoding, target: Target, limits: Limits) -> RuleList:
    """Search for the rules, then take their probabilities from all the rows."""
    tally = tally_for(sample, target)
    rules, strength = select(sample, encoding, tally, ListSearch, MOST_CONDITIONS, limits)
    totals = sample.sum(tally_matches, Matcher.of([*rules, ()]), tally, True)
    values = shrunk(tally, totals, overall(tally, totals.sum(axis=0)), strength)
    support = tally.support(totals, values, strength)
    return RuleList(encoding=encoding, target=target, rules=rules, values=values, support=support)


class _Placed(NamedTuple):
    """For each literal added to `rule`, the list's loss with the result at its best place. The last adds nothing."""

    rule: Rule
    losses: Floats
    places: Ints


class _Gaps:
    """A list into which one more rule is to be put."""

    def __init__(self, rows: Rows, rules: tuple[Rule, ...], imaginary: Floats) -> None:
        self.rows, self.rules, self.imaginary = rows, rules, imaginary
        self.caught = first_only(rows.masks([*rules, ()]))
        self.totals = rows.tally.totals(self.caught, rows.block)
        strength = imaginary.sum()
        self.loss = float(rows.tally.loss(self.totals, shrunk(rows.tally, self.totals, imaginary / strength, strength)).sum())

    def place(self, rules: list[Rule]) -> Iterator[_Placed]:
        """Try each of `rules` with every extension, at every place."""
        for rule, mask in zip(rules, self.rows.masks(rules).words, strict=True):
            tables = self.rows.bundles.sums(self.caught.words & mask, self.rows.values)
            gains, places = np.empty(2 * tables.shape[1]), np.zeros(2 * tables.shape[1], np.int64)
            insertions(tables, self.totals, self.imaginary, gains, places)
            gains[:-1][gains[:-1] == gains[-1]] = -np.inf  # These literals leave the rule's rows as they are.
            yield _Placed(rule, self.loss - gains, places)

    def filled(self, placed: _Placed, literal: int) -> Model:
        """Give the list with a rule put in, extended by a literal unless that is -1."""
        rule = placed.rule if literal < 0 else extended(placed.rule, literal)
        place = placed.places[literal]
        return Model((*self.rules[:place], rule, *self.rules[place:]), placed.losses[literal])


class ListSearch(FloatingSearch[Model]):
    """Lists of every size. Every move is scored exactly, from counts."""

    def __init__(self, rows: Rows) -> None:
        self.base = overall(rows.tally, rows.values.sum(axis=0))
        self.edited: dict[Rule, int] = {}  # The step at which each rule was last looked at.
        self.steps = 0
        super().__init__(rows, Model((), _Gaps(rows, (), STRENGTH * self.base).loss))

    def neighbours(self, model: Model) -> Iterator[Model]:
        self.steps += 1
        stale = sorted(range(len(model.rules)), key=lambda place: self.edited.get(model.rules[place], 0))
        longer = []
        for place in stale[:EDITS]:
            self.edited[model.rules[place]] = self.steps
            edits = list(self._edits(model.rules, place))
            longer.append(edits.pop(0))
            yield min(edits, key=lambda edit: edit.loss - self.bar(edit.size))
        yield from longer
        yield from self._new_rules(model.rules)

    def held_out_losses(self, model: Model, held: Rows) -> Floats:
        tally, rules = held.tally, [*model.rules, ()]
        seen, unseen = (tally.totals(first_only(rows.masks(rules)), rows.block) for rows in (self.rows, held))
        return tally.loss(unseen, shrunk(tally, seen, self.base, STRENGTHS[:, None])).sum(axis=1)

    def structure(self, size: int, variant: int) -> tuple[tuple[Conjunction, ...], float]:
        """Give the rules, and the strength of shrinkage."""
        return tuple(map(self.rows.pool.conjunction, self.at(size).rules)), float(STRENGTHS[variant])

    def _edits(self, rules: tuple[Rule, ...], place: int) -> Iterator[Model]:
        """Take a rule out. Offer it back extended, then the list without it, and it moved, shortened or swapped."""
        gaps = _Gaps(self.rows, rules[:place] + rules[place + 1 :], STRENGTH * self.base)
        for placed in gaps.place([rules[place], *shortened(rules[place])]):
            yield gaps.filled(placed, int(placed.losses[:-2].argmin()))
            yield gaps.filled(placed, -1) if placed.rule else Model(gaps.rules, gaps.loss)
        yield Model(gaps.rules, gaps.loss)

    def _new_rules(self, rules: tuple[Rule, ...]) -> Iterator[Model]:
        """Grow a beam of rules one condition at a time, for as long as each condition pays nearly as well."""
        gaps = _Gaps(self.rows, rules, STRENGTH * self.base)
        starts = np.flatnonzero(np.diff(self.rows.pool.columns, prepend=-1)) * 2
        ends = [*starts[1:].tolist(), -2]
        beam: list[Rule] = [()]
        rate = 0.0
        for length in range(1, LONGEST + 1):
            found: dict[Rule, Model] = {}
            for placed in gaps.place(beam):
                # Neighbouring thresholds score alike, so the beam takes only the best test of a column.
                for column in np.argsort(np.minimum.reduceat(placed.losses[:-2], starts), kind="stable")[:BEAM]:
                    literal = int(starts[column] + placed.losses[starts[column] : ends[column]].argmin())
                    if np.isfinite(placed.losses[literal]):
                        found[extended(placed.rule, literal)] = gaps.filled(placed, literal)
            beam = sorted(found, key=lambda rule: found[rule].loss)[:BEAM]
            if not beam:
                return
            yield found[beam[0]]
            saved = (gaps.loss - found[beam[0]].loss) / length
            if saved < SLACK * rate:
                return
            rate = max(rate, saved)

SLACK = 0.9
