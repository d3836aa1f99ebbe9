"""Starting and reaching a cluster, and Dask collections with none."""

import socket

import dask.array as da
import numpy as np
import pandas as pd
import psutil
import pytest

import cubelearn as cl
from cubelearn import cluster, fourier
from cubelearn.cli.main import run
from cubelearn.cluster import connection

X, Y = fourier.draw(fourier.random_list(5), 2000)


@pytest.fixture
def data(tmp_path):
    pd.DataFrame(X, columns=list("abcde")).assign(y=Y).to_csv(tmp_path / "t.csv", index=False)
    return str(tmp_path / "t.csv")


def test_an_unreachable_scheduler_is_named(data, capsys, monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    assert run(["fit", data, "--target", "y", "--scheduler", address]) == 2
    assert f"No Dask scheduler answered at {address}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"scheduler": "127.0.0.1:1", "workers": 2}, "not both"),
        ({"workers": 0}, "at least one worker"),
        ({"scheduler": "pigeon://127.0.0.1:1"}, "not a scheduler's address"),
    ],
)
def test_impossible_clusters_are_refused(options, message):
    with pytest.raises(cl.InputError, match=message), cluster.connect(**options):
        pass


def test_the_command_starts_workers_and_ends_them(data, capsys):
    command = ["fit", data, "--target", "y", "--model", "tree"]
    assert run(command) == 0
    expected = capsys.readouterr().out
    assert run([*command, "--workers", "1"]) == 0
    assert capsys.readouterr().out == expected
    assert not [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]


def test_a_dask_array_needs_no_cluster():
    spread = da.from_array(X, (700, 2))
    found = cl.TreeClassifier().fit(spread, Y).predict_proba(spread).compute()
    np.testing.assert_array_equal(found, cl.TreeClassifier().fit(X, Y).predict_proba(X))
