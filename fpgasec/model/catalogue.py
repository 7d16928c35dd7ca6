"""Which actions exist for a design, and how each is printed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import attrgetter

from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind
from fpgasec.model.design import Design
from fpgasec.syntax.limits import MAX_ACTIONS
from fpgasec.syntax.log import Log


def list_actions(design: Design, log: Log) -> tuple[Action, ...]:
    """By kind, and within a kind by subject, each in the order of declaration."""
    actions = list(islice(chain(_of_control(design), _of_secrets(design)), MAX_ACTIONS + 1))
    if len(actions) > MAX_ACTIONS:
        log.exceed(MAX_ACTIONS, "actions", design.sources[0].start)
    kinds = (sorted(kind, key=attrgetter("subject")) for _, kind in groupby(actions, attrgetter("kind")))
    return tuple(chain.from_iterable(kinds))


def exact_selector(design: Design, action: Action) -> str:
    """A selector of this action alone. The printed `extract(M)` also selects M's other secrets."""
    subject, *_, secret = action.operands
    is_shared = secret == subject and sum(action.subject in each.holders for each in design.secrets) > 1
    return action.name.replace("(", f"({secret} in ") if is_shared else action.name


def _of_control(design: Design) -> Iterator[Action]:
    """The actions that load or take over a module, kind by kind."""
    for index, event in enumerate(design.events):
        target = f" -> {design.modules[event.modules[0]].name}" if event.is_each else ""
        yield Action(f"reconfigure({event.name}{target})", Kind.RECONFIGURE, index)
    residents: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    for index, module in enumerate(design.modules):
        residents[module.slot].append((index, module.name))
        yield Action(
            f"tamper_bitstream({module.name} via storage)", Kind.TAMPER_BITSTREAM, index, via=STORAGE
        )
    for via, updater in enumerate(design.modules):
        for index, name in (each for slot in updater.configures for each in residents[slot]):
            yield Action(
                f"tamper_bitstream({name} via {updater.name})", Kind.TAMPER_BITSTREAM, index, via=via
            )
    for index, module in enumerate(design.modules):
        if module.is_io:
            yield Action(f"tamper_module({module.name} via outside)", Kind.TAMPER_MODULE, index, via=OUTSIDE)
    for via, network in enumerate(design.networks):
        for index, name in (each for slot in {end for _, end in network.links} for each in residents[slot]):
            yield Action(f"tamper_module({name} via {network.name})", Kind.TAMPER_MODULE, index, via=via)


def _of_secrets(design: Design) -> Iterator[Action]:
    """The actions that take or move a secret, kind by kind, and last those that get a capability."""
    holdings: defaultdict[int, list[tuple[int, int, str]]] = defaultdict(list)
    for index, secret in enumerate(design.secrets):
        for holder in secret.holders:
            module = design.modules[holder]
            held = module.name if module.name == secret.name else f"{secret.name} in {module.name}"
            holdings[module.slot].append((holder, index, held))
            yield Action(f"extract({held})", Kind.EXTRACT, holder, secret=index)
    places = {slot: design.place_name(slot) for slot in (OUTSIDE, *range(len(design.slots)))}
    for kind, paths in ((Kind.EAVESDROP, design.side_channels), (Kind.RECOVER, design.residues)):
        for via, path in enumerate(paths):
            for start, end in path.links:
                for holder, index, held in holdings[start]:
                    yield Action(
                        f"{kind}({held} -> {places[end]} via {path.name})", kind, holder, end, via, index
                    )
    kind = Kind.TRANSFER
    for via, network in enumerate(design.networks):
        for start, end in network.links:
            yield Action(
                f"transfer({places[start]} -> {places[end]} via {network.name})", kind, start, end, via
            )
    for index, module in enumerate(design.modules):
        if module.is_io:
            yield Action(f"leak({module.name})", Kind.LEAK, index)
    for index, capability in enumerate(design.capabilities):
        yield Action(f"acquire({capability.name})", Kind.ACQUIRE, index)
