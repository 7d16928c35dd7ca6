"""Thrift: leaving out what no cheapest attack needs to do with stolen copies.

A thrifty attacker takes only the secrets that the goal or a guard asks about, takes each once, and wipes no
copy. Of any attack, keep only the last take of each copy that comes to some use, and drop the transfers and
leaks that then carry nothing: the rest still works. Where the goal has one clause and no guard asks about a
secret, a single copy is of use, so none is taken while another is carried.
"""

from fpgasec.learn.dynamics import Guards, available, carrying
from fpgasec.learn.once import once
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.variables import Fact


@once
def thrifty(task: Task) -> Guards:
    """The actions and guards of a thrifty attacker, or all as they are where thrift might cost an attack."""
    layout, guards = task.mdp.layout, available(task)
    if not thrift_is_safe(task):
        return guards
    needed = {fact.variable for guard in guards.values() for fact in _about_copies(guard) if fact.equal}
    wanted = needed | {fact.variable for fact in _about_copies(task.goal)}
    nothing_carried = Fact(carrying(layout, FIRST_SLOT_PLACE, len(layout.held)), 0)
    one_is_enough = len(task.goal.clauses) == 1 and not needed
    tightened = {}
    for action, guard in guards.items():
        effect = task.mdp.effects[action]
        taken = [variable for variable, _ in effect.writes if variable.role == "copy"]
        if all(guard.clauses) and wanted.issuperset(taken):
            facts = [Fact(copy, NOWHERE) for copy in taken]
            facts += [nothing_carried] if taken and one_is_enough else []
            facts += [Fact(carrying(layout, place), 0) for place, to in effect.moves if to == NOWHERE]
            tightened[action] = Guard(guard.clauses + Guard.of(*facts).clauses, guard.carrying)
    return tightened


@once
def thrift_is_safe(task: Task) -> bool:
    """Whether the table does nothing with copies that the argument for thrift leaves out."""
    return (
        all(copy.read(task.start) == NOWHERE for copy in task.mdp.layout.copy)
        and task.goal.carrying is None
        and all(fact.equal and fact.value != NOWHERE for fact in _about_copies(task.goal))
        and all(_is_plain(guard, task.mdp.effects[action]) for action, guard in available(task).items())
    )


def _is_plain(guard: Guard, effect: Effect) -> bool:
    """A take does nothing else and spares what is leaked. Copies enable only their own move, or by a leak."""
    tests = {fact for fact in _about_copies(guard) if not (fact.equal and fact.value == LEAKED)}
    match effect:
        case Effect(writes=[(copy, place)], mirrors=(), moves=()) if copy.role == "copy":
            not_leaked = Fact(copy, LEAKED, equal=False)
            own_tests = {not_leaked, Fact(copy, place, equal=False)}
            is_take = place != NOWHERE and not_leaked in guard.facts and tests <= own_tests
            return is_take and guard.carrying is None
        case Effect(writes=(), mirrors=(), moves=[(place, _)]):
            return not tests and guard.carrying in (None, place)
    return not tests and guard.carrying is None and all(each.role != "copy" for each, _ in effect.writes)


def _about_copies(guard: Guard) -> list[Fact]:
    return [fact for clause in guard.clauses for fact in clause if fact.variable.role == "copy"]
