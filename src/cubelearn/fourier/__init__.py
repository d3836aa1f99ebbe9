"""Aiello and Mihail's learners of probabilistic lists and trees, their concept classes and their sample sizes."""

from cubelearn.fourier.concepts import (
    Mixture,
    draw,
    mean_error,
    random_list,
    random_mixture,
    random_read_once_tree,
    random_tree,
    random_weighted_dnf,
    sampler,
)
from cubelearn.fourier.dnf import learn_weighted_dnf
from cubelearn.fourier.lists import learn_decision_list
from cubelearn.fourier.low_degree import coefficients, learn_low_degree
from cubelearn.fourier.sizes import sample_size, tree_degree
from cubelearn.fourier.trees import learn_read_once_tree
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.tree import Tree

__all__ = [
    "Mixture",
    "RuleList",
    "RuleSum",
    "Tree",
    "coefficients",
    "draw",
    "learn_decision_list",
    "learn_low_degree",
    "learn_read_once_tree",
    "learn_weighted_dnf",
    "mean_error",
    "random_list",
    "random_mixture",
    "random_read_once_tree",
    "random_tree",
    "random_weighted_dnf",
    "sample_size",
    "sampler",
    "tree_degree",
]
