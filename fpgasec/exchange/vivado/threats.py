"""A first threat file for a draft, from threats.fsml.jinja."""

from collections.abc import Iterable
from pathlib import Path

from fpgasec.exchange.vivado.handoff import HandoffError
from fpgasec.exchange.vivado.tags import CLASSES, Tag, shortened
from fpgasec.exchange.vivado.writing import render
from fpgasec.model.actions import Kind
from fpgasec.model.design import Design, Module, Network
from fpgasec.model.generated import check_unsaved, import_path
from fpgasec.model.load import load_design
from fpgasec.syntax.diagnostics import ModelError
from fpgasec.syntax.formatter import format_text


def threats_text(draft: Path, output: Path) -> str:
    design = load_design(draft)
    if design.mitigations or [scenario.name for scenario in design.scenarios] != ["Default"]:
        raise HandoffError(draft, "it has scenarios or mitigations already; give the draft itself")
    if len(_tagged(design, *CLASSES)) < len(design.modules):
        raise HandoffError(draft, "it has modules with no tag for their class; run `fpgasec import` again")
    path = import_path(draft, output.parent)
    if not path.isprintable() or not path.endswith(".fsml"):
        raise HandoffError(draft, "no file can import it by that name; call it design.fsml")
    text = render("threats.fsml.jinja", path=path, **_facts(design))
    checked = check_unsaved(output, text)
    if checked.design is None:
        raise ModelError(checked.diagnostics)
    # Where a later rule's tag covers all that an earlier rule did, that one would only cause a warning.
    idle = {found.span.line for found in checked.diagnostics if found.code == "overridden-rule"}
    return format_text("\n".join(line for at, line in enumerate(text.split("\n"), 1) if at not in idle))


def _facts(design: Design) -> dict[str, object]:
    """What the template needs. A rule that selects nothing is an error, so it names only these tags."""
    buses = {index for index, network in enumerate(design.networks) if Tag.BUS in _names([network])}
    break_ins = [action for action in design.actions if action.kind is Kind.TAMPER_MODULE]
    own = _tagged(design, Tag.USER_IP, Tag.PARTITION)
    stock = [_tagged(design, tag) for tag in CLASSES]
    # A block with pins gives up its secret at the first break-in, which says nothing about the design.
    inner = [[module for module in group if not module.is_io] for group in (own, *stock)]
    return {
        "design": design,
        "tags": _names(design.modules),
        "io": _names(module for module in design.modules if module.is_io),
        "breakable": _names(design.modules[action.subject] for action in break_ins),
        "on_a_bus": _names(design.modules[action.subject] for action in break_ins if action.via in buses),
        "bus": _names(design.networks).get(Tag.BUS),
        "jtag": _names(design.networks).get(Tag.JTAG),
        "hard_processors": [m.name for m in _tagged(design, Tag.PROCESSOR) if m.is_io and m.configures],
        "assets": _first_group(design, inner[0], own, *inner, *stock),
        "static_assets": _first_group(design, _tagged(design, Tag.USER_IP), *stock),
    }


def _first_group(design: Design, *groups: list[Module]) -> list[str]:
    """The first group that has modules, by their tags where those stand for just them."""
    chosen = next(filter(None, groups))
    tags = {name: [module.name for module in _tagged(design, tag)] for tag, name in _names(chosen).items()}
    return shortened([module.name for module in chosen], tags)


def _tagged(design: Design, *tags: str) -> list[Module]:
    return [module for module in design.modules if any(_meaning(tag) in tags for tag in module.tags)]


def _names(parts: Iterable[Module | Network]) -> dict[str, str]:
    """The name that the draft gives each tag of these parts."""
    return {_meaning(tag): tag for part in parts for tag in part.tags}


def _meaning(tag: str) -> str:
    """A tag ends in `_` where a block has its usual name."""
    return tag.rstrip("_")
