"""A task's guards and effects as arrays, and the kernel code that applies them to a state of any width.

A state is an array of 64-bit words. It has the variables of the layout, then a bit for each slot that says
whether a stolen copy is there, so that every guard is a few masked comparisons.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpgasec.jit.kernels import helper, inlined
from fpgasec.jit.structs import Struct
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE, WORD_BITS, Layout
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable

Words = NDArray[np.int64]
Floats = NDArray[np.float64]
Records = NDArray[Any]
Guards = Mapping[int, Guard]
"""The actions that a learner uses, each with the guard that it keeps to."""

_WRITE, _MIRROR, _MOVE, _VACATE = range(4)
_WORD = (1 << WORD_BITS) - 1
_Test = tuple[int, bool, int, int]
_NEVER: _Test = (0, False, 0, 0)


def record_type(**names: str) -> np.dtype[np.void]:
    """A NumPy record, from the names of the fields of each type: `f8="cost success", u4="slot"`."""
    return np.dtype([(name, kind) for kind, each in names.items() for name in each.split()], align=True)


_ACTION = record_type(
    f8="cost success expected_cost own_value onward_share", u4="tests tests_end edits edits_end"
)
_TEST = record_type(u4="clause_end word", b1="equal", u8="mask value")
_EDIT = record_type(u4="kind at", u8="mask value")


class Dynamics(Struct):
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


def carrying(layout: Layout, place: int, slots: int = 1) -> Variable:
    """The bit that says whether a copy is in a slot's place, or those of several slots in a row."""
    if place < FIRST_SLOT_PLACE:
        raise AssertionError("the learners can only test and move the copies that are in a slot")
    return Variable("copy", place, "carrying", layout.bits + place - FIRST_SLOT_PLACE, slots, (False, True))


def is_absence(fact: Fact) -> bool:
    """Whether a fact says only what is not so. An estimate may pass over such a demand."""
    return not fact.equal or (not fact.variable.parts and fact.meaning is False)


def available(task: Task) -> Guards:
    return {action: guard for action, guard in enumerate(task.guards) if task.success[action]}


def pack_state(task: Task, state: int) -> Words:
    layout = task.mdp.layout
    for place in {copy.read(state) for copy in layout.copy} - {NOWHERE, LEAKED}:
        state = carrying(layout, place).write(state, 1)
    words = -(-(layout.bits + len(layout.held)) // WORD_BITS)
    return np.frombuffer(state.to_bytes(8 * words, "little"), "<i8").astype(np.int64)


def pack_dynamics(task: Task, guards: Guards) -> Dynamics:
    layout, gamma = task.mdp.layout, task.scenario.learning.gamma
    tests: list[tuple[int, ...]] = []
    edits: list[tuple[int, ...]] = []

    def spans(guard: Guard, effect: Effect) -> tuple[int, ...]:
        first_test, first_edit = len(tests), len(edits)
        for clause in _clauses(layout, guard):
            tests.extend([(len(tests) + len(clause), *test) for test in clause])
        edits.extend(_edits(layout, effect))
        return first_test, len(tests), first_edit, len(edits)

    rows = []
    for action, guard in guards.items():
        cost, success = task.cost[action], task.success[action]
        leaving = 1 - gamma + gamma * success or 1.0
        prices = (cost, success, task.expected_cost(action), -cost / leaving, gamma * success / leaving)
        rows.append((*prices, *spans(guard, task.mdp.effects[action])))
    rows.append((0.0,) * 5 + spans(task.goal, Effect()))
    return Dynamics(
        actions=np.array(rows, _ACTION),
        tests=np.array(tests, _TEST),
        edits=np.array(edits, _EDIT),
        copies=np.array([copy.offset for copy in layout.copy], np.uint32),
        place_mask=(1 << layout.place_width) - 1,
        carrying=layout.bits - FIRST_SLOT_PLACE,
    )


def _clauses(layout: Layout, guard: Guard) -> Iterator[list[_Test]]:
    """The guard's clauses, with one test for as many facts of a word as it can stand for."""
    demanded = [(fact.variable, fact.value) for fact in guard.facts if fact.equal]
    if guard.carrying is not None:
        demanded.append((carrying(layout, guard.carrying), 1))
    words, agree = _by_word(demanded)
    yield from ([(word, True, mask, value)] for word, mask, value in words)
    if not agree:
        yield [_NEVER]
    yield from ([_test(fact)] for fact in guard.facts if not fact.equal)
    for clause in guard.choices:
        # A choice among single bits fails only where each of them has its other value.
        words, can_fail = _by_word([(bit, value ^ equal) for bit, value, equal in clause if bit.width == 1])
        if can_fail:
            tests = [(word, False, mask, value) for word, mask, value in words]
            yield tests + [_test(fact) for fact in clause if fact.variable.width != 1] or [_NEVER]


def _test(fact: Fact) -> _Test:
    word, shift = divmod(fact.variable.offset, WORD_BITS)
    return word, fact.equal, (1 << fact.variable.width) - 1 << shift, fact.value << shift


def _by_word(values: list[tuple[Variable, int]]) -> tuple[list[tuple[int, int, int]], bool]:
    """One (word, mask, value) for all the variables of each word, and whether no two values conflict."""
    words: dict[int, tuple[int, int, int]] = {}
    agree = True
    for variable, value in values:
        word, shift = divmod(variable.offset, WORD_BITS)
        mask, value = (1 << variable.width) - 1 << shift, value << shift
        while mask:
            _, taken, held = words.get(word, (word, 0, 0))
            agree &= not (held ^ value) & taken & mask
            words[word] = word, (taken | mask) & _WORD, (held & ~mask | value) & _WORD
            word, mask, value = word + 1, mask >> WORD_BITS, value >> WORD_BITS
    return list(words.values()), agree


def _edits(layout: Layout, effect: Effect) -> Iterator[tuple[int, int, int, int]]:
    plain = [(variable, value) for variable, value in effect.writes if variable.role != "copy"]
    yield from ((_WRITE, *write) for write in _by_word(plain)[0])
    for copy, place in effect.writes:
        if copy.role == "copy":
            arrival = [(carrying(layout, place), 1)] if place >= FIRST_SLOT_PLACE else []
            yield _VACATE, copy.offset, 0, 0
            yield from ((_WRITE, *write) for write in _by_word([(copy, place), *arrival])[0])
    for origin, variable in effect.mirrors:
        if (origin.width, variable.width) != (1, 1):
            raise AssertionError(f"the learners can only mirror single bits, not {origin} to {variable}")
        yield _MIRROR, origin.offset, 0, variable.offset
    yield from ((_MOVE, carrying(layout, place).owner, 0, to) for place, to in effect.moves)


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
    row = np.uint64(action.tests)
    while row < action.tests_end:
        test, row = tests[row], row + np.uint64(1)
        if (np.uint64(state[test.word] & test.mask) == test.value) == test.equal:
            row = np.uint64(test.clause_end)
        elif row == test.clause_end:
            return False
    return True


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
