"""The `fpgasec` command, and `python -m fpgasec`."""

import gc
import os
import sys

from fpgasec.errors import ExitStatus


def main() -> int:
    # A large model is millions of objects that all stay. Collecting less often reads it a quarter sooner.
    gc.set_threshold(20_000)
    # Threads that feed workers and kernels wait this long for the GIL while a search holds it.
    sys.setswitchinterval(0.001)
    # NumPy would start a thread for each core, which no command uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        # Imported here, so that Ctrl-C during start-up ends as quietly as it does later.
        from fpgasec.cli.main import run
        from fpgasec.cli.streams import prepare_streams

        prepare_streams()
        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    finally:
        gc.freeze()  # Python's last collection would only delay the exit.


if __name__ == "__main__":
    sys.exit(main())
