"""The settings of the one-bit classifier."""

from dataclasses import dataclass

from cubelearn.bits import Block, Sample
from cubelearn.checks import seed_of, whole
from cubelearn.errors import InputError
from cubelearn.fitting.learner import Learner
from cubelearn.onebit.classifier import learn_one_bit
from cubelearn.onebit.model import OneBitModel
from cubelearn.onebit.projection import MAX_BITS
from cubelearn.onebit.prototypes import RULES, Rule
from cubelearn.tables import Encoding, Target


@dataclass(frozen=True, kw_only=True)
class OneBitLearner(Learner):
    """One-bit weights on random projections."""

    n_bits: int = 4096
    rule: Rule = "mistakes"

    def _learn(self, sample: Sample[Block], encoding: Encoding, target: Target) -> OneBitModel:
        if not isinstance(self.rule, str) or self.rule not in RULES:
            raise InputError(f"rule must be one of {', '.join(RULES)}, not {self.rule!r}.")
        seed = seed_of(self.random_state)
        return learn_one_bit(sample, encoding, target, self.rule, whole("n_bits", self.n_bits, most=MAX_BITS), seed)
