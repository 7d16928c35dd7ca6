"""What a final LM-cut bound shows: a cheap derivation, and the rules that matter.

This runs plain or compiled.
"""

import math

from fpgasec.search.general.columns import (
    HEAP_SIZE,
    IN_ZONE,
    UNKNOWN,
    WORK,
    Parts,
    Rules,
    Workspace,
    lower,
    pop,
)

TIE_BREAK = 2.0**-20


def _choose_makers(rules: Rules, space: Workspace, slack: float, settled: int) -> None:
    """The atoms in the queue, up to `settled`, are had for nothing, as are the labels marked in `is_cut`."""
    distance = space.distance
    for atom in range(len(distance)):
        distance[atom] = math.inf
    for rule in range(len(space.missing)):
        space.missing[rule] = rules.first_premise[rule + 1] - rules.first_premise[rule]
    for place in range(settled):
        lower(space, distance, space.queue[place], 0.0)
    while space.counters[HEAP_SIZE]:
        atom = pop(space, distance)
        for user in range(rules.first_user[atom], rules.first_user[atom + 1]):
            rule = rules.users[user]
            space.missing[rule] -= 1
            if space.missing[rule] == 0 and space.excess[rule] <= slack:
                label = rules.label[rule]
                total = 0.0 if space.is_cut[label] else space.residual[label] + TIE_BREAK * space.cost[label]
                for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
                    total += distance[rules.premises[premise]]
                total = min(total, 1e308)
                if total < distance[rules.conclusion[rule]]:
                    space.made_by[rules.conclusion[rule]] = rule
                    lower(space, distance, rules.conclusion[rule], total)
    space.counters[WORK] += 4 * len(rules.users)


def choose_makers(rules: Rules, space: Workspace, goal: Parts, slack: float) -> None:
    """Set `made_by` to each atom's cheapest rule with at most `slack` of excess, adding up over premises.

    The derivation of each part of `goal` in turn is settled, so that what follows can share it.
    """
    queue, side, settled = space.queue, space.side, 1
    queue[0], side[0] = 0, IN_ZONE
    for part in range(len(goal.first_option) - 1):
        _choose_makers(rules, space, slack, settled)
        end, place = goal.options[goal.first_option[part]], settled
        for option in range(goal.first_option[part], goal.first_option[part + 1]):
            if space.distance[goal.options[option]] < space.distance[end]:
                end = goal.options[option]
        if side[end] == UNKNOWN:
            queue[settled], side[end] = end, IN_ZONE
            settled += 1
        while place < settled:
            rule = space.made_by[queue[place]]
            space.is_cut[rules.label[rule]] = 1
            place += 1
            for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
                if side[rules.premises[premise]] == UNKNOWN:
                    queue[settled], side[rules.premises[premise]] = rules.premises[premise], IN_ZONE
                    settled += 1
    _choose_makers(rules, space, slack, settled)
    for place in range(settled):
        side[queue[place]] = UNKNOWN
        space.is_cut[rules.label[space.made_by[queue[place]]]] = 0


def _derives(rules: Rules, space: Workspace, goal: Parts) -> bool:
    """Whether the labels marked in `is_cut` suffice. It sets `used_by` to the first rule for each atom."""
    queue, side, place, end = space.queue, space.side, 0, 1
    for rule in range(len(space.missing)):
        space.missing[rule] = rules.first_premise[rule + 1] - rules.first_premise[rule]
    queue[0], side[0] = 0, IN_ZONE
    while place < end:
        for user in range(rules.first_user[queue[place]], rules.first_user[queue[place] + 1]):
            rule = rules.users[user]
            space.missing[rule] -= 1
            if not (space.missing[rule] or side[rules.conclusion[rule]]) and space.is_cut[rules.label[rule]]:
                queue[end] = atom = rules.conclusion[rule]
                side[atom], space.used_by[atom] = IN_ZONE, rule
                end += 1
        place += 1
    unmet = 0
    for part in range(len(goal.first_option) - 1):
        met = 0
        for option in range(goal.first_option[part], goal.first_option[part + 1]):
            met += side[goal.options[option]]
        unmet += not met
    for place in range(end):
        side[queue[place]] = UNKNOWN
    space.counters[WORK] += len(rules.users)
    return not unmet


def drop_needless(rules: Rules, space: Workspace, goal: Parts, labels: int) -> None:
    """Of so many labels in `cut`, drop in turn each that the rest can do without, and set `made_by` anew."""
    space.is_cut[0] = 1
    for place in range(labels):
        space.is_cut[space.cut[place]] = 1
    for place in range(labels):
        space.is_cut[space.cut[place]] = 0
        if not _derives(rules, space, goal):
            space.is_cut[space.cut[place]] = 1
    for atom in range(len(space.used_by)):
        space.used_by[atom] = -1
    _derives(rules, space, goal)
    for atom in range(1, len(space.used_by)):
        space.made_by[atom], space.distance[atom] = max(0, space.used_by[atom]), space.used_by[atom] < 0
    for label in range(len(space.is_cut)):
        space.is_cut[label] = 0


def list_relevant(rules: Rules, space: Workspace, goal: Parts, slack: float, with_guards: bool) -> int:
    """Count, and list in `missing`, the rules on a chain to the goal with less residual cost than `slack`.

    It leaves each atom's cheapest such chain in `distance` and `used_by`. `with_guards` also charges a chain
    for the guards of its sends. That finds likelier chains, but may count an action twice.
    """
    distance, count = space.distance, 0
    for atom in range(len(distance)):
        distance[atom] = math.inf
    for atom in goal.options:
        lower(space, distance, atom, 0.0)
    while space.counters[HEAP_SIZE]:
        atom = pop(space, distance)
        for maker in range(rules.first_maker[atom], rules.first_maker[atom + 1]):
            rule = rules.makers[maker]
            if space.excess[rule] + distance[atom] < slack:
                space.missing[count] = rule
                count += 1
                further = distance[atom] + space.residual[rules.label[rule]]
                for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1] * with_guards):
                    further += space.depth[rules.premises[premise]] * (
                        0 < rules.copy[rule] != rules.premises[premise]
                    )
                for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
                    if further < distance[rules.premises[premise]]:
                        space.used_by[rules.premises[premise]] = rule
                        lower(space, distance, rules.premises[premise], further)
    space.counters[WORK] += 4 * len(rules.users)
    return count
