"""Runs every command with every output form on folders of models, and lists each exit status 70.

python -m benchmarks.every_command models tests/designs
"""

import argparse
import contextlib
import io
import shlex
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from fpgasec.cli.main import run
from fpgasec.errors import ExitStatus
from tests.cli.command_lines import command_lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="models, and folders to search for them")
    parser.add_argument("--seconds", type=float, default=0.2, help="the time limit of each search")
    parser.add_argument("--slow", type=float, default=20, help="also list commands that take so much CPU")
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="leave out the other commands")
    options = parser.parse_args()
    models = [each for path in options.paths for each in sorted(path.rglob("*.fsml")) or [path]]
    statuses: Counter[int] = Counter()
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            for words in command_lines(model, Path(folder), options.seconds):
                if options.only and words[0] not in options.only:
                    continue
                began, errors = time.process_time(), io.StringIO()
                with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(errors):
                    status = int(run(list(map(str, words))))
                if status == ExitStatus.INTERRUPTED:
                    return status
                statuses[status] += 1
                if status == ExitStatus.FAULT:
                    print(f"{model}: exit 70: fpgasec {shlex.join(map(str, words))}\n{errors.getvalue()}")
                elif (seconds := time.process_time() - began) > options.slow:
                    print(f"{model}: {words[0]} took {seconds:.0f} s of CPU")
                sys.stdout.flush()
    print(f"{len(models)} models; commands by exit status: {dict(sorted(statuses.items()))}")
    return 1 if statuses[ExitStatus.FAULT] else 0


if __name__ == "__main__":
    sys.exit(main())
