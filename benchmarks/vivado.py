"""Time the way from a hand-off to a finding: `import`, `init --from` and `solve`, as whole processes.

    python -m benchmarks.vivado FOLDER

Each folder in FOLDER is one design. Its top file is its .xsa or .hdf, or else its largest .hwh; other files
in it or below are its partial files and constraints. The exit status is 1 if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IMPORT_TARGET = 2.0
SOLVE_TARGET = 5.0


def timed(runs: int, *arguments: object) -> tuple[float, str]:
    """The median seconds, and what the command printed."""
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        finished = subprocess.run(
            [sys.executable, "-m", "fpgasec", *map(str, arguments)], capture_output=True, text=True
        )
        seconds.append(time.perf_counter() - began)
        if finished.returncode > 1:  # 1 is a violated requirement.
            sys.exit(f"fpgasec {arguments[0]} ended with status {finished.returncode}:\n{finished.stderr}")
    return statistics.median(seconds), finished.stdout


def top_file(design: Path) -> Path | None:
    handoffs = sorted(design.rglob("*.hwh"), key=lambda path: -path.stat().st_size)
    return next(iter([*sorted(design.glob("*.xsa")), *sorted(design.glob("*.hdf")), *handoffs]), None)


def measure(design: Path, runs: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        draft, threats = Path(scratch, "draft.fsml"), Path(scratch, "threats.fsml")
        importing, _ = timed(runs, "import", top_file(design), design, "-o", draft, "--force")
        starting, _ = timed(1, "init", threats, "--from", draft)
        solving, output = timed(runs, "solve", threats, "--json", "--time-limit", 2 * SOLVE_TARGET)
    is_proved = all(each["status"] in ("optimal", "unreachable") for each in json.loads(output)["scenarios"])
    met = importing < IMPORT_TARGET and solving < SOLVE_TARGET and is_proved
    print(
        f"{design.name:20} import {importing:5.2f} s (target {IMPORT_TARGET:g} s)   init {starting:5.2f} s   "
        f"solve {solving:5.2f} s (target {SOLVE_TARGET:g} s), {'proved' if is_proved else 'not proved'}   "
        f"{'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="of each command; the median counts")
    options = parser.parse_args()
    designs = [design for design in sorted(options.folder.glob("*/")) if top_file(design)]
    if not designs:
        parser.error(f"no folder in {options.folder} has a hand-off")
    results = [measure(design, options.runs) for design in designs]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
