from datetime import date, time

import numpy as np
import pandas as pd
import pytest
from naive_encode import mixed_table

import cubelearn as cl

RNG = np.random.default_rng(0)


def column_of(values, most=16, weight=None):
    return cl.Binarizer(most).fit(np.asarray(values)[:, None], sample_weight=weight).encoding_.columns[0]


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 3, 4],
        [32, 64, 128, 1024],
        [-1, 1],
        [0.1, 0.2, 0.1 + 0.2, 0.4],
        np.float32([0.1, 0.2, 0.3]),
        [1e9, 1e9 + 1e-3, 1e9 + 1],
        [1e-12, 2e-12, 5e-12],
        [-1.7e308, -5e-324, 0, 5e-324, 1e308, 1.7e308],
        [1.0, np.nextafter(1.0, 2)],
    ],
)
def test_few_values_get_every_cut_and_decode_to_themselves(values):
    X = np.asarray(values)[:, None]
    binarizer = cl.Binarizer().fit(X)
    bits = binarizer.transform(X)
    assert np.array_equal(bits, np.tri(len(X), len(X) - 1, -1))
    assert np.array_equal(binarizer.inverse_transform(bits), X)


@pytest.mark.parametrize("rows", [500, 70_000])
def test_thresholds_are_short_and_near_quantiles(rows):
    values = RNG.normal(170, 10, rows)
    cuts = column_of(values).thresholds
    assert len(cuts) == 16
    assert all(round(cut * 2) == cut * 2 for cut in cuts)
    assert np.bincount(np.searchsorted(cuts, values)).max() < 2 * rows / 17


def test_a_long_tail_gets_cuts_of_its_own():
    values = RNG.lognormal(0, 1.5, 20_000)
    assert column_of(values).thresholds[-1] > np.quantile(values, 0.99)


def test_a_common_value_is_cut_off_and_leaves_the_other_cuts_to_the_rest():
    cuts = column_of(np.append(np.zeros(9000), RNG.uniform(100, 200, 1000))).thresholds
    assert cuts[0] == 0
    assert len(cuts) >= 12
    assert {39, 40} <= set(column_of(np.append(np.full(3000, 40), RNG.integers(1, 99, 3000))).thresholds)


@pytest.mark.parametrize("rows", [40, 3000])
def test_weights_choose_thresholds_as_repeated_rows_do(rows):
    values, weight = RNG.exponential(size=rows), RNG.integers(0, 5, rows)
    expected = column_of(np.repeat(values, weight))
    assert column_of(values, weight=weight) == expected
    assert column_of(values, weight=weight / weight.sum()) == expected


def test_narrow_floats_compare_as_they_print():
    X = np.arange(1, 10)[:, None] / 10
    binarizer = cl.Binarizer().fit(X)
    for rows in (X, np.tile(X, (50, 1))):
        assert np.array_equal(binarizer.transform(rows.astype(np.float32)), binarizer.transform(rows))


def test_infinities_lie_beyond_every_threshold():
    X = np.array([[-np.inf], [1], [2], [3], [np.inf]])
    assert cl.Binarizer().fit_transform(X).sum(axis=1).tolist() == [0, 0, 1, 2, 2]


def test_dates_that_stand_for_never_and_periods_are_dates_too():
    table = pd.DataFrame(
        {
            "until": [date(2024, 1, 5), date(9999, 12, 31), None],
            "month": pd.period_range("2020-01", periods=3, freq="M"),
        }
    )
    binarizer = cl.Binarizer().fit(table)
    assert binarizer.encoding_.names[1:] == ("until is missing", "month > 2020-01-01", "month > 2020-02-01")
    decoded = binarizer.inverse_transform(binarizer.transform(table))
    assert decoded["until"].tolist() == [pd.Timestamp("2024-01-05"), pd.Timestamp("9999-12-31"), pd.NaT]


def test_dates_and_times_get_readable_thresholds():
    days = pd.DataFrame({"day": pd.date_range("2015-03-07", "2022-10-20")})
    assert cl.Binarizer(1).fit(days).encoding_.names == ("day > 2019-01-01",)
    table = pd.DataFrame({"on": [date(2024, 2, 28), date(2024, 3, 5)], "at": [time(8, 40), time(9, 20)]})
    binarizer = cl.Binarizer().fit(table)
    assert binarizer.encoding_.names == ("on > 2024-03-01", "at > 09:00")
    assert binarizer.transform(pd.DataFrame({"on": ["2024-03-02"], "at": ["08:59"]})).tolist() == [[1, 0]]
    assert binarizer.inverse_transform([[0, 1]]).iloc[0].tolist() == [pd.Timestamp("2024-02-28"), time(9, 20)]


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e-3, 1e7, 1e40, 1e300])
def test_thresholds_are_short_at_any_scale(scale):
    cuts = column_of(RNG.uniform(1, 9, 500) * scale).thresholds
    assert len(cuts) == 16
    assert all(float(f"{cut:.3g}") == cut for cut in cuts)


def test_the_bits_of_a_cell_are_those_whose_cells_include_it():
    table = mixed_table(200).assign(changes=RNG.choice(["A1C", "A1G:C2T", "WT", "C2G"], 200))
    for column in cl.Binarizer().fit(table).encoding_.columns:
        for cell, pattern in enumerate(column.patterns):
            assert list(column.bits_of(cell)) == np.flatnonzero(pattern).tolist()
