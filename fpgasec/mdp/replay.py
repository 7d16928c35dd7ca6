"""Replay of an attack on the table, which every attack passes before a user sees it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, Layout
from fpgasec.mdp.table import Task


class ReplayError(AssertionError):
    """An attack that does not work: a fault of ours, never of the model."""


@dataclass(frozen=True, slots=True)
class Attack:
    """Actions that lead from the start to the goal. `states` has the start, then the state after each."""

    actions: tuple[int, ...]
    states: tuple[int, ...]
    cost: float


@dataclass(frozen=True, slots=True)
class Situation:
    """A state unpacked. Slots, modules, secrets and capabilities are indices into the design."""

    loaded: tuple[int, ...]
    controlled: tuple[int, ...]
    tampered: tuple[int, ...]
    carried: dict[int, int]
    """The slot that has each stolen copy, by secret."""
    leaked: tuple[int, ...]
    acquired: tuple[int, ...]


def replay(task: Task, actions: Iterable[int], *, skip_needless: bool = False) -> Attack:
    """Step through the actions as far as the goal, and sum their expected costs.

    With `skip_needless`, an action that does not apply is left out, and only the goal must be reached.
    """
    mdp = task.mdp
    taken: list[int] = []
    states = [task.start]
    for action in actions:
        if task.is_goal(states[-1]):
            break
        if not task.applies(action, states[-1]):
            if skip_needless:
                continue
            raise ReplayError(f"step {len(states)}, {mdp.design.actions[action].name}, does not apply")
        taken.append(action)
        states.append(mdp.successor(states[-1], action))
    if not task.is_goal(states[-1]):
        raise ReplayError(f"the attack in {task.scenario.name} ends short of the goal")
    return Attack(tuple(taken), tuple(states), math.fsum(map(task.expected_cost, taken)))


def unpack(layout: Layout, state: int) -> Situation:
    loaded = tuple(
        modules[slot.read(state)] for modules, slot in zip(layout.residents, layout.loaded, strict=True)
    )
    places = {copy.owner: copy.read(state) for copy in layout.copy}
    return Situation(
        loaded=loaded,
        controlled=tuple(
            module for module, held in zip(loaded, layout.held, strict=True) if held.read(state)
        ),
        tampered=tuple(flag.owner for flag in layout.tampered if flag.read(state)),
        carried={
            secret: place - FIRST_SLOT_PLACE for secret, place in places.items() if place >= FIRST_SLOT_PLACE
        },
        leaked=tuple(secret for secret, place in places.items() if place == LEAKED),
        acquired=tuple(flag.owner for flag in layout.acquired if flag.read(state)),
    )
