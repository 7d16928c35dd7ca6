"""What a user can get wrong, and how the process ends."""

from enum import IntEnum


class InputError(Exception):
    """Bad input or usage. The message names the place and the cause, and is shown without a traceback."""


def refusal(cause: str) -> InputError:
    """The error for a mistake that has no place in a file. It stays one line, whatever names it cites."""
    return InputError("error: " + cause.replace("\n", r"\n"))


class ExitStatus(IntEnum):
    DONE = 0
    VIOLATED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 70
    INTERRUPTED = 130
