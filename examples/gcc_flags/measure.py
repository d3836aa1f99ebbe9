"""Compile program.c under random settings of gcc's flags, and print each setting with its code size, as CSV."""

import random
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

SETTINGS = 600
PROGRAM = Path(__file__).with_name("program.c")
# At -O2, gcc's own cost model would turn down nearly every loop that it could vectorise.
COMPILER = ("gcc", "-O2", "-fvect-cost-model=dynamic", "-c")
FLAGS = (
    *("unroll-loops", "peel-loops", "unswitch-loops", "tree-loop-optimize", "tree-loop-vectorize", "tree-ch", "ivopts"),
    *("inline", "inline-functions", "inline-small-functions", "optimize-sibling-calls"),
    *("align-functions", "align-loops", "align-jumps", "reorder-blocks", "guess-branch-probability", "tracer"),
    *("jump-tables", "tree-switch-conversion", "if-conversion", "crossjumping", "tree-pre", "tree-vrp", "peephole2"),
    *("fast-math", "trapv", "stack-protector", "omit-frame-pointer", "PIC", "schedule-insns"),
)


def code_size(setting: list[int], output: Path) -> int:
    """Count the bytes of the object file's .text sections. A flag is given as -fNAME or as -fno-NAME."""
    flags = [f"-f{name}" if on else f"-fno-{name}" for name, on in zip(FLAGS, setting, strict=True)]
    subprocess.run([*COMPILER, *flags, PROGRAM, "-o", output], check=True)
    sections = subprocess.check_output(["size", "-A", output], text=True).splitlines()
    return sum(int(line.split()[1]) for line in sections if line.startswith(".text"))


def main() -> None:
    coins = random.Random(0)
    print(*FLAGS, "bytes", sep=",")
    with TemporaryDirectory() as folder:
        for _ in range(SETTINGS):
            setting = [coins.getrandbits(1) for _ in FLAGS]
            print(*setting, code_size(setting, Path(folder, "program.o")), sep=",")


if __name__ == "__main__":
    main()
