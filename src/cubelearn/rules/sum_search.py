"""The search for a rule sum: screen the extensions of some rules, rank the best by Newton gain, and refit one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cubelearn.arrays import Floats, Words
from cubelearn.bits import BitMatrix, Block
from cubelearn.models.conjunctions import Conjunction
from cubelearn.pursuit.likelihoods import Gaussian, LinearBernoulli
from cubelearn.rules.floating import FloatingSearch, Model, least_saving
from cubelearn.rules.gains import extensions
from cubelearn.rules.histograms import Bundles
from cubelearn.rules.pool import LONGEST_RULE, Rows, Rule, extended, shortened
from cubelearn.rules.sum_moves import Moves, Start
from cubelearn.rules.tallies import Moments, Tally, overall
from cubelearn.rules.weights import (
    NEW_PRECISION,
    Categorical,
    Family,
    covariances,
    fit_weights,
    least_squares,
    linear,
    loss_and_score,
    row_terms,
    toward_constant,
)

_SHRINKS = np.array([1.15, 1.0, 0.85, 0.7])
_EDITS = 2  # The rules that a step tries to improve, and one more for every so many that there are:
_EDITED = 12
_NEW = 12  # The new rules that it scores exactly, of which so many may be single tests:
_SINGLES = 4
_CARRY = 10  # The candidates that it hands on to the next step, which extends so many of them:
_SEEDS = 2
_LEAST_NOISE = 1e-9
_CLEAR_LEAD = 10.0  # The log loss by which added probabilities must beat the logit to get a search of their own.


@dataclass(eq=False)
class _Sum(Model):
    """Rules, of which the first is the empty one, with their weights and the variance of the noise.

    Attributes:
        design: The training rows, with a bit for each rule.
        curvature: The constant's row of each output's Hessian, near these weights.
    """

    design: Block = field(kw_only=True)
    weights: Floats = field(kw_only=True)
    curvature: Floats = field(kw_only=True)
    noise: float = field(kw_only=True)


@dataclass(frozen=True)
class Found:
    """The rules that validation chose, the constant first, and how to weigh them on all the rows.

    Attributes:
        weights: Where to start the fit.
        shrink: What to multiply the rules' weights by after it.
    """

    rules: tuple[Conjunction, ...]
    family: Family
    weights: Floats
    shrink: float


class SumSearch(FloatingSearch[_Sum]):
    """Rule sums of every size. The variants scale the weights; for two classes, one more adds probabilities.

    Attributes:
        doubts: By what factor the parabola understated the cost of taking a rule out, when that was last tried. The
            factor is large for a rule that leaves its rows in no doubt, since those then have no curvature.
        restated: The candidates that have been tried in the place of two rules.
        waiting: The best candidates that the last step did not take.
    """

    def __init__(self, rows: Rows, family: Family | None = None) -> None:
        self.rows, self.family = rows, family or _family_for(rows.tally)
        self.tolerance = least_saving(rows) / 8  # The log loss that a refit may leave unclaimed.
        self.doubts: dict[Rule, float] = {}
        self.restated: set[Rule] = set()
        self.waiting: list[Rule] = []
        weights = np.zeros((1, 1))
        if isinstance(self.family, Categorical):
            logs = np.log(overall(rows.tally, rows.total))[:, None]
            weights = logs[1:] - logs[0] if len(logs) == 2 else logs - logs.mean()
        curvature = np.full((len(weights), 1, 1), rows.weight * (1 if isinstance(self.family, Gaussian) else 0.25))
        start = Start([0], weights, covariances(curvature, weights))
        super().__init__(rows, self._refit([()], rows.everything[None], start, curvature, 1.0))

    def neighbours(self, model: _Sum, thorough: bool) -> Iterator[_Sum]:
        rows, count, design = self.rows, len(model.rules), model.design
        _, scores, curvatures = row_terms(design, self.family, linear(design, model.weights))
        values = np.empty((design.rows, 2 * len(scores)))
        values[:, ::2], values[:, 1::2] = scores.T / model.noise, curvatures.T / model.noise
        candidates = self._screen(model, values, thorough)
        listed, words = [*model.rules, *candidates], np.concatenate([design.bits.words, rows.masks(candidates).words])
        moves = Moves(model.weights, Bundles.of(design.bits).sums(words, values))

        doubts = np.array([self.doubts.get(rule, 1.0) for rule in model.rules], np.float32)
        doubted = moves.changes * doubts - moves.changes[:, :1] * (doubts - 1)

        def tried(start: Start) -> _Sum:
            return self._refit(listed, words, start, moves.curvatures, model.noise)

        def made(candidate: int, out: int) -> _Sum:
            other = tried(moves.apply(candidate, out))
            if out:
                alone, change = moves.changes.item(candidate, 0), moves.changes.item(candidate, out)
                self.doubts[model.rules[out]] = max(1.0, (other.loss - model.loss - alone) / max(change - alone, 1.0))
            return other

        lengths = np.array([*map(len, listed), 0])
        growth = lengths[count:, None] - lengths[:count]
        rates = np.where(growth > 0, doubted / np.maximum(growth, 1), np.inf)[:-1]
        outs = rates.argmin(axis=1)
        order = rates.min(axis=1).argsort(kind="stable").tolist()
        self.waiting = [candidates[candidate] for candidate in order[:_CARRY]]
        bars = np.array([*(self.bar(size) - model.loss for size in range(model.size + 1)), -np.inf])
        slack = (doubted - bars.take(model.size + growth, mode="clip")).ravel()
        hopeful = (slack < 0).nonzero()[0].tolist()
        for move in sorted(hopeful, key=slack.item)[: 1 + 2 * thorough]:
            yield made(*divmod(move, count))
        for candidate in moves.restatements():  # It may stand for two rules.
            if not thorough and candidates[candidate] in self.restated:
                continue
            self.restated.add(candidates[candidate])
            out = 1 + int(np.abs(moves.pulls[0, candidate, 1:]).astype(np.float32).argmax()) if count > 2 else 0
            if out and moves.changes[candidate, out] < self.least + self.margin:
                start = moves.apply(candidate, out)
                second, cost = start.cheapest()
                size = model.size + growth[candidate, out] - lengths[start.places[second]]
                cost *= self.doubts.get(listed[start.places[second]], 1.0)
                if moves.changes[candidate, out] + cost < bars[min(size, model.size + 1)]:
                    yield tried(start.without(second))
        forward = [(candidate, outs.item(candidate)) for candidate in order[: 2 + 2 * thorough]]
        if candidates and (plain := (int(rates[:, 0].argmin()), 0)) not in forward:
            forward.append(plain)
        achieved = -0.5 * self.least
        for move in forward:
            if rates[move] < achieved:
                yield (other := made(*move))
                achieved = min(achieved, 1.1 * (other.loss - model.loss) / (other.size - model.size))

    def held_out_losses(self, model: _Sum, held: Rows) -> Floats:
        unseen = self._design(held, held.masks(model.rules))
        eta, centre = linear(unseen, model.weights), toward_constant(model.weights, model.curvature, 0.0)[:, :1]
        losses = [row_terms(unseen, self.family, own)[0] for own in centre + _SHRINKS[:, None, None] * (eta - centre)]
        if self.family == Categorical(2):
            losses.append(self._added_loss(unseen, least_squares(model.design)))
        return np.array(losses)

    def structure(self, size: int, variant: int) -> Found:
        """Give the rules, and how to weigh them."""
        model, rows = self.at(size), self.rows
        if variant < len(_SHRINKS):
            family = replace(self.family, noise=model.noise) if isinstance(self.family, Gaussian) else self.family
            return self._found(model.rules, family, model.weights, float(_SHRINKS[variant]))
        rules, (weights, loss) = model.rules, self._added(model.rules)
        if loss < model.loss - _CLEAR_LEAD:
            # Some of these conditions only undo the logit's curve, so a search without it needs fewer.
            search = SumSearch(rows, self._adding)
            search.least = rows.chance
            search.grow(size, self.deadline)
            other = search.at(size)
            if (fitted := self._added(other.rules))[1] < loss + rows.chance * (model.size - other.size):
                rules, weights = other.rules, fitted[0]
        return self._found(rules, self._adding, weights, 1.0)

    def _found(self, rules: tuple[Rule, ...], family: Family, weights: Floats, shrink: float) -> Found:
        """Turn each lone negation round, which changes only its weight's sign and the constant, and reads better."""
        negated = np.array([len(rule) == 1 and not rule[0] & 1 for rule in rules])
        turned = np.where(negated, -weights, weights)
        turned[:, 0] += weights[:, negated].sum(axis=1)
        plain = ((rule[0] | 1,) if len(rule) == 1 else rule for rule in rules)
        return Found(tuple(map(self.rows.pool.conjunction, plain)), family, turned, shrink)

    @property
    def _adding(self) -> LinearBernoulli:
        """The likelihood of a weighted DNF. Its margin is about the error of a fitted probability."""
        return LinearBernoulli(noise=0.25, margin=float(0.25 / np.sqrt(self.rows.weight + 1)))

    def _added(self, rules: tuple[Rule, ...]) -> tuple[Floats, float]:
        design = self._design(self.rows, self.rows.masks(rules))
        weights = least_squares(design)
        return weights, self._added_loss(design, weights)

    def _added_loss(self, design: Block, weights: Floats) -> float:
        chances = self._adding.mean(linear(design, weights)[0])
        return float(-np.log(np.where(design.y, chances, 1 - chances)) @ design.weights)

    @staticmethod
    def _design(rows: Rows, holds: BitMatrix) -> Block:
        return Block(holds, rows.block.y, rows.block.weight)

    def _refit(self, listed: list[Rule], words: Words, start: Start, curvatures: Floats, noise: float) -> _Sum:
        """Fit the rules that `start` picks from those `listed`, whose rows are `words`."""
        design = self._design(self.rows, BitMatrix(words.take(start.places, axis=0), self.rows.block.rows))
        evaluate = partial(loss_and_score, design, self.family)
        weights, loss, penalty = fit_weights(evaluate, start.weights, start.covariance, noise, self.tolerance)
        if isinstance(self.family, Gaussian):
            noise = 2 * loss / self.rows.weight + _LEAST_NOISE
            loss = 0.5 * self.rows.weight * np.log(noise)
        rules, curvature = tuple(listed[place] for place in start.places), curvatures[:, None, start.places, 0]
        return _Sum(rules, loss + penalty, design=design, weights=weights, curvature=curvature, noise=noise)

    def _screen(self, model: _Sum, values: Floats, thorough: bool) -> list[Rule]:
        """List the rules that are worth an exact look: new ones, and old ones extended, swapped or shortened."""
        rows, known = self.rows, set(model.rules)
        found = dict.fromkeys(rule for rule in self.waiting if rule not in known)
        if thorough or not model.size:
            found.update((extended((2 * first + 1,), 2 * second + 1), None) for first, second, _ in self.pairs)
        # A trial is a rule to extend, the place of a rule to take out first (0 for none), and a rule to refit with it.
        trials: list[tuple[Rule, int, Rule]] = [((), 0, ())]
        trials += [(rule, 0, ()) for rule in list(found)[:_SEEDS]]
        for place in self.stalest(model.rules[1:], len(known) if thorough else _EDITS + len(known) // _EDITED):
            rule = model.rules[place + 1]
            trials += [(rule, 0, rule), (rule, place + 1, ())]
            if len(rule) == 1:  # A lone test could as well be its negation, which extends otherwise.
                trials.append(((rule[0] ^ 1,), 0, (rule[0] ^ 1,)))
            for literal, parent in zip(rule, shortened(rule), strict=True):
                if parent and (parent in known or (len(parent) == 1 and (parent[0] ^ 1,) in known)):
                    found[extended(parent, literal ^ 1)] = None
                trials += [(parent, place + 1, ())] + [(parent, 0, ())] * (parent not in known)
                found[parent] = None
        trials = [trial for trial in trials if len(trial[0]) < LONGEST_RULE]
        tabled: dict[Rule, int] = {}
        places = [
            [tabled.setdefault(rule, len(tabled)) for rule in (parent, model.rules[out], cover)]
            for parent, out, cover in trials
        ]
        tables = rows.bundles.sums(rows.masks(list(tabled)).words, values)
        outs = np.array([out for _, out, _ in trials])
        weights = model.weights.T[outs] * (outs > 0)[:, None]
        gains, literals = np.empty((len(trials), _SINGLES)), np.empty((len(trials), _SINGLES), np.int64)
        extensions(
            tables, np.array(places), np.ascontiguousarray(weights), NEW_PRECISION, rows.pool.columns, gains, literals
        )
        fresh = []
        for (parent, out, _), best, saved in zip(trials, literals.tolist(), gains.tolist(), strict=True):
            for literal, gain in zip(best, saved[: 2 if parent or out else None], strict=False):
                if literal >= 0 and (rule := extended(parent, literal)) not in known:
                    if not out:
                        fresh.append((-gain / len(rule), rule))
                    else:
                        found[rule] = None
                        break
        found.update((rule, None) for _, rule in sorted(fresh)[: None if thorough else _NEW])
        return [rule for rule in found if rule not in known]


def _family_for(tally: Tally) -> Family:
    if isinstance(tally, Moments):
        return Gaussian(centre=tally.centre, scale=tally.scale)
    return Categorical(tally.outputs)
