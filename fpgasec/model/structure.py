"""The hardware of a design: its names are declared, then its parts are built and put together."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from fpgasec.model.catalogue import list_actions
from fpgasec.model.design import Capability, Design, Network, Secret
from fpgasec.model.events import Events
from fpgasec.model.imports import Parsed
from fpgasec.model.links import Links
from fpgasec.model.names import Names, Sort, sort_of
from fpgasec.model.placement import Placement
from fpgasec.syntax import tree
from fpgasec.syntax.limits import MAX_ACTIONS, MAX_MITIGATIONS, MAX_MODULES, MAX_SCENARIOS, MAX_SLOTS
from fpgasec.syntax.tokens import Token

_MOST: dict[Sort, int] = {
    "slot": MAX_SLOTS,
    "module": MAX_MODULES,
    "scenario": MAX_SCENARIOS,
    "mitigation": MAX_MITIGATIONS,
}


def check_structure(parsed: Parsed, names: Names) -> Design:
    """A design without scenarios and mitigations."""
    _doubt_what_is_unread(parsed, names)
    _declare(parsed, names)
    placement, links = Placement(parsed, names), Links(names)
    secrets = _secrets(placement)
    linked: defaultdict[Sort, list[Network]] = defaultdict(list)
    for node in parsed.all(tree.Network):
        pairs = links.of(node)
        if symbol := names.declared.get(node.name):
            linked[symbol.sort].append(Network(symbol.name, pairs, placement.tags(symbol), symbol.span))
    events = Events(placement)
    heading = next(parsed.all(tree.Design), None)
    unit = parsed.only(tree.Unit, names.log, "a design has at most one `unit`, imports included")
    design = Design(
        name=heading.name.name if heading else parsed.files[0].source.path.stem,
        title=title_of(heading.title) if heading else None,
        unit=(unit.title.unquoted.strip() or None) if unit else None,
        slots=tuple(placement.slots),
        modules=tuple(placement.modules),
        secrets=secrets,
        networks=tuple(linked["network"]),
        side_channels=tuple(linked["side channel"]),
        residues=tuple(linked["residue"]),
        events=tuple(events.all),
        start_event=events.start,
        capabilities=tuple(
            Capability(node.name.name, title_of(node.title), node.name.span)
            for node in parsed.all(tree.Capability)
            if node.name in names.declared
        ),
        actions=(),
        scenarios=(),
        mitigations=(),
        sources=tuple(file.source for file in parsed.files),
    )
    names.bind_rest(design)
    return replace(design, actions=list_actions(design, names.log))


def title_of(token: Token | None) -> str | None:
    return token.unquoted if token else None


def _doubt_what_is_unread(parsed: Parsed, names: Names) -> None:
    doubts = names.doubts
    if parsed.is_incomplete:
        doubts.any_name = True
        doubts.everything()
    for damage in (damage for file in parsed.files for damage in file.damage):
        match damage.declaration and damage.declaration.type:
            case "SCENARIO" | "MITIGATION":
                continue
            case "NETWORK" | "SIDECHANNEL" | "RESIDUE":
                doubts.wiring = True
            case "EVENT":
                doubts.loads = True
            case _:
                doubts.everything()
        doubts.names.update(token.name for token in damage.skipped)


def _declare(parsed: Parsed, names: Names) -> None:
    for token, sort, kind in (each for node in parsed.declarations for each in _declared_by(node)):
        if not names.declare(token, sort, kind) and sort not in ("scenario", "mitigation"):
            names.doubts.everything()
        if sort in _MOST and len(names.by_sort[sort]) > _MOST[sort]:
            names.log.exceed(_MOST[sort], f"{sort}s", token.span)


def _declared_by(node: tree.Declaration) -> Iterator[tuple[Token, Sort, Sort]]:
    """Each name, with its sort and the kind of thing that it stands for."""
    sort = sort_of(node.sort if isinstance(node, tree.Amend) else node.keyword)
    if isinstance(node, tree.Slots | tree.Modules | tree.Secrets):
        yield from ((name, sort, sort) for name in node.names)
    elif isinstance(node, tree.Network | tree.Event | tree.Capability | tree.Scenario | tree.Mitigation):
        yield node.name, sort, sort
    if isinstance(node, tree.Slots | tree.Modules | tree.Amend):
        for option in node.options:
            yield from ((name, "tag", sort) for name in option.names if option.keyword.type == "TAGS")


def _secrets(placement: Placement) -> tuple[Secret, ...]:
    """The modules' own, then the declared ones."""
    names = placement.names
    secrets = [
        Secret(symbol.name, tuple(symbol.members), symbol.span)
        for symbol in names.all("module")
        if placement.modules[symbol.index].secret is not None
    ]
    extractions = 0
    for node in placement.parsed.all(tree.Secrets):
        holders = names.expand(node.holders, "module")
        names.doubts.modules |= holders is None
        extractions += len(node.names) * len(holders or ())
        if extractions > MAX_ACTIONS:
            names.log.exceed(MAX_ACTIONS, "actions", node.keyword.through(node.holders[-1]))
        secrets += [Secret(each.name, holders or (), each.span) for each in placement.symbols(node.names)]
    return tuple(secrets)
