"""The one-bit classifier's accuracy, and the systems that the solver can meet, beside CP-SAT and HiGHS. One thread."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table, timed
from benchmarks.peers import cp_sat, highs
from cubelearn import OneBitClassifier, onebit
from cubelearn.onebit.vertices import random_vertices


def run(shared: Path) -> None:
    with threadpool_limits(1):
        digits()
        solver()
        peers()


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
