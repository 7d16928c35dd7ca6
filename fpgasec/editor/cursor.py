"""What is at a place in a file."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from fpgasec.model.load import Model
from fpgasec.model.names import Symbol
from fpgasec.syntax import tree
from fpgasec.syntax.tokens import Token

_COMPOUNDS = ("INSTANCE", "PATTERN")


class Cursor(NamedTuple):
    model: Model
    file: tree.File
    offset: int

    @property
    def token(self) -> Token | None:
        """The token under the cursor or, unless that is a word, the word that ends at it."""
        tokens = self.file.tokens
        index = bisect_right(tokens, self.offset, key=lambda token: token.start)
        touching = [t for t in tokens[max(0, index - 8) : index][::-1] if t.text and self.offset <= t.end]
        return max(touching, key=lambda t: t.text.isidentifier() or t.type in _COMPOUNDS, default=None)

    @property
    def word(self) -> Token | None:
        """The token, but of an instance only the half that the cursor is in."""
        token = self.token
        return next(part for part in token.parts() if self.offset <= part.end) if token else None

    @property
    def symbol(self) -> Symbol | None:
        word = self.word
        return symbols_by_offset(self.model, self.file).get(word.start) if word else None


def symbols_by_offset(model: Model, file: tree.File) -> dict[int, Symbol]:
    """What each name in a file stands for, by where it starts. An instance counts as its two halves."""
    symbols = (symbol for space in model.names.spaces.values() for symbol in space.values())
    return {
        token.start: symbol
        for symbol in symbols
        for token in symbol.mentions
        if token.source is file.source and token.type != "INSTANCE"
    }


def statements(file: tree.File) -> Iterator[tuple[tree.Declaration, tree.Statement]]:
    """Each with the declaration that it is in. A `learning` block or a `need` at the top is in itself."""
    for declaration in file.declarations:
        if isinstance(declaration, tree.Scenario | tree.Mitigation):
            yield from ((declaration, statement) for statement in declaration.body)
        elif isinstance(declaration, tree.Learning | tree.Need):
            yield declaration, declaration


def built_in_names(file: tree.File) -> dict[Token, str]:
    """The tokens that name an action, a distribution, a setting or a setting's value, with which it is."""
    roles = {}
    for _, statement in statements(file):
        if isinstance(statement, tree.Rule | tree.Need):
            roles[statement.selector.kind] = "action"
        if isinstance(statement, tree.Rule) and isinstance(statement.value, tree.Distribution):
            roles[statement.value.family] = "distribution"
        elif isinstance(statement, tree.Learning):
            for setting in statement.settings:
                roles[setting.name] = "setting"
                roles.update({value: "value" for value in setting.values if value.type == "NAME"})
    return roles
