"""The LM-cut estimate (Helmert and Domshlak, 2009), which reads nothing but guards and effects.

Suppose that a fact, once true, stays true. A rule then makes one fact true from others, by an action. A
fact's height is the least, over its rules, of the action's cost plus the height of the highest premise.
Follow the highest premises back from the goal over rules that cost nothing: every attack needs one of the
rules that lead into that zone. Count the cheapest, take as much off each of their actions, and repeat.

What is left of an action's cost is its slack: an attack that uses it costs at least that much more.

Such a set of actions, a landmark, holds for every state that has no fact in its zone. Those of the last
estimate can therefore be kept, which saves most of the work, but makes an estimate depend on those before.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from fpgasec.jit.intrinsics import trailing_zeros
from fpgasec.jit.kernels import helper, lean_kernel
from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import Floats, Guards, Records, Words, is_absence, read, record_type
from fpgasec.mdp.table import Clause, Guard, Task
from fpgasec.mdp.variables import Fact, Variable

# A fact that stands for a clause or for the goal has a value that no state has. Lists are runs of `lists`.
# The bits of `zones` and `cuts` are those of the landmarks that are kept.
_FACT = record_type(
    f8="height", i8="zones", u4="offset mask value readers readers_end makers makers_end zone", b1="queued"
)
_RULE = record_type(u4="action fact highest premises premises_end")
_ACTION = record_type(f8="cost", i8="cuts", u4="rules rules_end zone")
_TRUE, _GOAL = 0, 1
_MOST_KEPT = 63
_ROUNDING = 1e-14


class Rules(Struct):
    """`actions` and `slack` end with a row for the rules that cost nothing. `kept` has landmarks' costs."""

    facts: Records
    rules: Records
    actions: Records
    lists: Words
    queue: Words
    cut: Words
    slack: Floats
    kept: Floats
    work: Words


def read_rules(task: Task, guards: Guards, costs: Mapping[int, float], keeps_landmarks: bool) -> Rules:
    """The rules that can help, found backwards from the goal."""
    free = len(guards)
    clauses: list[Clause | None] = [None, None]
    numbers: dict[Clause, int] = {}

    def numbered(premises: Iterable[Clause]) -> list[int]:
        found = {_TRUE}
        for clause in premises:
            if not any(map(is_absence, clause)):
                if numbers.setdefault(clause, len(clauses)) == len(clauses):
                    clauses.append(clause)
                found.add(numbers[clause])
        return sorted(found)[len(found) > 1 :]

    changers: defaultdict[Variable | int, list[tuple[int, int]]] = defaultdict(list)
    for row, action in enumerate(guards):
        writes, mirrors, moves = task.mdp.effects[action]
        for variable in [each for each, _ in writes] + [each for _, each in mirrors]:
            changers[variable].append((row, action))
        for _, place in moves:
            changers[place].append((row, action))

    def makers(fact: Fact) -> Iterator[tuple[int, list[int]]]:
        parts = fact.split()
        keys = [part.variable for part in parts] + [fact.value] * (fact.variable.role == "copy")
        for row, action in sorted({each for key in keys for each in changers[key]}):
            for before in itertools.product(*(_before(task, action, part) for part in parts)):
                if set(before) != {(part,) for part in parts} and _can_hold(task, guards[action], before):
                    yield row, numbered((*guards[action].clauses, *filter(None, before)))

    rules = [(free, _GOAL, numbered(task.goal.clauses))]
    for number, clause in enumerate(clauses):
        if clause and len(clause) == 1:
            rules += [(row, number, premises) for row, premises in makers(clause[0])]
        elif clause:
            rules += [(free, number, numbered([(fact,)])) for fact in clause]
    return _pack(clauses, sorted(rules), [*costs.values(), 0.0], keeps_landmarks)


def _before(task: Task, action: int, fact: Fact) -> list[Clause]:
    """Each way in which a fact holds after an action: by what held before, or by nothing."""
    writes, mirrors, moves = task.mdp.effects[action]
    facts = {fact}
    for origin, place in reversed(moves if fact.variable.role == "copy" else ()):
        arrived = {Fact(fact.variable, origin) for each in facts if each.value == place}
        facts = {each for each in facts if each.value != origin} | arrived
    for source, variable in reversed(mirrors):
        facts = {Fact(source, each.value) if each.variable is variable else each for each in facts}
    written = dict(writes)
    if any(written.get(each.variable) == each.value for each in facts):
        return [()]
    return [(each,) for each in sorted(facts, key=lambda each: each.value) if each.variable not in written]


def _can_hold(task: Task, guard: Guard, before: Iterable[Clause]) -> bool:
    """Whether a guard leaves room for these facts. Thrift's demand that a slot carries nothing counts too."""
    demanded = {part.variable: part.value for fact in guard.facts if fact.equal for part in fact.split()}
    emptied = {
        bit.owner for bit, value in demanded.items() if bit.offset >= task.mdp.layout.bits and not value
    }
    return all(
        demanded.get(variable, value) == value and not (variable.role == "copy" and value in emptied)
        for clause in before
        for variable, value, _ in clause
    )


def _pack(
    clauses: list[Clause | None],
    rules: list[tuple[int, int, list[int]]],
    costs: list[float],
    keeps_landmarks: bool,
) -> Rules:
    lists: list[int] = []
    readers, makers = ([list[int]() for _ in clauses] for _ in range(2))

    def run_of(numbers: list[int]) -> tuple[int, int]:
        lists.extend(numbers)
        return len(lists) - len(numbers), len(lists)

    for index, (_, fact, premises) in enumerate(rules):
        makers[fact].append(index)
        for premise in premises:
            readers[premise].append(index)
    facts = []
    for number, clause in enumerate(clauses):
        test = (0, 0, int(number != _TRUE))
        if clause and len(clause) == 1:
            test = (clause[0].variable.offset, (1 << clause[0].variable.width) - 1, clause[0].value)
        facts.append((0.0, 0, *test, *run_of(readers[number]), *run_of(makers[number]), 0, False))
    rows = [(action, fact, 0, *run_of(premises)) for action, fact, premises in rules]
    starts = np.searchsorted([action for action, _, _ in rules], range(len(costs) + 1))
    return Rules(
        facts=np.array(facts, _FACT),
        rules=np.array(rows, _RULE),
        actions=np.array([(cost, 0, *starts[row : row + 2], 0) for row, cost in enumerate(costs)], _ACTION),
        lists=np.array(lists, np.int64),
        queue=np.zeros(len(facts), np.int64),
        cut=np.zeros(len(costs), np.int64),
        slack=np.zeros(len(costs)),
        kept=np.zeros(_MOST_KEPT * keeps_landmarks),
        work=np.zeros(1, np.int64),
    )


@lean_kernel
def estimate_by_landmarks(relaxed: Rules, state: Words) -> float:
    """The cost, which is infinite where the goal is out of reach."""
    facts, actions, slack, kept = relaxed.facts, relaxed.actions, relaxed.slack, relaxed.kept
    queued, lost, total = 0, 0, 0.0
    for index in range(len(facts)):
        fact = facts[index]
        fact.queued, fact.zone = read(state, fact.offset, fact.mask) == fact.value, 0
        if fact.queued:
            # No cut has the rules that were out of reach.
            lost |= -1 if fact.height == np.inf else fact.zones
            relaxed.queue[queued], queued = index, queued + 1
        fact.height = 0.0 if fact.queued else np.inf
    for fact in facts:
        fact.zones &= ~lost
    for bit in range(len(kept)):
        kept[bit] *= ~lost >> bit & 1
        total += kept[bit]
    for index in range(len(actions)):
        action = actions[index]
        cuts = action.cuts = action.cuts & ~lost
        slack[index], action.zone = action.cost, 0
        while cuts:
            slack[index], cuts = slack[index] - kept[trailing_zeros(cuts)], cuts & cuts - 1
        slack[index] *= slack[index] > action.cost * _ROUNDING
    for rule in relaxed.rules:
        rule.highest = relaxed.lists[rule.premises]
    relaxed.work[0] = 2 * len(relaxed.lists) + 8 * len(facts) + 8 * len(actions)
    _spread(relaxed, queued, np.bool_(True))
    zone = bit = 0
    while 0 < facts[_GOAL].height < np.inf:
        zone += 1
        while bit < len(kept) and kept[bit]:
            bit += 1
        size, least = _find_cut(relaxed, zone, (bit < len(kept)) << bit)
        if bit < len(kept):
            kept[bit] = least
        total, queued = total + least, 0
        for index in range(size):
            action = relaxed.cut[index]
            slack[action] -= least
            for row in range(actions[action].rules, actions[action].rules_end):
                queued = _apply(relaxed, relaxed.rules[row], queued)
        _spread(relaxed, queued, np.bool_(False))
    return float(total + facts[_GOAL].height)


@helper
def _apply(relaxed: Rules, rule: np.record, end: int) -> int:
    """Lower a fact to what this rule gives it, and put it at the end of the queue. Returns the new end."""
    facts, height = relaxed.facts, -1.0
    for row in range(rule.premises, rule.premises_end):
        premise = np.uint64(relaxed.lists[row])
        if facts[premise].height > height:
            height, rule.highest = facts[premise].height, premise
    relaxed.work[0] += 12
    fact = facts[rule.fact]
    if height + relaxed.slack[rule.action] < fact.height:
        fact.height = height + relaxed.slack[rule.action]
        if not fact.queued:
            fact.queued, relaxed.queue[end % len(facts)] = True, rule.fact
            return end + 1
    return end


@helper
def _spread(relaxed: Rules, end: int, is_first: np.bool_) -> None:
    """Pass on the heights of the queued facts. After the first time, only a highest premise matters."""
    start = 0
    while start < end:
        index = relaxed.queue[start % len(relaxed.queue)]
        fact = relaxed.facts[index]
        fact.queued, start = False, start + 1
        for row in range(fact.readers, fact.readers_end):
            rule = relaxed.rules[np.uint64(relaxed.lists[row])]
            if is_first or rule.highest == index:
                end = _apply(relaxed, rule, end)


@helper
def _find_cut(relaxed: Rules, zone: int, bit: int) -> tuple[int, float]:
    """Mark the zone, and list in `cut` the actions that lead into it. Returns their count and least slack."""
    facts, queue, size, least = relaxed.facts, relaxed.queue, 0, np.inf
    facts[_GOAL].zone, queue[0], end = zone, _GOAL, 1
    for is_marked in range(2):
        start = 0
        while start < end:
            fact, start = facts[queue[start]], start + 1
            fact.zones |= bit
            relaxed.work[0] += 6 * (fact.makers_end - fact.makers)
            for row in range(fact.makers, fact.makers_end):
                rule = relaxed.rules[np.uint64(relaxed.lists[row])]
                premise, action = facts[rule.highest], relaxed.actions[rule.action]
                if premise.zone == zone or premise.height == np.inf:
                    continue
                if not relaxed.slack[rule.action]:
                    premise.zone, queue[end], end = zone, rule.highest, end + 1
                elif is_marked and action.zone != zone:
                    action.zone, relaxed.cut[size], size = zone, rule.action, size + 1
                    least, action.cuts = min(least, relaxed.slack[rule.action]), action.cuts | bit
    return size, least
