"""How long, and with how much memory, `fpgasec check` refuses models that would expand past a limit.

Each must be refused within 5 s and 500 MB. Run it as `python -m benchmarks.limits`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.model.oversized import EXPANDING

SECONDS, MEGABYTES = 5, 500


def main() -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.fsml")
        for name, (limit, text) in EXPANDING.items():
            path.write_text(text, encoding="utf-8")
            command = [sys.executable, "-m", "fpgasec", "check", str(path)]
            with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
                assert process.stderr
                is_refused = limit in process.stderr.read()
                _, _, usage = os.wait4(process.pid, 0)
            seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
            is_good = is_refused and seconds < SECONDS and megabytes < MEGABYTES
            failures += not is_good
            outcome = "refused" if is_good else "FAILED"
            print(f"{name:36}{seconds:5.1f} s of CPU{megabytes:5.0f} MB  {outcome}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
