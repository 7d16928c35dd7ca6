"""A model file's bytes to text."""

import stat
from pathlib import Path

from fpgasec.errors import InputError
from fpgasec.syntax.limits import MAX_MODEL_BYTES

SUFFIX = ".fsml"


class Unreadable(InputError):
    """The message is only the cause, such as "it is a folder"."""


def read_text(path: Path) -> str:
    """The file as it was saved, with any byte-order mark and its own line ends."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise Unreadable("it is a folder" if stat.S_ISDIR(mode) else "it is not a regular file")
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except FileNotFoundError:
        raise Unreadable("there is no such file") from None
    except OSError as error:
        raise Unreadable(str(error.strerror).lower()) from None
    if len(content) > MAX_MODEL_BYTES:
        raise Unreadable(f"it passes the limit of {MAX_MODEL_BYTES:,} bytes")
    if b"\0" in content:
        raise Unreadable("it is a binary file or UTF-16 text; save a model as UTF-8")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable(
            f"byte 0x{content[error.start]:02X} on line {line} is not UTF-8; "
            "the file may be in a legacy code page, so save it as UTF-8"
        ) from None
