"""Immutable values that predict and print."""
