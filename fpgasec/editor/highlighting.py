"""Semantic tokens: each name coloured by what it stands for."""

import re

from lsprotocol import types

from fpgasec.editor.cursor import built_in_names, symbols_by_offset
from fpgasec.editor.glossary import COLOURS
from fpgasec.editor.places import Places
from fpgasec.model.load import Model
from fpgasec.syntax import tree

_TYPES = COLOURS | {"NUMBER": "number", "TITLE": "string", "COMMENT": "comment", "PATTERN": "regexp"}
_TYPES |= dict.fromkeys(["ARROW", "BOTH_WAYS", "EQUAL", "ADD", "SCALE", "TILDE", "AT_LEAST"], "operator")

LEGEND = types.SemanticTokensLegend(
    token_types=[*dict.fromkeys(_TYPES.values())], token_modifiers=["declaration"]
)


def highlight(model: Model, file: tree.File, places: Places) -> types.SemanticTokens:
    symbols, built_in = symbols_by_offset(model, file), built_in_names(file)
    data: list[int] = []
    last = types.Position(0, 0)
    words = (part for token in file.tokens for part in token.parts())
    for token in sorted((*words, *file.comments), key=lambda token: token.start):
        symbol = symbols.get(token.start)
        plain = "keyword" if token.type != "NAME" and token.text.isalpha() else token.type
        role = symbol.sort if symbol else built_in.get(token, plain)
        if role not in _TYPES:
            continue
        kind = LEGEND.token_types.index(_TYPES[role])
        is_declaration = symbol is not None and symbol.mentions[0] is token
        # A comment can run over several lines, and the protocol's tokens cannot.
        for line in re.finditer(".+", token.text):
            start, end = (places.position(file.source, token.start + offset) for offset in line.span())
            shift = start.character - (last.character if start.line == last.line else 0)
            data += [
                start.line - last.line,
                shift,
                end.character - start.character,
                kind,
                int(is_declaration),
            ]
            last = start
    return types.SemanticTokens(data)
