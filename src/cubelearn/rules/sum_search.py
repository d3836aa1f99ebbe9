"""The search for a rule sum: screen every extension of every rule, rank the best by Newton gain, and refit a few."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.bits import BitMatrix, Block
from cubelearn.bits.weighted import weighted_counts, weighted_gram
from cubelearn.models.conjunctions import Conjunction
from cubelearn.pursuit.likelihoods import Bernoulli, Gaussian, Likelihood, LinearBernoulli
from cubelearn.pursuit.multinomial import Multinomial
from cubelearn.rules.floating import FloatingSearch, Model
from cubelearn.rules.gains import STEP, extensions
from cubelearn.rules.pool import Rows, Rule, extended, shortened
from cubelearn.rules.tallies import Moments, Tally, overall
from cubelearn.rules.weights import covariances, fit_weights, linear, loss_and_score, prior, row_newton, total_loss

SHRINKS = np.array([1.15, 1.0, 0.9, 0.8, 0.65])
LONGEST = 6
TOLERANCE = 0.02
SHORT = 24
TRIES = 2
FORWARD = 2
EDITS = 100
LONG = 0.0
_LEAST_NOISE = 1e-9


def likelihood_for(tally: Tally) -> Likelihood:
    """Give the likelihood under which the rules are searched."""
    if isinstance(tally, Moments):
        return Gaussian(centre=tally.centre, scale=tally.scale)
    return Bernoulli() if tally.classes == 2 else Multinomial()


@dataclass(eq=False)
class _Sum(Model):
    """Rules, of which the first is the empty one, with their weights and the variance of the noise."""

    weights: Floats = field(kw_only=True)
    noise: float = field(kw_only=True)


@dataclass(frozen=True)
class Found:
    """The rules that validation chose, the constant first, and how to weigh them on all the rows.

    Attributes:
        weights: Where to start the fit.
        shrink: What to multiply the rules' weights by after it.
    """

    rules: tuple[Conjunction, ...]
    likelihood: Likelihood
    weights: Floats
    shrink: float


def toward_constant(weights: Floats, curvature: Floats, shrink: float) -> Floats:
    """Scale the rules' weights, and move the constant so that the mean prediction stays where it was."""
    shrunk = weights * shrink
    shrunk[:, 0] += (1 - shrink) * (curvature * weights).sum(axis=1) / (curvature[:, 0] + 1e-12)
    return shrunk


class SumSearch(FloatingSearch[_Sum]):
    """Rule sums of every size. The variants scale the weights; for two classes, the last adds probabilities."""

    def __init__(self, rows: Rows) -> None:
        self.likelihood = likelihood_for(rows.tally)
        self.weight = rows.block.weights.sum()
        self.rows = rows
        means = overall(rows.tally, rows.values.sum(axis=0))
        if isinstance(self.likelihood, Multinomial):
            weights = (np.log(means) - np.log(means).mean())[:, None]
        else:
            weights = np.array([[self.likelihood.start(means[-1])]])
        self.edited: dict[Rule, int] = {}
        self.steps = 0
        super().__init__(rows, self._refit(((),), weights, np.full((len(weights), 1, 1), self.weight / 4), 1.0))

    def neighbours(self, model: _Sum) -> Iterator[_Sum]:
        rules, weights, rows = model.rules, model.weights, self.rows
        design = self._design(rows, rules)
        scores, curvatures = (part / model.noise for part in row_newton(design, self.likelihood, linear(design, weights)))
        precisions, ridge = prior(weights)[1], prior(np.zeros((1, 2)))[1][1]
        candidates = self._screen(model, scores, curvatures, ridge)
        masks = rows.masks([*rules, *candidates])
        count = len(rules)
        products = np.array([weighted_counts(masks, design.bits, curvature) for curvature in curvatures])
        covariance = covariances(products[:, :count], precisions)
        cross = products[:, count:]
        fresh = BitMatrix(masks.words[count:], masks.rows)
        score = np.array([fresh.sums(values) for values in scores])
        # Project out the rules that are in already: `pulls` is how each would give way to a candidate.
        pulls = cross @ covariance
        residual = np.maximum(cross[..., 0] - (pulls * cross).sum(axis=2), 0) + ridge
        steps = np.clip(score / residual, -STEP, STEP)
        damping = 1 - 1 / len(weights) if len(weights) > 1 else 1
        gains = damping * (steps * (score - 0.5 * steps * residual)).sum(axis=0)
        variances = covariance.diagonal(axis1=1, axis2=2)
        # Taking a rule out, with a candidate put in or (last) with none.
        after = weights[:, None] - pulls * steps[..., None]
        costs = 0.5 * (after**2 / (variances[:, None] + pulls**2 / residual[..., None])).sum(axis=0)
        costs = np.vstack([costs, 0.5 * (weights**2 / variances).sum(axis=0)])
        costs[:, 0] = 0  # The constant stays, so its column stands for taking nothing out.
        changes = (costs - np.append(gains, 0)[:, None]).astype(np.float32)
        lengths = np.array([*map(len, candidates), 0])
        growth = lengths[:, None] - np.array([*map(len, rules)])

        def tried(candidate: int, out: int) -> _Sum:
            kept = [place for place in range(count) if place != out or not out]
            hessian, start, listed = products[:, :count], weights, [*rules]
            if candidate < len(candidates):
                edge = cross[:, candidate]
                hessian = np.block([[hessian, edge[..., None]], [edge[:, None], edge[:, None, :1]]])
                step = damping * steps[:, candidate, None]
                start = np.hstack([weights - pulls[:, candidate] * step, step])
                kept.append(count)
                listed.append(candidates[candidate])
            if out:
                column = covariances(hessian, np.append(precisions, ridge)[: len(listed)])[:, out]
                start = start - column * (start[:, out] / column[:, out])[:, None]
            curvature = hessian[:, kept][:, :, kept] * model.noise
            return self._refit(tuple(listed[place] for place in kept), start[:, kept], curvature, model.noise)

        bars = np.array([self.bar(size) for size in range(model.size + 1)]) - model.loss
        slack = np.where(growth <= 0, changes - bars[np.minimum(model.size + growth, model.size)], np.inf)
        for place in np.argsort(slack, axis=None, kind="stable")[:TRIES]:
            if slack.flat[place] < 0:
                yield tried(*divmod(int(place), count))
        rates = np.where(growth > 0, changes / np.maximum(growth, 1), np.inf)
        outs = rates.argmin(axis=1)
        rates = rates.min(axis=1)
        for candidate in np.argsort(rates, kind="stable")[:FORWARD]:
            if rates[candidate] < min(-0.5 * self.least, 0.7 * rates.min()):
                yield tried(int(candidate), int(outs[candidate]))

    def held_out_losses(self, model: _Sum, held: Rows) -> Floats:
        seen, unseen = self._design(self.rows, model.rules), self._design(held, model.rules)
        curvatures = row_newton(seen, self.likelihood, linear(seen, model.weights))[1]
        reach = np.array([seen.bits.sums(curvature) for curvature in curvatures])
        eta, centre = linear(unseen, model.weights), toward_constant(model.weights, reach, 0.0)[:, 0]
        losses = [total_loss(unseen, self.likelihood, centre + shrink * (eta - centre)) for shrink in SHRINKS]
        if isinstance(self.likelihood, Bernoulli):
            chances = self._linear().mean(linear(unseen, self._least_squares(seen)))
            losses.append(-np.log(np.where(unseen.y, chances, 1 - chances)) @ unseen.weights)
        return np.array(losses)

    def structure(self, size: int, variant: int) -> Found:
        """Give the rules, and how to weigh them."""
        model = self.at(size)
        rules = tuple(map(self.rows.pool.conjunction, model.rules))
        if variant < len(SHRINKS):
            return Found(rules, replace(self.likelihood, noise=model.noise), model.weights, float(SHRINKS[variant]))
        return Found(rules, self._linear(), self._least_squares(self._design(self.rows, model.rules)), 1.0)

    def _linear(self) -> LinearBernoulli:
        return LinearBernoulli(noise=0.25, margin=float(0.25 / np.sqrt(self.weight + 1)))

    @staticmethod
    def _least_squares(design: Block) -> Floats:
        weights = design.weights
        products = weighted_gram(design.bits, weights) + 0.25 * np.eye(design.bits.columns)
        return np.linalg.solve(products, design.bits.sums(weights * design.y))[None]

    @staticmethod
    def _design(rows: Rows, rules: tuple[Rule, ...]) -> Block:
        return Block(rows.masks(rules), rows.block.y, rows.block.weight)

    def _refit(self, rules: tuple[Rule, ...], start: Floats, curvature: Floats, noise: float) -> _Sum:
        evaluate = partial(loss_and_score, self._design(self.rows, rules), self.likelihood)
        fitted = fit_weights(evaluate, start, curvature, noise, TOLERANCE)
        loss = fitted.loss
        if self.likelihood.noisy:
            noise = 2 * loss / self.weight + _LEAST_NOISE
            loss = 0.5 * self.weight * np.log(noise)
        return _Sum(rules, loss + fitted.penalty, weights=fitted.weights, noise=noise)

    def _screen(self, model: _Sum, scores: Floats, curvatures: Floats, ridge: float) -> list[Rule]:
        """List the rules that are worth an exact look: new ones, and old ones extended, swapped or shortened."""
        rules, rows = model.rules, self.rows
        self.steps += 1
        stale = sorted(range(1, len(rules)), key=lambda place: self.edited.get(rules[place], 0))
        parents = {rule: place for place, rule in enumerate(rules)}
        trials, shorter = [(0, 0, 0)], []
        for place in stale[:EDITS]:
            self.edited[rules[place]] = self.steps
            if len(rules[place]) < LONGEST:
                trials += [(place, 0, place), (place, place, 0)]
            for rule in shortened(rules[place]):
                parent = parents.setdefault(rule, len(parents))
                trials.append((parent, place, 0))
                if parent >= len(rules):
                    trials.append((parent, 0, 0))
                    shorter.append(rule)
        listed = list(parents)
        values = np.stack([scores.T, curvatures.T], axis=2).reshape(rows.block.rows, -1)
        tables = rows.bundles.sums(rows.masks(listed).words, values)
        gains, literals = np.zeros((len(trials), 6)), np.full((len(trials), 6), -1)
        extensions(tables, np.array(trials), model.weights, ridge, rows.pool.columns, gains, literals)
        found = dict.fromkeys(shorter)
        for (parent, removed, _), best in zip(trials, literals.tolist(), strict=True):
            for literal in best[: 6 if not (parent or removed) else 2]:
                if literal >= 0:
                    found[extended(listed[parent], literal)] = None
                    if not parent and not removed:
                        found[(literal ^ 1,)] = None
        return [rule for rule in found if parents.get(rule, len(rules)) >= len(rules)]
