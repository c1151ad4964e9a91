"""What the benchmarks share: timing a whole command, and printing a Markdown table."""

import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # In the units of ru_maxrss.
# A child inherits its parent's peak memory, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the largest process.


def command(*arguments: object, program: str = "treelemma", folder: Path | None = None) -> Run:
    line = [sys.executable, "-S", "-c", _MEASURE, Path(sys.executable).with_name(program), *arguments]
    start = time.perf_counter()
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, cwd=folder)
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(f"{program} {arguments} failed: {done.stderr}")
    return Run(seconds, int(done.stdout) / MEGABYTE)


def table(headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
