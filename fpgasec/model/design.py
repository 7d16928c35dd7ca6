"""A checked design. Every name is resolved to an index into one of `Design`'s tuples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, assert_never

from msgspec import Struct

from fpgasec.model.actions import OUTSIDE, Action
from fpgasec.model.scenario import Goal, Mitigation, Scenario
from fpgasec.syntax.source import Source, Span

START_EVENT: Literal["evInit"] = "evInit"


class Slot(Struct, frozen=True):
    name: str
    tags: tuple[str, ...]
    span: Span


class Module(Struct, frozen=True):
    """One instance of a placed module is named `M@S`, and has the `placed_name` M. Any other has one name."""

    name: str
    placed_name: str
    slot: int
    is_io: bool
    relays: bool
    secret: int | None
    """Its own secret, unless it is stateless."""
    configures: tuple[int, ...]
    tags: tuple[str, ...]
    span: Span


class Secret(Struct, frozen=True):
    name: str
    holders: tuple[int, ...]
    span: Span


class Network(Struct, frozen=True):
    """A network, side channel or residue: distinct (from, to) slots. The last two can lead `OUTSIDE`."""

    name: str
    links: tuple[tuple[int, int], ...]
    tags: tuple[str, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Event:
    """An `each` event is one of these for each of its modules, all with its name."""

    name: str
    modules: tuple[int, ...]
    only_by: tuple[int, ...]
    is_each: bool
    span: Span


class Capability(Struct, frozen=True):
    name: str
    title: str | None
    span: Span


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    name: str
    title: str | None
    unit: str | None
    slots: tuple[Slot, ...]
    modules: tuple[Module, ...]
    secrets: tuple[Secret, ...]
    networks: tuple[Network, ...]
    side_channels: tuple[Network, ...]
    residues: tuple[Network, ...]
    events: tuple[Event, ...]
    start_event: int
    capabilities: tuple[Capability, ...]
    actions: tuple[Action, ...]
    scenarios: tuple[Scenario, ...]
    mitigations: tuple[Mitigation, ...]
    sources: tuple[Source, ...]
    """The top file first, then its imports."""

    def place_name(self, slot: int) -> str:
        """The name of a link's end, which is a slot or `OUTSIDE`."""
        return "outside" if slot == OUTSIDE else self.slots[slot].name

    def target_names(self, goal: Goal) -> tuple[str, ...]:
        named: Sequence[Module | Secret | Capability]
        match goal.verb:
            case "leak" | "reach":
                named = self.secrets
            case "control":
                named = self.modules
            case "acquire":
                named = self.capabilities
            case _:
                assert_never(goal.verb)
        return tuple(named[target].name for target in goal.targets)
