"""Checks that `--time-limit` and `--memory` hold within 10% for the whole of `solve`.

python -m benchmarks.solve_limits MODEL... --seconds 2 --memory 600

The time is that of the whole process on the first scenario, less what `check` takes to read the model.
The memory is the most that the process and its workers hold together, on all scenarios.
"""

import argparse
import contextlib
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

import fpgasec

TOLERANCE = 1.1
EXTRAS = {"default": [], "everything": ["--each-secret", "--alternatives", "10"]}


class Usage(NamedTuple):
    status: int
    seconds: float
    megabytes: float


def measure(*words: object) -> Usage:
    began, peak = time.monotonic(), 0
    command = [sys.executable, "-m", "fpgasec", *map(str, words)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
    return Usage(process.returncode, time.monotonic() - began, peak / 2**20)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--memory", type=int, nargs="+", default=[200, 600], help="caps, in MB")
    options, misses = parser.parse_args(), 0

    def show(model: Path, case: str, used: float, limit: float, unit: str) -> bool:
        is_over = used > limit * TOLERANCE
        print(f"{model.stem:16} {case:12} {used:8.2f} of {limit:g} {unit}{'  OVER' * is_over}", flush=True)
        return is_over

    for model in options.models:
        reading, first = measure("check", model).seconds, fpgasec.load(model).scenarios[0].name
        for case, extras in EXTRAS.items():
            usage = measure("solve", model, "--scenario", first, "--time-limit", options.seconds, *extras)
            misses += show(model, case, usage.seconds - reading, options.seconds, "s")
        for cap in options.memory:
            limits = ["--time-limit", options.seconds, "--memory", f"{cap}MB"]
            usage = measure("solve", model, *limits, *EXTRAS["everything"])
            if usage.status == fpgasec.ExitStatus.BAD_INPUT:
                print(f"{model.stem:16} {cap} MB is refused")
            else:
                misses += show(model, "memory", usage.megabytes, cap, "MB")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
