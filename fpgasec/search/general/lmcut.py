"""The LM-cut heuristic (Helmert and Domshlak, 2009), and what can be read off it. It runs plain or compiled.

`depth` is h-max: the cost of an atom, where a rule pays only for its dearest premise, the *supporter*. Each
round takes the rules that enter the zone from which a part of the goal is had for nothing. Every derivation
uses one of them, so their least cost is added to the bound, and taken off each of their labels. What is left
of a label's cost, a derivation pays on top of the bound.

The zone grows along the supporters, but in a rule that moves a copy it follows the copy. Otherwise it would
take in every possible sender, and one cut would use up the costs of controlling them all.
"""

import math
from typing import NamedTuple

UNKNOWN, IN_ZONE, BEFORE_ZONE, BEHIND_ZONE = range(4)
HEAP_SIZE, WORK, BEGUN = range(3)
TIE_BREAK = 2.0**-20


class Rules(NamedTuple):
    """Each `first_` list says where each one's run begins in the list after it, and where the last ends."""

    conclusion: list[int]
    label: list[int]
    copy: list[int]
    first_premise: list[int]
    premises: list[int]
    first_user: list[int]
    users: list[int]
    first_maker: list[int]
    makers: list[int]
    first_labelled: list[int]
    labelled: list[int]


class Parts(NamedTuple):
    """A goal, each part of which needs one of its atoms. A part is cut only after those of a lower `rank`."""

    rank: list[int]
    first_option: list[int]
    options: list[int]


class Workspace(NamedTuple):
    # By label.
    cost: list[float]
    residual: list[float]
    cut: list[int]
    is_cut: list[int]
    # By rule.
    supporter: list[int]
    excess: list[float]
    missing: list[int]
    # By atom.
    depth: list[float]
    first_depth: list[float]
    distance: list[float]
    made_by: list[int]
    used_by: list[int]
    heap: list[int]
    heap_place: list[int]
    side: list[int]
    queue: list[int]
    counters: list[int]
    bound: list[float]


def _lower(space: Workspace, keys: list[float], atom: int, key: float) -> None:
    """Give an atom a lower key, and move it up the heap, in which places count from 1."""
    heap, heap_place = space.heap, space.heap_place
    keys[atom], place = key, heap_place[atom]
    if not place:
        space.counters[HEAP_SIZE] = place = space.counters[HEAP_SIZE] + 1
    while place > 1 and keys[heap[place >> 1]] > key:
        heap[place] = above = heap[place >> 1]
        heap_place[above] = place
        place >>= 1
    heap[place], heap_place[atom] = atom, place


def _pop(space: Workspace, keys: list[float]) -> int:
    heap, heap_place, size = space.heap, space.heap_place, space.counters[HEAP_SIZE] - 1
    first, last, place = heap[1], heap[size + 1], 1
    while 2 * place <= size:
        child = 2 * place + (2 * place < size and keys[heap[2 * place + 1]] < keys[heap[2 * place]])
        if keys[heap[child]] >= keys[last]:
            break
        heap[place], heap_place[heap[child]] = heap[child], place
        place = child
    heap[place], heap_place[last] = last, place
    heap_place[first], space.counters[HEAP_SIZE] = 0, size
    return first


def _fire(rules: Rules, space: Workspace, rule: int) -> None:
    depth, dearest = space.depth, space.supporter[rule]
    for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
        if depth[rules.premises[premise]] > depth[dearest]:
            space.supporter[rule] = dearest = rules.premises[premise]
    reached = depth[dearest] + space.residual[rules.label[rule]]
    if reached < depth[rules.conclusion[rule]]:
        _lower(space, depth, rules.conclusion[rule], reached)


def _propagate(rules: Rules, space: Workspace) -> None:
    users, supporter, work = rules.users, space.supporter, 0
    while space.counters[HEAP_SIZE]:
        atom = _pop(space, space.depth)
        begin, end = rules.first_user[atom], rules.first_user[atom + 1]
        work += 8 + 2 * (end - begin)
        for user in range(begin, end):
            if supporter[users[user]] == atom:
                _fire(rules, space, users[user])
    space.counters[WORK] += work


def _source(rules: Rules, space: Workspace, rule: int) -> int:
    """The premise along which the zone grows, or -1 if the rule cannot fire."""
    if space.depth[space.supporter[rule]] + space.residual[rules.label[rule]] == math.inf:
        return -1
    return rules.copy[rule] if space.depth[rules.copy[rule]] else space.supporter[rule]


def _settle_side(rules: Rules, space: Workspace, atom: int, level: float, marked: int) -> int:
    """Find out whether the atom can be derived around the zone, and return the new count of marked atoms."""
    side, queue = space.side, space.queue
    queue[marked], side[atom], place, end = atom, BEHIND_ZONE, marked, marked + 1
    while place < end:
        for maker in range(rules.first_maker[queue[place]], rules.first_maker[queue[place] + 1]):
            space.counters[WORK] += 2
            source = _source(rules, space, rules.makers[maker])
            if source < 0:
                continue
            if side[source] == BEFORE_ZONE or (side[source] == UNKNOWN and space.depth[source] < level):
                for other in range(marked + 1, end):
                    side[queue[other]] = UNKNOWN
                side[atom] = BEFORE_ZONE
                return marked + 1
            if side[source] == UNKNOWN:
                queue[end], side[source] = source, BEHIND_ZONE
                end += 1
        place += 1
    return end


def _mark_zone(rules: Rules, space: Workspace, goal: Parts, part: int) -> int:
    side, queue, size, place = space.side, space.queue, 0, 0
    for option in range(goal.first_option[part], goal.first_option[part + 1]):
        queue[size], side[goal.options[option]] = goal.options[option], IN_ZONE
        size += 1
    while place < size:
        begin, end = rules.first_maker[queue[place]], rules.first_maker[queue[place] + 1]
        space.counters[WORK] += 4 + 4 * (end - begin)
        for maker in range(begin, end):
            if space.residual[rules.label[rules.makers[maker]]] == 0:
                source = _source(rules, space, rules.makers[maker])
                if source >= 0 and side[source] == UNKNOWN:
                    queue[size], side[source] = source, IN_ZONE
                    size += 1
        place += 1
    return size


def _find_cut(rules: Rules, space: Workspace, zone: int, level: float) -> int:
    """List the labels of the rules that enter the zone, count them, and clear the marks."""
    side, queue, marked, size = space.side, space.queue, zone, 0
    for place in range(zone):
        for maker in range(rules.first_maker[queue[place]], rules.first_maker[queue[place] + 1]):
            label = rules.label[rules.makers[maker]]
            if space.is_cut[label] or space.residual[label] == 0:
                continue
            source = _source(rules, space, rules.makers[maker])
            if source < 0:
                continue
            if side[source] == UNKNOWN and space.depth[source] >= level:
                marked = _settle_side(rules, space, source, level, marked)
            if side[source] in (UNKNOWN, BEFORE_ZONE):
                space.cut[size], space.is_cut[label] = label, 1
                size += 1
    for place in range(marked):
        side[queue[place]] = UNKNOWN
    return size


def _pay_for_cut(rules: Rules, space: Workspace, size: int) -> None:
    least = math.inf
    for place in range(size):
        least = min(least, space.residual[space.cut[place]])
    space.bound[0] += least
    for place in range(size):
        label = space.cut[place]
        space.residual[label] -= least
        space.is_cut[label] = 0
        space.counters[WORK] += 2 + 3 * (rules.first_labelled[label + 1] - rules.first_labelled[label])
        for member in range(rules.first_labelled[label], rules.first_labelled[label + 1]):
            _fire(rules, space, rules.labelled[member])
    _propagate(rules, space)


def _begin(rules: Rules, space: Workspace) -> None:
    for label in range(len(space.cost)):
        space.residual[label] = space.cost[label]
    for rule in range(len(space.supporter)):
        space.supporter[rule] = rules.premises[rules.first_premise[rule]]
    for atom in range(len(space.depth)):
        space.depth[atom] = math.inf
    _lower(space, space.depth, 0, 0.0)
    _propagate(rules, space)
    for atom in range(len(space.depth)):
        space.first_depth[atom] = space.depth[atom]
    space.bound[0], space.counters[BEGUN] = 0.0, 1
    space.counters[WORK] += 2 * len(space.supporter)


def lm_cut(rules: Rules, space: Workspace, goal: Parts, enough: float, until: int) -> bool:
    """Raise `bound` until it is final or `enough`. Returns False if the work reached `until` first.

    A final bound leaves each rule's `excess`: what a derivation that fires it has by then paid beyond it.
    """
    if not space.counters[BEGUN]:
        _begin(rules, space)
    while space.bound[0] < enough:
        if space.counters[WORK] >= until:
            return False
        dearest, level = 0, 0.0
        for part in range(len(goal.first_option) - 1):
            if level and goal.rank[part] > goal.rank[dearest]:
                break
            least = math.inf
            for option in range(goal.first_option[part], goal.first_option[part + 1]):
                least = min(least, space.depth[goal.options[option]])
            if least > level:
                dearest, level = part, least
        space.counters[WORK] += len(goal.options)
        if level == 0:
            for rule in range(len(space.excess)):
                space.excess[rule] = space.depth[space.supporter[rule]] + space.residual[rules.label[rule]]
            break
        if level == math.inf:
            space.bound[0] = level
            break
        _pay_for_cut(rules, space, _find_cut(rules, space, _mark_zone(rules, space, goal, dearest), level))
    space.counters[BEGUN] = 0
    return True


def _choose_makers(rules: Rules, space: Workspace, slack: float, settled: int) -> None:
    """The atoms in the queue, up to `settled`, are had for nothing, as are the labels marked in `is_cut`."""
    distance = space.distance
    for atom in range(len(distance)):
        distance[atom] = math.inf
    for rule in range(len(space.missing)):
        space.missing[rule] = rules.first_premise[rule + 1] - rules.first_premise[rule]
    for place in range(settled):
        _lower(space, distance, space.queue[place], 0.0)
    while space.counters[HEAP_SIZE]:
        atom = _pop(space, distance)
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
                    _lower(space, distance, rules.conclusion[rule], total)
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


def list_relevant(rules: Rules, space: Workspace, goal: Parts, slack: float, with_guards: bool) -> int:
    """Count, and list in `missing`, the rules on a chain to the goal with less residual cost than `slack`.

    It leaves each atom's cheapest such chain in `distance` and `used_by`. `with_guards` also charges a chain
    for the guards of its sends. That finds likelier chains, but may count an action twice.
    """
    distance, count = space.distance, 0
    for atom in range(len(distance)):
        distance[atom] = math.inf
    for atom in goal.options:
        _lower(space, distance, atom, 0.0)
    while space.counters[HEAP_SIZE]:
        atom = _pop(space, distance)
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
                        _lower(space, distance, rules.premises[premise], further)
    space.counters[WORK] += 4 * len(rules.users)
    return count
