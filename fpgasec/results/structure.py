"""The design by name, for diagrams, and the lines of it that results quote."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from fpgasec.model.actions import OUTSIDE
from fpgasec.model.design import Design, Network
from fpgasec.model.drafts import Doubt, doubts_in
from fpgasec.model.scenario import Rule
from fpgasec.syntax.source import Span

# Both are reserved words, so they never clash with a user's name.
THE_OUTSIDE = "outside"
THE_STORAGE = "storage"

_LONGEST_QUOTE = 160

Position = Annotated[int, Meta(ge=1, le=2**31 - 1)]


class Line(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A statement of the model. `file` is relative to the top file's folder; `end_column` is exclusive.

    A `~` rule is `uncertain`, and counts with its median.
    """

    text: str
    because: str | None
    file: str
    line: Position
    column: Position
    end_line: Position
    end_column: Position
    uncertain: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Module(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A processing or IO block, which may have a `secret` of its own. `configures` names slots.

    The instance `M@S` of a placed module has the `placed_name` M.
    """

    name: str
    slot: str
    io: bool
    secret: bool
    configures: tuple[str, ...]
    tags: tuple[str, ...]
    relays: bool = False
    placed_name: str | None = None


class Links(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A network, side channel or residue: (from, to) slots. The last two may lead to "outside"."""

    name: str
    links: tuple[tuple[str, str], ...]
    tags: tuple[str, ...] = ()


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A reconfiguration: the modules that it loads, and those of which one must trigger it, if any.

    An `each` event is listed once for each of its modules.
    """

    name: str
    modules: tuple[str, ...]
    only_by: tuple[str, ...]
    each: bool = False


class Structure(Struct, frozen=True, kw_only=True):
    """The parts of the design, in the order of their declaration.

    `holders` has the modules that hold each secret, and `capabilities` the title of each. `unit` is that of
    all costs.
    """

    slots: tuple[str, ...]
    modules: tuple[Module, ...]
    networks: tuple[Links, ...]
    side_channels: tuple[Links, ...]
    events: tuple[Event, ...]
    residues: tuple[Links, ...] = ()
    holders: dict[str, tuple[str, ...]] = {}
    capabilities: dict[str, str | None] = {}
    slot_tags: dict[str, tuple[str, ...]] = {}
    unit: str | None = None
    doubts: tuple[Doubt, ...] = ()

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(self.holders)

    @property
    def wiring(self) -> tuple[Links, ...]:
        return *self.networks, *self.side_channels, *self.residues


def quote(
    span: Span, text: str, because: str | None = None, *, uncertain: bool = False, whole: bool = False
) -> Line:
    """Unless wanted `whole`, a long statement loses its middle, since many steps may quote it."""
    if len(text) > _LONGEST_QUOTE and not whole:
        text = f"{text[: _LONGEST_QUOTE - 43]} … {text[-40:]}"
    return Line(
        text=text,
        because=because,
        file=span.source.name,
        line=span.line,
        column=span.column,
        end_line=span.end_line,
        end_column=span.end_column,
        uncertain=uncertain,
    )


def quote_rule(rule: Rule, *, whole: bool = False) -> Line:
    return quote(rule.span, rule.text, rule.because, uncertain=rule.distribution is not None, whole=whole)


def module_names(design: Design, modules: Iterable[int]) -> tuple[str, ...]:
    return tuple(design.modules[module].name for module in modules)


def describe_structure(design: Design) -> Structure:
    places = {slot: design.place_name(slot) for slot in (OUTSIDE, *range(len(design.slots)))}

    def links(network: Network) -> Links:
        pairs = [(places[a], places[b]) for a, b in network.links]
        return Links(name=network.name, links=tuple(pairs), tags=network.tags)

    return Structure(
        slots=tuple(slot.name for slot in design.slots),
        modules=tuple(
            Module(
                name=module.name,
                slot=places[module.slot],
                io=module.is_io,
                secret=module.secret is not None,
                configures=tuple(places[slot] for slot in module.configures),
                tags=module.tags,
                relays=module.relays,
                placed_name=module.placed_name if module.placed_name != module.name else None,
            )
            for module in design.modules
        ),
        networks=tuple(map(links, design.networks)),
        side_channels=tuple(map(links, design.side_channels)),
        events=tuple(
            Event(
                name=event.name,
                modules=module_names(design, event.modules),
                only_by=module_names(design, event.only_by),
                each=event.is_each,
            )
            for event in design.events
        ),
        residues=tuple(map(links, design.residues)),
        holders={secret.name: module_names(design, secret.holders) for secret in design.secrets},
        capabilities={capability.name: capability.title for capability in design.capabilities},
        slot_tags={slot.name: slot.tags for slot in design.slots if slot.tags},
        unit=design.unit,
        doubts=doubts_in(design.sources),
    )
