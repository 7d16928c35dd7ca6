"""Lark's parser for grammars/fpgasecml.lark, fed with the lexer's tokens."""

import copyreg
import io
import pickle
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from fpgasec.errors import InputError
from fpgasec.files import write_whole
from fpgasec.resources import cache_folder, shipped
from fpgasec.syntax.tokens import END, UNREADABLE, Token

if TYPE_CHECKING:
    import lark
    from lark.parsers.lalr_interactive_parser import InteractiveParser

_OPTIONS: dict[str, Any] = {"parser": "lalr", "lexer": "basic", "regex": True, "keep_all_tokens": True}


class Grammar(NamedTuple):
    lark: "lark.Lark"
    literals: dict[str, str]
    """The terminal of each keyword and sign."""
    patterns: dict[str, str]
    """The regular expression of each terminal."""
    look_aheads: dict[str, Any]
    """Compiled, those of the keywords that win over a name if what follows them says so."""
    number: Any
    """The compiled regular expression of a number."""
    stand_ins: "dict[str, lark.Token]"
    """One of Lark's tokens for each terminal. The parser looks only at their types."""


@cache
def grammar() -> Grammar:
    """Load the parser from the user's cache, or build it and save it there.

    Lark's own cache takes twice as long to load, and is written in place, so that two commands that
    start together could read half a file.
    """
    import lark
    import regex  # type: ignore[import-untyped]

    text = (shipped("grammars") / "fpgasecml.lark").read_text(encoding="utf-8")
    key = f"{lark.__version__} {regex.__version__} {text}".encode() + Path(__file__).read_bytes()
    path = cache_folder() / f"parser-{sha256(key).hexdigest()[:16]}.lark"
    with suppress(OSError):
        saved = path.read_bytes()
        if saved[:32] == sha256(key + saved[32:]).digest():
            return cast(Grammar, pickle.loads(saved[32:]))
    built = _build(text)
    saved = _pickled(built)
    with suppress(OSError, InputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, sha256(key + saved).digest() + saved)
    return built


def _build(text: str) -> Grammar:
    import lark
    import regex

    # Saving and loading sheds what only building needs.
    lark.Lark(text, start=["start", "rule"], **_OPTIONS).save(stream := io.BytesIO())
    parser = lark.Lark.load(io.BytesIO(stream.getvalue()))
    patterns = {terminal.name: terminal.pattern.to_regexp() for terminal in parser.terminals}
    keywords = {name.lower(): name for name in patterns if patterns[name].startswith(name.lower())}
    signs = {t.pattern.value: t.name for t in parser.terminals if t.pattern.type == "str"}
    look_aheads = {t.name: regex.compile(patterns[t.name]) for t in parser.terminals if t.priority > 0}
    stand_ins = {name: lark.Token(name, "") for name in (*patterns, END, UNREADABLE)}
    return Grammar(
        parser, keywords | signs, patterns, look_aheads, regex.compile(patterns["NUMBER"]), stand_ins
    )


def _pickled(built: Grammar) -> bytes:
    """Modules, and Lark's two constants `Shift` and `Reduce`, are referred to by name and not copied."""
    from lark.parsers import lalr_analysis

    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.dispatch_table = copyreg.dispatch_table | {
        ModuleType: lambda module: (import_module, (module.__name__,)),
        lalr_analysis.Action: lambda action: (getattr, (lalr_analysis, action.name)),
    }
    pickler.dump(built)
    return stream.getvalue()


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

        literals, stand_ins = grammar().literals, grammar().stand_ins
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
        look_ahead = grammar().look_aheads.get(terminal)
        return bool(look_ahead and look_ahead.match(word.source.text, word.start))
