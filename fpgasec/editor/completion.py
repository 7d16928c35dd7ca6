"""The words that can stand at the cursor."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from fpgasec.editor.cursor import Cursor
from fpgasec.editor.glossary import BUILT_IN_NAMES, KEYWORDS
from fpgasec.model.design import START_EVENT, Design
from fpgasec.model.distributions import PARAMETERS
from fpgasec.model.names import LISTED_AFTER, Sort, Symbol, sort_of
from fpgasec.model.selectors import ANY, HOLDER, KINDS, PARTS, ROUTE, SUBJECT, TARGET, Selectors
from fpgasec.model.settings import SETTINGS
from fpgasec.syntax.keywords import BEFORE_A_SELECTOR, STATEMENTS, TOP_LEVEL, openers
from fpgasec.syntax.log import Abandoned
from fpgasec.syntax.parser import read_ahead
from fpgasec.syntax.tokens import Token

_IN_A_MITIGATION = {"COST", "SUCCESS", "DENY", "NEED", "CUT"}
_OPERANDS = ("NAME", "INSTANCE", "OUTSIDE", "STORAGE")
_PART_AFTER = {"IN": HOLDER, "ARROW": TARGET, "VIA": ROUTE}
_KINDS_WITHOUT = {
    "IN": set(KINDS) - {"extract", "eavesdrop", "recover", ANY},
    "VIA": {"reconfigure", "extract", "leak", "acquire"},
}
_LISTED_AFTER: dict[str, Sort] = LISTED_AFTER | {
    **dict.fromkeys(["IN", "CONFIGURES", "REACH", "CUT", "ARROW", "BOTH_WAYS"], "slot"),
    "BY": "module",
    "VIA": "network",
    "APPLY": "mitigation",
}


class Suggestion(NamedTuple):
    word: str
    role: str
    """A sort of name, or keyword, action, distribution, setting or value."""
    meaning: str = ""


def word_around(text: str, offset: int) -> tuple[int, int]:
    """The start and end of the name or instance at an offset."""
    before = takewhile(_continues_a_word, reversed(text[:offset]))
    return offset - len([*before]), offset + len([*takewhile(_continues_a_word, text[offset:])])


def _continues_a_word(char: str) -> bool:
    return char == "@" or f"_{char}".isidentifier()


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
    place, design = _Place(cursor, taken), cursor.model.draft
    names = place.names(design) if design and "NAME" in expected else []
    return [*names, *place.keywords(expected)]


class _Place:
    def __init__(self, cursor: Cursor, taken: list[Token]) -> None:
        self.cursor = cursor
        self.known = cursor.model.names
        self.shared = self.known.spaces["shared"]
        self.line = taken[next(openers(taken), 0) :]
        """The declaration or statement so far."""
        self.types = [token.type for token in self.line]
        self.declaration = next((taken[i].type for i in openers(taken) if taken[i].type in TOP_LEVEL), None)
        starts = (index + 1 for index, terminal in enumerate(self.types) if terminal in BEFORE_A_SELECTOR)
        self.selector = self.line[start:] if (start := next(starts, 0)) else None
        """The selector so far, in a line that has got to one."""

    def keywords(self, expected: set[str]) -> list[Suggestion]:
        """The grammar admits more than the checker does."""
        if self.declaration == "MITIGATION" and "DENY" in expected:
            expected -= STATEMENTS - _IN_A_MITIGATION
        if not (self.types[:1] in (["SIDECHANNEL"], ["RESIDUE"]) and self.types[-1] == "ARROW"):
            expected -= {"OUTSIDE", "STORAGE"}
        if self.selector:
            expected -= {part for part, kinds in _KINDS_WITHOUT.items() if self.selector[0].text in kinds}
        if "DESIGN" in expected:
            expected -= {"STATELESS", "RELAYS", "CONFIGURES", "TAGS"}.intersection(self.types)
        return [
            Suggestion(word, "keyword", text) for word, text in KEYWORDS.items() if word.upper() in expected
        ]

    def names(self, design: Design) -> Iterable[Suggestion]:
        clause = next(
            (t for t in reversed(self.types) if t not in (*_OPERANDS, "PATTERN", "COMMA", "ALL", "ANY")), ""
        )
        match self.types:
            case [*_, "TILDE"]:
                return _built_in(PARAMETERS, "distribution")
            case _ if self.selector:
                return self.operands(self.selector, design)
            case _ if self.selector is not None:
                existing = {action.kind for action in design.actions}
                return _built_in((kind for kind in KINDS if kind in existing), "action")
            case [first, *_] if clause == "TAGS":
                marked = sort_of(self.line[first == "AMEND"])
                return _offered(tag for tag in self.known.all("tag") if tag.kind == marked)
            case ["AMEND", *_] if clause != "CONFIGURES":
                return _offered(self.known.all(sort_of(self.line[1])))
            case ["SECRET", *_] if clause == "IN":
                return _offered(self.known.usable_as("module"))
            case ["NETWORK" | "SIDECHANNEL" | "RESIDUE", _, *_]:
                return _offered(self.known.usable_as("slot"))
            case ["EVENT"]:
                return [] if START_EVENT in self.shared else [Suggestion(START_EVENT, "event")]
            case ["EVENT", *_] if clause == "LBRACE":
                return _offered(self.loadable(design))
            case ["SCENARIO", _, "EXTENDS"]:
                return _offered(s for s in self.known.all("scenario") if s.name != self.line[1].name)
            case ["LEARNING", *_, "NAME", "EQUAL"]:
                setting = SETTINGS.get(self.line[-2].text)
                return _built_in(setting.words if setting else (), "value")
            case ["LEARNING", *_]:
                written = {token.name for token in self.line}
                return _built_in((name for name in SETTINGS if name not in written), "setting")
        return _offered(self.known.usable_as(_LISTED_AFTER[clause]) if clause in _LISTED_AFTER else ())

    def loadable(self, design: Design) -> Iterator[Symbol]:
        """What the event can still load: anything if it is an `each`, and otherwise one module a slot."""

        def slots(symbol: Symbol) -> list[int]:
            return [design.modules[module].slot for module in self.known.stands_for(symbol, "module")]

        usable = self.known.usable_as("module")
        listed = {token.name for token in self.line[self.types.index("LBRACE") :]}
        filled = {slot for symbol in usable if symbol.name in listed for slot in slots(symbol)}
        for symbol in usable:
            fits = len(set(slots(symbol)) - filled) == len(slots(symbol))
            if symbol.name not in listed and (fits or "EACH" in self.types):
                yield symbol

    def operands(self, selector: list[Token], design: Design) -> Iterator[Suggestion]:
        following = (token for token in self.cursor.file.tokens if token.start > self.cursor.offset)
        after = takewhile(lambda token: token.type in (*_OPERANDS, "COMMA", *_PART_AFTER), following)
        given: list[set[str]] = [set() for _ in PARTS]
        part = _gather(selector[2:], SUBJECT, given)
        _gather(after, part, given)
        kind = selector[0].text if selector[0].text in KINDS else ANY
        for name in Selectors(design, self.known).candidates(kind, part, given):
            if name not in given[part]:
                symbol = self.shared.get(name)
                yield Suggestion(name, symbol.sort) if symbol else Suggestion(name, "keyword", KEYWORDS[name])


def _offered(symbols: Iterable[Symbol]) -> list[Suggestion]:
    return [Suggestion(symbol.name, symbol.sort) for symbol in symbols]


def _built_in(words: Iterable[str], role: str) -> list[Suggestion]:
    return [Suggestion(word, role, BUILT_IN_NAMES[word]) for word in words]


def _gather(tokens: Iterable[Token], part: int, given: list[set[str]]) -> int:
    """Add a selector's names to their parts, and return the part that the tokens end in."""
    for token in tokens:
        part = _PART_AFTER.get(token.type, part)
        if token.type in _OPERANDS and token.text:
            given[part].add(token.name)
    return part
