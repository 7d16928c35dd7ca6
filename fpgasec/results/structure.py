"""The design by name, for diagrams, and the lines of it that results quote."""

from typing import Annotated

from msgspec import Meta, Struct

from fpgasec.model.actions import OUTSIDE
from fpgasec.model.design import Design, Network
from fpgasec.syntax.source import Span

# Both are reserved words, so they never clash with a user's name.
THE_OUTSIDE = "outside"
THE_STORAGE = "storage"

_LONGEST_QUOTE = 160

Position = Annotated[int, Meta(ge=1, le=2**31 - 1)]


class Line(Struct, frozen=True, kw_only=True):
    """A statement of the model. `file` is relative to the top file's folder; `end_column` is exclusive."""

    text: str
    because: str | None
    file: str
    line: Position
    column: Position
    end_line: Position
    end_column: Position

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Module(Struct, frozen=True, kw_only=True):
    """A processing or IO block. `configures` names slots."""

    name: str
    slot: str
    io: bool
    secret: bool
    configures: tuple[str, ...]
    tags: tuple[str, ...]


class Links(Struct, frozen=True, kw_only=True):
    """A network or side channel: (from, to) slots. A side channel may lead to "outside"."""

    name: str
    links: tuple[tuple[str, str], ...]


class Event(Struct, frozen=True, kw_only=True):
    """A reconfiguration: the modules that it loads, and those of which one must trigger it, if any."""

    name: str
    modules: tuple[str, ...]
    only_by: tuple[str, ...]


class Structure(Struct, frozen=True, kw_only=True):
    """The parts of the design, in the order of their declaration."""

    slots: tuple[str, ...]
    modules: tuple[Module, ...]
    networks: tuple[Links, ...]
    side_channels: tuple[Links, ...]
    events: tuple[Event, ...]

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(module.name for module in self.modules if module.secret)


def quote(span: Span, text: str, because: str | None = None) -> Line:
    """A long statement loses its middle, since a rule over n names is quoted by n steps."""
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[: _LONGEST_QUOTE - 43]} … {text[-40:]}"
    return Line(
        text=text,
        because=because,
        file=span.source.name,
        line=span.line,
        column=span.column,
        end_line=span.end_line,
        end_column=span.end_column,
    )


def slot_name(design: Design, slot: int) -> str:
    return THE_OUTSIDE if slot == OUTSIDE else design.slots[slot].name


def module_names(design: Design, modules: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(design.modules[module].name for module in modules)


def describe_structure(design: Design) -> Structure:
    def links(network: Network) -> Links:
        pairs = tuple((slot_name(design, a), slot_name(design, b)) for a, b in network.links)
        return Links(name=network.name, links=pairs)

    return Structure(
        slots=tuple(slot.name for slot in design.slots),
        modules=tuple(
            Module(
                name=module.name,
                slot=slot_name(design, module.slot),
                io=module.is_io,
                secret=module.secret is not None,
                configures=tuple(slot_name(design, slot) for slot in module.configures),
                tags=module.tags,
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
            )
            for event in design.events
        ),
    )
