"""The search of a region too large to scan: a few walkers anneal, and then the best states are explored first."""

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits.hashing import mix
from cubelearn.suggest.shortlist import Shortlist
from cubelearn.suggest.slopes import Slopes

# Effort is counted in array cells and not in seconds, so that the result is the same on any machine.
_STEP_WORK = 400_000
_WALKERS = (8, 128)
_COOLING = 400
_EXPLORING = 60
_PATIENCE = 12
# Options that the model ignores can only tie, but some are needed where every better input has been seen.
_IDLE = 32


class Search:
    """Walkers on the options that matter. Here a state holds only their choices, and numbers them from 0."""

    def __init__(self, shortlist: Shortlist) -> None:
        self.shortlist, self.slopes, region = shortlist, Slopes(shortlist.goal.model), shortlist.region
        choices, moves = region.choices, region.moves
        patterns = choices.patterns[:, self.slopes.bits]
        matters = (patterns[moves] != patterns[region.start[choices.owners[moves]]]).sum(axis=1) > 0
        matters |= shortlist.familiar & np.isin(
            choices.owners[moves], choices.owners[shortlist.novelty.coverage.lonely]
        )
        moves = moves[matters | (np.cumsum(~matters) <= _IDLE + shortlist.wanted)]
        self.options = np.union1d(moves, region.start[choices.owners[moves]])
        free, self.firsts, self.owners = np.unique(choices.owners[self.options], return_index=True, return_inverse=True)
        self.start = np.searchsorted(self.options, region.start[free])
        self.patterns, self.tolls = patterns[self.options], region.tolls[self.options]
        self.setters = self.patterns.T
        self.held = patterns[np.delete(region.start, free)].sum(axis=0)[:, None]
        self.spare = region.spare
        work = self.slopes.work + self.options.size * (4 + len(shortlist.goal.model.sums))
        self.walkers = int(np.clip(_STEP_WORK // work, *_WALKERS))
        self.explorers = max(self.walkers, shortlist.wanted // 32)
        self.salts = mix(np.arange(self.options.size))

    def run(self) -> None:
        """Fill the shortlist."""
        self._explore(np.unique(np.vstack([self.start, self._anneal()]), axis=0))

    def _neighbours(self, states: Ints, fine: float) -> Floats:
        """Give, states by options, the merit after taking the option, less a `fine` for each pair that never met."""
        taken = np.zeros((self.options.size, len(states)))
        taken[states, np.arange(len(states))[:, None]] = 1
        sums, gradients = self.slopes.at(self.setters @ taken + self.held)
        flat = gradients.reshape(len(gradients), len(states) * sums.shape[1])
        values = (self.patterns @ flat).reshape(-1, *sums.shape).transpose(1, 0, 2)
        current = np.arange(len(states))[:, None], states[:, self.owners]
        merits = self.shortlist.goal.merits(sums[:, None] + values - values[current])
        merits -= self.shortlist.thrift * self._tolls_after(states)
        if self.shortlist.familiar:
            novelty, whole = self.shortlist.novelty, self.shortlist.region.states(self.options[states])
            strangers = novelty.strangers(whole, self.options)
            merits -= fine * (novelty.gaps(whole)[:, None] + strangers - strangers[current])
        return merits

    def _tolls_after(self, states: Ints) -> Ints:
        tolls = self.tolls[states]
        return tolls.sum(axis=1, keepdims=True) + self.tolls - tolls[:, self.owners]

    def _anneal(self) -> Ints:
        """Redraw a part of a few walkers' choices at a time. Over the limit, undo the changes that bring least."""
        walkers = max(2, self.walkers // 8)
        rng, rows = np.random.default_rng(0), np.arange(walkers)[:, None]
        states = np.tile(self.start, (walkers, 1))
        # The heat starts at about the size of one choice's effect, and the last steps are greedy.
        heat = 2.5 * self.shortlist.scale / np.sqrt(min(self.start.size, self.slopes.bits.size) or 1)
        for progress in np.linspace(0, 1, min(_COOLING, 10 * self.start.size)):
            merits = self._neighbours(states, self.shortlist.scale * 0.02 * 200**progress)
            merits -= heat * max(0.9 - progress, 0) * np.log(rng.standard_exponential(merits.shape))
            best = np.maximum.reduceat(merits, self.firsts, axis=1)
            places = np.where(merits == best[:, self.owners], np.arange(self.options.size), 0)
            drawn = np.maximum.reduceat(places, self.firsts, axis=1)
            states = np.where(rng.random(states.shape) < 0.55 - 0.4 * progress**4, drawn, states)
            worth = np.where(self.tolls[states] > 0, merits[rows, states] - merits[:, self.start], -np.inf)
            undone = np.argsort(-worth, axis=1)[:, self.spare :]
            kept = states[rows, undone]
            states[rows, undone] = np.where(self.tolls[kept] > 0, self.start[undone], kept)
        return states

    def _explore(self, states: Ints) -> None:
        """Step from the most promising states that wait, until no step has improved the shortlist for a while."""
        shortlist = self.shortlist
        shortlist.offer(self.options[states])
        known, idle = self._keys(states), 0
        waiting, promises = states[:0], np.empty(0)
        for _ in range(_EXPLORING + 2 * shortlist.wanted // self.explorers):
            found, hopes, keys = self._steps(states, known)
            known, before = np.append(known, keys), shortlist.merits
            shortlist.offer(self.options[found[hopes > shortlist.bar] if len(before) == shortlist.wanted else found])
            idle = idle + 1 if len(before) == shortlist.wanted and np.array_equal(before, shortlist.merits) else 0
            promises = np.append(promises, hopes)
            order = np.argsort(-promises, kind="stable")[: 8 * self.explorers + shortlist.wanted]
            states, waiting = np.split(np.concatenate([waiting, found])[order], [self.explorers])
            promises = promises[order[self.explorers :]]
            if idle >= _PATIENCE or not len(states):
                return

    def _steps(self, states: Ints, known: Words) -> tuple[Ints, Floats, Words]:
        """Give the best new states one move away, the merit that each promises, and their keys.

        At the limit a better input is two moves away, so undoing a change is credited with the best that could follow.
        """
        merits = self._neighbours(states, 4 * self.shortlist.scale)
        tolls, now = self._tolls_after(states), np.take_along_axis(merits, states[:, :1], axis=1)
        barred = tolls > self.spare
        credit = np.where(barred, merits - now, 0).max(axis=1, keepdims=True).clip(min=0)
        merits += credit * (tolls < self.spare)
        keys = self._keys(states)[:, None] + self.salts - self.salts[states][:, self.owners]
        count = 4 * self.explorers + min(self.shortlist.wanted, 8 * self.explorers)
        open_ = np.flatnonzero(~barred & (np.arange(self.options.size) != states[:, self.owners]))
        order = open_[np.argsort(-merits.ravel()[open_], kind="stable")[: 8 * count]]
        order = order[np.sort(np.unique(keys.ravel()[order], return_index=True)[1])]
        rows, options = np.divmod(order[~np.isin(keys.ravel()[order], known)][:count], self.options.size)
        found = states[rows]
        found[np.arange(len(rows)), self.owners[options]] = options
        return found, merits[rows, options], keys[rows, options]

    def _keys(self, states: Ints) -> Words:
        return self.salts[states].sum(axis=1, dtype=np.uint64)
