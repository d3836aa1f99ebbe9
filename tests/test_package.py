import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

import cubelearn as cl

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_source_file(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    sources = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "cubelearn/py.typed" in sources
    assert sources <= set(zipfile.ZipFile(wheel).namelist())


def test_every_public_name_loads():
    assert all(getattr(cl, name).__doc__ for name in cl.__all__)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, cubelearn; print(*{'numpy', 'numba', 'sklearn', 'pandas'} & set(sys.modules))"
    assert not subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout.strip()
