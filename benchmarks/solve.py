"""Whole-process times of `fpgasec solve`, each beside its target. Run it on a quiet machine."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fpgasec.resources import shipped

SOLVE = [sys.executable, "-m", "fpgasec", "solve"]
LARGEST = Path(__file__).parent / "ladder" / "ring64x4.fsml"


def seconds_to_prove(model: Path, *options: str) -> float:
    """The median of three warm runs."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        printed = subprocess.run([*SOLVE, model, "--json", *options], capture_output=True, check=False).stdout
        times.append(time.perf_counter() - started)
        if {each["status"] for each in json.loads(printed)["scenarios"]} - {"optimal", "unreachable"}:
            raise SystemExit(f"{model.name} was not proved")
    return statistics.median(times[1:])


def seconds_to_stop(after: float) -> float:
    with subprocess.Popen([*SOLVE, LARGEST], stdout=subprocess.DEVNULL) as process:
        time.sleep(after)
        started = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if process.wait() != 130:
            raise SystemExit(f"Ctrl-C ended the search with status {process.returncode}")
        return time.perf_counter() - started


def show(what: str, seconds: float, target: str) -> None:
    print(f"{what:<56}{seconds:6.2f} s   target: {target}")


def main() -> None:
    for name in ("paper", "cloud", "sat", "sdr", "card", "redblack"):
        show(f"Prove {name}.fsml", seconds_to_prove(shipped("models") / f"{name}.fsml"), "under 2 s")
    with tempfile.TemporaryDirectory() as folder:
        sealed = Path(folder) / "sealed.fsml"
        sealed.write_text(LARGEST.read_text() + "scenario Sealed { deny leak }\n")
        show(
            "Explain an unreachable goal at 256 modules",
            seconds_to_prove(sealed, "--scenario", "Sealed"),
            "none",
        )
    show(
        "Stop after Ctrl-C at 256 modules, worst of three", max(map(seconds_to_stop, (2, 5, 12))), "under 1 s"
    )


if __name__ == "__main__":
    main()
