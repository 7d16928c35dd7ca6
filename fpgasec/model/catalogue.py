"""Which actions exist for a design, and how each is printed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, assert_never

from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind
from fpgasec.model.design import Design
from fpgasec.syntax.limits import MAX_ACTIONS
from fpgasec.syntax.log import Log
from fpgasec.syntax.reading import start_of

_ORDER = {kind: position for position, kind in enumerate(Kind)}


class _Unnamed(NamedTuple):
    kind: Kind
    subject: int
    target: int | None = None
    via: int | None = None
    secret: int | None = None


class Operands(NamedTuple):
    """The names of an action's operands, each empty if there is none."""

    subject: str
    target: str = ""
    via: str = ""
    secret: str = ""


def list_actions(design: Design, log: Log) -> tuple[Action, ...]:
    """By kind, and within a kind by subject, each in the order of declaration."""
    actions = list(islice(_existing(design), MAX_ACTIONS + 1))
    if len(actions) > MAX_ACTIONS:
        log.exceed(MAX_ACTIONS, "actions", start_of(design.sources[0]))
    actions.sort(key=lambda action: (_ORDER[action.kind], action.subject))
    return tuple(Action(_printed(action.kind, operands_of(design, action)), *action) for action in actions)


def operands_of(design: Design, action: Action | _Unnamed) -> Operands:
    kind, subject, via = action.kind, action.subject, action.via or 0
    target = "" if action.target is None else design.place_name(action.target)
    match kind:
        case Kind.RECONFIGURE:
            event = design.events[subject]
            return Operands(event.name, design.modules[event.modules[0]].name if event.is_each else "")
        case Kind.ACQUIRE:
            return Operands(design.capabilities[subject].name)
        case Kind.TRANSFER:
            return Operands(design.slots[subject].name, target, design.networks[via].name)
        case Kind.TAMPER_BITSTREAM:
            route = "storage" if via == STORAGE else design.modules[via].name
        case Kind.TAMPER_MODULE:
            route = "outside" if via == OUTSIDE else design.networks[via].name
        case Kind.EAVESDROP:
            route = design.side_channels[via].name
        case Kind.RECOVER:
            route = design.residues[via].name
        case Kind.EXTRACT | Kind.LEAK:
            route = ""
        case _:
            assert_never(kind)
    secret = "" if action.secret is None else design.secrets[action.secret].name
    return Operands(design.modules[subject].name, target, route, secret)


def exact_selector(design: Design, action: Action) -> str:
    """A selector of this action alone. The printed `extract(M)` also selects M's other secrets."""
    operands = operands_of(design, action)
    is_shared = operands.secret == operands.subject and any(
        action.subject in secret.holders
        for index, secret in enumerate(design.secrets)
        if index != action.secret
    )
    return action.name.replace("(", f"({operands.secret} in ") if is_shared else action.name


def _printed(kind: Kind, names: Operands) -> str:
    secret = f"{names.secret} in " if names.secret not in ("", names.subject) else ""
    target = f" -> {names.target}" if names.target else ""
    via = f" via {names.via}" if names.via else ""
    return f"{kind}({secret}{names.subject}{target}{via})"


def _existing(design: Design) -> Iterator[_Unnamed]:
    residents: defaultdict[int, list[int]] = defaultdict(list)
    holdings: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    yield from (_Unnamed(Kind.RECONFIGURE, event) for event in range(len(design.events)))
    yield from (_Unnamed(Kind.ACQUIRE, capability) for capability in range(len(design.capabilities)))
    for index, module in enumerate(design.modules):
        residents[module.slot].append(index)
        yield _Unnamed(Kind.TAMPER_BITSTREAM, index, via=STORAGE)
        if module.is_io:
            yield _Unnamed(Kind.TAMPER_MODULE, index, via=OUTSIDE)
            yield _Unnamed(Kind.LEAK, index)
    for index, secret in enumerate(design.secrets):
        for holder in secret.holders:
            holdings[design.modules[holder].slot].append((holder, index))
            yield _Unnamed(Kind.EXTRACT, holder, secret=index)
    for updater, module in enumerate(design.modules):
        for slot in module.configures:
            yield from (_Unnamed(Kind.TAMPER_BITSTREAM, victim, via=updater) for victim in residents[slot])
    for index, network in enumerate(design.networks):
        for slot in dict.fromkeys(end for _, end in network.links):
            yield from (_Unnamed(Kind.TAMPER_MODULE, victim, via=index) for victim in residents[slot])
        yield from (_Unnamed(Kind.TRANSFER, start, end, index) for start, end in network.links)
    for kind, paths in ((Kind.EAVESDROP, design.side_channels), (Kind.RECOVER, design.residues)):
        for index, path in enumerate(paths):
            for slot, end in path.links:
                yield from (_Unnamed(kind, holder, end, index, held) for holder, held in holdings[slot])
