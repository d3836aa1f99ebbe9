import math
from threading import Event

import numpy as np
import pytest
from naive_onebit import fewest_violations, random_signs

from cubelearn import InputError
from cubelearn.bits import unpack
from cubelearn.onebit import MajorityRule, directed_drift, pack, solve
from cubelearn.onebit.amp import _add_fields, _add_margins, reinforced_amp
from cubelearn.onebit.counters import counters_at, step_counters
from cubelearn.onebit.propagation import reinforced_propagation
from cubelearn.onebit.race import Race
from cubelearn.onebit.sbpi import sbpi
from cubelearn.onebit.system import System

# Searches that succeed end by themselves. This only stops a broken one.
PATIENCE = 120


def fewest(search):
    for violations, _ in search:
        if not violations:
            break
    return violations


@pytest.mark.parametrize("method", ["auto", "sbpi", "amp"])
@pytest.mark.parametrize("n", [63, 64, 65, 500, 501])
def test_random_systems_are_solved(method, n):
    U = random_signs(n, int(0.62 * n), n)
    solution = solve(U, method=method, time_limit=PATIENCE)
    assert solution.solved and set(solution.weights) == {-1, 1}
    assert solution.margins.tolist() == (U @ solution.weights).tolist()
    assert solution.margins.min() >= 0


def test_a_load_near_capacity_is_solved_alike_on_any_threads():
    U = random_signs(0, 440, 601)
    one, three = (solve(U, time_limit=PATIENCE, n_jobs=threads) for threads in (1, 3))
    assert one.violations == 0
    assert one.weights.tolist() == three.weights.tolist()


@pytest.mark.parametrize("margin", [-5, 2, 4.5, 7])
def test_labels_and_a_margin(margin):
    X, y = random_signs(0, 90, 201), random_signs(1, 90)
    solution = solve(X > 0, (y > 0).astype(int), margin=margin, time_limit=PATIENCE)
    assert (y * (X @ solution.weights)).min() >= margin


def test_a_margin_of_zero_counts_as_met():
    assert solve([[1, 1], [-1, -1]], time_limit=PATIENCE).margins.tolist() == [0, 0]


def test_correlated_rows_are_solved():
    rng = np.random.default_rng(0)
    X = np.where(rng.normal(size=(150, 12)) @ rng.normal(size=(12, 301)) > 0, 1, -1)
    y = np.sign(X @ random_signs(1, 301))
    assert System(pack(X), 150).correlated and not System(pack(random_signs(0, 150, 301)), 150).correlated
    assert (y * (X @ solve(X, y, time_limit=PATIENCE).weights)).min() >= 0


def test_expectation_propagation_finds_teachers_behind_sparse_rows_where_amp_does_not():
    rng = np.random.default_rng(0)
    tables = np.where(rng.random((6, 350, 101)) < 0.15, 1, -1)
    systems = [System(pack(X).labelled(np.sign(X @ random_signs(0, 101))), 50) for X in tables]
    solved = [
        sum(fewest(search(system, rng, 100)) == 0 for system in systems)
        for search in (reinforced_propagation, reinforced_amp)
    ]
    assert solved[0] >= 3 > solved[1]


def test_directed_drift_beats_majority_rule():
    U = random_signs(1, 38, 201)
    assert MajorityRule(201).partial_fit(U).violations(U) > 0
    assert (U @ directed_drift(U, time_limit=PATIENCE).weights).min() >= 0


def test_an_unsolvable_system_gives_true_violations_no_worse_than_majority():
    U = random_signs(0, 100, 31)
    for limit in (1e-9, 0.2):
        solution = solve(U, time_limit=limit)
        assert solution.unmet.tolist() == np.flatnonzero(U @ solution.weights < 0).tolist()
        assert 0 < solution.violations <= MajorityRule(31).partial_fit(U).violations(U)


def test_searches_reach_the_least_violations_of_a_small_system():
    U, rng = random_signs(0, 40, 11), np.random.default_rng(0)
    system = System(pack(U), 5)
    found = [fewest(sbpi(system, rng, 3000)), fewest(reinforced_amp(system, rng, 200, tolerance=0.1))]
    assert min(found) == fewest_violations(U)


def test_tolerance_gives_fewer_violations_past_capacity():
    system, rng = System(pack(random_signs(0, 600, 301)), 150), np.random.default_rng(0)
    assert fewest(reinforced_amp(system, rng, 300, tolerance=0.1)) < 0.8 * fewest(reinforced_amp(system, rng, 300))


def test_the_race_ends_while_a_search_is_stuck_and_passes_on_errors(monkeypatch):
    released, start = Event(), np.zeros(1, np.uint64)

    def stuck():
        released.wait(PATIENCE)
        yield 0, start + 1

    def broken():
        yield 1 // 0, start

    monkeypatch.setattr("cubelearn.onebit.race.time", type("Clock", (), {"monotonic": lambda: 0.0}))
    assert Race(iter([stuck()]), 5, start).run(0.05, threads=1).tolist() == [0]
    released.set()
    with pytest.raises(ZeroDivisionError):
        Race(iter([broken()]), 5, start).run(math.inf, threads=2)


@pytest.mark.parametrize("n", [1, 63, 64, 65])
def test_table_products_equal_matrix_products(n):
    U, rng = random_signs(n, 9, n), np.random.default_rng(0)
    strips = pack(U).words.T.copy()
    means, pulls = np.zeros(64 * len(strips)), rng.normal(size=9)
    means[:n] = rng.normal(size=n)
    margins, fields = np.zeros(9), np.zeros_like(means)
    _add_margins(strips, means, margins)
    _add_fields(strips, pulls, fields)
    assert margins == pytest.approx(U @ means[:n])
    assert fields[:n] == pytest.approx(pulls @ U)


def test_bit_plane_counters_saturate_like_clipped_integers():
    rng = np.random.default_rng(0)
    levels = rng.integers(-4, 4, 320)
    planes = counters_at(levels, 3)
    for up, moved in rng.integers(2**64, size=(100, 2, 5), dtype=np.uint64):
        step_counters(planes, up, moved.copy())
        levels = np.clip(levels + unpack(moved, 320) * np.where(unpack(up, 320), 1, -1), -4, 3)
        assert planes.tolist() == counters_at(levels, 3).tolist()
        assert unpack(planes[-1], 320).tolist() == (levels >= 0).tolist()


def test_no_rows_are_solved():
    assert solve(np.ones((0, 4))).solved


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [1]}, "2 examples"),
        ({"labels": [1, 2]}, "labels must be ±1"),
        ({"margin": 4}, "from -3 to 3"),
        ({"margin": math.nan}, "margin"),
        ({"time_limit": 0}, "positive"),
        ({"method": "simplex"}, "one of"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        solve([[1, 1, -1], [1, -1, 1]], **options)
