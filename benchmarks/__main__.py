"""Run benchmarks by name: python -m benchmarks regression planted --shared FOLDER."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.speed.case import SIZES

SUITES = ["speed", "regression", "planted", "uncertainty", "suggest", "rules", "games", "fourier", "onebit", "scale"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=[*SUITES, "all"])
    parser.add_argument("--shared", type=Path, default=Path(), help="the folder that holds data/ and planted.py")
    speed = parser.add_argument_group("speed", "This suite makes its own inputs.")
    speed.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    speed.add_argument("--only", nargs="+", default=[""], metavar="WORDS", help="cases with every word of some phrase")
    speed.add_argument("--skip", nargs="+", default=[], metavar="WORDS", help="leave such cases out")
    speed.add_argument("--list", action="store_true", help="name the cases, and time nothing")
    given = parser.parse_args()
    for name in SUITES if "all" in given.suites else given.suites:
        if name == "speed":
            import_module("benchmarks.speed.suite").run(given.sizes, given.only, given.skip, given.list)
        else:
            import_module(f"benchmarks.{name}").run(given.shared)
