"""Text to a syntax tree. A text with mistakes is repaired first, so a half-typed file has a tree too."""

from dataclasses import replace
from typing import Any

from fpgasec.syntax import tree
from fpgasec.syntax.builder import build
from fpgasec.syntax.explain import report_unexpected
from fpgasec.syntax.grammar import Parser
from fpgasec.syntax.lexer import tokenize
from fpgasec.syntax.log import Log
from fpgasec.syntax.recovery import Recovery
from fpgasec.syntax.source import Source
from fpgasec.syntax.tokens import UNREADABLE, Token


def parse(source: Source, log: Log) -> tree.File:
    tokens, comments, is_cut_short = tokenize(source, log)
    parser = Parser()
    taken = parser.feed(tokens)
    damage: list[tree.Damage] = []
    if parser.tree is None:
        recovery = Recovery(tokens, taken, log)
        recovery.read_up_to(len(tokens))
        parser, damage = Parser(), recovery.damage
        taken = parser.feed(recovery.taken)
    for stretch in damage:
        log.silence(stretch.span)
    assert parser.tree is not None
    declarations = build(parser.tree, iter(taken))
    return tree.File(source, declarations, (*taken[:-1],), (*comments,), (*damage,), is_cut_short)


def parse_fragment(source: Source, entry: str, log: Log) -> Any:
    """The node for one of the grammar's entry points, or None after reporting the first mistake."""
    tokens, parser = tokenize(source, log).tokens, Parser(entry)
    taken = parser.feed(tokens)
    if parser.tree is not None:
        return build(parser.tree, iter(taken))
    parser = Parser(entry)
    parser.feed(taken)
    report_unexpected(tokens[len(taken)], taken, parser.expected(), log)
    return None


def read_ahead(source: Source) -> tuple[list[Token], set[str]] | None:
    """The tokens of the beginning of a file, and the terminals that could follow them.

    None if no word can start at its end: inside a comment, a title or a stretch that does not parse.
    """
    log = Log()
    tokens = tokenize(replace(source, text=f"{source.text}_"), log).tokens
    last = len(tokens) - 2
    if last < 0 or tokens[last].start != len(source.text):
        return None
    # No repair can get past this token, so the parser stops in the state that the text leaves it in.
    tokens[last] = tokens[last].retyped(UNREADABLE)
    recovery = Recovery(tokens, Parser().feed(tokens), log)
    recovery.read_up_to(last)
    return (recovery.taken, recovery.parser.expected()) if recovery.position == last else None
