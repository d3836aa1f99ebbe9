"""The settings of the learners of lists, trees and rule sums."""

import time
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, ClassVar, Self

from cubelearn.bits import Block, Sample
from cubelearn.checks import check_time_limit, seed_of, whole
from cubelearn.fitting.learner import Learner
from cubelearn.models.rule_model import RuleModel
from cubelearn.rules.lists import learn_list
from cubelearn.rules.selection import Limits
from cubelearn.rules.sums import learn_sum
from cubelearn.rules.trees import learn_tree
from cubelearn.tables import Encoding, Target


@dataclass(frozen=True, kw_only=True)
class RuleLearner(Learner):
    """What the three share. A subclass gives its `_search`."""

    max_conditions: int | None = None
    time_limit: float | None = None
    max_thresholds: int = 32
    started: float | None = field(default=None, compare=False)
    _search: ClassVar[Any]

    @property
    def thresholds(self) -> int:
        return whole("max_thresholds", self.max_thresholds, 1, 255)

    def begun(self) -> Self:
        return replace(self, started=time.time())

    def _learn(self, sample: Sample[Block], encoding: Encoding, target: Target) -> RuleModel:
        cap, seconds = self.max_conditions, inf if self.time_limit is None else self.time_limit
        check_time_limit(seconds)
        limits = Limits(
            conditions=None if cap is None else whole("max_conditions", cap, 0, 100_000),
            deadline=(self.started or time.time()) + seconds,
            seed=seed_of(self.random_state),
            n_jobs=self.n_jobs,
        )
        return type(self)._search(sample, encoding, target, limits)


class ListLearner(RuleLearner):
    """If / else-if rules."""

    _search = learn_list


class TreeLearner(RuleLearner):
    """A tree."""

    _search = learn_tree


class SumLearner(RuleLearner):
    """Rules whose weights add up."""

    _search = learn_sum
