import json

import pytest
from naive_onebit import within

from cubelearn.cli.main import run
from cubelearn.onebit.curves import Rate, majority_threshold

QUICK = ["--trials", "200", "--tries", "2", "--time-limit", "0.02"]


def test_the_table_and_the_plot(tmp_path, capsys):
    assert run(["threshold", "101", "--plot", str(tmp_path / "plot.svg"), *QUICK]) == 0
    table, plot = capsys.readouterr().out, (tmp_path / "plot.svg").read_text()
    assert "up to 7 random examples" in table
    assert "0.577962" in table and "0.4996" in table
    assert all(label in plot for label in ("Harmonic: exact", "Majority: simulated", "Solver"))


@pytest.mark.parametrize("n", [1, 2, 300])
def test_simulations_agree_with_the_exact_chances(n, capsys):
    assert run(["threshold", str(n), "--json", "--trials", "200", "--tries", "0"]) == 0
    points = [point for point in json.loads(capsys.readouterr().out)["points"] if point["exact"] > 0.05]
    assert len(points) >= 3
    assert within([p["simulated"]["successes"] / 200 for p in points], [p["exact"] for p in points], 200)


def test_intervals_and_majoritys_half_way_point():
    assert Rate(0, 10).interval == pytest.approx((0, 1 - 0.025**0.1))
    assert Rate(5, 10).interval == pytest.approx((0.1871, 0.8129), abs=1e-4)
    assert (majority_threshold(1001), majority_threshold(10_001)) == pytest.approx((103, 675), rel=0.02)


@pytest.mark.parametrize("arguments", [["0"], ["1000000000"], ["9", "--plot", "plot.txt"], ["9", "--time-limit", "0"]])
def test_bad_arguments_exit_with_two(arguments, capsys):
    assert run(["threshold", *arguments]) == 2
    assert capsys.readouterr().err.startswith("Error: ")
