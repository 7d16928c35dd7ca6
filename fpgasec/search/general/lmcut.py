"""The LM-cut heuristic (Helmert and Domshlak, 2009). It runs plain or compiled.

`depth` is h-max: the cost of an atom, where a rule pays only for its dearest premise, the *supporter*. Each
round takes the rules that enter the zone from which a part of the goal is had for nothing. Every derivation
uses one of them, so their least cost is added to the bound, and taken off each of their labels. What is left
of a label's cost, a derivation pays on top of the bound.

A wide cut uses up many costs for one gain, so three things keep cuts narrow. The zone grows along the premise
that fewest rules share, or along the copy that a rule moves. A label is left out of a cut if it can only be
used after another in it. And the part with the narrowest cut goes first.
"""

import math

from fpgasec.search.general.columns import (
    BEFORE_ZONE,
    BEGUN,
    BEHIND_ZONE,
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

_IN_CUT, _KEPT = 1, 2


def _fire(rules: Rules, space: Workspace, rule: int) -> None:
    depth, dearest = space.depth, space.supporter[rule]
    for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
        if depth[rules.premises[premise]] > depth[dearest]:
            space.supporter[rule] = dearest = rules.premises[premise]
    reached = depth[dearest] + space.residual[rules.label[rule]]
    if reached < depth[rules.conclusion[rule]]:
        lower(space, depth, rules.conclusion[rule], reached)


def _propagate(rules: Rules, space: Workspace) -> None:
    users, supporter, work = rules.users, space.supporter, 0
    while space.counters[HEAP_SIZE]:
        atom = pop(space, space.depth)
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
    if space.depth[rules.copy[rule]]:
        return rules.copy[rule]
    for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
        if space.depth[rules.premises[premise]]:
            return rules.premises[premise]
    return space.supporter[rule]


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
                space.cut[size], space.is_cut[label] = label, _IN_CUT
                size += 1
    for place in range(marked):
        side[queue[place]] = UNKNOWN
    return size


def _is_made_only_by_cut(rules: Rules, space: Workspace, atom: int) -> bool:
    for maker in range(rules.first_maker[atom], rules.first_maker[atom + 1]):
        space.counters[WORK] += 1
        label = rules.label[rules.makers[maker]]
        if not space.is_cut[label] and space.residual[label] < math.inf:
            return False
    return atom != 0


def _waits_for_cut(rules: Rules, space: Workspace, rule: int) -> bool:
    """Whether some premise is derived only by a label of the cut, or from an atom that is."""
    for premise in range(rules.first_premise[rule], rules.first_premise[rule + 1]):
        atom = rules.premises[premise]
        maker, end = rules.first_maker[atom], rules.first_maker[atom + 1]
        while maker < end and (
            space.is_cut[rules.label[rules.makers[maker]]]
            or _is_made_only_by_cut(rules, space, space.supporter[rules.makers[maker]])
        ):
            maker += 1
        if maker == end and atom != 0:
            return True
    return False


def _narrow_cut(rules: Rules, space: Workspace, size: int) -> int:
    """Keep the labels that can be a derivation's first in the cut, and count them."""
    for place in range(size):
        label = space.cut[place]
        space.counters[WORK] += 4
        for member in range(rules.first_labelled[label], rules.first_labelled[label + 1]):
            if not _waits_for_cut(rules, space, rules.labelled[member]):
                space.is_cut[label] = _KEPT
                break
    kept = 0
    for place in range(size):
        space.cut[kept] = label = space.cut[place]
        kept += space.is_cut[label] == _KEPT
        space.is_cut[label] = 0
    return kept


def _pay_for_cut(rules: Rules, space: Workspace, size: int) -> None:
    least = math.inf
    for place in range(size):
        least = min(least, space.residual[space.cut[place]])
    space.bound[0] += least
    for place in range(size):
        label = space.cut[place]
        space.residual[label] -= least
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
    lower(space, space.depth, 0, 0.0)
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
        chosen, level = 0, 0.0
        for part in range(len(goal.first_option) - 1):
            if level and goal.width[part] > goal.width[chosen]:
                continue
            least = math.inf
            for option in range(goal.first_option[part], goal.first_option[part + 1]):
                least = min(least, space.depth[goal.options[option]])
            if least > level or (least and goal.width[part] < goal.width[chosen]):
                chosen, level = part, least
        space.counters[WORK] += len(goal.options)
        if level == 0:
            for rule in range(len(space.excess)):
                space.excess[rule] = space.depth[space.supporter[rule]] + space.residual[rules.label[rule]]
            break
        if level == math.inf:
            space.bound[0] = level
            break
        size = _narrow_cut(
            rules, space, _find_cut(rules, space, _mark_zone(rules, space, goal, chosen), level)
        )
        if 4 * size > 5 * goal.width[chosen] and len(goal.width) > 1:
            goal.width[chosen] = size
        else:
            _pay_for_cut(rules, space, size)
    space.counters[BEGUN] = 0
    return True
