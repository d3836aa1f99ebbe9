"""What a scientist reads off a fitted model: effects, references, aliases, shares and intervals."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from naive_suggest import grid

import cubelearn as cl
from cubelearn.models.links import Censored, Identity, Log

LEVELS = {"a": (0, 1), "b": (0, 1), "c": (0, 1), "m": ("p", "q", "r")}


def fit(X, y, link="identity", **rows):
    return cl.SpectrumRegressor(link=link, n_jobs=1).fit(X, y, **rows)


def effects(model, reference=None):
    return model.terms(reference).set_index("term")


def factorial(names, repeats=1):
    return pd.concat([grid(dict.fromkeys(names, (0, 1)))] * repeats, ignore_index=True)


def assert_found(table, truth, widest):
    """Each true effect is significant, in a narrow interval that, doubled to 4 standard errors, holds it."""
    for term, value in truth.items():
        row = table.loc[term]
        assert row.significant and abs(row.effect - value) <= row.high - row.low <= widest, (term, row)


def screen(seed):
    """300 runs of ten flags, of which four matter."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 2, (300, 10)), columns=list("ABCDEFGHIJ"))
    return rng, X, 3 * X.A + 2 * X.B - X.C + 2 * (X.A - 0.5) * (X.D - 0.5)


SCREENED = {"A": 3, "B": 2, "C": -1, "A × D": 2}


@pytest.fixture(scope="module")
def mixed():
    """Unbalanced flags and a category, with effects up to degree 3."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((600, 3)) < [0.3, 0.5, 0.75], columns=list("abc")).astype(int)
    X["m"] = rng.choice(LEVELS["m"], 600, p=[0.5, 0.3, 0.2])
    y = 2 * X.a - X.b + X.m.map({"p": 0, "q": 1, "r": 4}) + 2 * X.a * (X.m == "q") + 3 * X.a * X.b * X.c
    y = y + rng.normal(0, 0.2, 600)
    return X, y, fit(X, y)


def parts_of(term):
    return dict(part.split(" = ") if " = " in part else (part, 1) for part in term.split(" × "))


def contrast(model, term, background):
    """Difference the predictions over a term's columns. `background` weighs each column's levels."""
    table, parts = grid(LEVELS), parts_of(term)
    weights = np.ones(len(table))
    for name in LEVELS:
        shares = table[name].map(background[name]).fillna(0.0)
        if name in parts and name == "m":
            shares = np.where(table.m == parts[name], 1, -shares / (1 - background[name].get(parts[name], 0)))
        elif name in parts:
            shares = 2 * table[name] - 1
        weights *= shares
    return weights @ model.predict(table)


def test_an_effect_is_a_difference_of_predictions_averaged_over_the_other_columns(mixed):
    X, _, model = mixed
    background = {name: {0: 1 - mean, 1: mean} for name, mean in zip("abc", model.model_.design.centres, strict=False)}
    background["m"] = dict(zip("pqr", model.model_.design.centres[3:], strict=True))
    np.testing.assert_allclose([background[name][1] for name in "abc"], X[list("abc")].mean(), atol=2 / 600**0.5)
    table = effects(model)
    assert {"a × b × c", "a × m = q"} <= set(table.query("significant").index)
    # A level's share may be rounded to a half, by up to two standard errors, and the three then miss 1 by that.
    slack = 20 * abs(sum(background["m"].values()) - 1) + 1e-9
    np.testing.assert_allclose(table.effect, [contrast(model, term, background) for term in table.index], atol=slack)


@pytest.mark.parametrize("row", [(0, 0, 0, "p"), (1, 0, 1, "q"), (1, 1, 1, "r")])
def test_an_effect_from_a_reference_is_a_difference_of_predictions_there(mixed, row):
    model, reference = mixed[2], dict(zip(LEVELS, row, strict=True))
    table = effects(model, reference)
    background = {name: {value: 1.0} for name, value in reference.items()}
    assert f"m = {reference['m']}" not in table.index and len(table) >= 8
    np.testing.assert_allclose(table.effect, [contrast(model, term, background) for term in table.index], atol=1e-9)


def test_shares_sum_to_one_however_they_are_grouped(mixed):
    model = mixed[2]
    for table in (model.terms(), model.terms({"m": "r"}), *map(model.variance, ("degree", "column", "combination"))):
        assert table.share.sum() == pytest.approx(1)
    assert model.terms().share.is_monotonic_decreasing


def test_shares_of_a_balanced_design_are_those_of_an_analysis_of_variance():
    X = factorial("ABCD", 4)
    signs = 2 * X - 1
    model = fit(X, 3 * signs.A + 2 * signs.B + signs.A * signs.C + np.random.default_rng(0).normal(0, 0.01, 64))
    np.testing.assert_allclose(effects(model).share[["A", "B", "A × C"]], np.array([9, 4, 1]) / 14, atol=2e-3)
    np.testing.assert_allclose(model.variance("degree").share[:2], np.array([13, 1]) / 14, atol=2e-3)
    np.testing.assert_allclose(model.variance("column").share[:3], np.array([9.5, 4, 0.5]) / 14, atol=2e-3)


def test_one_hot_flags_read_as_their_category_does(mixed):
    X, y, model = mixed
    flags = effects(fit(pd.get_dummies(X, dtype=int), y), {"a": 0, "b": 0, "c": 0, "m_p": 1})
    levels = effects(model, {"a": 0, "b": 0, "c": 0, "m": "p"})
    assert_found(levels, {"m = q": 1, "m = r": 4, "a × m = q": 2, "a × b × c": 3}, widest=0.6)
    assert_found(flags, {"m_q": 1, "m_r": 4, "a × m_q": 2, "a × b × c": 3}, widest=0.6)


@pytest.mark.parametrize("repeats", [2, 3, 5])
def test_a_replicated_two_by_two_gives_the_textbook_effects(repeats):
    X = factorial("AB", repeats)
    y = 10 + 2 * X.A + X.B + 3 * X.A * X.B + np.random.default_rng(repeats).normal(0, 0.2, len(X))
    model = fit(X, y, "auto")
    assert isinstance(model.model_.link, Identity)
    assert_found(effects(model), {"A": 3.5, "B": 2.5, "A × B": 3}, widest=2)
    within = ((y - y.groupby([X.A, X.B]).transform("mean")) ** 2).sum() / (len(X) - 4)
    assert model.model_.ceiling == pytest.approx(1 - within / y.var())


def test_an_unreplicated_factorial_shows_a_lone_interaction():
    X = factorial("ABCD")
    y = 4 * (X.A - 0.5) * (X.C - 0.5) + np.random.default_rng(0).normal(0, 0.2, 16)
    assert_found(effects(fit(X, y, "auto")), {"A × C": 4}, widest=2)


@pytest.mark.parametrize("sign", [0, 1])
def test_a_half_fraction_reports_aliased_pairs_as_one(sign):
    X = factorial("ABC", 2)
    X["D"] = X.A ^ X.B ^ X.C ^ sign
    table = fit(X, 3 * X.A + 4 * (X.A - 0.5) * (X.B - 0.5) + np.random.default_rng(0).normal(0, 0.1, 16)).terms()
    single, pair = table.query("significant").itertuples()
    assert (single.term, single.aliased, pair.aliased) == ("A", False, True)
    leader, alias = pair.term.split(" | ")
    assert {leader, alias.strip("−()")} == {"A × B", "C × D"} and alias.startswith("−") == bool(sign)
    assert pair.effect == pytest.approx(-4 if sign and leader == "C × D" else 4, abs=0.4)


def test_a_quarter_fraction_names_the_pairs_behind_a_main_effect():
    X = factorial("ABC")
    X = X.assign(D=1 ^ X.A ^ X.B, E=1 ^ X.A ^ X.C)
    table = effects(fit(X, 3 * X.A - 2 * X.B + np.random.default_rng(0).normal(0, 0.1, 8)))
    assert_found(table, {"A | B × D | C × E": 3, "B | A × D": -2}, widest=1)


def test_twin_columns_share_one_whole_effect():
    rng, X, signal = screen(0)
    model = fit(X.assign(twin=X.B), signal + rng.normal(0, 0.3, 300))
    (row,) = model.terms().query("degree == 1 and aliased").itertuples()
    assert set(row.term.split(" | ")) == {"B", "twin"} and row.low - 0.07 < 2 < row.high + 0.07
    shares = model.variance("column").set_index("column").share
    assert shares["B"] == pytest.approx(shares["twin"])


def test_a_columns_opposite_is_marked_with_a_minus():
    rng, X, signal = screen(0)
    (row,) = (
        fit(X.assign(off=1 - X.B), signal + rng.normal(0, 0.3, 300))
        .terms()
        .query("aliased and significant")
        .itertuples()
    )
    assert row.effect == pytest.approx({"B | −(off)": 2, "off | −(B)": -2}[row.term], abs=0.15)


@pytest.mark.parametrize("wild", [[40, -40, 40, 40, -40, 40, -40, -40, 40], [1e4]])
def test_outliers_leave_the_effects_alone(wild):
    rng, X, signal = screen(0)
    y = signal + rng.normal(0, 0.3, 300) + np.pad(wild, (0, 300 - len(wild)))
    assert_found(effects(fit(X, y, "auto")), SCREENED, widest=0.5)


@pytest.mark.parametrize(
    ("assay", "link"), [(lambda y: y.clip(lower=2), Censored), (lambda y: y.clip(upper=3), Censored), (np.exp, Log)]
)
def test_effects_are_read_behind_a_floor_a_ceiling_or_a_log_scale(assay, link):
    rng, X, signal = screen(1)
    model = fit(X, assay(signal + rng.normal(0, 0.3, 300)), "auto")
    assert isinstance(model.model_.link, link)
    assert_found(effects(model), SCREENED, widest=1.2)


@pytest.mark.parametrize(("seed", "empty"), list(product(range(4), [0, 0.2])))
def test_stated_errors_sharpen_the_effects_and_invent_none(seed, empty):
    rng, X, signal = screen(seed)
    errors = np.where(rng.random(300) < 0.5, 0.1, 3)
    y = signal + errors * rng.normal(size=300)
    table = effects(fit(X, y, errors=np.where(rng.random(300) < empty, np.nan, errors)))
    # With equal weights, the interval of a single effect would be 0.96 wide.
    assert_found(table, SCREENED, widest=0.5)
    assert table.significant.sum() <= len(SCREENED) + 1


@pytest.mark.parametrize("seed", range(3))
def test_batches_do_not_pass_for_effects(seed):
    rng, X, _ = screen(seed)
    batches = np.repeat(np.arange(30), 10)
    X = X.iloc[batches].assign(K=rng.integers(0, 2, 300))
    y = rng.normal(0, 1, 30)[batches] + 2 * X.K + rng.normal(0, 0.3, 300)
    table = effects(fit(X, y, groups=batches))
    assert_found(table, {"K": 2}, widest=1.5)
    assert table.significant.sum() <= 2


def test_noise_has_no_significant_effects():
    counts = [fit(X, rng.normal(size=300), "auto").terms().significant.sum() for rng, X, _ in map(screen, range(5))]
    assert sum(counts) <= 1


def test_intervals_hold_about_what_they_claim():
    covered, inside, false = [], [], 0
    for rng, X, signal in map(screen, range(15)):
        y = signal + rng.normal(0, 1, 300)
        model = fit(X[:150], y[:150])
        table, (low, high) = effects(model), model.predict_interval(X[150:], 0.9).T
        covered += [table.low[term] <= value <= table.high[term] for term, value in SCREENED.items()]
        inside.append(y[150:].between(low, high).mean())
        false += table.drop(list(SCREENED)).significant.sum()
    # Of 60 intervals, 3 ± 1.7 should miss. A fit's coverage varies by about 0.035, so the mean's by 0.01.
    assert sum(covered) >= 52 and abs(np.mean(inside) - 0.9) < 0.03 and false <= 3


def test_a_sparse_target_stays_sparse_on_many_rows():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (30_000, 30))
    signal = X[:, 0] + (X[:, 1] ^ X[:, 2]) + (X[:, 3] ^ X[:, 4] ^ X[:, 5])
    model = fit(X, signal + rng.normal(0, 2, len(X)), "identity")
    # Least squares on the four true terms has this error times a chi-squared of 4 degrees, which is under 19.
    assert np.mean((model.predict(X) - signal) ** 2) < 19 * 2**2 / len(X)
