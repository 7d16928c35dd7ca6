"""From what the grammar's rules matched to the typed syntax tree."""

from collections.abc import Callable
from typing import Any

from fpgasec.syntax import tree
from fpgasec.syntax.grammar import Branch
from fpgasec.syntax.tokens import Token

_NAMES = ("NAME", "INSTANCE", "PATTERN", "OUTSIDE", "STORAGE")


def build(branch: Branch) -> Any:
    return _BUILDERS[branch[0]](_Parts(branch))


class _Parts:
    """What one rule matched, with the rules whose names start with `_` spliced in."""

    def __init__(self, branch: Branch) -> None:
        self.tokens: list[Token] = []
        self.branches: list[Branch] = []
        waiting = branch[1][::-1]
        while waiting:
            part = waiting.pop()
            if isinstance(part, Token):
                self.tokens.append(part)
            elif part[0][0] == "_":
                waiting += reversed(part[1])
            else:
                self.branches.append(part)

    def all(self, *types: str) -> tree.Tokens:
        return tuple([token for token in self.tokens if token.type in types])

    def one(self, *types: str) -> Token | None:
        return next(iter(self.all(*types)), None)

    def nodes(self) -> tuple[Any, ...]:
        return tuple(map(build, self.branches))

    def names_in(self, rule: str) -> tree.Tokens:
        for branch in self.branches:
            if branch[0] == rule:
                return _Parts(branch).all(*_NAMES)
        return ()


def _slots(parts: _Parts) -> tree.Slots:
    names, *tags = parts.nodes()
    return tree.Slots(parts.tokens[0], names, tags[0].names if tags else ())


def _modules(parts: _Parts) -> tree.Modules:
    names, slots, *options = parts.nodes()
    return tree.Modules(parts.tokens[0], names, slots, tuple(options))


def _amend(parts: _Parts) -> tree.Amend:
    patterns, *options = parts.nodes()
    return tree.Amend(parts.tokens[0], parts.tokens[1], patterns, tuple(options))


def _event(parts: _Parts) -> tree.Event:
    name, *modules = parts.all(*_NAMES)
    only_by = parts.names_in("members")
    return tree.Event(parts.tokens[0], name, only_by, parts.one("EACH"), tuple(modules), parts.tokens[-1])


def _need(parts: _Parts) -> tree.Need:
    *terms, selector = parts.nodes()
    return tree.Need(parts.tokens[0], tuple(terms), selector, parts.one("TITLE"))


def _require(parts: _Parts) -> tree.Require:
    (last,) = parts.all("NUMBER", "UNREACHABLE")
    return tree.Require(parts.tokens[0], parts.one("NUMBER"), last, parts.one("TITLE"))


def _setting(parts: _Parts) -> tree.Setting:
    return tree.Setting(parts.tokens[0], parts.all("NAME", "NUMBER")[1:], parts.tokens[2].type == "LSQB")


def _scenario(parts: _Parts) -> tree.Scenario:
    keyword, name, after, *rest = parts.tokens
    parent = rest[0] if after.type == "EXTENDS" else None
    return tree.Scenario(keyword, name, parent, parts.one("TITLE"), parts.nodes(), rest[-1])


def _mitigation(parts: _Parts) -> tree.Mitigation:
    keyword, name, *_, last = parts.tokens
    return tree.Mitigation(keyword, name, parts.one("TITLE"), parts.all("NUMBER")[0], parts.nodes(), last)


def _rule(parts: _Parts) -> tree.Rule:
    selector, *distribution = parts.nodes()
    operator = parts.one("EQUAL", "ADD", "SCALE", "TILDE")
    value = distribution[0] if distribution else parts.one("NUMBER")
    return tree.Rule(parts.tokens[0], selector, operator, value, parts.one("TITLE"))


def _selector(parts: _Parts) -> tree.Selector:
    subjects, holders, targets, routes = map(parts.names_in, ("subjects", "holders", "targets", "routes"))
    return tree.Selector(parts.tokens[0], subjects, holders, targets, routes, parts.tokens[-1])


def _goal(parts: _Parts) -> tree.Goal:
    keyword, verb = parts.tokens[:2]
    names = parts.names_in("members")
    last = (names or parts.tokens)[-1]
    return tree.Goal(keyword, verb, parts.names_in("names"), parts.one("ALL", "ANY"), names, last)


_BUILDERS: dict[str, Callable[[_Parts], object]] = {
    "start": _Parts.nodes,
    "design": lambda p: tree.Design(p.tokens[0], p.tokens[1], p.one("TITLE")),
    "import": lambda p: tree.Import(*p.tokens),
    **dict.fromkeys(["names", "members", "patterns"], lambda p: p.all(*_NAMES)),
    "unit": lambda p: tree.Unit(*p.tokens),
    "secrets": lambda p: tree.Secrets(p.tokens[0], *p.nodes()),
    "capability": lambda p: tree.Capability(p.tokens[0], p.tokens[1], p.one("TITLE")),
    "amend": _amend,
    "need": _need,
    "term": lambda p: tree.Term(p.tokens[0], p.one("ALL", "ANY"), p.names_in("members")),
    "cut": lambda p: tree.Cut(p.tokens[0], build(p.branches[0]), p.names_in("names"), p.one("TITLE")),
    "cut_chain": lambda p: tree.Chain(tuple(p.tokens[::2]), tuple(p.tokens[1::2])),
    "tags": lambda p: tree.Option(p.tokens[0], p.names_in("names")),
    "slots": _slots,
    "modules": _modules,
    "option": lambda p: tree.Option(p.tokens[0], p.names_in("names")),
    "network": lambda p: tree.Network(p.tokens[0], p.tokens[1], p.nodes(), p.tokens[-1]),
    "chain": lambda p: tree.Chain(tuple(p.tokens[::2]), tuple(p.tokens[1::2])),
    "mesh": lambda p: tree.Mesh(p.tokens[0], p.all("NAME", "OUTSIDE")),
    "event": _event,
    "learning": lambda p: tree.Learning(p.tokens[0], p.nodes(), p.tokens[-1]),
    "setting": _setting,
    "scenario": _scenario,
    "mitigation": _mitigation,
    "rule": _rule,
    "distribution": lambda p: tree.Distribution(p.tokens[0], p.all("NUMBER"), p.tokens[-1]),
    "selector": _selector,
    "assume": lambda p: tree.Assume(p.tokens[0], p.tokens[1], p.names_in("members"), p.one("TITLE")),
    "apply": lambda p: tree.Apply(p.tokens[0], p.names_in("names")),
    "goal": _goal,
    "reward": lambda p: tree.Reward(p.tokens[0], p.tokens[2]),
    "require": _require,
}
