"""The steps of learning a black box: propose queries, learn from the answers, and fit the final surrogate."""

import numpy as np

from cubelearn.arrays import Bools, Floats
from cubelearn.blackbox import design
from cubelearn.blackbox.covariance import Covariance
from cubelearn.blackbox.evidence import tune
from cubelearn.blackbox.posterior import Posterior
from cubelearn.blackbox.queries import Queries
from cubelearn.blackbox.sampling import draw
from cubelearn.blackbox.standouts import LEAST_SCALE, Standouts, search
from cubelearn.blackbox.strata import Strata
from cubelearn.blackbox.surrogate import Surrogate, Units
from cubelearn.models.spectrum import Spectrum

# The costs of choosing queries and of the process are cubic, so each takes only the first so many.
MOST_CHOSEN = 1024
MOST_CONDITIONED = 4096
MOST_SEARCHED = 20480
_SPARSE = 0.7  # Terms that leave less of the variance than this are worth a longer search.


class Learner:
    """The posterior so far, while queries arrive. There is none until two values differ.

    With `pairing`, the first inputs come with their complements. That halves what they say of an additive function,
    which a small budget cannot afford.
    """

    def __init__(self, rng: np.random.Generator, pairing: bool) -> None:
        self._rng, self._pairing = rng, pairing
        self._posterior: Posterior | None = None

    def propose(self, queries: Queries, count: int) -> Bools:
        """Choose new inputs: one by one at first, and later at random from the sizes where f is least known."""
        if self._posterior is None and self._pairing:
            return design.paired(queries.inputs, count, self._rng)
        if self._posterior is None:
            return draw(queries.inputs, count, np.ones(queries.n + 1), self._rng)
        if len(queries) < MOST_CHOSEN:
            return design.informative(self._posterior, queries.inputs, count, self._rng)
        spread = design.spread_by_size(self._posterior, queries.inputs, self._rng)
        return draw(queries.inputs, count, design.shapley_shares(queries.n) * spread, self._rng)

    def learn(self, queries: Queries) -> None:
        """Refit the prior to the queries so far. Each stage starts from the last, so it needs fewer steps."""
        head, last = queries[:MOST_CHOSEN], self._posterior
        units = Units.of(head.values)
        if not units.spread or (last and len(last.x) == len(head)):
            return
        steps = 8 if not last else 4 if len(head) <= MOST_CHOSEN // 4 else 3 if len(head) <= MOST_CHOSEN // 2 else 1
        start = last.prior if last else Covariance.default(queries.n)
        self._posterior = tune(start, head.inputs, units.standard(head.values), steps)

    def fit(self, queries: Queries, fallback: Units) -> Surrogate:
        """Fit the surrogate to the queries that `learn` was last given. `fallback` serves if the first are equal."""
        head, core = slice(MOST_CHOSEN), slice(MOST_CONDITIONED)
        units = Units.of(queries.values[head]) if self._posterior else fallback
        x, y = queries.inputs, units.standard(queries.values)
        posterior = self._posterior or Posterior.of(Covariance.default(queries.n), x[head], y[head])
        base = posterior.prior
        posterior = posterior.searched(base, rounds=1)
        pool = posterior.standouts
        if LEAST_SCALE < pool.scale < _SPARSE:
            posterior = tune(base.scaled(pool.scale), x[head], y[head], 1, pool)
        if len(x) > MOST_CHOSEN:
            posterior = Posterior.of(posterior.prior, x[core], y[core], pool).searched(base, rounds=4)
        elif LEAST_SCALE < pool.scale < _SPARSE:
            posterior = posterior.searched(base, rounds=2)
        whole = Surrogate(units, Spectrum.from_dict(queries.n, {}), posterior)
        if len(x) < MOST_CONDITIONED + MOST_CHOSEN or posterior.standouts.scale <= LEAST_SCALE:
            return whole
        return self._peeled(whole, base, queries[:MOST_SEARCHED], y[:MOST_SEARCHED]) or whole

    def _peeled(self, rival: Surrogate, base: Covariance, queries: Queries, y: Floats) -> Surrogate | None:
        """Find terms from all rows, taken as independent. Give their surrogate if it predicts better than `rival`."""
        x, pool = queries.inputs, rival.posterior.standouts
        size, trial = x.sum(axis=1), slice(MOST_CONDITIONED, MOST_CONDITIONED + MOST_CHOSEN)
        spread = design.spread_by_size(rival.posterior, rival.posterior.x, self._rng)
        strata = Strata(size, np.maximum(spread, spread.max() / 30))
        start = Standouts.of(pool.terms, pool.variances, x, y, strata)
        found = search(start, base, x, strata, rounds=16)
        if found.scale >= np.mean((rival.errors(queries[trial]) / strata.spread[size[trial]]) ** 2):
            return None
        peeled = Spectrum(queries.n, found.terms, found.coefficients)
        x, left = x[:MOST_CHOSEN], (y - peeled(x))[:MOST_CHOSEN]
        posterior = tune(Covariance.default(queries.n).scaled(np.mean(left**2) + 1e-30), x, left, 8)
        return Surrogate(rival.units, peeled, posterior)
