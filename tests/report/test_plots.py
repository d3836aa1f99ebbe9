import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import cubelearn as cl
from cubelearn import report
from cubelearn.models.tree import Tree
from cubelearn.report.forest import Estimate, draw_forest
from cubelearn.report.panels import sections_of
from cubelearn.report.style import label, svg
from cubelearn.report.subject import Subject

pytestmark = pytest.mark.filterwarnings("ignore:Glyph", "error:constrained_layout")


def dots(ax):
    return np.asarray(ax.collections[1].get_offsets())[:, 0]


def bars(ax):
    return np.array(ax.collections[0].get_segments())[:, :, 0]


def rows(ax):
    return [text.get_text().replace("\n", " ") for text in ax.get_yticklabels()]


def test_effects_are_those_of_terms(fitted):
    estimator = fitted("mutations")[0]
    terms, ax = estimator.terms().head(9), report.plot_effects(estimator, Figure(), limit=9)
    assert rows(ax) == list(terms["term"])
    np.testing.assert_allclose(dots(ax), terms["effect"])
    np.testing.assert_allclose(bars(ax), terms[["low", "high"]])


def test_chosen_terms_of_one_class_are_drawn_in_their_order(fitted):
    estimator = fitted("classes")[0]
    terms = estimator.terms().sort_values("effect")
    ax = report.plot_effects(estimator, Figure(), terms=terms, of_class="<a>", limit=4)
    np.testing.assert_allclose(dots(ax), terms[terms["class"] == "<a>"]["effect"][:4])


def test_a_rule_sums_effects_are_its_weights(fitted):
    estimator = fitted("sum")[0]
    np.testing.assert_allclose(dots(report.plot_effects(estimator, Figure())), estimator.terms()["effect"])


def test_logarithms_are_marked_as_percentages(fitted):
    ax = report.plot_effects(fitted("log")[0], Figure())
    percents = [float(text.get_text().replace("−", "-").replace(",", "")[:-1]) for text in ax.get_xticklabels()]
    assert len(percents) >= 3
    np.testing.assert_allclose(100 * np.expm1(ax.get_xticks()), percents, atol=1e-6)


def test_one_doubtful_effect_does_not_squeeze_the_rest():
    firm = [Estimate(name, value, value - 0.1, value + 0.1) for name, value in zip("abc", (1, 2, -1), strict=True)]
    ax = draw_forest(Figure(), [*firm, Estimate("d", 20, -60, 100, False)], "y")
    assert -2 < ax.get_xlim()[0] < -1.1 < 2.1 < ax.get_xlim()[1] < 3


@pytest.mark.parametrize("by", ["degree", "column", "combination"])
def test_bars_of_variance_add_up_to_all_of_it(fitted, by):
    estimator = fitted("effects")[0]
    widths = [bar.get_width() for bar in report.plot_variance(estimator, Figure(), by=by, limit=3).patches]
    assert sum(widths) == pytest.approx(1)
    assert widths[0] == pytest.approx(estimator.variance(by)["share"][0])


def test_the_map_finds_the_planted_pair(fitted, names):
    estimator = fitted("effects")[0]
    ax = report.plot_interactions(estimator, Figure())
    assert {rows(ax)[0], ax.get_xticklabels()[0].get_text()} == {label(names[key], 24) for key in ("markup", "long")}
    # 4·a·b on fair bits has a pure interaction of variance 1.
    share = 1 / estimator.predict(fitted("effects")[2]).var()
    assert ax.collections[0].get_array()[0, 0] == pytest.approx(share, rel=0.25)


def test_a_step_curve_is_the_additive_models_own_response(fitted, names):
    estimator, _, X, _ = fitted("additive")
    steps, edges, _ = report.plot_column(estimator, names["number"], Figure()).patches[1].get_data()
    grid = X.iloc[[0] * len(steps)].assign(**{names["number"]: (edges[1:] + edges[:-1]) / 2})
    np.testing.assert_allclose(np.diff(steps), np.diff(estimator.predict(grid)), atol=1e-9)
    assert np.ptp(steps) > 3


def test_a_site_map_holds_each_mutations_effect_against_the_wild_type(fitted):
    estimator = fitted("mutations")[0]
    ax = report.plot_sites(estimator, Figure(), sites=["A1", "A2"])
    assert (rows(ax), [text.get_text() for text in ax.get_xticklabels()]) == (["A1", "A2"], list("ADKP"))
    mutants = pd.DataFrame({"mutations": [f"A{site}{to}" if to != "A" else "WT" for site in (1, 2) for to in "ADKP"]})
    predicted = estimator.predict(mutants)
    np.testing.assert_allclose(ax.collections[0].get_array().ravel(), predicted - predicted[0], atol=1e-9)
    assert predicted[7] - predicted[4] == pytest.approx(-1, abs=0.2)


def test_rows_drawn_around_the_link_lie_at_their_sums(fitted):
    estimator, _, X, y = fitted("censored")
    ax = report.plot_link(estimator, Figure(), X=X, y=y)
    sums, observed = np.asarray(ax.collections[0].get_offsets()).T
    np.testing.assert_allclose(estimator.model_.link.mean(sums), estimator.predict(X))
    np.testing.assert_allclose(observed, y)


def test_held_out_rows_are_observed_against_predicted(fitted):
    estimator, scores, X, y = fitted("effects")
    points = report.plot_predictions(estimator, Figure(), scores=scores).collections[0].get_offsets()
    np.testing.assert_allclose(points, np.c_[estimator.predict(X), y], atol=0.01)


def test_calibration_bars_hold_their_frequencies(fitted):
    estimator, scores, _, _ = fitted("binary")
    ax = report.plot_predictions(estimator, Figure(), scores=scores)
    lows, highs = np.array(ax.collections[0].get_segments())[:, :, 1].T
    points = np.asarray(ax.collections[1].get_offsets())
    np.testing.assert_allclose(points, np.array(scores.calibration)[:, 1:])
    assert ((lows >= 0) & (lows <= points[:, 1]) & (points[:, 1] <= highs) & (highs <= 1)).all()


def test_rules_are_drawn_at_their_probabilities(fitted):
    estimator = fitted("list")[0]
    table = estimator.rules()
    ax = report.plot_rules(estimator, Figure(), of_class="丙")
    np.testing.assert_allclose(dots(ax), table[table["class"] == "丙"]["probability"])


@pytest.mark.parametrize("limit", [1, 5, 16, 50])
def test_a_large_tree_is_folded_and_loses_no_leaf(limit):
    def full(depth):
        return (depth - 1, full(depth - 1), full(depth - 1)) if depth else 0.5

    texts = [text.get_text() for text in report.plot_tree(Tree.of(4, full(4)), Figure(), limit=limit).texts]
    ends = [int(text.split()[0]) for text in texts if "leaves" in text] + [1] * texts.count("P(1) = 0.500")
    assert (len(ends), sum(ends)) == (min(limit, 16), 16)


def test_a_trees_labels_do_not_overlap(fitted):
    ax = report.plot_tree(fitted("tree")[0], Figure())
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


@pytest.mark.parametrize("kind", ["log", "classes", "mutations", "list", "tree"])
def test_nothing_falls_off_a_figure(fitted, kind):
    estimator, scores, _, _ = fitted(kind)
    subject = Subject.of(estimator)
    for panel in (panel for panels in sections_of(subject, scores).values() for panel in panels):
        figure = panel.plot(subject, Figure()).figure
        figure.draw_without_rendering()
        drawn, whole = figure.get_tightbbox(), figure.bbox_inches.padded(0.03)
        assert whole.contains(*drawn.min) and whole.contains(*drawn.max), panel.title


def test_plots_use_given_axes_or_open_a_figure(fitted):
    estimator, ax = fitted("effects")[0], Figure(figsize=(3, 2)).add_subplot()
    assert report.plot_effects(estimator.model_, ax) is ax
    assert tuple(ax.figure.get_size_inches()) == (3, 2)
    figure = report.plot_effects(estimator).figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)


@pytest.mark.parametrize("plot", [report.plot_effects, report.plot_variance, report.plot_interactions])
def test_a_constant_model_gives_a_plot_that_says_so(fitted, plot):
    assert b"were found" in svg(plot(fitted("constant")[0], Figure()).figure)


@pytest.mark.parametrize(
    ("kind", "plot", "options", "message"),
    [
        ("onebit", report.plot_effects, {}, "OneBitModel"),
        ("effects", report.plot_tree, {}, "Tree"),
        ("effects", report.plot_effects, {"limit": 0}, "at least 1"),
        ("effects", report.plot_effects, {"of_class": 1}, "one sum"),
        ("classes", report.plot_effects, {"of_class": "z"}, "choose from"),
        ("classes", report.plot_link, {}, "no single curve"),
        ("effects", report.plot_column, {"column": "absent"}, "no column 'absent'"),
        ("effects", report.plot_sites, {}, "needs sites"),
        ("effects", report.plot_predictions, {}, "evaluate"),
        ("effects", report.plot_variance, {"by": "row"}, "'degree'"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(fitted, kind, plot, options, message):
    with pytest.raises(cl.InputError, match=message):
        plot(fitted(kind)[0], ax=Figure(), **options)


@pytest.mark.parametrize(
    ("text", "width", "lines", "expected"),
    [
        ("a$b$", 10, 1, r"a\$b\$"),
        ("tab\there", 10, 1, "tab here"),
        ("abcdefghijklmnop", 9, 1, "abcd…mnop"),
        ("age > 42 × sex = male", 14, 2, "age > 42\n× sex = male"),
        ("温度温度温度", 8, 2, "温度温度\n温度"),
        ("a" * 30 + " × " + "b" * 30, 7, 3, "aaa…aaa\n×\nbbb…bbb"),
        ("job in {admin, housemaid, retired, student}", 15, 2, "job in {admin,\nhousema…tudent}"),
        ("", 8, 1, ""),
    ],
)
def test_labels(text, width, lines, expected):
    assert label(text, width, lines) == expected
