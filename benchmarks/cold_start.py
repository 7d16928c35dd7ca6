"""Times commands on a fresh machine: each runs with an empty cache folder, straight after the install.

python -m benchmarks.cold_start

Targets: the README's first command within 8 s, with the proved attack shown first; `solve` of each shipped
model within 2 s; no process left behind. The cache folder is moved by XDG_CACHE_HOME, so this needs Linux.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from fpgasec.resources import shipped

ANALYSE_SECONDS, SOLVE_SECONDS = 8, 2


def left_behind(cache: str) -> int:
    """The processes that still run with this cache folder in their environment."""
    count = 0
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            count += process.environ().get("XDG_CACHE_HOME") == cache
    return count


def meets(target: float, command: str, model: Path, *options: str) -> bool:
    with tempfile.TemporaryDirectory() as cache:
        began = time.monotonic()
        with subprocess.Popen(
            [sys.executable, "-m", "fpgasec", command, model, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"XDG_CACHE_HOME": cache},
        ) as process:
            assert process.stdout
            process.stdout.readline()
            first_output = time.monotonic() - began
            process.stdout.read()
        seconds, left = time.monotonic() - began, left_behind(cache)
    is_met = seconds <= target and not left and process.returncode in (0, 1)
    print(
        f"{command:8} {model.stem:12} first output {first_output:5.2f} s, done {seconds:5.2f} s of {target}, "
        f"exit {process.returncode}, {left} left behind{'' if is_met else '  MISSED'}",
        flush=True,
    )
    return is_met


def main() -> int:
    models = shipped("models")
    # pip compiles the sources as it installs them.
    subprocess.run([sys.executable, "-m", "compileall", "-q", models.parent / "fpgasec"], check=True)
    met = [meets(ANALYSE_SECONDS, "analyse", models / "gateway.fsml", "--scenario", "Remote")]
    met += [meets(SOLVE_SECONDS, "solve", model) for model in sorted(models.glob("*.fsml"))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
