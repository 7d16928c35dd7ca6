"""The tests' own description of a design, by name alone, and how it is written as FPGASecML."""

import math
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Module:
    name: str
    slot: str
    io: bool = False
    stateless: bool = False
    configures: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    def __str__(self):
        return _words(
            f"{'io' if self.io else 'module'} {self.name} in {self.slot}",
            self.stateless and "stateless",
            _listed("configures", self.configures),
            _listed("tags", self.tags),
        )


@dataclass(frozen=True)
class Links:
    keyword: str
    name: str
    pairs: tuple[tuple[str, str], ...]

    def __str__(self):
        ends = sorted({end for pair in self.pairs for end in pair})
        if len(self.pairs) == len(ends) * (len(ends) - 1) > 2:
            return f"{self.keyword} {self.name} {{ mesh {', '.join(ends)} }}"
        links = [
            f"{a} {'<->' if (b, a) in self.pairs else '->'} {b}"
            for a, b in self.pairs
            if a < b or (b, a) not in self.pairs
        ]
        return f"{self.keyword} {self.name} {{ {', '.join(links)} }}"


@dataclass(frozen=True)
class Event:
    name: str
    modules: tuple[str, ...]
    only_by: tuple[str, ...] = ()

    def __str__(self):
        return _words(
            "event", self.name, _listed("only by", self.only_by), f"{{ {', '.join(self.modules)} }}"
        )


@dataclass(frozen=True)
class Selector:
    kind: str
    subjects: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()

    def __str__(self):
        parts = _words(", ".join(self.subjects), _listed("->", self.targets), _listed("via", self.routes))
        return f"{self.kind}({parts})" if parts else self.kind


@dataclass(frozen=True)
class Draw:
    family: str
    parameters: tuple[float, ...]

    def __str__(self):
        return f"{self.family}({', '.join(map(number, self.parameters))})"


@dataclass(frozen=True)
class Rule:
    verb: str
    selector: Selector
    operator: str | None = None
    value: float | Draw | None = None

    def __str__(self):
        value = self.operator and (str(self.value) if self.operator == "~" else number(self.value))
        return _words(self.verb, str(self.selector), self.operator, value)


@dataclass(frozen=True)
class Goal:
    verb: str = "leak"
    quantifier: str | None = "all"
    names: tuple[str, ...] = ()

    def __str__(self):
        return _words("goal", self.verb, self.quantifier, ", ".join(self.names))


@dataclass(frozen=True)
class Scenario:
    name: str
    parent: str | None = None
    rules: tuple[Rule, ...] = ()
    tampered: tuple[str, ...] = ()
    applied: tuple[str, ...] = ()
    goal: Goal | None = None
    minimum: float | None = None
    """What `require` asks for: infinite for `unreachable`."""

    def __str__(self):
        head = _words("scenario", self.name, self.parent and f"extends {self.parent}")
        facts = _listed("assume tampered", self.tampered), _listed("apply", self.applied), self.goal
        demand = "unreachable" if self.minimum == math.inf else f"cost >= {number(self.minimum)}"
        require = self.minimum is not None and f"require {demand}"
        return _block(head, [*self.rules, *filter(None, (*facts, require))])


@dataclass(frozen=True)
class Mitigation:
    name: str
    price: float
    rules: tuple[Rule, ...]

    def __str__(self):
        return _block(f"mitigation {self.name} price {number(self.price)}", self.rules)


@dataclass(frozen=True, repr=False)
class Blueprint:
    slots: tuple[str, ...]
    modules: tuple[Module, ...]
    networks: tuple[Links, ...]
    side_channels: tuple[Links, ...]
    events: tuple[Event, ...]
    scenarios: tuple[Scenario, ...] = ()
    mitigations: tuple[Mitigation, ...] = ()

    @property
    def text(self):
        parts = self.modules, self.networks, self.side_channels, self.events, self.scenarios, self.mitigations
        lines = ["design Drawn", _listed("slot", self.slots), *(item for part in parts for item in part)]
        return "".join(f"{line}\n" for line in lines)

    def __repr__(self):
        """So that a failing test prints a model that can be run."""
        return f"\n{self.text}"


def number(value):
    text = repr(value)
    looks_like_thousands = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text)
    return f"{text}0" if looks_like_thousands else text


def _words(*words):
    return " ".join(filter(None, words))


def _listed(lead, names):
    return f"{lead} {', '.join(names)}" if names else None


def _block(head, statements):
    return "".join([f"{head} {{\n", *(f"  {statement}\n" for statement in statements), "}"])
