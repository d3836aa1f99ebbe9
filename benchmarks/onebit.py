"""The one-bit theory, learners and solver, beside NumPy, CP-SAT and HiGHS. Everything runs on one thread."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_time, print_table, timed
from cubelearn import OneBitClassifier, onebit
from cubelearn.onebit.vertices import random_vertices


def run(shared: Path) -> None:
    with threadpool_limits(1):
        speeds()
        digits()
        solver()
        peers()


def speeds() -> None:
    rng, n = np.random.default_rng(0), 10**6
    packed = list(random_vertices(n, 1000, rng))
    plain = [example.signs()[0].astype(np.int8) for example in packed[:100]] * 10

    def ours() -> None:
        learner = onebit.HarmonicUpdate(n)
        for example in packed:
            learner.partial_fit(example)

    def in_numpy() -> None:
        weights, coins = np.ones(n, np.int8), np.empty(n, np.float32)
        for t, example in enumerate(plain, 1):
            np.copyto(weights, example, where=rng.random(dtype=np.float32, out=coins) < 1 / t)

    X, y = load_digits(return_X_y=True)
    classifier = OneBitClassifier(n_jobs=1).fit(X, y)
    weights = classifier.weights_.T.astype(np.float32, order="C")
    pairs = [("1,000 harmonic updates, n = 10⁶", best_time(ours), timed(in_numpy)[1])]
    for rows in (540, 20_000):
        codes = classifier.project(np.resize(X, (rows, 64)))
        floats = codes.signs().astype(np.float32)
        times = (best_time(call, 9) for call in (partial(classifier.predict, codes), partial(np.dot, floats, weights)))
        pairs.append((f"Predict {rows:,} × 4,096 × 10", *times))
    rows = [(name, 1000 * own, 1000 * peer, peer / own) for name, own, peer in pairs]
    slowest = max(best_time(partial(onebit.success_probability, n, m)) for m in (2, 30, 347, 1000))
    rows.append(("`success_probability`, n = 10⁶, slowest m", 1000 * slowest, "", ""))
    print_table("Speed", ("Job", "cubelearn, ms", "NumPy, ms", "Ratio"), rows)


def digits(splits: int = 10) -> None:
    X, y = load_digits(return_X_y=True)
    learners = {rule: OneBitClassifier(rule=rule, n_jobs=1) for rule in ("mistakes", "majority", "harmonic")}
    learners |= {"logistic regression": LogisticRegression(max_iter=300), "RBF SVM": SVC(C=10)}

    def scores(name: str) -> tuple[object, ...]:
        learner, accuracies, losses, size = learners[name], [], [], ""
        for seed in range(100, 100 + splits):
            train, test, known, answers = train_test_split(X / 16, y, test_size=0.3, random_state=seed)
            accuracies.append(100 * learner.fit(train, known).score(test, answers))
            if hasattr(learner, "predict_proba"):
                losses.append(log_loss(answers, learner.predict_proba(test)))
        if isinstance(learner, OneBitClassifier):
            with tempfile.TemporaryDirectory() as folder:
                learner.save(path := Path(folder, "model.json"))
                size = f"{path.stat().st_size:,}"
        return name, np.mean(accuracies), min(accuracies), np.mean(losses) if losses else "", size

    print_table("Digits", ("Learner", "Mean accuracy, %", "Worst", "Log loss", "File, bytes"), map(scores, learners))


def solver(
    cases: tuple[tuple[int, float, float, int], ...] = (
        (1001, 0.74, 10, 10),
        (1001, 0.75, 10, 20),
        (1000, 0.72, 10, 10),
        (10_001, 0.70, 30, 3),
    ),
) -> None:
    onebit.solve(random_vertices(101, 200, np.random.default_rng(0)), time_limit=6)  # Long enough to compile.
    print_table("Solver", _HEADER, (_tries(solve, *case) for case in cases))


def peers(loads: tuple[float, ...] = (0.3, 0.4, 0.5), tries: int = 1) -> None:
    rows = (_tries(method, 1001, load, 10, tries) for load in loads for method in (solve, cp_sat, highs))
    print_table("Solver beside peers", _HEADER, rows)


_HEADER = ("Solver", "n", "m/n", "Limit, s", "Solved", "Median s", "Longest s")


def _tries(method: Callable[..., np.ndarray | None], n: int, load: float, limit: float, tries: int) -> tuple:
    solved, times = 0, []
    for seed in range(tries):
        U = 2 * np.random.default_rng([n, seed]).integers(2, size=(round(load * n), n), dtype=np.int8) - 1
        weights, seconds = timed(partial(method, U, limit))
        solved += weights is not None and bool((np.einsum("ij,j->i", U, weights.astype(int)) >= 0).all())
        times.append(seconds)
    return method.__name__, f"{n:,}", load, limit, f"{solved} of {tries}", np.median(times), max(times)


def solve(U: np.ndarray, limit: float) -> np.ndarray:
    return onebit.solve(U, time_limit=limit, n_jobs=1).weights


def cp_sat(U: np.ndarray, limit: float) -> np.ndarray | None:
    """In local-search mode. Building the model does not count against its limit."""
    from ortools.sat.python import cp_model

    model, search = cp_model.CpModel(), cp_model.CpSolver()
    x = [model.new_bool_var("") for _ in range(U.shape[1])]
    for row, least in zip(U.tolist(), _least(U).tolist(), strict=True):
        model.add(cp_model.LinearExpr.weighted_sum(x, row) >= least)
    options = search.parameters
    options.max_time_in_seconds, options.num_workers, options.use_ls_only = limit, 1, True
    options.cp_model_presolve, options.symmetry_level = False, 0
    found = search.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return 2 * np.array([search.value(bit) for bit in x]) - 1 if found else None


def highs(U: np.ndarray, limit: float) -> np.ndarray | None:
    n, constraints = U.shape[1], LinearConstraint(U, _least(U))
    found = milp(
        np.zeros(n), integrality=np.ones(n), bounds=Bounds(0, 1), constraints=constraints, options={"time_limit": limit}
    )
    return None if found.x is None else 2 * np.rint(found.x) - 1


def _least(U: np.ndarray) -> np.ndarray:
    """With w = 2x − 1, ⟨w, u⟩ ≥ 0 says that ⟨x, u⟩ is at least this."""
    return (U.sum(axis=1, dtype=int) + 1) // 2
