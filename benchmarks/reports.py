"""What `--html` and `--plots` add to a run, and how long `review` takes, each beside its target.

Run it on a quiet machine. What an option adds is the time of `fpgasec report` with the option, less its time
without, in fresh processes.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fpgasec.resources import shipped

FPGASEC = [sys.executable, "-m", "fpgasec"]
PAPER = shipped("models") / "paper.fsml"
LADDER = Path(__file__).parent / "ladder"
CASES = (
    ("solve, the paper's design", ["solve", PAPER], "3 s"),
    ("analyse, the paper's design", ["analyse", PAPER, "--episodes", "20000"], "3 s"),
    ("solve, 64 modules", ["solve", LADDER / "grid16x4.fsml"], "10 s"),
    ("solve, 256 modules", ["solve", LADDER / "grid64x4.fsml"], "none"),
)


def seconds(*arguments: str | Path) -> float:
    """The median of three runs."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        finished = subprocess.run([*FPGASEC, *arguments], stdout=subprocess.DEVNULL, check=False)
        if finished.returncode not in (0, 1):
            sys.exit(f"{arguments[0]} ended with status {finished.returncode}")
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for model in sorted(shipped("models").glob("*.fsml")):
            taken = seconds("review", model, "--html", Path(folder) / "review.html")
            print(f"{f'review, {model.name}':<39}{taken:6.2f} s   target: 30 s", flush=True)
    for what, command, target in CASES:
        with tempfile.TemporaryDirectory() as folder:
            results, page, plots = (Path(folder) / name for name in ("results.json", "page.html", "plots"))
            with results.open("wb") as file:
                subprocess.run([*FPGASEC, *command, "--time-limit", "2", "--json"], stdout=file, check=False)
            bare = seconds("report", results)
            html, pictures = ("--html", page), ("--plots", plots)
            for option, arguments in (("--html", html), ("--plots", pictures), ("both", html + pictures)):
                added = seconds("report", results, *arguments) - bare
                print(f"{what:<30}{option:<9}{added:6.2f} s   target: {target}", flush=True)
            print(f"{what:<30}{'page':<9}{page.stat().st_size / 1e6:6.2f} MB")


if __name__ == "__main__":
    main()
