"""Reads a valid model into a blueprint, so that the oracle can be asked about a file.

Oracle(read_blueprint(path), "Remote").cheapest()

It shares no code with the product's parser, and does not look for mistakes.
"""

import math
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from tests import blueprint as b

_TOKEN = re.compile(
    r"""//.*|\#.*|/\*[\s\S]*?\*/|;
    |("(?:\\.|[^"\\])*" | <-> | -> | [+*]= | >=
    | -?\.?\d[\d_.]*(?:[eE][-+]?\d+)?(?:/[\d_.]+|%)? | [^\s!-)+-/:-?\[\]{-~]+ | \S)""",
    re.VERBOSE,
)
_RESERVED = re.compile(
    "design|import|slot|module|io|network|sidechannel|event|learning|scenario|mitigation|cost|success|deny"
    r"|allow|assume|apply|goal|reward|require|all|any|via|outside|storage|stateless|\W.*|"
)


def read_blueprint(path):
    found = defaultdict(list)
    _Reader(Path(path).resolve(), found).read()
    del found["files"]
    found["scenarios"] = found["scenarios"] or [b.Scenario("Default")]
    unit = next(iter(found.pop("unit", ())), None)
    parts = dict.fromkeys(("networks", "side_channels"), ()) | {k: tuple(v) for k, v in found.items()}
    return b.Blueprint(**parts, unit=unit)


class _Reader:
    def __init__(self, path, found):
        self.path, self.found = path, found
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        self.tokens = ["", "", *reversed([token for token in _TOKEN.findall(text) if token])]

    def read(self):
        if self.path not in self.found["files"]:
            self.found["files"].append(self.path)
            while self.peek():
                self.declaration(self.next())

    def peek(self, ahead=0):
        return self.tokens[-1 - ahead]

    def next(self):
        return self.tokens.pop()

    def take(self, *words):
        return self.next() if self.peek() in words else None

    def text(self):
        return self.next()[1:-1] if self.peek().startswith('"') else None

    def because(self):
        return self.take("because") and self.text()

    def number(self):
        above, _, below = self.next().replace("%", "/100").partition("/")
        return float(above) / float(below or 1)

    def names(self):
        names = [self.next()]
        while self.take(",") and self.peek() != ")":
            names.append(self.next())
        return tuple(names)

    def after(self, word):
        return self.names() if self.take(word) else ()

    def between(self, opening, closing, read):
        assert self.next() == opening
        items = []
        while not self.take(closing):
            items.append(read())
            self.take(",")
        return tuple(items)

    def declaration(self, word):
        found = self.found
        match word:
            case "design":
                self.next(), self.text()
            case "import":
                _Reader((self.path.parent / self.text()).resolve(), found).read()
            case "unit":
                found["unit"].append(self.text())
            case "learning":
                self.between("{", "}", self.next)
            case "slot":
                slots, tags = self.names(), self.after("tags")
                found["slots"] += slots
                found["slot_tags"] += [(slot, tag) for slot in slots for tag in tags]
            case "module" | "io":
                names, places, options = self.names(), self.after("in"), self.options()
                slot = places if len(places) > 1 else places[0]
                found["modules"] += [b.Module(name, slot, word == "io", **options) for name in names]
            case "amend":
                found["amends"].append(b.Amend(self.next(), self.names(), **self.options()))
            case "secret":
                names, holders = self.names(), self.after("in")
                found["secrets"] += [b.Secret(name, holders) for name in names]
            case "network" | "sidechannel" | "residue":
                found["side_channels" if word == "sidechannel" else f"{word}s"].append(self.links(word))
            case "event":
                name, only_by = self.next(), self.after("by") if self.take("only") else ()
                each = bool(self.take("each"))
                found["events"].append(b.Event(name, self.between("{", "}", self.next), only_by, each))
            case "capability":
                found["capabilities"].append(self.next())
                self.text()
            case "need":
                found["needs"].append(self.need())
            case "scenario":
                name, parent, _ = self.next(), self.take("extends") and self.next(), self.text()
                found["scenarios"].append(b.Scenario(name, parent, **self.body()))
            case "mitigation":
                name, _, price = self.next(), self.text(), self.take("price") and self.number()
                found["mitigations"].append(b.Mitigation(name, price, **self.body()))
            case _:
                raise ValueError(f"{self.path}: cannot read {word!r}")

    def options(self):
        options = {}
        while word := self.take("stateless", "relays", "configures", "tags"):
            options[word] = word in ("stateless", "relays") or self.names()
        return options

    def links(self, keyword):
        name, pairs, meshes = self.next(), [], []

        def link():
            if self.peek() == "mesh" and self.peek(1) not in ("->", "<->"):
                meshes.append([])
                self.next()
                while not meshes[-1] or (self.take(",") and self.peek() != "}"):
                    meshes[-1].append(self.next())
            else:
                pairs.extend(b.pairs_of(self.chain()))

        self.between("{", "}", link)
        return b.Links(keyword, name, tuple(pairs), tuple(map(tuple, meshes)))

    def chain(self):
        chain = [self.next()]
        while arrow := self.take("->", "<->"):
            chain += [arrow, self.next()]
        return tuple(chain)

    def body(self):
        body = defaultdict(tuple, rules=())
        self.between("{", "}", lambda: self.statement(self.next(), body))
        return body

    def statement(self, word, body):
        match word:
            case "deny" | "allow":
                body["rules"] += (b.Rule(word, self.selector()),)
            case "cost" | "success":
                selector, operator = self.selector(), self.next()
                value = (
                    b.Draw(self.next(), self.between("(", ")", self.number))
                    if operator == "~"
                    else self.number()
                )
                body["rules"] += (b.Rule(word, selector, operator, value),)
            case "assume":
                state = self.next()
                body[state] += self.names()
            case "apply":
                body["applied"] += self.names()
            case "need":
                body["needs"] += (self.need(),)
            case "cut":
                body["cuts"] += (b.Cut(self.chain(), self.after("via"), self.because()),)
            case "goal":
                body["goal"] = self.goal()
            case "require":
                body["minimum"] = (
                    self.number() if self.take("cost") and self.next() else self.next() and math.inf
                )
                body["because"] = self.because()
            case "reward":
                self.next(), self.number()
            case "learning":
                self.between("{", "}", self.next)
            case _:
                raise ValueError(f"{self.path}: cannot read {word!r}")
        self.because()

    def goal(self):
        verb = self.next()
        slots = self.names() if verb == "reach" else ()
        if slots:
            self.take("with")
        quantifier = self.take("all", "any")
        begins_statement = self.peek() in ("need", "cut") and not _RESERVED.fullmatch(self.peek(1))
        is_bare = quantifier and (begins_statement or _RESERVED.fullmatch(self.peek()))
        return b.Goal(verb, quantifier, () if is_bare else self.names(), slots)

    def need(self):
        terms = []
        while not terms or self.take("or"):
            terms.append(b.Term(self.next(), self.take("all", "any"), self.names()))
        assert self.next() == "for"
        return b.Need(tuple(terms), self.selector(), self.because())

    def selector(self):
        kind = self.next()
        if not self.take("("):
            return b.Selector(kind)
        subjects = () if self.peek() in ("in", "->", "via", ")") else self.names()
        holders, targets, routes = self.after("in"), self.after("->"), self.after("via")
        assert self.next() == ")"
        return b.Selector(kind, subjects, targets, routes, holders)
