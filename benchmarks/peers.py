"""Our rivals, each set up as a careful user would. All run on one thread."""

import warnings
from functools import partial
from importlib.util import find_spec
from math import comb

import lightgbm as lgb
import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp, minimize
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LassoCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

_MOST_CELLS = 3e6
QUIET_AND_SERIAL = {"num_threads": 1, "verbose": -1}


def missing(package: str) -> str:
    """Say that an optional peer is left out, or give nothing if it is there."""
    return "" if find_spec(package) else f"{package} is not installed"


def one_hot(X: pd.DataFrame) -> np.ndarray:
    """Give numbers scaled to [0, 1], and a 0/1 column for each level of text."""
    table = pd.get_dummies(X).to_numpy(float)
    return (table - table.min(axis=0)) / np.maximum(np.ptp(table, axis=0), 1e-12)


def lasso(X: np.ndarray, y: np.ndarray):
    """Cross-validated lasso on all ±1 products to degree 3, or 2 where those are too many."""
    products = PolynomialFeatures(3 if len(X) * comb(X.shape[1], 3) <= _MOST_CELLS else 2, interaction_only=True)
    design = products.fit_transform(2 * X - 1)
    # Equal products only slow the solver down. The first of each is of the lowest degree.
    distinct = np.unique(np.abs(np.cos(np.arange(len(X))) @ design).round(9), return_index=True)[1]
    with warnings.catch_warnings(action="ignore"):
        model = LassoCV(alphas=30, cv=3, selection="random", random_state=0).fit(design[:, distinct], y)
    return lambda rows: model.predict(products.transform(2 * rows - 1)[:, distinct])


def cross_validated(X, y: np.ndarray, rounds: int = 2000, **settings) -> lgb.Booster:
    """LightGBM, with the number of rounds from 3-fold cross-validation."""
    settings, train = _settings(y) | settings, lgb.Dataset(X, y)
    stop = [lgb.early_stopping(50, verbose=False)]
    losses, *_ = lgb.cv(settings, train, rounds, nfold=3, stratified=y.dtype.kind != "f", callbacks=stop).values()
    return lgb.train(settings, train, len(losses))


def early_stopped(X, y: np.ndarray, parts: int = 10, patience: int = 20, callbacks=(), **settings) -> lgb.Booster:
    """LightGBM for up to 1,000 rounds, stopped early on one of `parts` parts of the rows."""
    cut = len(y) // parts
    train, stop = lgb.Dataset(X[cut:], y[cut:]), [lgb.early_stopping(patience, verbose=False), *callbacks]
    return lgb.train(_settings(y) | settings, train, 1000, [train.create_valid(X[:cut], y[:cut])], callbacks=stop)


def _settings(y: np.ndarray) -> dict:
    """Floats are numbers to predict, and anything else is class codes."""
    if y.dtype.kind == "f":
        return QUIET_AND_SERIAL
    classes = int(y.max()) + 1
    return QUIET_AND_SERIAL | (
        {"objective": "multiclass", "num_class": classes} if classes > 2 else {"objective": "binary"}
    )


def for_small_tables(X, y: np.ndarray) -> lgb.Booster:
    """Cross-validated LightGBM, with small trees on samples of the rows and columns."""
    leaves, least = (8, 2) if len(y) < 300 else (16, 5)
    sizes = {"num_leaves": leaves, "min_data_in_leaf": least, "min_data_in_bin": 1}
    return cross_validated(
        X, y, learning_rate=0.07, bagging_fraction=0.8, bagging_freq=1, feature_fraction=0.8, **sizes
    )


def boosted(X, y: np.ndarray):
    """LightGBM for the regression tables."""
    return partial(for_small_tables(X, y.astype(float)).predict, num_threads=1)


def boosted_classes(X, y: np.ndarray):
    """LightGBM for the planted concepts. It gives the probability of the second class."""
    return partial(early_stopped(X, y).predict, num_threads=1)


def lightgbm(X, y: np.ndarray, folds: bool = False):
    """LightGBM for the classification tables, with its rounds from a fifth of the rows or from three folds."""
    model = cross_validated(X, y, 1000, learning_rate=0.05) if folds else early_stopped(X, y, 5, 50, learning_rate=0.05)
    return lambda rows: by_class(model.predict(rows, num_threads=1))


def by_class(chances: np.ndarray) -> np.ndarray:
    """Give a column for each class, where two classes have only the second's."""
    return np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances


def cart(X, y: np.ndarray, leaves: int | None = 16, **settings):
    """A regression tree for floats, or else an entropy tree with Laplace-smoothed leaves."""
    tree = _tree(y).set_params(max_leaf_nodes=leaves, **settings).fit(X, y)
    if y.dtype.kind == "f":
        return tree.predict
    counts = tree.tree_.value[:, 0] * tree.tree_.weighted_n_node_samples[:, None] + 1
    chances = counts / counts.sum(axis=1, keepdims=True)
    return lambda rows: chances[tree.apply(rows)]


def sized_cart(X, y: np.ndarray):
    """CART with its number of leaves from 3-fold cross-validation: 16 are too many for a small table."""
    search = GridSearchCV(_tree(y), {"max_leaf_nodes": [2, 4, 8, 16]}, cv=3, refit=False).fit(X, y)
    return cart(X, y, search.best_params_["max_leaf_nodes"])


def _tree(y: np.ndarray):
    if y.dtype.kind == "f":
        return DecisionTreeRegressor(random_state=0)
    return DecisionTreeClassifier(criterion="entropy", random_state=0)


def log_process(X: np.ndarray, y: np.ndarray):
    """A Gaussian process on log y, with one length scale for each column."""
    kernel = ConstantKernel() * RBF(np.full(X.shape[1], 3.0), (0.1, 1e4)) + WhiteKernel(0.01, (1e-8, 1))
    with warnings.catch_warnings(action="ignore"):
        model = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, np.log(y))
    return lambda rows: np.exp(model.predict(rows))


def sigmoid(X: np.ndarray, y: np.ndarray):
    """A sigmoid over an additive ridge, with the penalty from 3-fold cross-validation."""
    least, span = y.min(), np.ptp(y)
    target = (y - least) / span

    def curve(p, rows):
        return p[0] + p[1] * expit(p[2] + rows @ p[3:])

    def fitted(rows, values, penalty):
        def objective(p):
            height = expit(p[2] + rows @ p[3:])
            error = p[0] + p[1] * height - values
            inner = error * p[1] * height * (1 - height)
            slope = [error.sum(), error @ height, inner.sum(), *(inner @ rows + penalty * p[3:])]
            return 0.5 * (error @ error + penalty * p[3:] @ p[3:]), np.array(slope)

        return minimize(objective, np.r_[0, 1, np.zeros(X.shape[1] + 1)], jac=True, method="L-BFGS-B").x

    def validated(penalty):
        folds = KFold(3).split(X)
        return sum(np.sum((curve(fitted(X[a], target[a], penalty), X[b]) - target[b]) ** 2) for a, b in folds)

    best = fitted(X, target, min(np.logspace(-4, 0, 5), key=validated))
    return lambda rows: least + span * curve(best, rows)


def cp_sat(U: np.ndarray, limit: float) -> np.ndarray | None:
    """Seek ±1 weights with no negative margin, by CP-SAT's local search. The limit leaves out building the model."""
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
    """The same, by HiGHS."""
    n, constraints = U.shape[1], LinearConstraint(U, _least(U))
    found = milp(
        np.zeros(n), integrality=np.ones(n), bounds=Bounds(0, 1), constraints=constraints, options={"time_limit": limit}
    )
    return None if found.x is None else 2 * np.rint(found.x) - 1


def _least(U: np.ndarray) -> np.ndarray:
    """With w = 2x − 1, ⟨w, u⟩ ≥ 0 says that ⟨x, u⟩ is at least this."""
    return (U.sum(axis=1, dtype=int) + 1) // 2


def odd_shap(f, n: int, budget: int, seed: int = 0) -> np.ndarray:
    """Shapley values by shapiq's OddSHAP."""
    from shapiq.approximator import OddSHAP

    found = OddSHAP(n=n, random_state=seed).approximate(budget, f)
    return np.array([found[(j,)] for j in range(n)])
