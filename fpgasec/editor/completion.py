"""The words that can stand at the cursor."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from fpgasec.editor.cursor import Cursor
from fpgasec.editor.glossary import BUILT_IN_NAMES, KEYWORDS
from fpgasec.model.design import START_EVENT, Design
from fpgasec.model.distributions import PARAMETERS
from fpgasec.model.names import Sort
from fpgasec.model.selectors import ANY, KINDS, ROUTE, SUBJECT, TARGET, Selectors
from fpgasec.model.settings import SETTINGS
from fpgasec.syntax.keywords import DECLARATIONS, OPENERS, STATEMENTS
from fpgasec.syntax.log import Abandoned
from fpgasec.syntax.parser import read_ahead
from fpgasec.syntax.tokens import Token

_IN_A_MITIGATION = {"COST", "SUCCESS", "DENY"}
_OPERANDS = ("NAME", "OUTSIDE", "STORAGE")


class Suggestion(NamedTuple):
    word: str
    role: str
    """A sort of name, or keyword, action, distribution, setting or value."""
    meaning: str = ""


def word_around(text: str, offset: int) -> tuple[int, int]:
    start = end = offset
    while start and f"_{text[start - 1]}".isidentifier():
        start -= 1
    while end < len(text) and f"_{text[end]}".isidentifier():
        end += 1
    return start, end


def suggest(cursor: Cursor) -> list[Suggestion]:
    source = cursor.file.source
    start, _ = word_around(source.text, cursor.offset)
    openings = (node.keyword for node in reversed(cursor.file.declarations))
    opening = next((keyword.start for keyword in openings if keyword.end < start), 0)
    try:
        ahead = read_ahead(replace(source, text=source.text[opening:start]))
    except Abandoned:
        return []
    if ahead is None or source.text[start : cursor.offset][:1].isdigit():
        return []
    taken, expected = ahead
    place = _Place(cursor, taken)
    names = list(place.names()) if "NAME" in expected and cursor.model.draft else []
    return [*names, *place.keywords(expected)]


class _Place:
    def __init__(self, cursor: Cursor, taken: list[Token]) -> None:
        self.cursor = cursor
        self.shared = cursor.model.names.spaces["shared"]
        start = next((i for i in reversed(range(len(taken))) if taken[i].type in OPENERS), 0)
        self.line = taken[start:]
        """The declaration or statement so far."""
        self.types = [token.type for token in self.line]
        self.declaration = next(
            (t.type for t in reversed(taken) if t.type in DECLARATIONS - STATEMENTS), None
        )

    @property
    def design(self) -> Design:
        assert self.cursor.model.draft is not None
        return self.cursor.model.draft

    def keywords(self, expected: set[str]) -> list[Suggestion]:
        """The grammar admits more than the checker does."""
        if self.declaration == "MITIGATION" and "DENY" in expected:
            expected -= STATEMENTS - _IN_A_MITIGATION
        if not (self.types[:1] == ["SIDECHANNEL"] and self.types[-1] == "ARROW"):
            expected -= {"OUTSIDE", "STORAGE"}
        if "VIA" in expected and self.line[1].text in ("reconfigure", "extract", "leak"):
            expected -= {"VIA"}
        if "LPAR" in self.types:
            expected -= {"IN"}
        if self.types[:1] in (["MODULE"], ["IO"]):
            expected -= {"STATELESS", "CONFIGURES", "TAGS"}.intersection(self.types)
        return [
            Suggestion(word, "keyword", text) for word, text in KEYWORDS.items() if word.upper() in expected
        ]

    def names(self) -> Iterable[Suggestion]:
        match self.types:
            case ["MODULE" | "IO", *rest]:
                clause = next((t for t in reversed(rest) if t in ("IN", "CONFIGURES", "TAGS")), None)
                return self.of("tag") if clause == "TAGS" else self.of("slot") if clause else []
            case ["NETWORK" | "SIDECHANNEL", _, *_]:
                return self.of("slot")
            case ["EVENT"]:
                return [] if START_EVENT in self.shared else [Suggestion(START_EVENT, "event")]
            case ["EVENT", *rest]:
                return self.loadable() if "LBRACE" in rest else self.of("module", "tag")
            case ["SCENARIO", _, "EXTENDS"]:
                return [other for other in self.of("scenario") if other.word != self.line[1].name]
            case ["LEARNING", *_, "NAME", "EQUAL"]:
                setting = SETTINGS.get(self.line[-2].text)
                return _built_in(setting.words if setting else (), "value")
            case ["LEARNING", *_]:
                return _built_in((name for name in SETTINGS if name not in self.written), "setting")
            case ["COST" | "SUCCESS" | "DENY" | "ALLOW"]:
                existing = {action.kind for action in self.design.actions}
                return _built_in((kind for kind in KINDS if kind in existing), "action")
            case [*_, "TILDE"]:
                return _built_in(PARAMETERS, "distribution")
            case ["COST" | "SUCCESS" | "DENY" | "ALLOW", *_]:
                return self.operands()
            case ["GOAL", "LEAK", *_]:
                secrets = {holder for secret in self.design.secrets for holder in secret.holders}
                return [
                    s for s in self.of("module", "tag") if not secrets.isdisjoint(self.shared[s.word].modules)
                ]
            case ["GOAL" | "ASSUME", *_]:
                return self.of("module", "tag")
            case ["APPLY", *_]:
                return self.of("mitigation")
        return []

    @property
    def written(self) -> set[str]:
        return {token.name for token in self.line if token.type == "NAME"}

    def of(self, *sorts: Sort) -> list[Suggestion]:
        return [Suggestion(symbol.name, symbol.sort) for symbol in self.cursor.model.names.all(*sorts)]

    def loadable(self) -> Iterator[Suggestion]:
        """The modules of the slots that the event does not fill yet."""
        listed = {token.name for token in self.line[self.types.index("LBRACE") :]}
        filled = {module.slot for module in self.design.modules if module.name in listed}
        return (
            Suggestion(module.name, "module") for module in self.design.modules if module.slot not in filled
        )

    def operands(self) -> Iterator[Suggestion]:
        following = (token for token in self.cursor.file.tokens if token.start > self.cursor.offset)
        after = takewhile(lambda token: token.type in (*_OPERANDS, "COMMA", "ARROW", "VIA"), following)
        given: list[set[str]] = [set(), set(), set()]
        part = _gather(self.line[3:], SUBJECT, given)
        _gather(after, part, given)
        selectors = Selectors(self.design, self.cursor.model.names)
        kind = self.line[1].text if self.line[1].text in KINDS else ANY
        for name in selectors.candidates(kind, part, given):
            if name not in given[part]:
                symbol = self.shared.get(name)
                yield Suggestion(name, symbol.sort) if symbol else Suggestion(name, "keyword", KEYWORDS[name])


def _built_in(words: Iterable[str], role: str) -> list[Suggestion]:
    return [Suggestion(word, role, BUILT_IN_NAMES[word]) for word in words]


def _gather(tokens: Iterable[Token], part: int, given: list[set[str]]) -> int:
    """Add a selector's names to their parts, and return the part that the tokens end in."""
    for token in tokens:
        part = {"ARROW": TARGET, "VIA": ROUTE}.get(token.type, part)
        if token.type in _OPERANDS and token.text:
            given[part].add(token.name)
    return part
