"""Slow, plain oracles."""

import numpy as np


def cube(n):
    """All 2**n inputs. Bit j of the row number is variable j."""
    return (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1


def parity(X, term):
    return 1 - 2 * (X[:, list(term)].sum(axis=1) % 2)


def transform(values):
    """Every Fourier coefficient by its definition, as {term: coefficient}."""
    X = cube(len(values).bit_length() - 1)
    terms = [tuple(np.flatnonzero(row).tolist()) for row in X]
    return {term: float(np.mean(values * parity(X, term))) for term in terms}
