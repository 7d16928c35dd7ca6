"""Which actions exist for a design, and how each is printed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind
from fpgasec.model.design import Design
from fpgasec.syntax.limits import MAX_ACTIONS
from fpgasec.syntax.log import Log
from fpgasec.syntax.reading import start_of

_Operands = tuple[Kind, int, int | None, int | None]
_ORDER = {kind: position for position, kind in enumerate(Kind)}


class Printed(NamedTuple):
    """The names in an action's printed form."""

    subject: str
    target: str | None = None
    via: str | None = None


def list_actions(design: Design, log: Log) -> tuple[Action, ...]:
    """By kind, and within a kind by subject, each in the order of declaration."""
    operands = list(islice(_existing(design), MAX_ACTIONS + 1))
    if len(operands) > MAX_ACTIONS:
        log.exceed(MAX_ACTIONS, "actions", start_of(design.sources[0]))
    operands.sort(key=lambda action: (_ORDER[action[0]], action[1]))
    takes = (Kind.EXTRACT, Kind.EAVESDROP)
    return tuple(
        Action(
            _name(each[0], printed(design, *each)),
            *each,
            design.modules[each[1]].secret if each[0] in takes else None,
        )
        for each in operands
    )


def printed(design: Design, kind: Kind, subject: int, target: int | None, via: int | None) -> Printed:
    if kind is Kind.RECONFIGURE:
        return Printed(design.events[subject].name)
    first = design.slots[subject].name if kind is Kind.TRANSFER else design.modules[subject].name
    if via is None:
        return Printed(first)
    second = None if target is None else "outside" if target == OUTSIDE else design.slots[target].name
    if via in (OUTSIDE, STORAGE):
        return Printed(first, second, "outside" if via == OUTSIDE else "storage")
    if kind is Kind.TAMPER_BITSTREAM:
        return Printed(first, second, design.modules[via].name)
    return Printed(
        first, second, (design.side_channels if kind is Kind.EAVESDROP else design.networks)[via].name
    )


def _name(kind: Kind, names: Printed) -> str:
    target = f" -> {names.target}" if names.target else ""
    via = f" via {names.via}" if names.via else ""
    return f"{kind}({names.subject}{target}{via})"


def _existing(design: Design) -> Iterator[_Operands]:
    residents: defaultdict[int, list[int]] = defaultdict(list)
    secrets: defaultdict[int, list[int]] = defaultdict(list)
    for event in range(len(design.events)):
        yield Kind.RECONFIGURE, event, None, None
    for index, module in enumerate(design.modules):
        residents[module.slot].append(index)
        yield Kind.TAMPER_BITSTREAM, index, None, STORAGE
        if module.secret is not None:
            secrets[module.slot].append(index)
            yield Kind.EXTRACT, index, None, None
        if module.is_io:
            yield Kind.TAMPER_MODULE, index, None, OUTSIDE
            yield Kind.LEAK, index, None, None
    for updater, module in enumerate(design.modules):
        for slot in module.configures:
            yield from ((Kind.TAMPER_BITSTREAM, victim, None, updater) for victim in residents[slot])
    for index, network in enumerate(design.networks):
        for slot in dict.fromkeys(end for _, end in network.links):
            yield from ((Kind.TAMPER_MODULE, victim, None, index) for victim in residents[slot])
        yield from ((Kind.TRANSFER, start, end, index) for start, end in network.links)
    for index, channel in enumerate(design.side_channels):
        for slot, listener in channel.links:
            yield from ((Kind.EAVESDROP, secret, listener, index) for secret in secrets[slot])
