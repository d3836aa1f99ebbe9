"""The public tables and planted concepts, which lie outside the repository."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd


def table(shared: Path, kind: str, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Read the inputs and target of a "regression" or "classification" table."""
    found = sorted((shared / "data" / kind).glob(f"{name}.csv*"))
    if not found:
        raise SystemExit(f"There is no table {name} in {shared / 'data' / kind}. Name the right folder with --shared.")
    frame = pd.read_csv(found[0], keep_default_na=False, na_values=[""])
    return frame.drop(columns="y"), frame["y"]


def split_rows(rows: int, train: int, test: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the training and test rows of one seeded split."""
    order = np.random.default_rng(seed).permutation(rows)
    return order[:train], order[train : train + test]


def planted(shared: Path) -> SimpleNamespace:
    """Load the makers of concepts whose true probabilities are known."""
    return SimpleNamespace(**runpy.run_path(str(shared / "planted.py")))
