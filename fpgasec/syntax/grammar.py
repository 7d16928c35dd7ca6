"""Lark's parser for grammars/fpgasecml.lark, fed with the lexer's tokens."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from fpgasec.errors import InputError
from fpgasec.files import write_whole
from fpgasec.resources import cache_folder, shipped
from fpgasec.syntax.tokens import END, UNREADABLE, Token

if TYPE_CHECKING:
    import lark
    from lark.parsers.lalr_interactive_parser import InteractiveParser

_OPTIONS = {
    "parser": "lalr",
    "lexer": "basic",
    "regex": True,
    "keep_all_tokens": True,
    "start": ["start", "rule"],
}


class Grammar(NamedTuple):
    lark: "lark.Lark"
    literals: dict[str, str]
    """The terminal of each keyword and sign."""
    patterns: dict[str, str]
    """The regular expression of each terminal."""
    stand_ins: "dict[str, lark.Token]"
    """One of Lark's tokens for each terminal. The parser looks only at their types."""


@cache
def grammar() -> Grammar:
    import lark

    parser = _load((shipped("grammars") / "fpgasecml.lark").read_text(encoding="utf-8"))
    patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in parser.terminals}
    keywords = {name.lower(): name for name in patterns if patterns[name].startswith(name.lower())}
    signs = {t.pattern.value: t.name for t in parser.terminals if t.pattern.type == "str"}
    stand_ins = {name: lark.Token(name, "") for name in (*patterns, END, UNREADABLE)}
    return Grammar(parser, keywords | signs, patterns, stand_ins)


def _load(text: str) -> "lark.Lark":
    """Load the parser from the user's cache, or build it and save it there.

    Lark's own `cache` option writes in place, so two commands that start together could read half a file.
    """
    from lark import Lark, __version__

    key = f"{__version__} {_OPTIONS} {text}".encode()
    path = cache_folder() / f"parser-{sha256(key).hexdigest()[:16]}.lark"
    with suppress(OSError):
        saved = io.BytesIO(path.read_bytes())
        if saved.read(32) == sha256(key + saved.getvalue()[32:]).digest():
            return Lark.load(saved)
    built = Lark(text, **_OPTIONS)
    built.save(stream := io.BytesIO())
    with suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, sha256(key + stream.getvalue()).digest() + stream.getvalue())
    return built


def matches_at(terminal: str, text: str, start: int = 0) -> str | None:
    """The text that a terminal matches at this offset."""
    import regex  # type: ignore[import-untyped]

    found = regex.compile(grammar().patterns[terminal]).match(text, start)
    return str(found[0]) if found else None


class Parser:
    """A parse under way. Copies share their branches, so a tree is sound only if none was made."""

    def __init__(self, entry: "str | InteractiveParser" = "start") -> None:
        """Begin at one of the grammar's entry points, or go on with one of Lark's interactive parsers."""
        self._lark: Any = grammar().lark.parse_interactive("", entry) if isinstance(entry, str) else entry
        self.tree: lark.ParseTree | None = None
        """Set once the end has been fed."""

    def copy(self) -> "Parser":
        return Parser(self._lark.copy(deepcopy_values=False))

    def feed(self, tokens: Iterable[Token]) -> list[Token]:
        """Take tokens until one cannot come next, and return those taken, with keywords told from names.

        After a token that does not fit, the parser is of no further use.
        """
        from lark import UnexpectedToken

        _, literals, _, stand_ins = grammar()
        taken = []
        with suppress(UnexpectedToken):
            for token in tokens:
                if token.type == "NAME" and token.text in literals and self._is_keyword(token):
                    token = token.retyped(literals[token.text])
                self.tree = self._lark.feed_token(stand_ins[token.type])
                taken.append(token)
        return taken

    def after(self, tokens: Sequence[Token]) -> "Parser | None":
        """A copy that has taken these tokens, or None if they do not all fit."""
        other = self.copy()
        return other if len(other.feed(tokens)) == len(tokens) else None

    def expected(self) -> set[str]:
        """The terminals that can come next."""
        return set(self._lark.accepts())

    def _is_keyword(self, word: Token) -> bool:
        """Decide as Lark's contextual lexer does: a name wins, unless a keyword with priority matches."""
        choices, terminal = self._lark.choices(), word.text.upper()
        if terminal not in choices or "NAME" not in choices:
            return terminal in choices
        has_priority = grammar().lark.get_terminal(terminal).priority > 0
        return has_priority and matches_at(terminal, word.source.text, word.start) is not None
