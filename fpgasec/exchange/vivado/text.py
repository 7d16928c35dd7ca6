"""The draft as FPGASecML. It has no date and no folder in it, so the same hardware gives the same text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import permutations

import networkx as nx

from fpgasec.exchange.vivado.draft import MEMORY_READS, Draft, Network, too_large
from fpgasec.exchange.vivado.handoff import Block
from fpgasec.exchange.vivado.names import identifier
from fpgasec.exchange.vivado.slots import Slot
from fpgasec.exchange.vivado.summary import summary_text
from fpgasec.exchange.vivado.tags import shortened
from fpgasec.exchange.vivado.wiring import Medium
from fpgasec.exchange.vivado.writing import render
from fpgasec.model.drafts import DRAFTED
from fpgasec.model.load import ModelError, design_from_text
from fpgasec.syntax.diagnostics import harmless, listed
from fpgasec.syntax.formatter import format_text
from fpgasec.syntax.limits import MAX_MODEL_BYTES, MAX_NAME_LENGTH

_SMALLEST_MESH = 4


def draft_text(draft: Draft) -> str:
    """Formatted, and checked against the language's limits."""
    text = _rendered(draft)
    if len(text.encode()) > MAX_MODEL_BYTES:
        raise too_large(draft.hardware, f"it has more than {MAX_MODEL_BYTES:_} bytes")
    text = format_text(text)
    try:
        design_from_text(text)
    except ModelError as error:
        first = error.diagnostics[0]
        assert first.code == "limit", first.message
        raise too_large(draft.hardware, first.message) from None
    return text


def _rendered(draft: Draft) -> str:
    modules_by_tag: defaultdict[str, list[str]] = defaultdict(list)
    for slot in draft.slots:
        for tag in slot.tags:
            modules_by_tag[draft.tag(tag)] += (draft.names[module.name] for module in slot.modules)

    def first_modules(slots: Iterable[Slot]) -> str:
        return ", ".join(shortened([draft.names[slot.modules[0].name] for slot in slots], modules_by_tag))

    return render(
        "draft.fsml.jinja",
        name=lambda part: draft.names[part.name],
        tags=lambda tags: ", ".join(map(draft.tag, tags)),
        described=_described,
        first_modules=first_modules,
        link_lines=lambda network: _link_lines(network, draft),
        DRAFTED=DRAFTED,
        MEMORY_READS=MEMORY_READS,
        draft=draft,
        top=draft.hardware.top,
        design_name=identifier(draft.hardware.top.name)[:MAX_NAME_LENGTH],
        summary=summary_text(draft).splitlines(),
        fabric=[slot for slot in draft.slots if slot.is_fabric],
    )


def _link_lines(network: Network, draft: Draft) -> Iterator[str]:
    links = {(draft.names[a.name], draft.names[b.name]): ports for (a, b), ports in network.links.items()}
    with_ports = network.carrier.medium not in (Medium.ROUTER, Medium.UNSEEN)
    meshes = [] if with_ports else list(_meshes(links.keys()))
    meshed = {link for mesh in meshes for link in permutations(mesh, 2)}
    fan_out = Counter(source for source, _ in links)
    for source, sink in sorted(links.keys() - meshed):
        back = links.get((sink, source), set())
        # A link that goes both ways is written once, from the hub.
        if back and (-fan_out[sink], sink) < (-fan_out[source], source):
            continue
        ports = sorted(links[source, sink] | {(near, far) for far, near in back})
        origin = listed([f"{near} to {far}" for near, far in ports], most=3)
        comment = f"  // {harmless(origin)}".rstrip() if with_ports else ""
        yield f"{source} {'<->' if back else '->'} {sink}{comment}"
    yield from (f"mesh {', '.join(mesh)}" for mesh in meshes)


def _meshes(links: Collection[tuple[str, str]]) -> Iterator[list[str]]:
    """Groups, with no slot in common, in which every slot is linked to every other."""
    # On numbers, unlike on strings, networkx chooses the same clique in every run.
    graph = nx.convert_node_labels_to_integers(nx.DiGraph(sorted(links)), label_attribute="name")
    graph = graph.to_undirected(reciprocal=True)
    for node in list(graph):
        if node in graph and len(clique := next(nx.find_cliques(graph, [node]))) >= _SMALLEST_MESH:
            yield sorted(graph.nodes[member]["name"] for member in clique)
            graph.remove_nodes_from(clique)


def _described(blocks: Iterable[Block]) -> str:
    return ", ".join(f"{block.path} ({block.vlnv or block.ip or block.inner_kind})" for block in blocks)
