"""The one layout of a model. Words and comments keep their spelling and order.

Only white space, commas and semicolons change. Of the author's line breaks, only blank lines and those
around comments count.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import pairwise
from pathlib import Path

from fpgasec.syntax import tree
from fpgasec.syntax.lexer import is_line_comment
from fpgasec.syntax.log import raising
from fpgasec.syntax.parser import parse
from fpgasec.syntax.source import Source
from fpgasec.syntax.tokens import Token

WIDTH = 100
INDENT = "  "

_Block = tree.Network | tree.Event | tree.Learning | tree.Scenario | tree.Mitigation
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_LIST_ITEMS = ("NAME", "INSTANCE", "PATTERN", "NUMBER", "OUTSIDE", "STORAGE")
_CLAUSES = ("BECAUSE", "CONFIGURES", "TAGS", "OR", "FOR", "WITH", "ARROW", "BOTH_WAYS")


@dataclass(slots=True)
class _Piece:
    """A word or a comment."""

    token: Token
    after_line_end: bool
    after_blank_line: bool
    separator: str = ""
    space: str = " "
    """What goes before it within a line."""
    starts_line: bool = False
    depth: int = 0
    hang: int = 2
    """How much deeper it goes if a comment or the width moves it to a new line."""

    @property
    def is_comment(self) -> bool:
        return self.token.type == "COMMENT"

    @property
    def text(self) -> str:
        return self.token.text.rstrip() + self.separator


def format_text(text: str, name: str = "design.fsml") -> str:
    """Raises `ModelError` if the text does not parse. CRLF line ends and a byte-order mark are kept."""
    with raising() as log:
        file = parse(Source.of(Path(name), text), log)
    laid_out = "".join(f"{line}\n" for line in _lines(_Plan(file).pieces))
    line_end = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return "\ufeff" * text.startswith("\ufeff") + laid_out.replace("\n", line_end)


class _Plan:
    """Decides where lines start, and where commas go."""

    def __init__(self, file: tree.File) -> None:
        self.pieces = _pieces(file)
        self.offsets = [piece.token.start for piece in self.pieces]
        self.of = {piece.token: piece for piece in self.pieces}
        for token, comma, following in zip(file.tokens, file.tokens[1:], file.tokens[2:], strict=False):
            if comma.type == "COMMA" and following.type in _LIST_ITEMS:
                self.of[token].separator = ","
        for declaration in file.declarations:
            self.of[declaration.keyword].starts_line = True
            if isinstance(declaration, _Block):
                self.block(declaration)

    def between(self, first: Token, last: Token) -> list[_Piece]:
        return self.pieces[bisect_left(self.offsets, first.start) : bisect_left(self.offsets, last.end)]

    def block(self, node: _Block) -> None:
        pieces = self.between(node.keyword, node.last)
        items = [self.of[token] for token in _item_starts(node)]
        if isinstance(node, tree.Learning):
            for item in items[1:]:
                item.space = "  "
        elif isinstance(node, tree.Event | tree.Network):
            ends = node.modules if isinstance(node, tree.Event) else [link.ends[-1] for link in node.links]
            for token in ends[:-1]:
                self.of[token].separator = ","
        has_groups = any(item.after_blank_line for item in items[1:])
        if _may_share_a_line(node) and _fits_on_a_line(pieces) and not has_groups:
            return
        opening = next(index for index, piece in enumerate(pieces) if piece.token.type == "LBRACE")
        for piece in pieces[opening + 1 : -1]:
            piece.depth += 1
        for item in (*items, pieces[-1]):
            item.starts_line = True
        match node:
            case tree.Event():
                for item in items[1:]:
                    item.starts_line, item.hang = item.after_blank_line, 0
            case tree.Network(links=links):
                for link, following in pairwise(links):
                    # Without its comma, a last slot called `mesh` would read as the keyword.
                    is_needed = link.ends[-1].text == "mesh" and isinstance(following, tree.Mesh)
                    self.of[link.ends[-1]].separator = "," * is_needed
            case tree.Scenario(body=body) | tree.Mitigation(body=body):
                for statement in body:
                    if isinstance(statement, tree.Learning):
                        self.block(statement)
                for statement, after in pairwise(body):
                    # Without its semicolon, the name in `goal leak any cut` would read as the keyword.
                    if isinstance(statement, tree.Goal) and isinstance(after, tree.Need | tree.Cut):
                        is_ambiguous = [name.text for name in statement.names] in (["need"], ["cut"])
                        self.of[statement.last].separator = ";" * is_ambiguous


def _pieces(file: tree.File) -> list[_Piece]:
    words = (token for token in file.tokens if token.type not in ("COMMA", "SEMICOLON"))
    pieces: list[_Piece] = []
    for token in merge(words, file.comments, key=lambda token: token.start):
        previous = pieces[-1].token if pieces else token
        gap = file.source.text[previous.end : token.start]
        piece = _Piece(token, "\n" in gap, bool(_BLANK_LINE.search(gap)))
        if is_line_comment(token):
            piece.space = "  "
        elif token.type in ("LPAR", "RPAR", "RSQB") or previous.type in ("LPAR", "LSQB"):
            piece.space = ""
        pieces.append(piece)
    return pieces


def _item_starts(node: _Block) -> list[Token]:
    match node:
        case tree.Network():
            return [link.keyword if isinstance(link, tree.Mesh) else link.ends[0] for link in node.links]
        case tree.Event():
            return list(node.modules)
        case tree.Learning():
            return [setting.name for setting in node.settings]
    return [statement.keyword for statement in node.body]


def _may_share_a_line(node: _Block) -> bool:
    match node:
        case tree.Network():
            # After a comma, a mesh would take the next link's first slot.
            return not any(isinstance(link, tree.Mesh) for link in node.links[:-1])
        case tree.Event():
            return True
        case tree.Learning():
            return len(node.settings) <= 2
    return len(node.body) <= 1 and not any(isinstance(statement, tree.Learning) for statement in node.body)


def _fits_on_a_line(pieces: list[_Piece]) -> bool:
    first, *rest = pieces
    width = len(INDENT) * first.depth + len(first.text) + sum(len(piece.space + piece.text) for piece in rest)
    return width <= WIDTH and not any(piece.is_comment for piece in rest)


def _lines(pieces: list[_Piece]) -> Iterator[str]:
    _indent_comments(pieces)
    if not pieces:
        return
    line = pieces[0].text
    for index, (previous, piece) in enumerate(pairwise(pieces), 1):
        breaks = _breaks(previous, piece)
        if breaks or _overflows(line, previous, pieces[index : index + 2]):
            yield line
            is_inner = previous.token.type != "LBRACE" and piece.token.type != "RBRACE"
            if piece.after_blank_line and is_inner and breaks:
                yield ""
            line = INDENT * (piece.depth + (0 if piece.starts_line else piece.hang)) + piece.text
        else:
            line += piece.space + piece.text
    yield line


def _indent_comments(pieces: list[_Piece]) -> None:
    """A comment on a line of its own lines up with what follows it."""
    hang = 0
    for piece in reversed(pieces):
        if piece.is_comment:
            piece.hang = hang
        else:
            hang = 0 if piece.starts_line else piece.hang


def _breaks(previous: _Piece, piece: _Piece) -> bool:
    is_beside_comment = previous.is_comment or piece.is_comment
    return (
        piece.starts_line or is_line_comment(previous.token) or (is_beside_comment and piece.after_line_end)
    )


def _overflows(line: str, previous: _Piece, coming: list[_Piece]) -> bool:
    piece = coming[0]
    if piece.is_comment or not (previous.separator or piece.token.type in _CLAUSES) or not piece.space:
        return False
    together = coming if piece.token.type in _CLAUSES and not coming[-1].is_comment else [piece]
    return len(line.rpartition("\n")[2]) + sum(len(part.space + part.text) for part in together) > WIDTH
