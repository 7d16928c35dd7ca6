"""The lines that take something away from the attacker, and the task without some of them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from fpgasec.mdp.ground import ground, guards_under
from fpgasec.mdp.table import Task
from fpgasec.model.design import Event
from fpgasec.model.pricing import Prices, rules_in_force
from fpgasec.model.scenario import Cut, Need, Rule, conditions_in_force


@dataclass(frozen=True, slots=True, eq=False)
class Restriction:
    """An event with `only by`, a need, a cut, or a rule and the actions that it closes for good."""

    origin: Event | Need | Cut | Rule
    closes: tuple[int, ...] = ()


def restrictions_of(task: Task) -> list[Restriction]:
    """Those that are in effect: a `deny` that an `allow` wholly undoes is not among them."""
    design = task.mdp.design
    rules = rules_in_force(design, task.scenario)
    prices = Prices.default(len(design.actions))
    denying: defaultdict[int, list[Rule]] = defaultdict(list)
    zeroing: defaultdict[int, list[Rule]] = defaultdict(list)
    for rule in rules:
        if rule.verb == "cost":
            continue
        prices.apply(rule, rule.value)
        closers = zeroing if rule.verb == "success" else denying
        for action in rule.actions:
            if prices.success[action] if rule.verb == "success" else not prices.denied[action]:
                closers.pop(action, None)
            elif rule.verb == "deny" or rule.value == 0 or not closers[action]:
                closers[action].append(rule)
    closed: defaultdict[Rule, list[int]] = defaultdict(list)
    for action, closing in (*denying.items(), *zeroing.items()):
        for rule in closing:
            closed[rule].append(action)
    guarded = {event.name: event for event in reversed(design.events) if event.only_by}
    needs, cuts = conditions_in_force(design.mitigations, task.scenario)
    conditions: list[Event | Need | Cut] = [*reversed(guarded.values()), *needs, *cuts]
    return [
        *map(Restriction, conditions),
        *(Restriction(rule, tuple(closed[rule])) for rule in rules if rule in closed),
    ]


def with_only(task: Task, kept: Collection[Restriction]) -> Task:
    """The task with no other restrictions, and with every price 1: it only tells what is reachable."""
    design, mdp, origins = task.mdp.design, task.mdp, [each.origin for each in kept]
    guarded = {origin.name for origin in origins if isinstance(origin, Event)}
    events = tuple(event if event.name in guarded else replace(event, only_by=()) for event in design.events)
    if events != design.events:
        mdp = ground(replace(design, events=events), mdp.layout)
    needs, cuts = [n for n in origins if isinstance(n, Need)], [c for c in origins if isinstance(c, Cut)]
    ones = (1.0,) * len(design.actions)
    opened = replace(task, mdp=mdp, guards=guards_under(mdp, needs, cuts), cost=ones, success=ones)
    return opened.without(action for each in kept for action in each.closes)
