"""Every mention of a name, in every model that shares it, and whether it can be renamed."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from fpgasec.editor.project import Project, identity
from fpgasec.model.checker import Model
from fpgasec.model.design import START_EVENT
from fpgasec.model.names import Symbol, space_of, with_article
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.keywords import RESERVED_WORDS
from fpgasec.syntax.limits import MAX_NAME_LENGTH
from fpgasec.syntax.tokens import Token


class Mentions(NamedTuple):
    tokens: list[Token]
    models: list[Model]


def find_mentions(project: Project, symbol: Symbol) -> Mentions:
    """Models that share a file which mentions the name must all agree on it, and so on from their files."""
    models: list[Model] = []
    tokens: list[Token] = []
    identities: dict[Path, str] = {}
    waiting = {_path(token) for token in symbol.mentions}
    while waiting:
        identities |= {path: identity(path) for path in waiting}
        fresh = [model for model in project.models_of(*waiting) if model not in models]
        models += fresh
        tokens += [token for model in fresh for token in _mentions_in(model, symbol)]
        waiting = {_path(token) for token in tokens} - identities.keys()
    found = {(identities[_path(token)], token.start): token for token in tokens}
    return Mentions([found[place] for place in sorted(found)], models)


def objection_to_renaming(symbol: Symbol, new_name: str, models: list[Model]) -> str | None:
    name = unicodedata.normalize("NFC", new_name)
    if symbol.sort == "event" and symbol.name == START_EVENT:
        return f"`{START_EVENT}` gives the start, and must keep its name"
    if name in RESERVED_WORDS:
        return f"{quoted(name)} is a reserved word"
    if len(new_name) > MAX_NAME_LENGTH or not new_name.isidentifier():
        return f"{quoted(new_name)} is not a name"
    for model in models:
        # A module that kept the old name of a tag would silently drop out of the goals that use the tag.
        if not model.is_read_whole:
            return f"not all of {model.path} can be read, so uses could be missed; mend its errors first"
        if name != symbol.name and (other := model.names.spaces[space_of(symbol.sort)].get(name)):
            return f"{quoted(name)} is already the name of {with_article(other.sort)}, at {other.span}"
    return None


def _path(token: Token) -> Path:
    return token.lines.source.path


def _mentions_in(model: Model, symbol: Symbol) -> list[Token]:
    same = model.names.spaces[space_of(symbol.sort)].get(symbol.name)
    if same is None:
        return []
    # A line that does not parse yet must follow a rename too.
    skipped = (token for file in model.program.files for damage in file.damage for token in damage.skipped)
    return [*same.mentions, *(token for token in skipped if token.name == symbol.name)]
