"""Explain a black box: check the request, spend the budget in stages, and read off the result."""

import os
from collections.abc import Iterable
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from cubelearn.bits.threads import serial_blas
from cubelearn.blackbox.explanation import Explanation
from cubelearn.blackbox.learner import MOST_CHOSEN, Learner
from cubelearn.blackbox.oracle import BlackBox, Oracle, progress_bar
from cubelearn.blackbox.queries import Queries
from cubelearn.blackbox.sampling import draw, fresh, keys_of
from cubelearn.blackbox.surrogate import Units
from cubelearn.checks import whole
from cubelearn.errors import InputError
from cubelearn.models.spectrum import Spectrum

MOST_VARIABLES = 2048
MOST_QUERIES = 1 << 22
_FIRST_STAGE = 40
_EARLIEST_STOP = 100
_GROWTH = 1.5

Resumable = Explanation | Queries | str | os.PathLike[str]


def explain(
    f: BlackBox,
    n: int,
    budget: int | None = None,
    *,
    random_state: int | np.random.Generator | None = 0,
    precision: float | None = None,
    resume: Resumable | None = None,
    names: Iterable[Any] | None = None,
    batch_size: int = 256,
    progress: bool | None = None,
) -> Explanation:
    """Estimate the Shapley values and interactions of a function of n bits from few queries.

    If `f` raises or is interrupted, the error carries the answered queries as `error.paid`, and a note on it names
    a temporary file that holds them. Either can be passed as `resume`.

    Args:
        f: Takes a boolean array of shape (k, n) and returns k finite numbers. It never gets an input twice.
        n: The number of variables, from 1 to 2,048.
        budget: The most inputs to query, counting resumed ones. The minimum is n + 2, or 2 for one variable, and
            from 2**n up the result is exact. The default is 1,024 or 8n, whichever is more, and 16 times that with
            a `precision`.
        random_state: A seed. The same seed repeats the run.
        precision: Stop once no Shapley value has a larger standard error than this, in the units of `f`.
        resume: An earlier `Explanation` of the same `f`, its `Queries`, or the path of a file of them.
        names: A name for each variable.
        batch_size: The most inputs in one call of `f`.
        progress: Whether to show a bar. By default it shows in a terminal or a notebook.
    """
    n = whole("n", _integral(n), 1, MOST_VARIABLES)
    labels = tuple(f"x{j}" for j in range(n)) if names is None else tuple(map(str, names))
    if len(labels) != n:
        raise InputError(f"Got {len(labels)} names for {n} variables.")
    if precision is not None and not (isinstance(precision, Real) and precision > 0):
        raise InputError(f"The precision is a standard error, so it must be above 0, not {precision!r}.")
    paid = _resumed(resume, n)
    total = _total(budget, n, len(paid), precision)
    batch_size, rng = whole("batch_size", _integral(batch_size)), np.random.default_rng(random_state)
    with progress_bar(progress, len(paid), total) as advance:
        oracle = Oracle(f, paid, batch_size, advance)
        with oracle.keeping():
            return _run(oracle, total, precision, labels, rng)


def _run(
    oracle: Oracle, total: int, precision: float | None, names: tuple[str, ...], rng: np.random.Generator
) -> Explanation:
    """Learn in stages of growing size. The last, or each one if a precision is wanted, ends with held-out queries."""
    n, resumed, learner = len(names), len(oracle.paid), Learner(rng, pairing=total >= 3 * len(names))
    oracle.ask(fresh(np.repeat([[False], [True]], n, axis=1), set(keys_of(oracle.paid.inputs))))
    everything = 1 << n
    if total == everything and (precision is None or total <= _EARLIEST_STOP):
        return _exact(oracle, names, rng)
    stages = _stages(total, n, resumed, precision is not None)
    for size in stages:
        end = total if size == stages[-1] else min(total, size + _held_out(size + _held_out(size)) + 1)
        if end == everything:
            break
        if (missing := size - len(oracle.paid)) > 0:
            with serial_blas():
                chosen = learner.propose(oracle.paid, missing)
            oracle.ask(chosen)
        with serial_blas():
            learner.learn(oracle.paid[:size])
        if size == stages[-1] or (precision and end >= max(_EARLIEST_STOP, n, len(oracle.paid))):
            oracle.ask(draw(oracle.paid.inputs, end - len(oracle.paid), np.ones(n + 1), rng))
            result = _estimated(learner, oracle.paid, size, names)
            if end == total or result.shapley_std.max() <= (precision or 0):
                return result
    return _exact(oracle, names, rng)


def _estimated(learner: Learner, paid: Queries, training: int, names: tuple[str, ...]) -> Explanation:
    with serial_blas():
        surrogate = learner.fit(paid[:training], Units.of(paid.values))
        surrogate, r2 = surrogate.validated(paid[:training], paid[training:])
        shapley, std = surrogate.shapley(paid)
    return Explanation(names, shapley, std, r2, paid, partial(surrogate.spectrum, paid, shapley))


def _exact(oracle: Oracle, names: tuple[str, ...], rng: np.random.Generator) -> Explanation:
    """Query all that is left. The order is random, so that an interrupted run is a fair sample to resume from."""
    n, places = len(names), 1 << np.arange(len(names))
    codes = rng.permutation(np.setdiff1d(np.arange(1 << n), oracle.paid.inputs @ places, assume_unique=True))
    oracle.ask(np.column_stack([codes & place > 0 for place in places]))
    paid = oracle.paid
    table = np.empty(1 << n)
    table[paid.inputs @ places] = paid.values
    shapley = Spectrum.from_values(table - table[0]).shapley()  # A large constant would cost precision.
    return Explanation(names, shapley, np.zeros(n), 1.0, paid, partial(Spectrum.from_values, table))


def _stages(total: int, n: int, resumed: int, cautious: bool) -> list[int]:
    """Give the numbers of queries after which the model is refitted."""
    last = total - _held_out(total)
    sizes = [min(last, MOST_CHOSEN)]
    costly = MOST_CHOSEN // 2 if n <= 32 else 0  # Stages larger than this double, to save time.
    while (smaller := int(sizes[0] / (2 if sizes[0] > costly else _GROWTH))) >= max(_FIRST_STAGE, n):
        sizes.insert(0, smaller)
    while cautious and sizes[-1] * _GROWTH < last:
        sizes.append(int(sizes[-1] * _GROWTH))
    # What was resumed is learnt before more is chosen, and first scored in case it is precise enough already.
    joins = [size for size in ((resumed - _held_out(resumed)) * cautious, resumed) if _FIRST_STAGE <= size < last]
    return sorted({*sizes, *joins, last})


def _held_out(count: int) -> int:
    return min(max(count // 16, 2), 128)


def _total(budget: int | None, n: int, paid: int, precision: float | None) -> int:
    """Give the number of queries that the run may end with."""
    if budget is None:
        budget = max(paid, max(1024, 8 * n) * (16 if precision else 1))
    asked, least = _integral(budget), min(1 << n, n + 2)
    budget = whole("budget", min(int(asked), 1 << n) if isinstance(asked, Integral) else asked, 1, MOST_QUERIES)
    if budget < least:
        raise InputError(f"A budget of {budget} is below the minimum of {least} queries for {n} variables.")
    if budget < paid:
        raise InputError(f"A budget of {budget} is below the {paid} queries being resumed, which count toward it.")
    return budget


def _resumed(resume: Resumable | None, n: int) -> Queries:
    paid = Queries.none(n) if resume is None else getattr(resume, "paid", resume)
    if isinstance(paid, str | os.PathLike):
        paid = Queries.load(paid)
    if not isinstance(paid, Queries):
        raise InputError(f"Cannot resume from a {type(resume).__name__}: pass an Explanation, Queries or a path.")
    if paid.n != n:
        raise InputError(f"The queries to resume have {paid.n} variables, but n is {n}.")
    return paid


def _integral(value: Any) -> Any:
    """Read a count written as a float, such as 1e4, as an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
