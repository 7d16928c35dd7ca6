"""The design's structure for Graphviz, with the wires and colours of the report's diagram."""

import html

from fpgasec.mdp.templates import source_template
from fpgasec.model.design import Design
from fpgasec.report.diagram.paints import PAINTS, wire_roles
from fpgasec.report.diagram.wiring import Wiring, modules_by_slot
from fpgasec.report.theme import LIGHT
from fpgasec.results.structure import describe_structure
from fpgasec.results.wording import printable


def design_to_dot(design: Design) -> str:
    structure = describe_structure(design)
    traits = {module.name: ["io"] * module.io + ["relays"] * module.relays for module in structure.modules}
    for index, secret in enumerate(design.secrets):
        for holder in (design.modules[module] for module in secret.holders):
            traits[holder.name].append("secret" if holder.secret == index else f"holds {secret.name}")
    colours = {name: LIGHT[PAINTS[role].stroke or "ink"] for name, role in wire_roles(structure).items()}
    template = source_template("fpgasec.exchange", "dot.jinja", text=_text)
    parts = {"slots": modules_by_slot(structure), "wiring": Wiring(structure), "traits": traits}
    return template.render(parts, design=design, colours=colours, panel=LIGHT["panel"])


def _text(text: str) -> str:
    """Graphviz expands escapes such as \\N even in an HTML-like label, and a doubled backslash is one."""
    return html.escape(printable(text).replace("\\", "\\\\"))
