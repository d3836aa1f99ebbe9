"""What a user of pandas and LightGBM runs in place of our commands: python script.py COMMAND MODEL [TABLE].

It stands alone, so that its start-up is that of a user's script.
"""

import sys

import lightgbm as lgb
import pandas as pd


def read(path):
    if path.endswith(".xlsx"):
        table = pd.read_excel(path, engine="calamine")
    else:
        table = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    return table.drop(columns="y"), table["y"]


def r2(model, X, y):
    return 1 - ((model.predict(X) - y) ** 2).mean() / y.var(ddof=0)


def fit(saved, path):
    X, y = read(path)
    cut = len(y) // 5
    train, stop = lgb.Dataset(X[cut:], y[cut:]), [lgb.early_stopping(20, verbose=False)]
    model = lgb.train({"verbose": -1}, train, 1000, [train.create_valid(X[:cut], y[:cut])], callbacks=stop)
    print(r2(model, X[:cut], y[:cut]))
    model.save_model(saved)


def predict(saved, path):
    pd.Series(lgb.Booster(model_file=saved).predict(read(path)[0])).to_csv(sys.stdout, index=False)


def score(saved, path):
    print(r2(lgb.Booster(model_file=saved), *read(path)))


def show(saved):
    model = lgb.Booster(model_file=saved)
    print(pd.Series(model.feature_importance("gain"), model.feature_name()).nlargest(15))


if __name__ == "__main__":
    {"fit": fit, "predict": predict, "score": score, "show": show}[sys.argv[1]](*sys.argv[2:])
