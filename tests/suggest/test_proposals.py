from itertools import combinations

import msgspec
import numpy as np
import pandas as pd
import pytest
from naive_suggest import best, grid, rows_of, strange_pairs, unseen

import cubelearn as cl
from cubelearn.suggest import proposals

LEVELS = {
    "a": [0, 1],
    "b": ["no", "yes"],
    "c": [0, 1],
    "site": ["east", "north", "south", "west"],
    "dose": [0.5, 1.0, 2.0, 4.0, 8.0],
    "mode": ["fast", "safe", "small"],
    "d": [0, 1],
}
GRID = grid(LEVELS)
ORIGIN = {"a": 0, "b": "yes", "c": 1, "site": "north", "dose": 1.0, "mode": "safe", "d": 0}


def signal(X):
    return (
        2.0 * X.a * (X.b == "yes")
        - X.c
        + X.site.map({"east": 1.0, "north": 0.0, "south": -0.7, "west": 0.4}) * (1 + X.d)
        + 0.4 * np.log2(X.dose)
        + 0.6 * (X["mode"] == "fast")
    )


@pytest.fixture(scope="module")
def training():
    """No row has `fast` at the west site, or the highest dose without `a`."""
    X = GRID.query("not (mode == 'fast' and site == 'west') and not (dose == 8 and a == 0)").sample(300, random_state=0)
    return X, signal(X) + np.random.default_rng(0).normal(0, 0.2, len(X))


@pytest.fixture(scope="module")
def fitted(training):
    return cl.SpectrumRegressor(link="identity", n_jobs=1).fit(*training)


@pytest.fixture(params=["scan", "search"])
def route(request, monkeypatch):
    if request.param == "search":
        monkeypatch.setattr(proposals, "can_scan", lambda shortlist: False)
    return request.param


def distances(table, reference):
    return (table[list(reference)] != pd.Series(reference)).sum(axis=1)


@pytest.mark.parametrize("lowest", [False, True])
@pytest.mark.parametrize("limit", [None, 1, 2, 3])
@pytest.mark.parametrize("frozen", [{}, {"site": ..., "a": ...}, {"mode": "small", "c": ...}])
def test_suggestions_are_the_best_unseen_inputs(fitted, training, route, lowest, limit, frozen):
    found = fitted.suggest(12, lowest=lowest, reference=ORIGIN, max_changes=limit, frozen=frozen)
    allowed = unseen(GRID, training[0])
    for name, value in frozen.items():
        allowed = allowed[allowed[name] == (ORIGIN[name] if value is ... else value)]
    allowed = allowed[distances(allowed, ORIGIN) <= (limit or 7)]
    assert len(set(rows_of(found, LEVELS)) & set(rows_of(allowed))) == len(found) == min(12, len(allowed))
    np.testing.assert_allclose(found.prediction, best(fitted.predict(allowed), 12, lowest), atol=1e-7)
    assert found.changes.tolist() == distances(found, ORIGIN).tolist()
    assert found.attrs["max_changes"] == limit
    assert found.attrs["exact"] == (route == "scan")


def test_the_table_can_be_predicted_as_it_is(fitted):
    found = fitted.suggest(5, level=0.8)
    assert list(found) == [*LEVELS, "prediction", "low", "high", "changes", "changed", "caution"]
    np.testing.assert_allclose(found.prediction, fitted.predict(found))
    np.testing.assert_allclose(found[["low", "high"]], fitted.predict_interval(found, 0.8))


def test_cautions_are_on_exactly_the_inputs_with_a_pair_never_seen(fitted, training):
    found = fitted.suggest(10_000)
    assert len(found) == len(GRID) - 300
    strange = [bool(strange_pairs(row, training[0])) for row in found.to_dict("records")]
    assert found.caution.str.contains("never seen").tolist() == strange
    both = found.query("mode == 'fast' and site == 'west' and dose < 8").caution
    assert both.str.endswith("never seen: site = west with mode = fast").all() and len(both)


def test_familiar_inputs_are_those_with_no_caution(fitted, route, monkeypatch):
    found = fitted.suggest(20, familiar=True)
    monkeypatch.undo()
    everything = fitted.suggest(10_000)
    assert (everything.caution[:20] != "").any()
    np.testing.assert_allclose(found.prediction, everything.query("caution == ''").prediction[:20], atol=1e-7)
    assert (found.caution == "").all()


def test_excluded_inputs_make_way_for_the_next(fitted, route):
    first = fitted.suggest(10)
    rest = fitted.suggest(6, exclude=first[:4])
    np.testing.assert_allclose(rest.prediction, first.prediction[4:], atol=1e-7)


def test_a_saved_model_suggests_the_same(fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(cl.load(tmp_path / "model.json").suggest(50), fitted.suggest(50))


def test_a_reference_may_have_any_form(fitted):
    frame = pd.DataFrame([{**ORIGIN, "y": 3.0}])
    expected = fitted.suggest(reference=ORIGIN, max_changes=2)
    for form in (frame, frame.iloc[0], frame.iloc[0].to_dict(), frame.iloc[:, ::-1], list(ORIGIN.values())):
        pd.testing.assert_frame_equal(fitted.suggest(reference=form, max_changes=2), expected)


def test_a_users_own_number_is_kept(fitted):
    assert set(fitted.suggest(frozen={"dose": 3.3}).dose) == {3.3}
    found = fitted.suggest(100, reference={**ORIGIN, "dose": 3.3}, max_changes=2)
    assert (found.dose == 3.3).tolist() == (~found.changed.str.contains("dose")).tolist()


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"n": 0}, "n must be a whole number"),
        ({"max_changes": -1}, "max_changes must be"),
        ({"level": 95}, "between 0 and 1"),
        ({"label": "pass"}, "is a number"),
        ({"frozen": ["sight"]}, "no column or site 'sight'. Did you mean 'site'"),
        ({"frozen": {"site": "moon"}}, "no level 'moon'"),
        ({"frozen": {"b": "maybe"}}, "no level 'maybe'"),
        ({"reference": {"site": None}}, "must be one of its levels"),
        ({"reference": {"dosage": 1}}, "no column or site 'dosage'"),
        ({"reference": GRID[:2]}, "one row, but it has 2"),
        ({"reference": "north"}, "Say which column"),
        ({"reference": ORIGIN, "frozen": {"a": 1, "d": 1}, "max_changes": 1}, "already make 2 changes"),
    ],
)
def test_a_bad_request_is_named(fitted, request_, message):
    with pytest.raises(cl.InputError, match=message):
        fitted.suggest(**request_)


def test_a_model_with_no_record_says_so(fitted):
    bare = cl.SpectrumRegressor()
    bare._adopt(msgspec.structs.replace(fitted.model_, coverage=None))
    with pytest.raises(cl.InputError, match="no record"):
        bare.suggest()


@pytest.mark.parametrize("cuts", [[1.0], [0.0, 1.5]])
def test_a_classifier_seeks_the_probability_of_a_class(training, route, cuts):
    X, y = training
    noisy = y + np.random.default_rng(1).normal(0, 0.7, len(y))
    model = cl.SpectrumClassifier(link="logit", n_jobs=1).fit(X, np.array(list("pqr"))[np.digitize(noisy, cuts)])
    chances = model.predict_proba(unseen(GRID, X))
    for code, label in enumerate(model.classes_):
        for lowest in (False, True):
            found = model.suggest(8, label=label, lowest=lowest)
            np.testing.assert_allclose(found.probability, best(chances[:, code], 8, lowest), atol=1e-7)
            assert found.eval("0 <= low < probability < high <= 1").all()
    if len(cuts) == 1:
        pd.testing.assert_frame_equal(model.suggest(), model.suggest(label="q"))
    else:
        with pytest.raises(cl.InputError, match="Say which class to seek"):
            model.suggest()


def test_one_flag_of_a_one_hot_set_is_on(training, route):
    X, y = training
    spread = lambda table: pd.get_dummies(table, columns=["site", "mode"], dtype=int)  # noqa: E731
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(spread(X), y)
    allowed = spread(unseen(GRID, X))
    np.testing.assert_allclose(model.suggest(15).prediction, best(model.predict(allowed), 15), atol=1e-7)
    found = model.suggest(15, reference={"site_east": 1}, frozen={"site_east": 0, "mode_small": 1})
    kept = allowed.query("site_east == 0 and mode_small == 1")
    np.testing.assert_allclose(found.prediction, best(model.predict(kept), 15), atol=1e-7)
    near = model.suggest(100, reference=spread(GRID).iloc[0], max_changes=1)
    assert len(near) == (distances(unseen(GRID, X), GRID.iloc[0].to_dict()) <= 1).sum()
    with pytest.raises(cl.InputError, match="exactly one of"):
        model.suggest(frozen={"site_east": 1, "site_west": 1})


def test_an_array_keeps_its_columns_in_place():
    X = np.random.default_rng(0).integers(0, 2, (60, 8))
    X[:, 2], X[:, 3] = 1, 7
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(X, X @ np.arange(8.0))
    found = model.suggest(5, reference=X[0], frozen=[7])
    assert (found.x2 == 1).all() and (found.x3 == 7).all() and (found.x7 == X[0, 7]).all()
    np.testing.assert_allclose(model.predict(found.iloc[:, :8].to_numpy()), found.prediction)


def test_a_users_column_keeps_its_name_and_missing_values_are_not_proposed():
    X = grid({"low": [0, 1], "changes": [0, 1], "size": [1.0, 2.0, 3.0, np.nan], "e": [0, 1], "f": [0, 1]})
    X = X.sample(40, random_state=0)
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(X, X.low + 5 * X["size"].isna())
    found = model.suggest(100)
    assert list(found)[5:] == ["prediction", "low_", "high", "changes_", "changed", "caution"]
    assert len(found) == 48 - X["size"].notna().sum() and found["size"].notna().all()


def test_a_table_with_every_input_leaves_nothing_to_suggest():
    X = grid(dict.fromkeys("abcde", (0, 1)))
    found = cl.SpectrumRegressor(n_jobs=1).fit(X, X.a + 2.0 * X.b).suggest()
    assert found.empty and "prediction" in found


def test_sequences_come_back_as_sequences(route):
    rng = np.random.default_rng(0)
    letters = grid({1: "ACGT", 2: "T", 3: "ACGT", 4: "AG", 5: "ACGT", 6: "CGT"})
    everything = pd.DataFrame({"dna": letters.sum(axis=1)})
    y = sum(letters[site].map(dict(zip("ACGT", rng.normal(size=4), strict=True))) for site in letters)
    rows = rng.permutation(len(y))[:150]
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(everything.iloc[rows], y[rows])
    found = model.suggest(reference="ATAAAC", max_changes=3, frozen={"dna[3]": "G", "dna[6]": ...})
    allowed = unseen(everything, everything.iloc[rows])
    allowed = allowed[[s[2] + s[5] == "GC" and sum(map(str.__ne__, s, "ATAAAC")) <= 3 for s in allowed.dna]]
    assert set(found.dna) <= set(allowed.dna)
    np.testing.assert_allclose(found.prediction, best(model.predict(allowed), 10), atol=1e-7)
    with pytest.raises(cl.InputError, match="No training row has C at site 2"):
        model.suggest(reference="ACAAAC")


@pytest.fixture(scope="module")
def library():
    """All single mutants of 30 sites, and some double ones."""
    rng = np.random.default_rng(0)
    effects = {f"A{site}{letter}": rng.normal() for site in range(1, 31) for letter in "DKW"}
    doubles = [pair for pair in combinations(effects, 2) if pair[0][:-1] != pair[1][:-1]]
    tried = [(), *zip(effects), *(doubles[at] for at in rng.permutation(len(doubles))[:300])]
    X = pd.DataFrame({"variant": [":".join(row) or "WT" for row in tried]})
    y = np.array([sum(map(effects.get, row)) for row in tried]) + rng.normal(0, 0.05, len(X))
    rest = unseen(pd.DataFrame({"variant": list(map(":".join, doubles))}), X)
    return cl.SpectrumRegressor(link="identity", n_jobs=1).fit(X, y), rest


def test_mutants_stay_as_near_the_wild_type_as_the_training_rows(library, route):
    model, doubles = library
    found = model.suggest(25)
    assert found.attrs["max_changes"] == 2 and set(found.variant) <= set(doubles.variant)
    np.testing.assert_allclose(found.prediction, best(model.predict(doubles), 25), atol=1e-7)
    assert found.changed[0] == found.variant[0].replace(":", ", ")
    assert found.caution[0] == f"never seen: {found.variant[0].replace(':', ' with ')}"


def test_going_further_than_any_row_is_flagged(library):
    found = library[0].suggest(reference="A3D:A7K", frozen=["A3", "A7"], max_changes=3)
    assert all({"A3D", "A7K"} <= set(variant.split(":")) for variant in found.variant)
    assert found.caution.str.startswith("5 changes from the wild type, where no row has more than 2").all()
    with pytest.raises(cl.InputError, match="No training row has A3C"):
        library[0].suggest(reference="A3C")


def test_a_library_of_single_mutants_suggests_doubles():
    X = pd.DataFrame({"variant": ["WT", *(f"A{site}{letter}" for site in range(1, 9) for letter in "DK")] * 3})
    y = np.tile(np.arange(17.0), 3) + np.random.default_rng(0).normal(0, 0.05, 51)
    found = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(X, y).suggest(3)
    assert found.variant[0] == "A7K:A8K" and found.caution.str.contains("no row has more than 1").all()


@pytest.mark.parametrize("sign", [0, 1])
def test_the_other_half_of_a_fraction_is_flagged_if_an_alias_matters(sign):
    X = grid(dict.fromkeys("ABC", (0, 1)))
    X = pd.concat([X.assign(D=X.A ^ X.B ^ X.C ^ sign)] * 2)
    fit = cl.SpectrumRegressor(link="identity", n_jobs=1).fit
    noise = np.random.default_rng(0).normal(0, 0.05, 16)
    model = fit(X, 3 * X.A + 4 * (X.A - 0.5) * (X.B - 0.5) + noise)
    assert model.suggest().caution.str.contains("cannot tell (?:A × B from C × D|C × D from A × B)").sum() == 8
    assert model.suggest(familiar=True).empty
    assert not fit(X, 3 * X.A + noise).suggest().caution.str.contains("cannot tell").any()


def test_columns_that_repeat_one_another_move_together(route):
    X = grid(dict.fromkeys("abcdefg", (0, 1)))
    X = X.assign(twin=X.a, opposite=1 - X.b, code=X[list("abc")].astype(str).sum(axis=1))
    rows = X.sample(60, random_state=0)
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(rows, rows.a + 2.0 * rows.b)
    assert set(rows_of(model.suggest(1000), X)) == set(rows_of(unseen(X, rows)))
    assert set(model.suggest(frozen={"opposite": 1}).b) == {0}
    with pytest.raises(cl.InputError, match="say the same thing"):
        model.suggest(reference={"a": 1, "twin": 0})


def test_a_column_of_ticks_may_be_left_blank():
    X = grid({"tick": ["x", ""], "a": [0, 1], "b": [0, 1], "c": [0, 1], "d": [0, 1]})
    rows = X.sample(20, random_state=0)
    model = cl.SpectrumRegressor(link="identity", n_jobs=1).fit(rows, rows.a - 2.0 * (rows.tick == "x"))
    assert set(rows_of(model.suggest(100).fillna(""), X)) == set(rows_of(unseen(X, rows)))
    assert model.suggest(frozen={"tick": ""}).tick.isna().all()
