"""The function that stands in for a black box, in the box's own units."""

from dataclasses import dataclass, replace

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.blackbox import integrals
from cubelearn.blackbox.posterior import Posterior
from cubelearn.blackbox.queries import Queries
from cubelearn.blackbox.strata import corrected
from cubelearn.models.spectrum import Spectrum
from cubelearn.models.terms import all_terms

MOST_TABULATED = 20
_MOST_PAIRED = 64  # Variables among which a wide surrogate's pair interactions are worked out.
_LEAST_SPARE = 64  # Fewer rows than this cannot tell their own sampling error.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Units:
    """The map from a black box's values to values of about unit variance."""

    centre: float
    spread: float

    @classmethod
    def of(cls, values: Floats) -> "Units":
        """Measure some values. Equal ones have no spread."""
        width = float(np.ptp(values))
        if not width:
            return cls(float(values[0]), 0.0)
        shares = (values - values[0]) / width
        return cls(float(values[0] + width * shares.mean()), float(width * shares.std()))

    def standard(self, values: Floats) -> Floats:
        """Convert values."""
        return (values - self.centre) / (self.spread or 1)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A sparse spectrum `peeled`, plus a process fitted to what it leaves of the first queries."""

    units: Units
    peeled: Spectrum
    posterior: Posterior
    caution: float = 1.0  # The factor on the process's standard errors.

    def errors(self, queries: Queries) -> Floats:
        """Give the standardised errors at queries that the process was not given."""
        return self._left(queries) - self.posterior.predict(queries.inputs)

    def validated(self, training: Queries, held_out: Queries) -> tuple["Surrogate", float]:
        """Score on queries that took no part in the fit, and then learn from them. Give the R² too.

        A prior that was fitted to the same few values is too sure of itself. So the standard errors are widened by
        the ratio of real to expected error on these queries, and by a margin that fades as queries grow.
        """
        errors = self.errors(held_out)
        total = np.sum((self.units.standard(held_out.values) - self.units.standard(training.values).mean()) ** 2)
        surprise = (np.sum(errors**2 / self.posterior.variance(held_out.inputs)) + 2) / (len(errors) + 2)
        caution = float(np.sqrt(max(surprise, 1))) * min(1.05 + 50 / len(training), 3)
        posterior = self.posterior
        if len(posterior.x) == len(training):
            posterior = posterior.extended(held_out.inputs, self._left(held_out))
        return replace(self, posterior=posterior, caution=caution), float(1 - errors @ errors / total if total else 1)

    def shapley(self, queries: Queries) -> tuple[Floats, Floats]:
        """Give the Shapley values and their standard errors. Queries beyond the process's own correct them."""
        mean = self.posterior.shapley_mean() + self.peeled.shapley()
        variance = self.caution**2 * self.posterior.shapley_variance()
        spare = queries[len(self.posterior.x) :]
        if len(spare) >= _LEAST_SPARE:
            shift, variance = corrected(variance, self.posterior.x, spare.inputs, self.errors(spare))
            mean += shift
        none, every = queries.ends()
        return self.units.spread * (mean - mean.mean()) + (every - none) / len(mean), self.units.spread * variance**0.5

    def spectrum(self, queries: Queries, shapley: Floats) -> Spectrum:
        """Give a spectrum that has these Shapley values: whole for few variables, and a summary for many."""
        n, posterior, values = queries.n, self.posterior, self.units.standard(queries.values)
        found = self.peeled + posterior.sparse
        if n <= MOST_TABULATED:
            table = found.to_values() + integrals.tabulate(posterior.prior, posterior.x, posterior.dual)
            table[queries.inputs @ (1 << np.arange(n))] = values
            found = Spectrum.from_values(table)
        else:
            chosen = np.sort(np.lexsort((-np.abs(shapley), -posterior.prior.reach))[:_MOST_PAIRED])
            pairs = integrals.pair_interactions(posterior.prior, posterior.x, posterior.dual, chosen)
            places = all_terms(len(chosen), 2)
            found += Spectrum.from_terms(n, chosen[places], pairs[tuple(places.T)] / 4)
        found = self.units.spread * found.truncate(threshold=_NEGLIGIBLE)
        found += Spectrum.from_terms(n, all_terms(n, 1), (found.shapley() - shapley) / 2)
        if n <= MOST_TABULATED:
            return found + (queries.ends()[0] - float(found.coefficients.sum()))
        return found + float(np.mean(queries.values - found(queries.inputs)))

    def _left(self, queries: Queries) -> Floats:
        return self.units.standard(queries.values) - self.peeled(queries.inputs)
