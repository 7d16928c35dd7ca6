"""Standard output and error: UTF-8 with LF line ends everywhere, and no failure when the reader has gone."""

import errno
import io
import os
import sys
from typing import Any, TextIO

from fpgasec.errors import InputError

# Windows reports a closed pipe as an invalid argument.
_READER_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


class _Redirected(io.FileIO):
    """Drops what nobody reads, so that a command still writes its files and exits with its verdict."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # Python flushes again on the way out, which must not fail in the same way.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123 (not a path on every system)
                os.dup2(nowhere.fileno(), self.fileno())
            if error.errno in _READER_GONE or self.fileno() == sys.stderr.fileno():
                return len(data)
            raise InputError(f"error: cannot write to standard output: {error.strerror}") from None


def prepare_streams() -> None:
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)
    sys.stderr.reconfigure(line_buffering=True)


def _prepared(stream: TextIO | None) -> io.TextIOWrapper:
    if isinstance(stream, io.TextIOWrapper) and stream.isatty():
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return stream
    descriptor = os.open(os.devnull, os.O_WRONLY) if stream is None else stream.fileno()
    raw = _Redirected(descriptor, "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding="utf-8", errors="backslashreplace", newline="\n")
