"""The cells on which .xdc files set HD.RECONFIGURABLE, where their commands are literal. No Tcl is run."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from fpgasec.exchange.vivado.handoff import HandoffError
from fpgasec.exchange.vivado.reading import opened
from fpgasec.exchange.vivado.tcl import call_in, commands

MAX_CONSTRAINT_BYTES = 4 << 20
PROPERTY = "HD.RECONFIGURABLE"
_TRUE, _FALSE = ("true", "1", "yes", "on"), ("false", "0", "no", "off")
_DEEPEST_LIST = 4
_LONGEST_QUOTE = 120
# Vivado takes an index such as [2] in a name as it stands.
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$|\[(?![\d*]+\]))")


class Mark(NamedTuple):
    """A cell that is made reconfigurable, or a command that may do so and cannot be resolved."""

    place: str
    text: str
    """The cell's path, which may have wildcards, or else the command and what is wrong with it."""
    is_resolved: bool


class _NotLiteral(Exception):
    pass


def read_marks(path: Path) -> Iterator[Mark]:
    with opened(path) as file:
        content = file.read(MAX_CONSTRAINT_BYTES + 1)
    if len(content) > MAX_CONSTRAINT_BYTES:
        raise HandoffError(path, f"it is larger than the limit of {MAX_CONSTRAINT_BYTES >> 20} MiB")
    if b"\0" in content:
        raise HandoffError(path, "it is a binary file or UTF-16 text; save constraints as UTF-8")
    # Commands are ASCII, and comments come in every code page.
    lines = (line.decode("utf-8-sig", "replace") for line in content.splitlines())
    return marks_in("\n".join(lines), path.name)


def marks_in(text: str, file_name: str) -> Iterator[Mark]:
    line, counted = 1, 0
    for start, words in commands(text):
        line, counted = line + text.count("\n", counted, start), start
        place = f"{file_name}:{line}"
        if words is None:
            yield Mark(place, "a brace, bracket or quote is never closed, so the rest is not read", False)
            return
        try:
            yield from (Mark(place, cell, True) for cell in _marked_cells(words))
        except _NotLiteral:
            command = " ".join(" ".join(words).split())[:_LONGEST_QUOTE]
            yield Mark(place, f"`{command}` is not literal, and no Tcl is run", False)


def _marked_cells(words: list[str]) -> list[str]:
    match [word for word in words if word not in ("-quiet", "-verbose")]:
        case ["set_property", "-dict", pairs, objects] | ["set_property", objects, "-dict", pairs]:
            settings = _items(pairs)
        case ["set_property", name, value, objects]:
            settings = _items(name)[:1] + _items(value)
        case ["set_property", "-name", name, "-value", value, "-objects", objects]:
            settings = _items(name)[:1] + _items(value)
        case ["source" | "read_xdc" | "eval", *_]:
            raise _NotLiteral
        case _ if PROPERTY in " ".join(words).upper():
            raise _NotLiteral
        case _:
            return []
    names = (name and name.upper() for name in settings[::2])
    values = dict(zip_longest(names, settings[1::2]))
    value = (values.get(PROPERTY, "false") or "").lower()
    if None in values or value not in _TRUE + _FALSE:
        raise _NotLiteral
    return _cells(objects) if value in _TRUE else []


def _cells(word: str, depth: int = 0) -> list[str]:
    match [part for part in call_in(word) if part not in ("-quiet", "-verbose")]:
        case ["get_cells", *patterns] if patterns:
            cells = [cell for pattern in patterns for cell in _items(pattern)]
            if cells and all(cell and not cell.startswith("-") for cell in cells):
                return list(filter(None, cells))
        case ["list", *parts] if parts and depth < _DEEPEST_LIST:
            return [cell for part in parts for cell in _cells(part, depth + 1)]
    raise _NotLiteral


def _items(word: str) -> list[str | None]:
    """The items of a list, in braces or made with `list`. None is one that only running the script gives."""
    call = call_in(word)
    items: list[str | None] = []
    for part in call[1:] if call[:1] == ["list"] else [word]:
        if not part.startswith("{") and _SUBSTITUTION.search(part):
            items.append(None)
        else:
            items += re.findall(r'[^\s{}"]+', part.replace("\\", ""))
    return items
