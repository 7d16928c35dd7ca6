"""Thrift, the estimates and the kernels' dynamics, each against every state of small tables."""

import math
import random
from collections import Counter
from dataclasses import replace

import networkx
import numpy as np
import pytest

from fpgasec.learn.dynamics import available, pack_state
from fpgasec.learn.estimate.distances import estimate_by_distances
from fpgasec.learn.estimate.estimator import new_estimator
from fpgasec.learn.stepping import AT_GOAL, move_one, new_batch
from fpgasec.learn.thrift import thrift_is_safe, thrifty
from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED
from fpgasec.mdp.table import Effect, Guard
from fpgasec.mdp.variables import Fact
from tests.families import DATA_FAMILIES, FAMILIES
from tests.learn.tasks import ROOT, ladder, task_of
from tests.oracle import Oracle, TooLarge
from tests.random_designs import Size, random_design

MOST_STATES = 400
TINY = Size(slots=2, modules=3, secrets=2)
GOAL = "goal"


def costs_to_go(task, guards):
    """For each state that these guards let the attacker reach, and the moves. None if there are too many."""
    graph, queue = networkx.MultiDiGraph(), [task.start]
    graph.add_nodes_from([GOAL, task.start])
    for state in queue:
        if len(queue) > MOST_STATES:
            return None
        if task.is_goal(state):
            graph.add_edge(GOAL, state, weight=0.0)
            continue
        with_carrying = int.from_bytes(pack_state(task, state).tobytes(), "little")
        for row, (action, guard) in enumerate(guards.items()):
            if task.mdp.holds(guard, with_carrying):
                after = task.mdp.successor(state, action)
                queue += [] if after in graph else [after]
                graph.add_edge(after, state, row, weight=task.expected_cost(action))
    found = networkx.single_source_dijkstra_path_length(graph, GOAL)
    moves = [edge for edge in graph.edges(keys=True, data="weight") if edge[0] != GOAL]
    return {state: found.get(state, math.inf) for state in queue}, moves


def checked_optimum(task, rng):
    """The thrifty optimum, once the estimate and its slacks have proved optimistic in every state."""
    guards = thrifty(task)
    if not (explored := costs_to_go(task, guards)):
        return None
    to_go, moves = explored
    for in_a_row in (False, True):
        estimator, least = new_estimator(task, in_a_row=in_a_row), {}
        for state in rng.sample(list(to_go), len(to_go)) if rng.random() < 0.5 else to_go:
            if not task.is_goal(state):
                least[state] = estimator(pack_state(task, state)) + estimator.slack
        for after, state, row, cost in moves:
            assert least[state][row] <= (cost + to_go[after]) * (1 + 1e-9)
    return to_go[task.start]


@pytest.mark.parametrize("family", FAMILIES)
def test_thrift_loses_nothing_and_estimates_are_optimistic(family):
    checked = 0
    for rng in map(random.Random, range(30)):
        blueprint = FAMILIES[family](rng)
        name = blueprint.scenarios[-1].name
        if (optimum := checked_optimum(task_of(blueprint.text, name), rng)) is not None:
            try:
                assert optimum == pytest.approx(Oracle(blueprint, name).cheapest(20_000).cost)
                checked += 1
            except TooLarge:
                pass
    assert checked >= 8


def changed_at_random(task, rng):
    """The task with a few guards and effects that the language cannot give, many to the attacker's good."""
    layout, guards, effects = task.mdp.layout, list(task.guards), list(task.mdp.effects)
    flags, slots = [*layout.held, *layout.tampered], range(FIRST_SLOT_PLACE, len(layout.places))

    def any_fact():
        variable = rng.choice(layout.variables)
        return Fact(variable, rng.randrange(len(variable.values)), rng.random() < 0.8)

    for action in rng.choices(list(available(task)) or [0], k=rng.randint(1, 2)):
        (clauses, carrying), (writes, mirrors, moves) = guards[action], effects[action]
        dropped = rng.randrange(len(clauses) + 1)
        others = clauses[:dropped] + clauses[dropped + 1 :]
        guards[action], effects[action] = rng.choice(
            [
                (Guard(others, carrying), effects[action]),
                (Guard((*others, (any_fact(), any_fact())), carrying), effects[action]),
                (Guard((*clauses, (any_fact(),)), carrying), effects[action]),
                (Guard(clauses, rng.choice(slots)), effects[action]),
                (guards[action], Effect(writes, mirrors)),
                (guards[action], Effect(writes, (), moves)),
                (guards[action], Effect((*writes, any_fact()[:2]), mirrors, moves)),
                (guards[action], Effect(writes, (*mirrors, tuple(rng.sample(flags, 2))), moves)),
                (
                    guards[action],
                    Effect(writes, mirrors, ((rng.choice(slots), rng.choice([LEAKED, *slots])),)),
                ),
            ]
        )
    return replace(task, mdp=replace(task.mdp, effects=tuple(effects)), guards=tuple(guards))


def test_what_knows_more_than_the_table_switches_off_where_the_table_differs():
    seen = Counter()
    for rng in map(random.Random, range(250)):
        task = changed_at_random(task_of(random_design(rng, TINY).text), rng)
        if plain := costs_to_go(task, available(task)):
            assert checked_optimum(task, rng) == pytest.approx(plain[0][task.start])
            seen[thrift_is_safe(task), new_estimator(task).kernel[0].__name__] += 1
    assert len(seen) == 3 and min(seen.values()) >= 15


@pytest.mark.parametrize("family", DATA_FAMILIES)
def test_the_kernels_step_as_any_table_does(family):
    for rng in map(random.Random, range(25)):
        task = changed_at_random(task_of(FAMILIES[family](rng).text), rng)
        batch, state = new_batch(task, 1), task.start
        for _ in range(40):
            assert (batch.states[0] == pack_state(task, state)).all()
            assert (batch.outlooks[0] == AT_GOAL) == task.is_goal(state)
            allowed = [action for action in available(task) if task.applies(action, state)]
            if task.is_goal(state) or not allowed:
                break
            assert np.flatnonzero(batch.masks[0]).tolist() == allowed
            move_one(batch, 0, action := rng.choice(allowed))
            state = task.mdp.successor(state, action)


def test_a_secret_that_only_a_need_asks_for_is_taken():
    task = task_of((ROOT / "tests/designs/data/key_chain.fsml").read_text("utf-8"), "Chain")
    assert "extract(ImageKey in Net)" in {task.mdp.design.actions[action].name for action in thrifty(task)}
    assert checked_optimum(task, random.Random(0)) == 31


@pytest.mark.parametrize("scenario", ["Uniform", "Secrets"])
def test_the_ladder_has_a_topology(scenario):
    task = task_of(ladder("grid6x3"), scenario)
    assert new_estimator(task).kernel[0] is estimate_by_distances
