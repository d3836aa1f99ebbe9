"""How many rows each proof needs, and the thresholds that go with them.

A centred label times a parity lies in [-1/2, 1/2], so by Hoeffding an average of m of them is off by more than t
with probability at most 2·exp(-2·m·t²). Half of ε² is spent on the terms left out and half on those estimated.
"""

from decimal import Decimal
from math import ceil, comb, e, log, log2, sqrt
from typing import Literal, NamedTuple, TypeAlias, get_args

from cubelearn.checks import whole
from cubelearn.errors import InputError

ConceptClass: TypeAlias = Literal["low_degree", "tree", "decision_list", "read_once_tree", "weighted_dnf"]
DEFAULT_DELTA = 0.05


class Plan(NamedTuple):
    """A two-stage proof: `search` rows put every single and pair within `tolerance`, and `estimate` rows follow."""

    depth: int
    tolerance: float
    search: int
    estimate: int

    @property
    def rows(self) -> int:
        return self.search + self.estimate


def sample_size(
    concept_class: ConceptClass,
    n: int,
    epsilon: float,
    delta: float | None = None,
    *,
    degree: int | None = None,
    leaves: int | None = None,
) -> int:
    """Count the rows that make mean |p̂ - p| at most `epsilon` with probability at least 1 - `delta`.

    Args:
        concept_class: "low_degree" and "weighted_dnf" need `degree`, and "tree" needs `leaves`.
            "decision_list" and "read_once_tree" need neither.
        n: The number of variables.
        epsilon: The error allowed, between 0 and 1.
        delta: The chance of a larger error, 0.05 unless given.
        degree: The degree above which at most ε²/2 of energy lies, or the k of a k-DNF.
        leaves: The most leaves that the tree has.
    """
    n = whole("n", n)
    delta = _checked(epsilon, delta)
    match concept_class:
        case "low_degree":
            return _rows_to_estimate(term_count(n, _needed("degree", degree)), epsilon, delta)
        case "tree":
            return _rows_to_estimate(term_count(n, tree_degree(_needed("leaves", leaves), epsilon)), epsilon, delta)
        case "decision_list":
            return list_plan(n, epsilon, delta).rows
        case "read_once_tree":
            return read_once_plan(n, epsilon, delta).rows
        case "weighted_dnf":
            return _rows_for_least_squares(term_count(n, _needed("degree", degree)), epsilon, delta)
    raise InputError(f"Unknown concept class {concept_class!r}. Choose from {', '.join(get_args(ConceptClass))}.")


def tree_degree(leaves: int, epsilon: float) -> int:
    """Give the degree at which `learn_low_degree` learns any tree with this many leaves (Theorem 4.1)."""
    _check_share("epsilon", epsilon)
    return min(whole("leaves", leaves) - 1, max(0, ceil(log2(leaves / (4 * epsilon**2)))))


def term_count(n: int, degree: int) -> int:
    """Count the terms of at most this degree."""
    return sum(comb(n, size) for size in range(min(degree, n) + 1))


def list_plan(n: int, epsilon: float, delta: float | None) -> Plan:
    """Plan Algorithm 1. Variables that stage 1 may miss carry at most 1.25·2^-depth of energy."""
    delta = _checked(epsilon, delta)
    depth = ceil(log2(2.5 / epsilon**2))
    return _plan(n, depth, 2.0**-depth / 4, 2**depth, epsilon, delta)


def read_once_plan(n: int, epsilon: float, delta: float | None) -> Plan:
    """Plan Theorem 3.10. A node carries at most |a_v|/2 of energy, so those below ε²/n may be missed."""
    delta = _checked(epsilon, delta)
    light = epsilon**2 / n
    depth = ceil(log2(2 / light))
    return _plan(n, depth, light / (8 * depth), n * 2**depth, epsilon, delta)


def require_room(subject: str, terms: int, limit: int, size: int) -> None:
    """Refuse a job whose terms, of `size` bytes in all, are past its limit."""
    if terms > limit:
        count = f"{terms:,}" if terms < 10**15 else f"{Decimal(terms):.2e}"
        raise InputError(
            f"{subject} has {count} terms, which would take {Decimal(size) / 10**9:.3g} GB of memory; the limit is "
            f"{limit:,} terms. Lower the degree, or use SpectrumClassifier, which never lists them all."
        )


def _plan(n: int, depth: int, tolerance: float, terms: int, epsilon: float, delta: float) -> Plan:
    search = ceil(log(2 * n * (n + 1) / delta) / (2 * tolerance**2))
    return Plan(depth, tolerance, search, _rows_to_estimate(terms, epsilon, delta / 2))


def _rows_to_estimate(terms: int, epsilon: float, delta: float) -> int:
    # The product is in integers because `terms` can pass the largest float.
    numerator, denominator = ((log(2 * terms) - log(delta)) / epsilon**2).as_integer_ratio()
    return -(-terms * numerator // denominator)


def _rows_for_least_squares(terms: int, epsilon: float, delta: float) -> int:
    """Bound the error on the rows (projected noise), then its gap to fresh rows (VC dimension of half-spaces)."""
    risk = log(2 / delta)
    rows = float(terms)
    for _ in range(60):  # The map is increasing and concave, so it climbs to its fixed point.
        on_rows = (sqrt(terms) + sqrt(2 * risk)) / 2
        gap = sqrt(2 * terms * log(e * rows / terms)) + sqrt(risk / 2)
        rows = ((on_rows + gap) / epsilon) ** 2
    return ceil(rows)


def _needed(name: str, value: int | None) -> int:
    if value is None:
        raise InputError(f"The sample size of this concept class depends on {name}: give it.")
    return whole(name, value, 0)


def _checked(epsilon: float, delta: float | None) -> float:
    """Check both, and give delta or its default."""
    delta = DEFAULT_DELTA if delta is None else delta
    _check_share("epsilon", epsilon)
    _check_share("delta", delta)
    return delta


def _check_share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value}.")
