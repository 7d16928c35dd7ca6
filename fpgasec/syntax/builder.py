"""From Lark's parse tree to the typed syntax tree."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from fpgasec.syntax import tree
from fpgasec.syntax.tokens import Token

if TYPE_CHECKING:
    from lark import ParseTree

_NAMES = ("NAME", "INSTANCE", "PATTERN", "OUTSIDE", "STORAGE")


def build(branch: "ParseTree", tokens: Iterator[Token]) -> Any:
    """The node for a branch. Its leaves stand for the next `tokens`, in order."""
    return _Parts(branch, tokens).built


class _Parts:
    """What one rule matched: its own tokens, and the names and nodes of the rules within it."""

    def __init__(self, branch: "ParseTree", tokens: Iterator[Token]) -> None:
        self.tokens: list[Token] = []
        self.rules: list[str] = []
        self.nodes: list[Any] = []
        self.last: Token
        for child in branch.children:
            if isinstance(child, str):
                self.tokens.append(token := next(tokens))
                if token.type not in ("BECAUSE", "TITLE"):
                    self.last = token
            else:
                inner = _Parts(child, tokens)
                self.rules.append(child.data)
                self.nodes.append(inner.built)
                self.last = inner.last
        self.built: Any = _BUILDERS[branch.data](self)

    @property
    def first(self) -> Token:
        return self.tokens[0]

    def all(self, *types: str) -> tree.Tokens:
        return tuple([token for token in self.tokens if token.type in types])

    def one(self, *types: str) -> Token | None:
        return next((token for token in self.tokens if token.type in types), None)

    def names(self, rule: str) -> tree.Tokens:
        return self.nodes[self.rules.index(rule)] if rule in self.rules else ()


def _event(parts: _Parts) -> tree.Event:
    names = parts.all(*_NAMES)
    return tree.Event(parts.first, names[0], parts.names("members"), parts.one("EACH"), names[1:], parts.last)


def _scenario(parts: _Parts) -> tree.Scenario:
    keyword, name, after, *rest = parts.tokens
    parent = rest[0] if after.type == "EXTENDS" else None
    return tree.Scenario(keyword, name, parent, parts.one("TITLE"), (*parts.nodes,), parts.last)


def _mitigation(parts: _Parts) -> tree.Mitigation:
    keyword, name, *_, last = parts.tokens
    return tree.Mitigation(keyword, name, parts.one("TITLE"), parts.all("NUMBER")[0], (*parts.nodes,), last)


def _rule(parts: _Parts) -> tree.Rule:
    selector, *distribution = parts.nodes
    operator = parts.one("EQUAL", "ADD", "SCALE", "TILDE")
    value = distribution[0] if distribution else parts.one("NUMBER")
    return tree.Rule(parts.first, selector, operator, value, parts.one("TITLE"), parts.last)


def _selector(parts: _Parts) -> tree.Selector:
    subjects, holders, targets, routes = map(parts.names, ("subjects", "holders", "targets", "routes"))
    return tree.Selector(parts.first, subjects, holders, targets, routes, parts.last)


def _goal(parts: _Parts) -> tree.Goal:
    slots, names = parts.names("names"), parts.names("members")
    return tree.Goal(parts.first, parts.tokens[1], slots, parts.one("ALL", "ANY"), names, parts.last)


_BUILDERS: dict[str, Callable[[_Parts], object]] = {
    **dict.fromkeys(["names", "members", "patterns"], lambda p: (*p.tokens[::2],)),
    **dict.fromkeys(["subjects", "holders", "targets", "routes"], lambda p: p.all(*_NAMES)),
    **dict.fromkeys(["chain", "cut_chain"], lambda p: tree.Chain((*p.tokens[::2],), (*p.tokens[1::2],))),
    **dict.fromkeys(["option", "tags"], lambda p: tree.Option(p.first, p.names("names"))),
    "start": lambda p: (*p.nodes,),
    "design": lambda p: tree.Design(p.first, p.tokens[1], p.one("TITLE")),
    "import": lambda p: tree.Import(*p.tokens),
    "unit": lambda p: tree.Unit(*p.tokens),
    "slots": lambda p: tree.Slots(p.first, p.nodes[0], (*p.nodes[1:],)),
    "modules": lambda p: tree.Modules(p.first, p.nodes[0], p.nodes[1], (*p.nodes[2:],)),
    "secrets": lambda p: tree.Secrets(p.first, *p.nodes),
    "capability": lambda p: tree.Capability(p.first, p.tokens[1], p.one("TITLE")),
    "amend": lambda p: tree.Amend(p.first, p.tokens[1], p.nodes[0], (*p.nodes[1:],)),
    "network": lambda p: tree.Network(p.first, p.tokens[1], (*p.nodes,), p.last),
    "mesh": lambda p: tree.Mesh(p.first, p.all(*_NAMES)),
    "event": _event,
    "learning": lambda p: tree.Learning(p.first, (*p.nodes,), p.last),
    "setting": lambda p: tree.Setting(p.first, p.all("NAME", "NUMBER")[1:], p.last.type == "RSQB"),
    "scenario": _scenario,
    "mitigation": _mitigation,
    "rule": _rule,
    "distribution": lambda p: tree.Distribution(p.first, p.all("NUMBER"), p.last),
    "selector": _selector,
    "need": lambda p: tree.Need(p.first, (*p.nodes[:-1],), p.nodes[-1], p.one("TITLE"), p.last),
    "term": lambda p: tree.Term(p.first, p.one("ALL", "ANY"), p.nodes[0]),
    "cut": lambda p: tree.Cut(p.first, p.nodes[0], p.names("names"), p.one("TITLE"), p.last),
    "assume": lambda p: tree.Assume(p.first, p.tokens[1], p.nodes[0], p.one("TITLE")),
    "apply": lambda p: tree.Apply(p.first, p.nodes[0]),
    "goal": _goal,
    "reward": lambda p: tree.Reward(p.first, p.last),
    "require": lambda p: tree.Require(p.first, p.one("NUMBER"), p.last, p.one("TITLE")),
}
