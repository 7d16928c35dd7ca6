"""The words of a source, each with its spelling and place."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from fpgasec.syntax.source import Source, Span

END = "$END"
UNREADABLE = "UNREADABLE"
"""The type of text that is no word of the language, and has been reported."""


class Lines:
    """Turns offsets in a source into lines and columns."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.starts = [0, *accumulate(len(line) + 1 for line in source.text.split("\n"))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def span(self, start: int, end: int) -> Span:
        line, end_line = self.line_of(start), self.line_of(end)
        starts = self.starts
        return Span(self.source, line, start - starts[line - 1] + 1, end_line, end - starts[end_line - 1] + 1)


@dataclass(slots=True, eq=False, repr=False)
class Token:
    """`type` is the grammar's terminal. A token that the parser put in to mend a mistake has no text."""

    type: str
    text: str
    start: int
    end: int
    lines: Lines

    @property
    def span(self) -> Span:
        return self.lines.span(self.start, self.end)

    @property
    def line(self) -> int:
        return self.lines.line_of(self.start)

    @property
    def name(self) -> str:
        """The spelling by which names are compared."""
        return unicodedata.normalize("NFC", self.text)

    @property
    def unquoted(self) -> str:
        """What a title says."""
        return re.sub(r'\\(["\\])', r"\1", self.text[1:-1])

    def parts(self) -> tuple["Token", ...]:
        """The module's and the slot's name in an instance, or else the token itself."""
        if self.type != "INSTANCE":
            return (self,)
        module, slot = self.text.split("@")
        return (
            Token("NAME", module, self.start, self.start + len(module), self.lines),
            Token("NAME", slot, self.end - len(slot), self.end, self.lines),
        )

    def through(self, last: "Token") -> Span:
        return self.lines.span(self.start, last.end)

    def retyped(self, type: str) -> "Token":
        return Token(type, self.text, self.start, self.end, self.lines)

    def followed_by_missing(self, type: str) -> "Token":
        return Token(type, "", self.end, self.end, self.lines)
