import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import cubelearn as cl
from cubelearn.report.explanation import plot_pairs, plot_shapley, plot_waterfall

NAMES = [r"$\broken$", "b", "c", "d"]


@pytest.fixture(scope="module")
def explanation():
    return cl.explain(lambda x: 10 + x @ [4, -7, 1, 0.5] + 2 * x[:, 0] * x[:, 2], 4, names=NAMES)


def test_bars_are_the_largest_values(explanation):
    ax = plot_shapley(explanation, Figure().subplots(), limit=2)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([-7, 5])


def test_the_waterfall_runs_from_none_to_all(explanation):
    ax = plot_waterfall(explanation, Figure().subplots(), limit=2)
    assert [bar.get_x() for bar in ax.patches] == pytest.approx([10, 3, 8])
    assert ax.patches[-1].get_width() == pytest.approx(2.5)
    assert ax.get_yticklabels()[-1].get_text() == "2 others"


def test_the_grid_holds_the_interacting_pair(explanation):
    ax = plot_pairs(explanation, Figure().subplots(), limit=2)
    assert ax.images[0].get_array().filled(0) == pytest.approx(np.array([[0, 2], [2, 0]]))


@pytest.mark.parametrize("plot", [plot_shapley, plot_waterfall, plot_pairs])
def test_names_are_drawn_as_text(explanation, plot):
    ax = plot(explanation, Figure().subplots())
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert r"\$\broken\$" in [label.get_text() for label in ax.get_yticklabels()]
