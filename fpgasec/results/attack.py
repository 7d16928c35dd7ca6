"""An attack, step by step. A step holds only what it changes; `situations` adds the changes up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta, Struct

from fpgasec.model.actions import Kind
from fpgasec.results.structure import THE_OUTSIDE, Line, Structure

Cost = Annotated[float, Meta(ge=0)]
Chance = Annotated[float, Meta(ge=0, le=1)]


class Situation(Struct, frozen=True, kw_only=True):
    """A state by name. `carried` has the slot of each stolen copy, by secret."""

    loaded: tuple[str, ...]
    controlled: tuple[str, ...]
    tampered: tuple[str, ...]
    carried: dict[str, str]
    leaked: tuple[str, ...]


class Change(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a step does.

    `loaded` modules come in afresh, which ends control of their slots and wipes the copies there. Then
    `controlled` modules are gained and `tampered` bitstreams rewritten. A copy of the secret `taken` appears
    at the step's `target`. With `sent`, that many copies move from its `source` to its `target`.
    """

    loaded: tuple[str, ...] = ()
    controlled: tuple[str, ...] = ()
    tampered: tuple[str, ...] = ()
    taken: str | None = None
    sent: Annotated[int, Meta(ge=0)] = 0


class Step(Struct, frozen=True, kw_only=True):
    """One action, repeated until it succeeds. `cost` and `success` are those of one attempt.

    The step runs from `source` (a slot, "outside" or "storage") to `target` (a slot or "outside"), over `via`
    (a network, a side channel, an updater, "outside" or "storage"). A reconfiguration has no `target`, and a
    `source` only when a controlled module must trigger it. `default_priced` marks a cost that no rule states.
    """

    action: str
    cost: Cost
    success: Annotated[float, Meta(gt=0, le=1)]
    kind: Kind
    words: str
    subject: str
    source: str | None
    target: str | None
    via: str | None
    cost_rules: tuple[Line, ...]
    success_rules: tuple[Line, ...]
    default_priced: bool
    change: Change

    @property
    def expected_cost(self) -> float:
        return self.cost / self.success


class Spread(Struct, frozen=True, kw_only=True):
    """The chance that no step fails, and percentiles of what is paid in all.

    Percentiles that are not `exact` are rounded to three digits.
    """

    first_time: Chance
    p10: Cost
    p50: Cost
    p90: Cost
    exact: bool


class DescribedAttack(Struct, frozen=True, kw_only=True):
    """An attack and its expected cost."""

    cost: Cost
    actions: tuple[Step, ...]
    spread: Spread


def situations(structure: Structure, start: Situation, steps: Iterable[Step]) -> Iterator[Situation]:
    """The state after each step."""
    tally = _Tally(structure, start)
    for step in steps:
        tally.add(step)
        yield tally.situation()


def final_situation(structure: Structure, start: Situation, steps: Iterable[Step]) -> Situation:
    """Listing each state on the way would take the steps times the size of the design."""
    tally = _Tally(structure, start)
    for step in steps:
        tally.add(step)
    return tally.situation()


class _Tally:
    def __init__(self, structure: Structure, start: Situation) -> None:
        self.slot_of = {module.name: module.slot for module in structure.modules}
        self.loaded = {self.slot_of[module]: module for module in start.loaded}
        self.held = {self.slot_of[module] for module in start.controlled}
        self.tampered = list(start.tampered)
        self.places = start.carried | dict.fromkeys(start.leaked, THE_OUTSIDE)
        self.arrived: defaultdict[str | None, list[str]] = defaultdict(list)
        """The secrets that came to each place. Some may have been taken elsewhere since."""
        for secret, slot in start.carried.items():
            self.arrived[slot].append(secret)

    def add(self, step: Step) -> None:
        change = step.change
        for module in change.loaded:
            self.loaded[slot := self.slot_of[module]] = module
            self.held.discard(slot)
            self._empty(slot)
        self.held.update(self.slot_of[module] for module in change.controlled)
        self.tampered += change.tampered
        if step.target:
            copies = self._empty(step.source) if change.sent else [change.taken] if change.taken else []
            self.places |= dict.fromkeys(copies, step.target)
            self.arrived[step.target] += copies

    def situation(self) -> Situation:
        return Situation(
            loaded=tuple(self.loaded.values()),
            controlled=tuple(module for slot, module in self.loaded.items() if slot in self.held),
            tampered=tuple(self.tampered),
            carried={secret: place for secret, place in self.places.items() if place != THE_OUTSIDE},
            leaked=tuple(secret for secret, place in self.places.items() if place == THE_OUTSIDE),
        )

    def _empty(self, slot: str | None) -> list[str]:
        there = [each for each in self.arrived.pop(slot, ()) if self.places.get(each, "") == slot]
        for secret in there:
            self.places.pop(secret, None)
        return there
