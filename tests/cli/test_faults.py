"""Whatever goes wrong, earlier outputs stay whole. Hostile surroundings change no result."""

import errno
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cubelearn as cl
from cubelearn.cli import results
from cubelearn.tables.files import open_table

pytestmark = [pytest.mark.usefixtures("files"), pytest.mark.skipif(os.name != "posix", reason="signals and fork")]

FIT = "fit numbers.csv --target y --model tree"
WRITERS = [f"{FIT} --out earlier", "predict m.json numbers.csv --out earlier"]


@pytest.fixture
def untouched(command, files):
    """A check that the folder is as it was before the test's last command."""
    command(f"{FIT} --out m.json")
    Path("earlier").write_text("earlier")

    def contents():
        return {path: path.read_bytes() for path in Path().iterdir()}

    before = contents()
    return lambda: contents() == before


@pytest.mark.parametrize("line", WRITERS)
@pytest.mark.parametrize(("fault", "status"), [(OSError(errno.ENOSPC, "full"), 2), (KeyboardInterrupt(), 130)])
def test_a_full_disk_or_ctrl_c_during_a_write(command, untouched, monkeypatch, line, fault, status):
    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    shown = command(line, status=status)
    assert untouched()
    assert status == 130 or "earlier: No space left on device" in shown.err


def test_a_report_that_fails_keeps_the_earlier_model_too(command, untouched, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(results, "write_report", fail)
    command(f"{FIT} --out earlier --report r.html", status=2)
    assert untouched()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_kill_during_a_write(untouched, name):
    code = (
        "import os, signal; from cubelearn.cli.main import main\n"
        f"os.fsync = lambda _: os.kill(os.getpid(), signal.{name}); main()"
    )
    ended = subprocess.run([sys.executable, "-c", code, *WRITERS[1].split()], capture_output=True, check=False)
    assert ended.returncode in (128 + signal.SIGTERM, -signal.SIGKILL) and b"Traceback" not in ended.stderr
    assert Path("earlier").read_text() == "earlier"
    assert name == "SIGKILL" or untouched()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --out numbers.csv", "also an input"),
        (f"{FIT} --out link", "also an input"),
        (f"{FIT} --out hard", "also an input"),
        ("fit . --target y --out classes.csv", "also an input"),
        (f"{FIT} --out new --report ./new", "another output"),
        (f"{FIT} --out nowhere/m.json", "does not exist"),
        (f"{FIT} --out .", "is a folder"),
        ("predict m.json numbers.csv --out m.json", "also an input"),
        ("show m.json --report m.json", "also an input"),
    ],
)
def test_outputs_are_checked_before_anything_is_read(command, line, message):
    Path("m.json").write_text("earlier")
    Path("link").symlink_to("numbers.csv")
    Path("hard").hardlink_to("numbers.csv")
    shown = command(line, status=2)
    assert message in shown.err and "Read" not in shown.err


def fitted_values(_=None):
    with open_table(["numbers.csv"]) as table:
        return cl.SpectrumRegressor(link="identity", n_jobs=2).fit(table, "y").predict(table)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_in_threads_and_after_a_fork_agree():
    alone = fitted_values()
    with ThreadPoolExecutor(3) as threads:
        others = list(threads.map(fitted_values, range(3)))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        others.append(pool.apply_async(fitted_values).get(120))
    for values in others:
        np.testing.assert_array_equal(values, alone)


def test_an_install_with_nowhere_to_cache_still_predicts(command, tmp_path):
    command(f"{FIT} --out m.json")
    install = shutil.copytree(
        Path(cl.__file__).parent, tmp_path / "site" / "cubelearn", ignore=shutil.ignore_patterns("__pycache__")
    )
    for package in list(install.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()  # A file in the way stops root too, as permissions would not.
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(install.parent), "HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    line = "predict m.json numbers.csv"
    ended = subprocess.run(
        [sys.executable, "-m", "cubelearn", *line.split()], env=environment, capture_output=True, text=True, check=True
    )
    assert ended.stdout == command(line).out
    assert ended.stderr.count("Compiling") == 1
