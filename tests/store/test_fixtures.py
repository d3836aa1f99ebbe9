"""Files written by every format version must keep opening, whole, with the same predictions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cubelearn as cl
from cubelearn import store
from cubelearn.store.schema import ESTIMATORS, VERSION

FIXTURES = Path(__file__).parent / "fixtures"


def models(pattern):
    return sorted(path for path in FIXTURES.glob(f"{pattern}/*.json") if path.stem != "expected")


@pytest.mark.parametrize("path", models("v*"), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_predicts_as_it_did(path):
    expected, estimator = json.loads(path.with_stem("expected").read_text()), cl.load(path)
    for method, outputs in expected["outputs"][path.stem].items():
        got = getattr(estimator, method)(pd.DataFrame(expected["table"]))
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, outputs, rtol=1e-9, atol=1e-12)
        else:
            assert got.tolist() == outputs
    assert estimator.scores_.rows > 0
    assert estimator.reading_.missing == ("n/k",)
    assert str(estimator.model_)


def test_the_current_version_has_a_file_of_every_estimator():
    assert {store.read(path).estimator for path in models(f"v{VERSION}")} == ESTIMATORS
