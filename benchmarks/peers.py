"""The rivals of the default learner, each set up as a careful user would. All run on one thread."""

import warnings
from math import comb

import lightgbm as lgb
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import PolynomialFeatures

_MOST_CELLS = 3e6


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


def boosted(X, y: np.ndarray):
    """LightGBM, with the number of rounds from 3-fold cross-validation."""
    leaves, least = (8, 2) if len(y) < 300 else (16, 5)
    settings = {"learning_rate": 0.07, "num_leaves": leaves, "min_data_in_leaf": least, "min_data_in_bin": 1}
    settings |= {"bagging_fraction": 0.8, "bagging_freq": 1, "feature_fraction": 0.8, "num_threads": 1, "verbose": -1}
    stop = [lgb.early_stopping(50, verbose=False)]
    rounds = len(lgb.cv(settings, lgb.Dataset(X, y), 2000, nfold=3, stratified=False, callbacks=stop)["valid l2-mean"])
    model = lgb.train(settings, lgb.Dataset(X, y), rounds)
    return lambda rows: model.predict(rows, num_threads=1)


def boosted_classes(X: np.ndarray, y: np.ndarray):
    """LightGBM at its defaults, for up to 1,000 rounds, stopped early on a tenth of the rows."""
    cut = len(y) // 10
    train = lgb.Dataset(X[cut:], y[cut:])
    settings = {"objective": "binary", "num_threads": 1, "verbose": -1}
    stop = [lgb.early_stopping(20, verbose=False)]
    model = lgb.train(settings, train, 1000, [train.create_valid(X[:cut], y[:cut])], callbacks=stop)
    return lambda rows: model.predict(rows, num_threads=1)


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
