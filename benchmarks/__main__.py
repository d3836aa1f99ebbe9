"""Run benchmarks by name: python -m benchmarks regression planted --shared FOLDER."""

import argparse
from importlib import import_module
from pathlib import Path

SUITES = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "\ndef run(" in path.read_text())

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=[*SUITES, "all"])
    parser.add_argument("--shared", type=Path, default=Path(), help="the folder that holds data/ and planted.py")
    arguments = parser.parse_args()
    for suite in SUITES if "all" in arguments.suites else arguments.suites:
        import_module(f"benchmarks.{suite}").run(arguments.shared)
