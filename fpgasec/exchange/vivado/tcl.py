"""Tcl text split into commands and words, in linear time. Nothing is run or substituted."""

import re
from collections.abc import Iterator

_GAP = re.compile(r"(?:[\s;]+|\\\n|#(?:\\.?|[^\\\n]+)*+)*+", re.DOTALL)
_BLANKS = re.compile(r"(?:[^\S\n]|\\\n)*+")
_SIGN = re.compile(r'\\.|[\s;{}\[\]"]', re.DOTALL)
_CLOSERS = {"{": "}", "[": "]", '"': '"'}


def commands(text: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each command's offset, and its words as written. None if a brace, bracket or quote is never closed."""
    position = 0
    while (position := _skip(_GAP, text, position)) < len(text):
        start, words = position, []
        while text[position : position + 1] not in ("", "\n", ";"):
            if (end := _end_of_word(text, position)) is None:
                yield start, None
                return
            words.append(text[position:end])
            position = _skip(_BLANKS, text, end)
        yield start, words


def call_in(word: str) -> list[str]:
    """The words of the one command that stands in brackets here; none if the word is anything else."""
    inner = [words for _, words in commands(word[1:-1])] if word[:1] + word[-1:] == "[]" else []
    return inner[0] or [] if len(inner) == 1 else []


def _end_of_word(text: str, start: int) -> int | None:
    closers = [""]
    for match in _SIGN.finditer(text, start):
        sign, inside, at = match[0], closers[-1], match.start()
        starts_word = inside != '"' and (at == start or text[at - 1] in " \t\n;[")
        if not inside and (sign.isspace() or sign in (";", "\\\n")):
            return at
        if sign == inside:
            closers.pop()
        elif inside == "}":
            closers += "}" if sign == "{" else ""
        elif sign == "[" or (sign in _CLOSERS and starts_word):
            closers.append(_CLOSERS[sign])
    return None if closers[-1] else len(text)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
