"""An attack, step by step. A step holds only what it changes; `situations` adds the changes up."""

import math
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from fpgasec.model.actions import Kind
from fpgasec.results.structure import THE_OUTSIDE, Line, Structure

Cost = Annotated[float, Meta(ge=0)]
Chance = Annotated[float, Meta(ge=0, le=1)]
Condition = Literal["loaded", "controlled", "tampered", "acquired"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)


class Situation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A state by name. `carried` has the slot of each stolen copy, by secret."""

    loaded: tuple[str, ...]
    controlled: tuple[str, ...]
    tampered: tuple[str, ...]
    carried: dict[str, str]
    leaked: tuple[str, ...]
    acquired: tuple[str, ...] = ()


class Change(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How the state after a step differs from the one before.

    The step makes these modules `loaded`, `controlled` and `tampered` with, and these capabilities
    `acquired`. `ended` has those for which such a condition no longer holds. `copies` has the new place of
    each stolen copy that moved: a slot, "outside", or null for one that is lost. In short, the secret `taken`
    gets a copy, or so many copies are `sent` on.
    """

    loaded: tuple[str, ...] = ()
    controlled: tuple[str, ...] = ()
    tampered: tuple[str, ...] = ()
    acquired: tuple[str, ...] = ()
    ended: dict[Condition, tuple[str, ...]] = {}
    copies: dict[str, str | None] = {}
    taken: str | None = None
    sent: Annotated[int, Meta(ge=0)] = 0


class Step(Struct, frozen=True, kw_only=True):
    """One action, repeated until it succeeds. `cost` and `success` are those of one attempt.

    The step runs from `source` (a slot, "outside" or "storage") to `target` (a slot or "outside"), over `via`
    (a network, a side channel, a residue, an updater, "outside" or "storage"). A reconfiguration has no
    `target`, and a `source` only when a controlled module must trigger it. An acquisition has neither.
    `default_priced` marks a cost that no rule states. A `need` makes the step rely on its `capabilities`.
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
    capabilities: tuple[str, ...] = ()

    @property
    def expected_cost(self) -> float:
        return self.cost / self.success

    @property
    def rules(self) -> tuple[Line, ...]:
        return *self.cost_rules, *self.success_rules


class Spread(Struct, frozen=True, kw_only=True):
    """The chance that no step fails, and percentiles of what is paid in all.

    Percentiles that are not `exact` are rounded to three digits.
    """

    first_time: Chance
    p10: Cost
    p50: Cost
    p90: Cost
    exact: bool


def cost_of(steps: Iterable[Step]) -> float:
    return math.fsum(step.expected_cost for step in steps)


def situations(structure: Structure, start: Situation, steps: Iterable[Step]) -> Iterator[Situation]:
    """The state after each step."""
    slot_order = {slot: at for at, slot in enumerate(structure.slots)}
    order = {module.name: slot_order[module.slot] for module in structure.modules}
    for step in steps:
        after = final_situation(start, [step])
        loaded, controlled = (
            tuple(sorted(each, key=order.__getitem__)) for each in (after.loaded, after.controlled)
        )
        yield (start := replace(after, loaded=loaded, controlled=controlled))


def final_situation(start: Situation, steps: Iterable[Step]) -> Situation:
    """The start with each step's change written over it."""
    holding = {condition: dict.fromkeys(getattr(start, condition)) for condition in CONDITIONS}
    places: dict[str, str | None] = {**start.carried, **dict.fromkeys(start.leaked, THE_OUTSIDE)}
    for step in steps:
        for condition, names in holding.items():
            for name in step.change.ended.get(condition, ()):
                names.pop(name, None)
            names |= dict.fromkeys(getattr(step.change, condition))
        places |= step.change.copies
    return Situation(
        **{str(condition): tuple(names) for condition, names in holding.items()},
        carried={secret: place for secret, place in places.items() if place and place != THE_OUTSIDE},
        leaked=tuple(secret for secret, place in places.items() if place == THE_OUTSIDE),
    )
