"""Estimators whose models a person can read: lists, trees and sums of rules."""

import time
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from cubelearn.bits import Block, Sample
from cubelearn.errors import InputError
from cubelearn.estimators.base import TableClassifier, TableEstimator, TableRegressor
from cubelearn.models.rule_model import RuleModel
from cubelearn.rules.lists import learn_list
from cubelearn.rules.selection import Limits
from cubelearn.rules.sums import learn_sum
from cubelearn.rules.trees import learn_tree
from cubelearn.tables import Encoding, Target


class RuleEstimator(TableEstimator):
    _learner: ClassVar[Callable[[Sample[Block], Encoding, Target, Limits], RuleModel]]

    def __init__(self, max_conditions=None, *, time_limit=None, max_thresholds=32, random_state=0, n_jobs=None):
        self.max_conditions = max_conditions
        self.time_limit = time_limit
        self.max_thresholds = max_thresholds
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _thresholds(self) -> int:
        return self.max_thresholds

    @property
    def n_conditions_(self) -> int:
        return self.model_.n_conditions

    def _learn(self, sample, encoding, target):
        limits = Limits(conditions=self.max_conditions, seed=self.random_state, n_jobs=self.n_jobs, deadline=time.time() + (self.time_limit or 1e9))
        return type(self)._learner(sample, encoding, target, limits)


class RuleListClassifier(RuleEstimator, TableClassifier):
    _learner = learn_list


class TreeClassifier(RuleEstimator, TableClassifier):
    _learner = learn_tree


class TreeRegressor(RuleEstimator, TableRegressor):
    _learner = learn_tree


class RuleSumClassifier(RuleEstimator, TableClassifier):
    _learner = learn_sum


class RuleSumRegressor(RuleEstimator, TableRegressor):
    _learner = learn_sum
