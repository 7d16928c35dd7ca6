"""Recognises the forms of guard and effect that the planning task assumes, and refuses any other.

An action raises a flag, takes a secret, sends a slot's copies on, or reloads slots. Apart from saying that
its own work is not done yet, its guard asks only for gains: so control, or a leaked key, never hinders.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fpgasec.errors import InputError
from fpgasec.exchange.identifiers import cannot_export
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE, Layout, place_of
from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable


class Raise(NamedTuple):
    flag: Variable
    module: int | None = None
    """For a slot's `held`, the module that comes under control."""


class Take(NamedTuple):
    secret: int
    place: int


class Send(NamedTuple):
    origin: int
    destination: int


class Reload(NamedTuple):
    modules: tuple[int, ...]


Form = Raise | Take | Send | Reload


class Recognised(NamedTuple):
    name: str
    cost: float
    gains: tuple[Clause, ...]
    form: Form


def recognise(task: Task) -> Iterator[Recognised]:
    """Each action that is available and that no empty clause rules out."""
    layout, goal = task.mdp.layout, task.goal
    wanted = (fact for clause in goal.clauses for fact in clause)
    if goal.carrying is not None or not all(_is_gain(fact, in_goal=True) for fact in wanted):
        raise _unknown(task, "the goal")
    if any(copy.read(task.start) for copy in layout.copy):
        raise _unknown(task, "the start")
    for index, (action, guard) in enumerate(zip(task.mdp.design.actions, task.guards, strict=True)):
        if task.success[index] and all(guard.clauses):
            form, undone = _form(layout, guard, task.mdp.effects[index])
            gains = tuple(clause for clause in guard.clauses if clause not in undone)
            if form is None or not all(_is_gain(fact) for clause in gains for fact in clause):
                raise _unknown(task, action.name)
            yield Recognised(action.name, task.expected_cost(index), gains, form)


def _form(layout: Layout, guard: Guard, effect: Effect) -> tuple[Form | None, tuple[Clause, ...]]:
    """The form, and the clauses which say that the action's work is not done yet."""
    match effect, guard.carrying:
        case Effect((), (), ((origin, to),)), int(place) if place == origin >= FIRST_SLOT_PLACE:
            return None if to in (NOWHERE, origin) else Send(origin, to), ()
        case Effect(((copy, place),), (), ()), None if copy.role == "copy" and place != NOWHERE:
            undone = (Fact(copy, LEAKED, equal=False),), (Fact(copy, place, equal=False),)
            return Take(copy.owner, place) if undone[0] in guard.clauses else None, undone
        case Effect(((flag, 1),), (), ()), None if flag.role in ("tampered", "acquired"):
            return Raise(flag), ((Fact(flag, 0),),)
        case Effect(((flag, 1),), (), ()), None if flag.role == "held":
            loaded = (
                module for module in layout.residents[flag.owner] if layout.is_loaded(module) in guard.facts
            )
            return next((Raise(flag, module) for module in loaded), None), ((Fact(flag, 0),),)
        case Effect(writes, mirrors, moves), None if all(each.role == "loaded" for each, _ in writes):
            loads = {slot.owner: layout.residents[slot.owner][position] for slot, position in writes}
            starts = {(layout.tampered[module], layout.held[slot]) for slot, module in loads.items()}
            if set(mirrors) == starts and set(moves) == {(place_of(slot), NOWHERE) for slot in loads}:
                return Reload(tuple(loads.values())), ()
    return None, ()


def _is_gain(fact: Fact, in_goal: bool = False) -> bool:
    variable, value, equal = fact
    if variable.role == "copy":
        return equal and (value == LEAKED or (in_goal and value != NOWHERE))
    return equal and (variable.role == "loaded" or value >> variable.width - 1 == 1)


def _unknown(task: Task, what: str) -> InputError:
    cause = f"{what} has a form that the PDDL export does not know; export to PRISM instead"
    return cannot_export(task, cause)
