"""From a path and its blend to the sum that a model stores."""

import numpy as np
from msgspec.structs import replace

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.models.basis import Basis
from cubelearn.models.centred import CentredSum
from cubelearn.models.links import Softmax
from cubelearn.models.terms import stack_terms, unique_terms
from cubelearn.pursuit.blend import Blend
from cubelearn.pursuit.clustering import Clustering
from cubelearn.pursuit.path import Path, Search
from cubelearn.pursuit.pool import Fit

# The smallest terms are left out until they add up to this part of the error that estimating the rest brings anyway.
_NEGLIGIBLE = 0.02
_LEAST_LEAN = 4.0
# Shares are measured on at most about so many rows.
_SHARE_ROWS = 250_000


def centred_sum(search: Search, path: Path, blend: Blend, clustering: Clustering | None) -> CentredSum:
    """Blend a path's fits, leave out what is negligible, and put the rest in the link's own units."""
    fits = [search.checked(fit) for fit, weight in zip(path, blend.mix, strict=True) if weight]
    weights = [weight for weight in blend.mix if weight]
    terms, places = unique_terms(stack_terms(*(fit.pool.terms for fit in fits)))
    parts = np.split(places, np.cumsum([len(fit.pool) for fit in fits])[:-1])
    coefficients, information = np.zeros((2, len(terms)))
    for fit, weight, rows in zip(fits, weights, parts, strict=True):
        coefficients[rows] += blend.gain * weight * fit.pool.coefficients
        information[rows] = np.maximum(information[rows], fit.pool.information)
    # One fit gives the uncertainty. A term that it lacks is as uncertain as it is large.
    place = np.count_nonzero(blend.mix[: blend.leader])
    leader, rows = fits[place], parts[place]
    missing = np.setdiff1d(np.arange(len(terms)), rows)
    root = np.zeros((len(terms), len(terms)))
    root[rows, : len(rows)] = leader.root
    biases = -coefficients
    biases[rows] += _unshrunk(leader)
    biases[0] = biases[missing] = 0
    root[missing, len(rows) + np.arange(missing.size)] = np.abs(coefficients[missing])
    if clustering:
        root *= clustering.widening(terms)[:, None]
    coefficients[0] += (1 - blend.gain) * leader.anchor
    energies = coefficients**2 * information * search.space.nudged(terms)
    order = np.argsort(energies[1:]) + 1
    kept = np.ones(len(terms), bool)
    kept[order[np.cumsum(energies[order]) <= _NEGLIGIBLE * min(leader.pool.shares.sum(), energies[1:].sum())]] = False
    if search.space.lean:  # The last round's candidates that did not bear out.
        kept[1:] &= energies[1:] > _LEAST_LEAN
    _, offset, scale = leader.likelihood.link()
    terms, coefficients = terms[kept], coefficients[kept]
    shares = _shares(search, Basis(terms, search.space.centres), coefficients)
    coefficients = scale * coefficients
    coefficients[0] += offset
    return CentredSum.of(terms, coefficients, shares, scale * biases[kept], scale * root[kept])


def matched_to_frequencies(
    sample: Sample[Block], sums: tuple[CentredSum, ...], centres: Floats
) -> tuple[CentredSum, ...]:
    """Move the constants of sums that were each fitted against the rest, until their softmax has the classes' means."""
    shifts = sample.sum(_class_shifts, sums, centres)
    return tuple(
        replace(part, coefficients=np.append(part.coefficients[0] + shift, part.coefficients[1:]))
        for part, shift in zip(sums, shifts, strict=True)
    )


def _class_shifts(block: Block, sums: tuple[CentredSum, ...], centres: Floats) -> Floats:
    eta = np.column_stack([Basis(part.terms, centres).sum(block.bits, part.coefficients) for part in sums])
    seen, shifts = np.bincount(block.y, block.weight, len(sums)), np.zeros(len(sums))
    for _ in range(20):  # A class that these rows lack stays where it is.
        shifts += np.log(np.where(seen > 0, seen / (block.weights @ Softmax().mean(eta + shifts)), 1))
    return shifts


def _unshrunk(fit: Fit) -> Floats:
    """Undo most of the prior's pull, but not along directions of which the data say nothing."""
    pull = fit.pool.coefficients - fit.expected
    coefficients = fit.pool.coefficients.copy()
    for _ in range(3):
        pull = fit.root @ (pull / fit.variances @ fit.root)
        coefficients += pull
    return coefficients


def _shares(search: Search, basis: Basis, coefficients: Floats) -> Floats:
    """Give each term's covariance with the whole sum, over the sum's variance."""
    varying = np.append(0.0, coefficients[1:])
    plain, weighted = (
        basis.products(sums) for sums in search.sample.thin(_SHARE_ROWS).sum(_moments, basis, basis.weights(varying))
    )
    covariances = varying * (weighted - plain * weighted[0] / plain[0])
    return covariances / (covariances.sum() or 1.0)


def _moments(block: Block, basis: Basis, weights: Floats) -> tuple[Floats, Floats]:
    conjunctions = basis.conjunctions(block.bits)
    return conjunctions.sums(block.weight), conjunctions.sums(block.weights * conjunctions.dot(weights))
