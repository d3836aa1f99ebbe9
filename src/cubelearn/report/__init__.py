"""Plots and pages of models and explanations. Each plot returns its Matplotlib axes."""

from cubelearn.report.capacity import plot_capacity
from cubelearn.report.columns import plot_column
from cubelearn.report.effects import plot_effects
from cubelearn.report.explanation import plot_pairs, plot_shapley, plot_waterfall
from cubelearn.report.link import plot_link
from cubelearn.report.notebook import model_html
from cubelearn.report.page import write_report
from cubelearn.report.predictions import plot_predictions
from cubelearn.report.rules import plot_rules
from cubelearn.report.sites import plot_sites
from cubelearn.report.tree import plot_tree
from cubelearn.report.variance import plot_interactions, plot_variance

__all__ = [
    "model_html",
    "plot_capacity",
    "plot_column",
    "plot_effects",
    "plot_interactions",
    "plot_link",
    "plot_pairs",
    "plot_predictions",
    "plot_rules",
    "plot_shapley",
    "plot_sites",
    "plot_tree",
    "plot_variance",
    "plot_waterfall",
    "write_report",
]
