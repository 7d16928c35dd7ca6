"""Partitions that the hand-off does not show: the cells that constraints or --partition mark."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain, islice

from fpgasec.exchange.vivado.catalogue import Trait
from fpgasec.exchange.vivado.constraints import PROPERTY, Mark, read_marks
from fpgasec.exchange.vivado.handoff import HIERARCHY, Block, Gap, Handoff, HandoffError, enclosing, leaf
from fpgasec.exchange.vivado.inputs import Inputs
from fpgasec.exchange.vivado.partials import find_block
from fpgasec.exchange.vivado.reading import MAX_DEPTH
from fpgasec.exchange.vivado.wiring import Steps

MAX_MARKS = 2_000
MAX_CELL_LENGTH = 1_000


def mark_partitions(top: Handoff, inputs: Inputs, by_hand: Sequence[str]) -> tuple[Handoff, list[Gap]]:
    """The design with its cells marked, and the marks that could not be followed.

    A marked hierarchy gets a block without ports to stand for it.
    """
    marker = _Marker(top)
    for name in by_hand:
        cell = find_block(name, list(marker.cells.values()), f"--partition {name}", "block or hierarchy")
        if not marker.mark(cell.path, "--partition"):
            raise HandoffError(f"--partition {name}", "a processing system cannot be in a partition")
    marks = list(islice(chain.from_iterable(map(read_marks, inputs.constraints)), MAX_MARKS + 1))
    if len(marks) > MAX_MARKS:
        cause = f"the constraints mark more cells than the limit of {MAX_MARKS:_}"
        raise HandoffError(marks[-1].place, cause)
    gaps = list(dict.fromkeys(filter(None, map(marker.follow, marks))))
    named = ", ".join(path.name for path in inputs.constraints if path not in inputs.optional)
    if named and not marks:
        gaps.append(Gap("which cells are partitions", f"no command in {named} makes a cell {PROPERTY}"))
    return marker.marked_top(), gaps


class _Marker:
    def __init__(self, top: Handoff) -> None:
        self.top, self.steps = top, Steps(top, "matching the constraints' patterns")
        self.origins: dict[str, str] = {}
        """What marked each cell, by its path."""
        above = sorted({path for block in top.blocks for path in enclosing(block.path)})
        hierarchies = (Block(path.strip("/").replace("/", "_"), path, HIERARCHY) for path in above)
        self.cells = {cell.path: cell for cell in (*hierarchies, *top.blocks)}
        self.below: defaultdict[str, list[str]] = defaultdict(list)
        for path in above:
            self.below[path.rpartition("/")[0]].append(path)
        self.hard = {p for b in top.blocks if b.has(Trait.PROCESSING_SYSTEM) for p in enclosing(b.path)}
        self.shown = {block.path for block in top.blocks if block.is_shown_partition}
        # This is what Vivado's wrapper calls the block design, whose name ends in _imp in the oldest files.
        self.instance = f"{top.name.removesuffix('_imp')}_i"

    def mark(self, path: str, origin: str) -> bool:
        if path not in self.hard and self.shown.isdisjoint(enclosing(path)):
            self.origins.setdefault(path, origin)
        return path not in self.hard

    def follow(self, mark: Mark) -> Gap | None:
        """Mark the cells that a constraint names, and say what that leaves in doubt."""
        if not mark.is_resolved:
            statement = f"{mark.place}: {mark.text}; name any partition with --partition"
            return Gap("which cells a command makes partitions", statement)
        if len(mark.text) > MAX_CELL_LENGTH:
            raise HandoffError(mark.place, f"a cell's path is longer than the limit of {MAX_CELL_LENGTH:_}")
        parts = mark.text.strip("/").split("/")[:MAX_DEPTH]
        starts = [index + 1 for index, part in enumerate(parts) if _matches(self.instance, part)]
        # The wrapper may be hand-written, and call the block design something else.
        guesses = [index for index, part in enumerate(parts) if "*" not in part]
        found = next(filter(None, (self.cells_at(parts[start:]) for start in starts or guesses)), [])
        paths = [path for path in found if self.mark(path, f"{mark.text} in {mark.place}")]
        about = f"{mark.place}: the partition {mark.text}"
        if not paths:
            where = "matches no fabric block of" if starts and starts[0] < len(parts) else "is outside"
            statement = f"{about} {where} the block design, and is not drafted; external ports may lead to it"
            return Gap("what a partition is joined to", statement)
        statement = f"{about} is not in {self.instance}, and is taken to be {', '.join(paths)}"
        return None if starts else Gap("where a partition is", statement)

    def cells_at(self, parts: list[str]) -> list[str]:
        """The hierarchies that a cell's path names, and the blocks that it names or leads into."""
        paths = [""]
        blocks: list[str] = []
        for part in parts:
            self.steps.spend(len(paths))
            paths = [path for above in paths for path in self.cells_in(above, part)]
            blocks += (path for path in paths if self.cells[path].ip != HIERARCHY)
        return list(dict.fromkeys(filter(None, blocks + paths)))

    def cells_in(self, above: str, pattern: str) -> list[str]:
        if "*" not in pattern and "?" not in pattern:
            return [path] if (path := f"{above}/{pattern}") in self.cells else []
        self.steps.spend(len(self.below[above]))
        return [path for path in self.below[above] if _matches(leaf(path), pattern)]

    def marked_top(self) -> Handoff:
        blocks = {block.path: self.in_cell(block) for block in self.top.blocks}
        for path in {block.marked_cell for block in blocks.values()} - {""}:
            blocks[path] = replace(self.cells[path], marked_cell=path, marked_by=self.origins[path])
        return replace(self.top, blocks=tuple(blocks[path] for path in sorted(blocks)))

    def in_cell(self, block: Block) -> Block:
        paths = enclosing(block.path)
        cell = next((path for path in paths if path in self.origins), "")
        return replace(block, marked_cell=cell) if cell and self.shown.isdisjoint(paths) else block


def _matches(name: str, pattern: str) -> bool:
    """Vivado's patterns have * and ?, and take brackets as they stand."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))
