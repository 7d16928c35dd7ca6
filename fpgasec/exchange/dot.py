"""The design's structure for Graphviz, with the wires and colours of the report's diagram."""

import html
from collections.abc import Iterable

from fpgasec.model.design import Design
from fpgasec.report.diagram.paints import PAINTS, wire_roles
from fpgasec.report.diagram.wiring import Wire, Wiring, modules_by_slot
from fpgasec.report.theme import LIGHT
from fpgasec.results.structure import THE_OUTSIDE, Module, describe_structure
from fpgasec.results.wording import printable
from fpgasec.version import VERSION

_STYLES = {
    "network": "solid",
    "io": "solid",
    "side channel": "dashed",
    "residue": "dashed",
    "configures": "dotted",
}
_LONGEST_TITLE = 500


def design_to_dot(design: Design) -> str:
    structure = describe_structure(design)
    wiring, roles = Wiring(structure), wire_roles(structure)
    caption = design.name + (f": {design.title}" if design.title else "")
    lines = [
        f'graph [label=<{_text(caption[:_LONGEST_TITLE])}>, labelloc=t, fontname="Helvetica"]',
        'node [fontname="Helvetica", fontsize=11]',
        'edge [fontname="Helvetica", fontsize=10]',
        f'"{THE_OUTSIDE}" [shape=box, style="rounded,dashed"]',
        *(
            f'"{slot}" [shape=plain, label=<{_table(slot, modules)}>]'
            for slot, modules in modules_by_slot(structure).items()
        ),
        *(f'"{hub.key}" [label=<{_text(hub.name)}>, style={_STYLES[hub.kind]}]' for hub in wiring.hubs),
    ]
    hubs = {hub.key for hub in wiring.hubs}
    lines += (_edge(wire, roles[wire.name], named=wire.tail not in hubs) for wire in wiring.wires)
    body = "".join(f"  {line}\n" for line in lines)
    return f"// Written by fpgasec {VERSION}.\ndigraph design {{\n{body}}}\n"


def _text(text: str) -> str:
    """Graphviz expands escapes such as \\N even in an HTML-like label, and a doubled backslash is one."""
    return html.escape(printable(text).replace("\\", "\\\\"))


def _table(slot: str, modules: Iterable[Module]) -> str:
    rows = [f'<td bgcolor="{LIGHT["panel"]}"><b>{_text(slot)}</b></td>']
    for module in modules:
        traits = ", ".join(word for word, has in (("io", module.io), ("secret", module.secret)) if has)
        rows.append(f'<td align="left">{_text(module.name)}{f" ({traits})" if traits else ""}</td>')
    cells = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellborder="1" cellspacing="0" cellpadding="5">{cells}</table>'


def _edge(wire: Wire, role: str, named: bool) -> str:
    colour = LIGHT[PAINTS[role].stroke or "ink"]
    attributes = [f'color="{colour}"', f"style={_STYLES[wire.kind]}"]
    if wire.two_way:
        attributes.append("dir=both")
    if named and wire.kind != "io":
        attributes += [f"label=<{_text(wire.caption)}>", f'fontcolor="{colour}"']
    return f'"{wire.tail}" -> "{wire.head}" [{", ".join(attributes)}]'
