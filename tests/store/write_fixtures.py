"""Write a model file of each kind, with its predictions, for the current format version.

Run it once for each new version: python tests/store/write_fixtures.py. A released version's files never change.
"""

import json
import sys
from datetime import time
from pathlib import Path

import numpy as np

import cubelearn as cl
from cubelearn.estimators.holdout import fit_scored
from cubelearn.store.schema import ESTIMATORS, VERSION
from cubelearn.tables.files import Reading
from cubelearn.tables.ingest import survey

sys.path.insert(0, str(Path(__file__).parents[1]))
from naive_encode import mixed_table, mixed_target

SMALL = {
    "OneBitClassifier": {"n_bits": 256},
    "SpectrumClassifier": {"max_terms": 12},
    "SpectrumRegressor": {"max_terms": 12},
}


def every_kind_of_column(rows, seed):
    rng = np.random.default_rng(seed)
    return mixed_table(rows, seed).assign(
        hour=[time(hour) for hour in rng.integers(8, 12, rows)],
        changes=rng.choice(["WT", "A1C", "A1D:G2T", "G2T"], rows),
        lab="north",
    )


def cases(cost):
    for name in sorted(ESTIMATORS):
        if name.endswith("Regressor"):
            yield name, name, cost
        else:
            yield f"{name}-2", name, np.where(cost > 0.5, "dear", "cheap")
            yield f"{name}-3", name, np.digitize(cost, [0.5, 1.5])
    yield "SpectrumRegressor-log", "SpectrumRegressor", np.exp(2 * cost)
    yield "SpectrumRegressor-floor", "SpectrumRegressor", np.maximum(cost, 0.8)


def main():
    folder = Path(__file__).parent / "fixtures" / f"v{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    table, new = every_kind_of_column(400, 0), every_kind_of_column(12, 1)
    new = new.assign(day=new["day"].astype(str), hour=new["hour"].astype(str)).astype(object)
    new.loc[0], new.loc[1, ["job", "smoker", "changes"]] = None, ["pilot", "maybe", "A1W"]
    outputs = {}
    for case, name, y in cases(mixed_target(table) + (table["changes"] == "A1C")):
        estimator = getattr(cl, name)(n_jobs=1, **SMALL.get(name, {}))
        fit_scored(estimator, survey(table, y))
        estimator.reading_ = Reading(";", missing=("n/k",))
        estimator.save(folder / f"{case}.json")
        outputs[case] = {
            method: getattr(estimator, method)(new).tolist()
            for method in ("predict", "predict_proba")
            if hasattr(estimator, method)
        }
    expected = {"table": new.where(new.notna(), None).to_dict("list"), "outputs": outputs}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
