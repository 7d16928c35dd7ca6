"""Tables with other guards and effects than the language gives, and plain Dijkstra to solve them."""

import heapq
import math
from dataclasses import replace

from fpgasec.mdp.table import Effect, Guard
from fpgasec.mdp.variables import Fact
from tests.oracle import TooLarge


def dijkstra(task, most_states=1500):
    queue, seen = [(0.0, task.start)], set()
    available = [action for action, success in enumerate(task.success) if success]
    while queue:
        cost, state = heapq.heappop(queue)
        if task.is_goal(state):
            return cost
        if state not in seen:
            seen.add(state)
            if len(seen) > most_states:
                raise TooLarge
            for action in available:
                if task.applies(action, state) and (after := task.mdp.successor(state, action)) not in seen:
                    heapq.heappush(queue, (cost + task.expected_cost(action), after))
    return math.inf


def with_table(task, guards, effects):
    return replace(
        task, mdp=replace(task.mdp, guards=tuple(guards), effects=tuple(effects)), guards=tuple(guards)
    )


def changed_at_random(task, rng):
    """A few changes, each to one action or to all of a kind. About half can only help the attacker."""
    guards, effects, actions = list(task.guards), list(task.mdp.effects), task.mdp.design.actions
    changes = _Changes(task.mdp.layout, rng)
    for _ in range(rng.randint(1, 3)):
        one = rng.randrange(len(actions))
        alike = [index for index, action in enumerate(actions) if action.kind is actions[one].kind]
        column, change = (guards, changes.guard) if rng.random() < 0.5 else (effects, changes.effect)
        way = rng.randrange(8)
        for action in alike if rng.random() < 0.6 else [one]:
            column[action] = change(column[action], way)
    task = with_table(task, guards, effects)
    if rng.random() < 0.1:
        task = replace(task, goal=changes.guard(task.goal, rng.randrange(8)))
    if rng.random() < 0.1:
        variable, value = changes.write()
        task = replace(task, start=variable.write(task.start, value))
    return task


class _Changes:
    def __init__(self, layout, rng):
        self.layout, self.rng = layout, rng
        self.flags = (*layout.held, *layout.tampered, *layout.acquired)

    def write(self):
        variable = self.rng.choice(self.layout.variables)
        return variable, self.rng.randrange(len(variable.values))

    def fact(self):
        controlled = self.layout.is_controlled(self.rng.randrange(len(self.layout.slot_of)))
        fact = controlled if self.rng.random() < 0.2 else Fact(*self.write())
        return fact._replace(equal=self.rng.random() < 0.7)

    def place(self):
        return self.rng.randrange(len(self.layout.places))

    def without_one(self, items):
        gone = self.rng.randrange(len(items) or 1)
        return items[:gone] + items[gone + 1 :]

    def guard(self, guard, way):
        clauses, carrying = guard
        return [
            Guard(self.without_one(clauses), carrying),
            Guard(clauses[:-1], carrying),
            Guard((), carrying),
            Guard(tuple((*clause, self.fact()) for clause in clauses), carrying),
            Guard((*clauses, (self.fact(),)), carrying),
            Guard((*clauses, (self.fact(), self.fact())), carrying),
            Guard(clauses),
            Guard(clauses, self.place()),
        ][way]

    def effect(self, effect, way):
        writes, mirrors, moves = effect
        return [
            Effect(writes, mirrors),
            Effect(writes, (), moves),
            Effect((*writes, *((flag, 1) for _, flag in mirrors)), (), moves),
            Effect((*writes, self.write()), mirrors, moves),
            Effect(self.without_one(writes), mirrors, moves),
            Effect(writes, (*mirrors, (self.rng.choice(self.flags), self.rng.choice(self.flags))), moves),
            Effect(writes, mirrors, (*moves, (self.place(), self.place()))),
            Effect(writes, mirrors, tuple((origin, self.place()) for origin, _ in moves)),
        ][way]
