"""The `fpgasec` command, and `python -m fpgasec`."""

import atexit
import gc
import os
import sys

from fpgasec.errors import ExitStatus


def main() -> int:
    # A large model is millions of objects that all stay, and a small one is solved without any collection.
    gc.set_threshold(100_000)
    # Threads that feed workers and kernels wait this long for the GIL while a search holds it.
    sys.setswitchinterval(0.001)
    # NumPy would start a thread for each core, which no command uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = None

    @atexit.register
    def leave() -> None:
        """End after all other exit handlers, without the time that Python takes to free every module."""
        if status is not None:
            sys.stdout.flush()
            os._exit(status)

    try:
        # Imported here, so that Ctrl-C during start-up ends as quietly as it does later.
        from fpgasec.cli.main import run
        from fpgasec.cli.streams import prepare_streams

        prepare_streams()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = ExitStatus.INTERRUPTED
    return status


if __name__ == "__main__":
    sys.exit(main())
