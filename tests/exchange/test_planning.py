"""The planning task behind the PDDL export, solved by plain Dijkstra and set against the oracle."""

import heapq
import itertools
import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.peer_inputs import simplified
from fpgasec.errors import InputError
from fpgasec.exchange import hubs, planning
from fpgasec.exchange.planning import planning_task
from fpgasec.mdp.table import Effect, Guard
from fpgasec.mdp.variables import Fact
from fpgasec.model.load import design_from_text
from tests.exchange.tasks import task_of, tasks
from tests.families import FAMILIES
from tests.oracle import Oracle, TooLarge
from tests.random_designs import Size, random_design


def dijkstra(start, is_goal, successors, most_states=4000):
    order, seen = itertools.count(), set()
    queue = [(0, next(order), start)]
    while queue:
        cost, _, state = heapq.heappop(queue)
        if is_goal(state):
            return cost
        if state not in seen:
            seen.add(state)
            if len(seen) > most_states:
                raise TooLarge
            for price, after in successors(state):
                heapq.heappush(queue, (cost + price, next(order), after))
    return math.inf


def cheapest_plan(task):
    """A state has one bit for each value of each variable."""
    domains = task.domains()
    bit = {
        each: 1 << n for n, each in enumerate((name, v) for name, values in domains.items() for v in values)
    }

    def bits(literals):
        return sum(bit[each] for each in literals.items())

    def unchanged(literals):
        return ~sum(bit[name, value] for name in literals for value in domains[name])

    goal = bits(task.goal)
    steps = [(bits(step.needs), unchanged(step.makes), bits(step.makes), step.cost) for step in task.steps]
    return dijkstra(
        bits(task.start),
        lambda state: state & goal == goal,
        lambda state: [
            (cost, state & kept | makes) for needs, kept, makes, cost in steps if state & needs == needs
        ],
    )


def shrink_thresholds(rng, monkeypatch):
    """So that small designs get the hubs, flags and free steps that are meant for large ones."""
    monkeypatch.setattr(hubs, "SMALLEST_MESH", rng.choice((1, 2, 9)))
    monkeypatch.setattr(planning, "MOST_ALTERNATIVES", rng.choice((0, 1, 8)))
    monkeypatch.setattr(planning, "MOST_BITSTREAM_CASES", rng.choice((0, 1, 3)))
    monkeypatch.setattr(planning, "MOST_MOVED_AT_ONCE", rng.choice((0, 5)))
    return rng.choice((0, 4))


def check_design(family, seed, monkeypatch):
    """How many of its scenarios were small enough to check."""
    rng, checked = random.Random(seed), 0
    blueprint = FAMILIES[family](rng)
    for name, task in tasks(design_from_text(blueprint.text)).items():
        encoded = planning_task(task, shrink_thresholds(rng, monkeypatch))
        try:
            truth = Oracle(blueprint, name).cheapest(2000, only_goal_secrets=True).cost
            costs = cheapest_plan(encoded), cheapest_plan(simplified(encoded))
        except TooLarge:
            continue
        assert costs == pytest.approx((truth, truth), rel=1e-9), (seed, name, blueprint)
        checked += 1
    return checked


@pytest.mark.parametrize("family", FAMILIES)
def test_the_planning_task_keeps_the_cheapest_cost(family, monkeypatch):
    assert sum(check_design(family, seed, monkeypatch) for seed in range(25)) >= 18


def test_a_large_event_gives_no_control_through_tampering_after_it():
    text = """
    slot A, B, C, D
    module W in A  module X in B  module Y in C  module Z, Later in D
    event evInit { W, X, Y, Z }  event Swap { Later }
    scenario S { cost reconfigure(evInit) = 10  goal control all W, Later }
    """
    assert cheapest_plan(planning_task(task_of(text))) == 13
    loads_nothing_afresh = text.replace("cost reconfigure(evInit) = 10", "deny reconfigure(evInit)")
    assert cheapest_plan(planning_task(task_of(loads_nothing_afresh))) == math.inf
    needs_the_event_first = """
    slot A, B, C, D
    io Updater in A configures A, B, C, D  module Idle in A  module X in B  module Y in C  module Z in D
    event evInit { Idle, X, Y, Z }  event Update { Updater, X, Y, Z }
    scenario S { deny tamper_bitstream(via storage)  cost reconfigure = 10  goal control X }
    """
    assert cheapest_plan(planning_task(task_of(needs_the_event_first))) == 22


def test_a_mesh_takes_steps_in_proportion_to_its_slots():
    blocks = range(40)
    text = f"""
    {" ".join(f"slot S{n} {'module' if n else 'io'} M{n} in S{n}" for n in blocks)}
    network Bus {{ mesh {", ".join(f"S{n}" for n in blocks)} }}
    event evInit {{ {" ".join(f"M{n}" for n in blocks)} }}
    scenario S {{ deny tamper_bitstream  goal leak M39 }}
    """
    encoded = planning_task(task_of(text))
    assert len(encoded.steps) < 5 * len(blocks)
    assert [step.name for step in encoded.steps if step.name.startswith("send")][-1] == "send(S39 -> hub 1)"


def test_many_keys_take_steps_in_proportion_to_their_number():
    keys = ", ".join(f"K{n}" for n in range(30))
    text = f"""
    slot S, T  io A in S stateless  module B in T  secret {keys} in A
    network Bus {{ S <-> T }}  event evInit {{ A, B }}
    scenario Chain {{ deny tamper_bitstream  need leaked all {keys} for extract(B)  goal leak B }}
    """
    assert len(planning_task(task_of(text)).steps) < 10 * 30


def test_each_transfer_gets_its_free_steps_whatever_the_numbers_of_secrets_and_slots(monkeypatch):
    monkeypatch.setattr(planning, "MOST_MOVED_AT_ONCE", 0)
    text = """
    slot S, T  module A in S  module B in T  secret K in B  network N { S -> T }  event evInit { A, B }
    scenario X { assume tampered A  goal reach T with A }
    """
    assert cheapest_plan(planning_task(task_of(text))) == 2


def altered(task, rng):
    """The task with one fact or one part of an effect added, dropped or changed."""
    layout, guards, effects = task.mdp.layout, list(task.guards), list(task.mdp.effects)
    action, variable = rng.randrange(len(guards)), rng.choice(layout.variables)
    (clauses, carrying), (writes, mirrors, moves) = guards[action], effects[action]
    value, places = rng.randrange(len(variable.values)), range(len(layout.places))
    fact, gone = Fact(variable, value, rng.random() < 0.8), rng.randrange(len(clauses) + 1)
    if rng.random() < 0.5:
        guards[action] = rng.choice(
            (
                Guard((*clauses, (fact,)), carrying),
                Guard(clauses[:gone] + clauses[gone + 1 :], carrying),
                Guard(
                    tuple((*each, fact) if n == gone else each for n, each in enumerate(clauses)), carrying
                ),
                Guard(clauses, rng.choice((None, *places))),
            )
        )
    else:
        effects[action] = rng.choice(
            (
                Effect((*writes, (variable, value)), mirrors, moves),
                Effect(((variable, value),)),
                Effect(writes, mirrors[1:], moves),
                Effect(writes, mirrors, moves[1:]),
                Effect(writes, mirrors, (*moves[1:], tuple(rng.sample(places, 2)))),
            )
        )
    goal = Guard((*task.goal.clauses, (fact,))) if rng.random() < 0.15 else task.goal
    return replace(task, mdp=replace(task.mdp, effects=tuple(effects)), guards=tuple(guards), goal=goal)


def check_altered(seed):
    rng = random.Random(seed)
    task = altered(task_of(random_design(rng, Size(modules=3, secrets=2, scenarios=1)).text), rng)
    try:
        encoded = planning_task(task)
    except InputError as error:
        assert "does not know" in str(error)
        return "refused"

    def successors(state):
        actions = (action for action in range(len(task.cost)) if task.applies(action, state))
        return [(task.expected_cost(action), task.mdp.successor(state, action)) for action in actions]

    assert cheapest_plan(encoded) == pytest.approx(
        dijkstra(task.start, task.is_goal, successors), rel=1e-9
    ), seed
    return "agreed"


def test_a_table_of_another_form_is_refused_or_still_encoded_exactly():
    outcomes = Counter(map(check_altered, range(120)))
    assert min(outcomes["refused"], outcomes["agreed"]) >= 30
