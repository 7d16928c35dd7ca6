"""Semantic tokens: each name coloured by what it stands for."""

from collections.abc import Iterator

from lsprotocol import types

from fpgasec.editor.cursor import built_in_names, symbols_by_mention
from fpgasec.editor.places import Places
from fpgasec.model.checker import Model
from fpgasec.syntax import tree
from fpgasec.syntax.tokens import Token

_TYPES = {
    "slot": "namespace",
    "module": "class",
    "tag": "enumMember",
    "network": "interface",
    "side channel": "interface",
    "event": "event",
    "scenario": "struct",
    "mitigation": "method",
    "action": "function",
    "distribution": "function",
    "setting": "property",
    "value": "keyword",
    "keyword": "keyword",
    "operator": "operator",
    "NUMBER": "number",
    "TITLE": "string",
    "COMMENT": "comment",
}
_OPERATORS = ("ARROW", "BOTH_WAYS", "EQUAL", "ADD", "SCALE", "TILDE", "AT_LEAST")

LEGEND = types.SemanticTokensLegend(
    token_types=[*dict.fromkeys(_TYPES.values())], token_modifiers=["declaration"]
)


def highlight(model: Model, file: tree.File, places: Places) -> types.SemanticTokens:
    symbols, built_in = symbols_by_mention(model), built_in_names(file)
    data: list[int] = []
    last_line, last_start = 1, 0
    for token in sorted((*file.tokens, *file.comments), key=lambda token: token.start):
        symbol = symbols.get(token)
        role = symbol.sort if symbol else built_in.get(token) or _plain_role(token)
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


def _plain_role(token: Token) -> str:
    if token.type in _OPERATORS:
        return "operator"
    return "keyword" if token.type != "NAME" and token.text.isalpha() else token.type


def _line_by_line(token: Token) -> Iterator[tuple[int, int, int]]:
    """The number of each line that the token has text in, and the columns where that starts and ends."""
    first_line = token.line
    column = token.start - token.lines.starts[first_line - 1] + 1
    for line, text in enumerate(token.text.split("\n"), first_line):
        if text:
            yield line, column, column + len(text)
        column = 1
