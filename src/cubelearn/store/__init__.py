"""The model file: versioned JSON, checked against a schema."""

from cubelearn.store.file import read, write
from cubelearn.store.schema import Saved

__all__ = ["Saved", "read", "write"]
