"""Shapley values and interactions from few queries, beside shapiq.

The peers' errors on the tabulated games come from peer-errors.csv. The parts that run shapiq itself need Python 3.12
and `pip install shapiq`, and are left out without it.
"""

import csv
import time
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

import cubelearn as cl
from benchmarks.measure import geometric_mean, print_table
from benchmarks.peers import missing, odd_shap
from cubelearn.models.expansion import Subcubes

SEEDS = range(3)
NETWORKS = ("resnet", "sentiment", "vit")


def run(shared: Path) -> None:
    tabulated_games(shared / "data" / "games")
    large_games()
    planted_spectrum()
    if missing("shapiq"):
        print(f"\n{missing('shapiq')}: OddSHAP and the exact computer are skipped.")
    else:
        exact_indices(shared / "data" / "games")


def tabulated_games(folder: Path) -> None:
    with (folder / "peer-errors.csv").open() as file:
        peers = list(csv.DictReader(file))
    for budget in (256, 1024):
        scores = {
            peer["game"]: _scores(np.load(folder / f"{peer['game']}.npy"), budget, peer)
            for peer in peers
            if int(peer["budget"]) == budget
        }
        networks = [row for game, row in scores.items() if game.startswith(NETWORKS)]
        rows = [[game, *row] for game, row in scores.items()]
        for name, group in (("all games", np.array(list(scores.values()))), ("networks", np.array(networks))):
            rows.append([name, *map(geometric_mean, group.T[:-1]), group[:, -1].mean()])
        header = ["Game", "Shapley error", "÷ RegressionMSR", "÷ best peer", "Pair error", "÷ ProxySHAP", "Coverage"]
        print_table(f"Tabulated games, {budget:,} queries", header, rows)


def large_games() -> None:
    def rows() -> Iterator[list[Any]]:
        games = list(_digit_games())
        for budget in (1000, 4000):
            for name, game in games:
                ours = [cl.explain(game, game.n, budget, random_state=seed) for seed in SEEDS]
                error = float(np.mean([_error(e.shapley, game.shapley()) for e in ours]))
                peer = np.nan if missing("shapiq") else _odd_shap_error(game, budget)
                yield [name, budget, error, peer, error / peer, _coverage(ours, game.shapley())]

    header = ["Model", "Queries", "Shapley error", "OddSHAP", "Ratio", "Coverage"]
    print_table("LightGBM on digits, 64 features", header, rows())


def planted_spectrum() -> None:
    def row(degrees: tuple[int, ...]) -> list[Any]:
        rng = np.random.default_rng(len(degrees))
        terms = {tuple(rng.choice(1000, rng.choice(degrees), replace=False)): rng.normal() for _ in range(100)}
        truth = cl.Spectrum.from_dict(1000, terms)
        found, seconds = _without_queries(truth, 1000, 20_000)
        return [degrees, found.spectrum.distance(truth) ** 2 / truth.energy_by_degree().sum(), seconds]

    header = ["Degrees", "Share of energy missed", "CPU seconds"]
    print_table("100 planted terms, 1,000 variables, 20,000 queries", header, map(row, [(1, 2, 3), (3,)]))


def exact_indices(folder: Path) -> None:
    from shapiq import ExactComputer

    values = np.load(folder / "bike_local12.npy")
    exact, spectrum = ExactComputer(game=_lookup(values), n_players=12), cl.Spectrum.from_values(values)

    def row(index: str, order: int) -> list[Any]:
        theirs, ours = exact(index, order), spectrum.interactions(index, order)
        sets = [players for size in range(1, order + 1) for players in combinations(range(12), size)]
        return [index, order, max(abs(theirs[s] - ours[s]) for s in sets) / max(abs(ours[s]) for s in sets)]

    cases = [(index, order) for index in ("k-SII", "STII", "FSII") for order in (1, 2, 4)]
    rows = (row(*case) for case in (*cases, ("SII", 3), ("BII", 3), ("Moebius", 12)))
    print_table("Against shapiq's exact computer", ["Index", "Order", "Largest relative difference"], rows)


def _scores(values: np.ndarray, budget: int, peer: dict[str, str]) -> list[float]:
    truth = cl.Spectrum.from_values(values)
    runs = [cl.explain(_lookup(values), truth.n, budget, random_state=seed) for seed in SEEDS]
    shapley = float(np.mean([_error(e.shapley, truth.shapley()) for e in runs]))
    pairs = float(np.mean([_error(_pairs(e.spectrum), _pairs(truth)) for e in runs]))
    best = min(float(error) for name, error in peer.items() if name.startswith("shapley"))
    ratios = [shapley / float(peer["shapley_RegressionMSR"]), shapley / best]
    return [shapley, *ratios, pairs, pairs / float(peer["ksii_ProxySHAP"]), _coverage(runs, truth.shapley())]


def _digit_games() -> Iterator[tuple[str, cl.Spectrum]]:
    """Yield boosted models as games: a feature is the row's when on, and the mean when off."""
    import lightgbm
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    options = {"max_depth": 4, "n_estimators": 200, "verbose": -1, "n_jobs": 1}
    regressor, classifier = lightgbm.LGBMRegressor(**options), lightgbm.LGBMClassifier(**options)
    for name, model in (("digit", regressor.fit(X, y)), ("log odds of odd", classifier.fit(X, y % 2))):
        trees = [tree["tree_structure"] for tree in model.booster_.dump_model()["tree_info"]]
        for row in (10, 11):
            leaves = [leaf for tree in trees for leaf in _leaves(tree, X[row], X.mean(axis=0), ())]
            game = Subcubes.of_sum(64, *zip(*leaves, strict=True)).to_spectrum()
            assert np.isclose(game(np.ones((1, 64), bool)), model.predict(X[[row]], raw_score=True))
            yield f"{name}, row {row}", game


def _leaves(node: dict[str, Any], row: np.ndarray, mean: np.ndarray, path: tuple[Any, ...]) -> Iterator[Any]:
    if "leaf_value" in node:
        yield path, node["leaf_value"]
        return
    column = node["split_feature"]
    off, on = (node["left_child" if cells[column] <= node["threshold"] else "right_child"] for cells in (mean, row))
    if off is on:
        yield from _leaves(on, row, mean, path)
    else:
        yield from _leaves(off, row, mean, (*path, (column, False)))
        yield from _leaves(on, row, mean, (*path, (column, True)))


def _odd_shap_error(game: cl.Spectrum, budget: int) -> float:
    return float(np.mean([_error(odd_shap(game, game.n, budget, seed), game.shapley()) for seed in SEEDS]))


def _without_queries(f: Callable[[np.ndarray], np.ndarray], n: int, budget: int) -> tuple[Any, float]:
    """Give an explanation, and the CPU seconds that it took outside `f`."""
    spent = []

    def clocked(x: np.ndarray) -> np.ndarray:
        start = time.process_time()
        values = f(x)
        spent.append(time.process_time() - start)
        return values

    start = time.process_time()
    return cl.explain(clocked, n, budget), time.process_time() - start - sum(spent)


def _lookup(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return lambda x: values[x @ (1 << np.arange(x.shape[1]))]


def _pairs(spectrum: cl.Spectrum) -> np.ndarray:
    found = spectrum.interactions("k-SII", 2)
    return np.array([found[pair] for pair in combinations(range(spectrum.n), 2)])


def _error(found: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sum((found - truth) ** 2) / np.sum(truth**2))


def _coverage(runs: list[Any], truth: np.ndarray) -> float:
    return float(np.mean([(low <= truth) & (truth <= high) for low, high in (e.interval() for e in runs)]))
