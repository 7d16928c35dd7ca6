"""Where each partial hand-off belongs. Where the files do not say, the user is asked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.handoff import Block, Handoff, HandoffError, design_of, leaf
from fpgasec.exchange.vivado.inputs import Inputs
from fpgasec.exchange.vivado.names import identifier
from fpgasec.exchange.vivado.reading import NoHandoff, read_handoff

Contents = dict[str, list[Handoff]]
"""The designs that a container can hold, the first loaded first, with the files that describe each."""


def fill_containers(
    top: Handoff, blocks: Sequence[Block], inputs: Inputs
) -> tuple[dict[Block, Contents], list[str]]:
    """The contents of each container and marked cell among `blocks`, and the archives that are left out."""
    containers = [block for block in blocks if block.is_container or block.marked_by]
    partitions = [block for block in containers if block.is_shown_partition or block.marked_by]
    placed: defaultdict[Block, list[Handoff]] = defaultdict(list)
    for slot, path in inputs.assigned:
        partition = find_block(slot, partitions, f"--partial {slot}", "partition")
        placed[partition].append(read_handoff(path))
    # An older partition names only the module that it starts with, which another may hold as well.
    listing = [block for block in containers if block.inner_kind != "RBD"]
    inner, skipped = list(top.inner), []
    for path in inputs.partials:
        try:
            partial = read_handoff(path)
        except NoHandoff:
            if path not in inputs.optional:
                raise
            skipped.append(path.name)
            continue
        homes = _declaring(partial, listing)
        # A project's folder also has the top design, the insides of its stock IP, and earlier exports.
        if partial.name == top.name and _inventory(partial) == _inventory(top):
            inner += partial.inner
        elif path in inputs.optional and not homes and _is_whole(partial, top, partitions):
            skipped.append(path.name)
        elif not top.has_in_stock_ip(partial.name):
            for block in homes or [_only_home(partial, path, partitions)]:
                placed[block].append(partial)
    for partial in inner:
        for block in _declaring(partial, containers):
            placed[block].append(partial)
    return {block: _contents(block, placed[block]) for block in containers}, skipped


def _is_whole(design: Handoff, top: Handoff, partitions: list[Block]) -> bool:
    """Whether it is a design for the whole device, so that no partition can hold it."""
    fits = any(design.name != top.name or _has_ports_of(block, design.outside) for block in partitions)
    return not fits or any(block.has(Trait.PROCESSING_SYSTEM) for block in design.blocks)


def find_block(name: str, blocks: Sequence[Block], option: str, kind: str) -> Block:
    """Find a block by its path, its name in the draft, or else the last part of its path."""
    found = [b for b in blocks if name in (b.path, b.path.lstrip("/"), b.instance, identifier(b.path))]
    found = found or [block for block in blocks if name == leaf(block.path)]
    if len(found) == 1:
        return found[0]
    if found:
        raise HandoffError(option, f"that could be any of {_paths(found)}")
    choice = f"choose from {_paths(blocks)}" if blocks else "it has none at all"
    raise HandoffError(option, f"the design has no such {kind}; {choice}")


def _declaring(partial: Handoff, containers: list[Block]) -> list[Block]:
    design = design_of(partial.name)
    return [block for block in containers if design in block.declared_designs]


def _only_home(partial: Handoff, path: Path, partitions: list[Block]) -> Block:
    if not partitions:
        raise HandoffError(path, "it cannot be a partial file, since the top design has no partition")
    texts = (design_of(partial.name), design_of(path.stem))
    named = [block for text in texts for block in _named_in(text, partitions)]
    candidates = [block for block in partitions if block in named]
    if len(candidates) != 1:
        fitting = [block for block in candidates or partitions if _has_ports_of(block, partial.outside)]
        candidates = [block for block in fitting if _has_ports_of(partial.outside, block)] or fitting
    if len(candidates) == 1:
        return candidates[0]
    cause = f"it fits {_paths(candidates)}" if candidates else f"it fits none of {_paths(partitions)}"
    remedy = f"Say with --partial SLOT={path}"
    raise HandoffError(path, f"cannot tell which partition it is for: {cause}. {remedy}")


def _named_in(text: str, partitions: list[Block]) -> list[Block]:
    """The partitions whose names are tokens of the text.

    `pr_1` is not a token of `pr_10`, nor of `pr_1_a` where that is another partition's name.
    """
    spans = [
        (block, set(range(*match.span())))
        for block in partitions
        for name in {block.instance, leaf(block.path)}
        for match in re.finditer(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text)
    ]
    return [block for block, span in spans if not any(span < wider for _, wider in spans)]


def own_designs(container: Block) -> list[str]:
    """The designs that it holds even if no partial file is given."""
    return container.declared_designs or ["initial"]


def _contents(container: Block, partials: list[Handoff]) -> Contents:
    contents: Contents = {name: [] for name in own_designs(container)}
    declared = set(contents)
    names = {partial: _design_name(partial, container, declared) for partial in partials}
    for partial in sorted(partials, key=lambda partial: (names[partial], partial.file_name)):
        name = names[partial]
        # Modules that were each built in a project of their own are often all called design_1.
        if name not in declared and any(
            names[other] == name and _inventory(other) != _inventory(partial) for other in partials
        ):
            name = Path(partial.file_name).stem
        contents.setdefault(name, []).append(partial)
    return contents


def _design_name(partial: Handoff, container: Block, declared: set[str]) -> str:
    name = design_of(partial.name)
    # The older flow calls a module `x` in the top file and `rm_x` in its own.
    return name.removeprefix("rm_") if container.inner_kind == "RBD" and name not in declared else name


def _inventory(partial: Handoff) -> list[object]:
    return [(block.path, block.ip, block.parameters) for block in partial.blocks]


def _has_ports_of(block: Block, other: Block) -> bool:
    """Whether it has each port of the other, as an interface or pin by pin."""
    names = {port.name.lower() for port in block.interfaces} | {pin.name.lower() for pin in block.pins}
    wanted = [(port.name, *port.pins) for port in other.interfaces]
    wanted += [(pin.name,) for pin in other.loose_pins]
    return bool(wanted) and all(any(name.lower() in names for name in spellings) for spellings in wanted)


def _paths(blocks: Iterable[Block]) -> str:
    return ", ".join(block.path for block in blocks)
