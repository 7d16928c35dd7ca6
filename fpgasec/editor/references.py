"""Every mention of a name, in every model that shares it, and whether it can be renamed."""

import unicodedata
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from fpgasec.editor.project import Project, identity
from fpgasec.model.design import START_EVENT
from fpgasec.model.load import Model
from fpgasec.model.names import Symbol, sort_of, space_of, with_article
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.keywords import RESERVED_WORDS
from fpgasec.syntax.limits import MAX_NAME_LENGTH
from fpgasec.syntax.tokens import Token


class Mentions(NamedTuple):
    tokens: list[Token]
    patterns: list[Token]
    """Those of an `amend` that match the name."""
    models: list[Model]


def find_mentions(project: Project, symbol: Symbol) -> Mentions:
    """Models that share a file which mentions the name must all agree on it, and so on from their files."""
    models: list[Model] = []
    tokens: list[Token] = []
    visited: set[Path] = set()
    waiting = {_path(token) for token in symbol.mentions}
    while waiting:
        visited |= waiting
        fresh = [model for model in project.models_of(*waiting) if model not in models]
        models += fresh
        tokens += [token for model in fresh for token in _mentions_in(model, symbol)]
        waiting = {_path(token) for token in tokens} - visited
    patterns = [p for model in models for p in _patterns(model, symbol) if fnmatchcase(symbol.name, p.name)]
    return Mentions(_distinct(tokens), _distinct(patterns), models)


def objection_to_renaming(symbol: Symbol, new_name: str, models: list[Model]) -> str | None:
    name = unicodedata.normalize("NFC", new_name)
    if symbol.sort == "event" and symbol.name == START_EVENT:
        return f"`{START_EVENT}` gives the start, and must keep its name"
    if name in RESERVED_WORDS:
        return f"{quoted(name)} is a reserved word"
    if name in ("in", "mesh", "need", "cut"):
        return f"in some places {quoted(name)} would be read as a keyword"
    if len(new_name) > MAX_NAME_LENGTH or not new_name.isidentifier():
        return f"{quoted(new_name)} is not a name"
    for model in models:
        # A module that kept the old name of a tag would silently drop out of the goals that use the tag.
        if not model.is_read_whole:
            return f"not all of {model.path} can be read, so uses could be missed; mend its errors first"
        if name != symbol.name and (other := model.names.spaces[space_of(symbol.sort)].get(name)):
            return f"{quoted(name)} is already the name of {with_article(other.sort)}, at {other.span}"
        for pattern in _patterns(model, symbol):
            if (did_match := fnmatchcase(symbol.name, pattern.name)) != fnmatchcase(name, pattern.name):
                change = "no longer match" if did_match else "now match"
                return (
                    f"the pattern {quoted(pattern.text)} at {pattern.span} would {change} this {symbol.sort}"
                )
    return None


def _path(token: Token) -> Path:
    return token.source.path


def _distinct(tokens: list[Token]) -> list[Token]:
    identities = {path: identity(path) for path in set(map(_path, tokens))}
    found = {(identities[_path(token)], token.start): token for token in tokens}
    return [found[place] for place in sorted(found)]


def _skipped(model: Model) -> list[Token]:
    """The words of lines that do not parse yet, which a rename must heed too."""
    return [token for file in model.parsed.files for damage in file.damage for token in damage.skipped]


def _mentions_in(model: Model, symbol: Symbol) -> list[Token]:
    same = model.names.spaces[space_of(symbol.sort)].get(symbol.name)
    skipped = (part for token in _skipped(model) for part in token.parts() if part.name == symbol.name)
    return [*same.mentions, *skipped] if same else []


def _patterns(model: Model, symbol: Symbol) -> list[Token]:
    """The patterns that are, or may come to be, compared with names of this symbol's sort."""
    amendments = (node for node in model.parsed.all(tree.Amend) if sort_of(node.sort) == symbol.sort)
    written = [*(token for node in amendments for token in node.patterns), *_skipped(model)]
    return [token for token in written if token.type == "PATTERN"]
