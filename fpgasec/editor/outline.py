"""A file's declarations, for an editor's outline."""

from collections.abc import Iterator

from lsprotocol.types import DocumentSymbol, SymbolKind

from fpgasec.editor.glossary import ICONS
from fpgasec.editor.places import Places
from fpgasec.model.names import sort_of
from fpgasec.syntax import tree
from fpgasec.syntax.lexer import on_one_line
from fpgasec.syntax.tokens import Token


def outline(file: tree.File, places: Places) -> list[DocumentSymbol]:
    return [
        DocumentSymbol(
            name=on_one_line(name, last) if name is node.keyword and name.type != "LEARNING" else name.text,
            detail=node.keyword.type.lower(),
            kind=SymbolKind[ICONS.get(sort_of(node.keyword), "Object")],
            range=places.range(first.through(last)),
            selection_range=places.range(name.span),
        )
        for node in file.declarations
        for name, first, last in _entries(node)
        if name.text
    ]


def _entries(node: tree.Declaration) -> Iterator[tuple[Token, Token, Token]]:
    """Each declared name, or else the keyword, with the first and last token of what belongs to it."""
    match node:
        case tree.Design(keyword, name, title) | tree.Capability(keyword, name, title):
            yield name, keyword, title or name
        case tree.Unit(keyword, title):
            yield title, keyword, title
        case tree.Slots(names=names) | tree.Modules(names=names) | tree.Secrets(names=names):
            yield from ((name, name, name) for name in names)
        case tree.Amend():
            yield node.keyword, node.keyword, node.patterns[-1]
        case tree.Learning() | tree.Need():
            yield node.keyword, node.keyword, node.last
        case tree.Network() | tree.Event() | tree.Scenario() | tree.Mitigation():
            yield node.name, node.keyword, node.last
