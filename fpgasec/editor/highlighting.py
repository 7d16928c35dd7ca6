"""Semantic tokens: each name coloured by what it stands for."""

from collections.abc import Iterator

from lsprotocol import types

from fpgasec.editor.cursor import built_in_names, symbols_by_offset
from fpgasec.editor.glossary import COLOURS
from fpgasec.editor.places import Places
from fpgasec.model.load import Model
from fpgasec.syntax import tree
from fpgasec.syntax.tokens import Token

_TYPES = COLOURS | {"NUMBER": "number", "TITLE": "string", "COMMENT": "comment", "PATTERN": "regexp"}
_TYPES |= dict.fromkeys(["ARROW", "BOTH_WAYS", "EQUAL", "ADD", "SCALE", "TILDE", "AT_LEAST"], "operator")

LEGEND = types.SemanticTokensLegend(
    token_types=[*dict.fromkeys(_TYPES.values())], token_modifiers=["declaration"]
)


def highlight(model: Model, file: tree.File, places: Places) -> types.SemanticTokens:
    symbols, built_in = symbols_by_offset(model, file), built_in_names(file)
    data: list[int] = []
    last_line, last_start = 1, 0
    words = (part for token in file.tokens for part in token.parts())
    for token in sorted((*words, *file.comments), key=lambda token: token.start):
        symbol = symbols.get(token.start)
        plain = "keyword" if token.type != "NAME" and token.text.isalpha() else token.type
        role = symbol.sort if symbol else built_in.get(token, plain)
        if role not in _TYPES:
            continue
        kind = LEGEND.token_types.index(_TYPES[role])
        is_declaration = symbol is not None and symbol.mentions[0] is token
        for line, first, last in _line_by_line(token):
            start, end = places.character(file.source, line, first), places.character(file.source, line, last)
            shift = start - last_start if line == last_line else start
            data += [line - last_line, shift, end - start, kind, int(is_declaration)]
            last_line, last_start = line, start
    return types.SemanticTokens(data)


def _line_by_line(token: Token) -> Iterator[tuple[int, int, int]]:
    """The number of each line that the token has text in, and the columns where that starts and ends."""
    first_line = token.line
    column = token.start - token.lines.starts[first_line - 1] + 1
    for line, text in enumerate(token.text.split("\n"), first_line):
        if text:
            yield line, column, column + len(text)
        column = 1
