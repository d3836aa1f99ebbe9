"""Explain a function that can be queried: Shapley values and interactions with error bars, from few queries."""

from cubelearn.blackbox.explanation import Explanation
from cubelearn.blackbox.parts import explain_parts
from cubelearn.blackbox.queries import Queries
from cubelearn.blackbox.rows import explain_row
from cubelearn.blackbox.run import explain

__all__ = ["Explanation", "Queries", "explain", "explain_parts", "explain_row"]
