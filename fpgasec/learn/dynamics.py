"""A task's guards and effects as arrays, and the kernel code that applies them to a state of any width.

A state is an array of 64-bit words. It has the fields of the layout, then a bit for each slot that says
whether a stolen copy is there, so that every guard is a few masked comparisons.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpgasec.jit.kernels import helper, inlined
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE, WORD_BITS
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable

Words = NDArray[np.int64]
Floats = NDArray[np.float64]
Records = NDArray[Any]

_WRITE, _MIRROR, _MOVE, _VACATE = range(4)
_SPANS = ("all_of", "any_of", "tests_end", "edits", "edits_end")
_PRICES = ("cost", "success", "expected_cost", "own_value", "onward_share")
_ACTION = np.dtype([*((name, "f8") for name in _PRICES), *((name, "u4") for name in _SPANS)], align=True)
_TEST = np.dtype([("word", "u4"), ("equal", "?"), ("mask", "u8"), ("value", "u8")], align=True)
_EDIT = np.dtype([("kind", "u4"), ("at", "u4"), ("mask", "u8"), ("value", "u8")], align=True)

_Test = tuple[int, bool, int, int]
_Edit = tuple[int, int, int, int]


class Dynamics(NamedTuple):
    """`actions` has a row for each action in use, and a last one whose guard is the goal.

    Repeating an action until it succeeds is worth its `own_value`, plus `onward_share` of the next state's.
    `copies` has the offset of each secret's place, and `carrying` plus a slot's place that of its bit.
    """

    actions: Records
    tests: Records
    edits: Records
    copies: NDArray[np.uint32]
    place_mask: int
    carrying: int


def state_words(task: Task) -> int:
    return -(-(task.mdp.layout.bits + len(task.mdp.design.slots)) // WORD_BITS)


def pack_state(task: Task, state: int) -> Words:
    layout = task.mdp.layout
    for place in {field.read(state) for field in layout.copy} - {NOWHERE, LEAKED}:
        state |= 1 << layout.bits + place - FIRST_SLOT_PLACE
    return np.frombuffer(state.to_bytes(8 * state_words(task), "little"), "<i8").astype(np.int64)


def actions_in_use(task: Task, thrifty: bool) -> list[int]:
    """The available actions. A thrifty attacker takes no secret that the goal does not ask for."""
    wanted = {fact.variable for clause in task.goal.clauses for fact in clause}
    unwanted = {copy for copy in task.mdp.layout.copy if thrifty and copy not in wanted}
    return [
        action
        for action, effect in enumerate(task.mdp.effects)
        if task.success[action] and not any(field in unwanted for field, _ in effect.writes)
    ]


def pack_dynamics(task: Task, used: Sequence[int], thrifty: bool) -> Dynamics:
    """A thrifty attacker also takes no secret twice and wipes no copy, which no cheapest attack needs to."""
    packer = _Packer(task, thrifty)
    gamma = task.scenario.learning.gamma
    rows = []
    for action in used:
        cost, success = task.cost[action], task.success[action]
        leaving = 1 - gamma + gamma * success
        prices = (cost, success, cost / success, -cost / leaving, gamma * success / leaving)
        rows.append((*prices, *packer.add(task.guards[action], task.mdp.effects[action])))
    rows.append((*(0.0 for _ in _PRICES), *packer.add(task.goal, Effect())))
    copies = task.mdp.layout.copy
    return Dynamics(
        actions=np.array(rows, _ACTION),
        tests=np.array(packer.tests, _TEST),
        edits=np.array(packer.edits, _EDIT),
        copies=np.array([field.offset for field in copies], np.uint32),
        place_mask=(1 << max((field.width for field in copies), default=0)) - 1,
        carrying=packer.carrying(NOWHERE).offset,
    )


class _Packer:
    def __init__(self, task: Task, thrifty: bool) -> None:
        self.bits = task.mdp.layout.bits
        self.copies = set(task.mdp.layout.copy)
        self.thrifty = thrifty
        self.tests: list[_Test] = []
        self.edits: list[_Edit] = []
        slots = len(task.mdp.design.slots) if task.scenario.goal.quantifier == "any" else 0
        self.one_is_enough = _merged((self.carrying(FIRST_SLOT_PLACE + slot), 0) for slot in range(slots))

    def carrying(self, place: int) -> Variable:
        return Variable("held", place, "carrying", self.bits + place - FIRST_SLOT_PLACE, 1)

    def add(self, guard: Guard, effect: Effect) -> tuple[int, ...]:
        all_of, edits = len(self.tests), len(self.edits)
        taken = [(field, place) for field, place in effect.writes if field in self.copies]
        equal = [(check.variable, check.value) for check in guard.facts if check.equal]
        if guard.carrying is not None:
            equal.append((self.carrying(guard.carrying), 1))
        if self.thrifty:
            equal += [(field, NOWHERE) for field, _ in taken]
            equal += [(self.carrying(place), 0) for place, to in effect.moves if to == NOWHERE]
        masked = _merged(equal) + (self.one_is_enough if self.thrifty and taken else [])
        self.tests += [(word, True, mask, value) for word, mask, value in masked]
        self.tests += [_test(check) for check in guard.facts if not check.equal]
        any_of = len(self.tests)
        [choice] = guard.choices or [()]
        self.tests += map(_test, choice)

        arrivals = [(self.carrying(place), 1) for _, place in taken if place != LEAKED]
        self.edits += [(_VACATE, field.offset, 0, 0) for field, _ in taken]
        self.edits += [(_WRITE, *write) for write in _merged([*effect.writes, *arrivals])]
        self.edits += [(_MIRROR, origin.offset, 0, field.offset) for origin, field in effect.mirrors]
        self.edits += [(_MOVE, place, 0, to) for place, to in effect.moves]
        return all_of, any_of, len(self.tests), edits, len(self.edits)


def _merged(pairs: Iterable[tuple[Variable, int]]) -> list[tuple[int, int, int]]:
    """One (word, mask, value) for all the fields of each word."""
    words: defaultdict[int, list[int]] = defaultdict(lambda: [0, 0])
    for field, value in pairs:
        word, shift = divmod(field.offset, WORD_BITS)
        words[word][0] |= (1 << field.width) - 1 << shift
        words[word][1] |= value << shift
    return [(word, mask, value) for word, (mask, value) in words.items()]


def _test(check: Fact) -> _Test:
    [(word, mask, value)] = _merged([(check.variable, check.value)])
    return word, check.equal, mask, value


@inlined
def read(state: Words, offset: Any, mask: Any) -> Any:
    return state[np.uint64(offset >> 6)] >> (offset & 63) & mask


@inlined
def _flip(state: Words, offset: Any, bits: Any) -> None:
    state[np.uint64(offset >> 6)] ^= bits << (offset & 63)


@inlined
def copy_words(source: Words, start: Any, target: Words, to: Any, count: Any) -> None:
    for word in range(count):
        target[np.uint64(to + word)] = source[np.uint64(start + word)]


@inlined
def applies(action: Any, tests: Records, state: Words) -> bool:
    for row in range(action.all_of, action.tests_end):
        test = tests[row]
        passes = (np.uint64(state[test.word] & test.mask) == test.value) == test.equal
        if passes == (row >= action.any_of):
            return bool(passes)
    return bool(action.any_of == action.tests_end)


@inlined
def is_goal(dynamics: Dynamics, state: Words) -> bool:
    return applies(dynamics.actions[len(dynamics.actions) - 1], dynamics.tests, state)


@helper
def succeed(dynamics: Dynamics, action: Any, state: Words) -> None:
    """Turn a state into the one after the action's success."""
    for row in range(action.edits, action.edits_end):
        edit = dynamics.edits[row]
        at, value = np.int64(edit.at), np.int64(edit.value)
        if edit.kind == _WRITE:
            state[edit.at] = state[edit.at] & ~np.int64(edit.mask) | value
        elif edit.kind == _MIRROR:
            _flip(state, value, read(state, at, 1) ^ read(state, value, 1))
        elif edit.kind == _MOVE:
            if read(state, dynamics.carrying + at, 1):
                _flip(state, dynamics.carrying + at, 1)
                for offset in dynamics.copies:
                    _flip(state, offset, (at ^ value) * (read(state, offset, dynamics.place_mask) == at))
                if value >= FIRST_SLOT_PLACE:
                    _flip(state, dynamics.carrying + value, 1 ^ read(state, dynamics.carrying + value, 1))
        else:
            place = read(state, at, dynamics.place_mask)
            if place >= FIRST_SLOT_PLACE:
                copies_there = 0
                for offset in dynamics.copies:
                    copies_there += read(state, offset, dynamics.place_mask) == place
                _flip(state, dynamics.carrying + place, np.int64(copies_there == 1))
