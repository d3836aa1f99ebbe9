"""The manual's Python runs, page by page, in a folder that holds only the examples."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = {
    page.name: [code for skipped, code in BLOCK.findall(page.read_text(encoding="utf-8")) if not skipped]
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


@pytest.mark.parametrize("page", [name for name, blocks in PAGES.items() if blocks])
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {"__name__": "__main__"}
    for number, code in enumerate(PAGES[page], 1):
        exec(compile(code, f"{page}, block {number}", "exec"), names)
    plt.close("all")
    assert any(str(getattr(value, "__name__", "")).startswith("cubelearn") for value in names.values())
