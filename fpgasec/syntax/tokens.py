"""The words of a source, each with its spelling and place."""

import re
import unicodedata

from msgspec import Struct

from fpgasec.syntax.source import Source, Span

END = "$END"
UNREADABLE = "UNREADABLE"
"""The type of text that is no word of the language, and has been reported."""


class Token(Struct, frozen=True, eq=False):
    """`type` is the grammar's terminal. A token that the parser put in to mend a mistake has no text."""

    type: str
    text: str
    start: int
    end: int
    source: Source

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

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
            Token("NAME", module, self.start, self.start + len(module), self.source),
            Token("NAME", slot, self.end - len(slot), self.end, self.source),
        )

    def through(self, last: "Token") -> Span:
        return Span(self.source, self.start, last.end)

    def retyped(self, type: str) -> "Token":
        return Token(type, self.text, self.start, self.end, self.source)

    def followed_by_missing(self, type: str) -> "Token":
        return Token(type, "", self.end, self.end, self.source)
