"""The `fpgasec` command, and `python -m fpgasec`."""

import sys

from fpgasec.errors import ExitStatus


def main() -> int:
    try:
        # Imported here, so that Ctrl-C during start-up ends as quietly as it does later.
        from fpgasec.cli.main import run
        from fpgasec.cli.streams import prepare_streams

        prepare_streams()
        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
