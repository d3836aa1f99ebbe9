"""The settings of the default learner."""

from dataclasses import dataclass

from cubelearn.bits import Block, Sample
from cubelearn.checks import seed_of, whole
from cubelearn.fitting.learner import Learner
from cubelearn.models.effects import EffectModel
from cubelearn.pursuit.learn import learn_spectrum
from cubelearn.tables import Encoding, Target


@dataclass(frozen=True, kw_only=True)
class SpectrumLearner(Learner):
    """Effects of columns and of their combinations."""

    max_degree: int | None = None
    max_terms: int | None = None
    link: str = "auto"

    def _learn(self, sample: Sample[Block], encoding: Encoding, target: Target) -> EffectModel:
        for name in ("max_degree", "max_terms"):
            if getattr(self, name) is not None:
                whole(name, getattr(self, name), 0)
        return learn_spectrum(
            sample,
            encoding,
            target,
            link=self.link,
            max_degree=self.max_degree,
            max_terms=self.max_terms,
            seed=seed_of(self.random_state),
            n_jobs=self.n_jobs,
        )
