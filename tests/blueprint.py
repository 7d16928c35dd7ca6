"""The tests' own description of a design, by name alone, and how it is written as FPGASecML."""

import itertools
import math
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Module:
    name: str
    slot: str | tuple[str, ...]
    """A slot. Several, or a tag of slots, make the module a placed one."""
    io: bool = False
    stateless: bool = False
    configures: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    relays: bool = False

    @property
    def places(self):
        return (self.slot,) if isinstance(self.slot, str) else self.slot

    def __str__(self):
        return _words("io" if self.io else "module", self.name, _listed("in", self.places), _options(self))


@dataclass(frozen=True)
class Amend:
    keyword: str
    patterns: tuple[str, ...]
    stateless: bool = False
    configures: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    relays: bool = False

    def __str__(self):
        return _words("amend", _listed(self.keyword, self.patterns), _options(self))


@dataclass(frozen=True)
class Secret:
    name: str
    holders: tuple[str, ...]

    def __str__(self):
        return f"secret {self.name} {_listed('in', self.holders)}"


@dataclass(frozen=True)
class Links:
    keyword: str
    name: str
    pairs: tuple[tuple[str, str], ...]
    meshes: tuple[tuple[str, ...], ...] = ()

    def __str__(self):
        links = [
            f"{a} {'<->' if a != b and (b, a) in self.pairs else '->'} {b}"
            for a, b in self.pairs
            if (a <= b or (b, a) not in self.pairs)
            and not any(a != b and {a, b} <= set(mesh) for mesh in self.meshes)
        ]
        links += [_listed("mesh", mesh) for mesh in self.meshes]
        return f"{self.keyword} {self.name} {{ {', '.join(links)} }}"


@dataclass(frozen=True)
class Event:
    name: str
    modules: tuple[str, ...]
    only_by: tuple[str, ...] = ()
    each: bool = False

    def __str__(self):
        head = _words("event", self.name, _listed("only by", self.only_by), self.each and "each")
        return f"{head} {{ {', '.join(self.modules)} }}"


@dataclass(frozen=True)
class Selector:
    kind: str
    subjects: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    holders: tuple[str, ...] = ()

    def __str__(self):
        parts = _words(
            ", ".join(self.subjects),
            _listed("in", self.holders),
            _listed("->", self.targets),
            _listed("via", self.routes),
        )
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
class Term:
    state: str
    quantifier: str | None
    names: tuple[str, ...]

    def __str__(self):
        return _words(self.state, self.quantifier, ", ".join(self.names))


@dataclass(frozen=True)
class Need:
    terms: tuple[Term, ...]
    selector: Selector
    because: str | None = None

    def __str__(self):
        return _words("need", " or ".join(map(str, self.terms)), f"for {self.selector}", _because(self))


@dataclass(frozen=True)
class Cut:
    chain: tuple[str, ...]
    """Names with an arrow between each two: ("A", "<->", "B", "->", "C")."""
    networks: tuple[str, ...] = ()
    because: str | None = None

    def __str__(self):
        return _words("cut", *self.chain, _listed("via", self.networks), _because(self))


@dataclass(frozen=True)
class Goal:
    verb: str = "leak"
    quantifier: str | None = "all"
    names: tuple[str, ...] = ()
    slots: tuple[str, ...] = ()
    """Where `goal reach` wants a copy."""

    def __str__(self):
        slots = self.slots and f"{', '.join(self.slots)} with"
        return _words("goal", self.verb, slots, self.quantifier, ", ".join(self.names))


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
    needs: tuple[Need, ...] = ()
    cuts: tuple[Cut, ...] = ()
    acquired: tuple[str, ...] = ()
    because: str | None = None
    """The reason for the `require`."""

    def __str__(self):
        head = _words("scenario", self.name, self.parent and f"extends {self.parent}")
        assumed = _listed("assume tampered", self.tampered), _listed("assume acquired", self.acquired)
        facts = *assumed, _listed("apply", self.applied), self.goal
        demand = "unreachable" if self.minimum == math.inf else f"cost >= {number(self.minimum)}"
        require = self.minimum is not None and _words("require", demand, _because(self))
        return _block(head, [*self.rules, *self.needs, *self.cuts, *filter(None, (*facts, require))])


@dataclass(frozen=True)
class Mitigation:
    name: str
    price: float
    rules: tuple[Rule, ...]
    needs: tuple[Need, ...] = ()
    cuts: tuple[Cut, ...] = ()

    def __str__(self):
        head = f"mitigation {self.name} price {number(self.price)}"
        return _block(head, [*self.rules, *self.needs, *self.cuts])


@dataclass(frozen=True, repr=False)
class Blueprint:
    slots: tuple[str, ...]
    modules: tuple[Module, ...]
    networks: tuple[Links, ...]
    side_channels: tuple[Links, ...]
    events: tuple[Event, ...]
    scenarios: tuple[Scenario, ...] = ()
    mitigations: tuple[Mitigation, ...] = ()
    slot_tags: tuple[tuple[str, str], ...] = ()
    """Pairs of a slot and a tag."""
    secrets: tuple[Secret, ...] = ()
    residues: tuple[Links, ...] = ()
    capabilities: tuple[str, ...] = ()
    needs: tuple[Need, ...] = ()
    amends: tuple[Amend, ...] = ()
    unit: str | None = None

    def tags_of(self, slot):
        return tuple(tag for tagged, tag in self.slot_tags if tagged == slot)

    @property
    def text(self):
        lines = ["design Drawn", *([f'unit "{self.unit}"'] if self.unit else [])]
        for tags, slots in itertools.groupby(self.slots, self.tags_of):
            lines.append(_words(_listed("slot", list(slots)), _listed("tags", tags)))
        lines += [*self.modules, *self.secrets, *self.networks, *self.side_channels, *self.residues]
        lines += [*self.events, *(f"capability {name}" for name in self.capabilities), *self.amends]
        lines += [*self.needs, *self.scenarios, *self.mitigations]
        return "".join(f"{line}\n" for line in lines)

    def __repr__(self):
        """So that a failing test prints a model that can be run."""
        return f"\n{self.text}"


def number(value):
    text = repr(value)
    looks_like_thousands = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text)
    return f"{text}0" if looks_like_thousands else text


def pairs_of(chain):
    """The directed pairs of names in a chain such as ("A", "<->", "B", "->", "C")."""
    for index in range(1, len(chain), 2):
        left, arrow, right = chain[index - 1 : index + 2]
        yield left, right
        if arrow == "<->":
            yield right, left


def _words(*words):
    return " ".join(filter(None, words))


def _listed(lead, names):
    return f"{lead} {', '.join(names)}" if names else None


def _options(module):
    flags = module.stateless and "stateless", module.relays and "relays"
    return _words(*flags, _listed("configures", module.configures), _listed("tags", module.tags))


def _because(statement):
    return statement.because and f'because "{statement.because}"'


def _block(head, statements):
    return "".join([f"{head} {{\n", *(f"  {statement}\n" for statement in statements), "}"])
