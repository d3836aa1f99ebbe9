"""Columns in, named bits out."""

from cubelearn.tables.columns import Column
from cubelearn.tables.conditions import Condition
from cubelearn.tables.encoding import Encoding
from cubelearn.tables.source import Part, Source
from cubelearn.tables.target import Target

__all__ = ["Column", "Condition", "Encoding", "Part", "Source", "Target"]
