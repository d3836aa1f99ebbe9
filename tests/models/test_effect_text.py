import numpy as np
import pandas as pd
import pytest

import cubelearn as cl


@pytest.fixture(scope="module")
def hill():
    """The target rises with `dose` up to 60 and then falls by half as much, so that its steps partly cancel."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.integers(0, 91, 800), "long-hyphenated-flag": rng.integers(0, 2, 800)})
    y = 6 - np.abs(X["dose"] - 60) / 10 + X["long-hyphenated-flag"] + rng.normal(0, 0.3, 800)
    return cl.SpectrumRegressor(link="identity", max_degree=1, n_jobs=1).fit(X, y)


def test_a_columns_steps_fold_into_its_widest_swing(hill):
    table = hill.model_.tables()[0].folded()
    assert len(table) == 2
    name, ends = table.label(0).split(", from ")
    start, stop = map(float, ends.removeprefix("≤ ").split(" to "))
    assert name == "dose" and start < 10 and 55 <= stop <= 70
    curve = hill.predict(pd.DataFrame({"dose": [start, stop, *range(91)], "long-hyphenated-flag": 0}))
    assert table.effects[0] == pytest.approx(curve[1] - curve[0]) == pytest.approx(np.ptp(curve))
    assert table.shares.sum() == pytest.approx(1)
    # Two means of about 50 rows with noise 0.3 differ by ±0.12 at 95%.
    assert table.significant[0] and 0.06 < table.high[0] - table.effects[0] < 0.3


def test_terms_keeps_every_step(hill):
    assert hill.terms()["term"].str.startswith("dose > ").sum() > 5


def test_the_legend_explains_only_the_signs_that_appear(hill):
    text = str(hill.model_)
    assert "widest swing" in text
    assert not any(sign in text for sign in "×?|")


def test_pairs_share_out_all_interactions():
    X = np.random.default_rng(0).integers(0, 2, (400, 4))
    y = X[:, 0] + 2.0 * (X[:, 1] ^ X[:, 2] ^ X[:, 3])
    table = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(X, y).model_.tables()[0]
    pairs = table.totals("pair")
    assert sum(pairs.values()) == pytest.approx(1 - table.totals("degree")[1])
    # The parity has 1 of the variance of 1.25, and three pairs.
    assert [pairs["x1", "x2"], pairs["x1", "x3"], pairs["x2", "x3"]] == pytest.approx([0.8 / 3] * 3, abs=0.03)
