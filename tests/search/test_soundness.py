"""The search, and each of its methods alone, against an independent answer."""

import random

import pytest

from fpgasec.search.fabric.bound.case import Case
from fpgasec.search.fabric.bound.integer import Branching
from fpgasec.search.fabric.bound.whole import count_moves
from fpgasec.search.incumbent import CostUnit
from tests.families import FAMILIES
from tests.search import soundness
from tests.search.directed_designs import overheard_design


@pytest.mark.parametrize("family", FAMILIES)
def test_the_search_and_each_method_agree_with_brute_force(family):
    blueprints = (FAMILIES[family](random.Random(seed)) for seed in range(16))
    solved = [each for blueprint in blueprints for each in soundness.solved_by_brute_force(blueprint, 1500)]
    assert len(solved) >= 10
    reached = 0
    for task, oracle, truth in solved:
        soundness.check_search(task, oracle, truth)
        soundness.check_explorer(task, truth)
        soundness.check_prover(task, truth)
        soundness.check_annealer(task, truth, 3000)
        reached += soundness.check_general(task, truth, 100_000)
    assert reached >= 0.8 * len(solved)


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_alone_reaches_most_optima_and_passes_none(seed):
    text = soundness.generated_design(random.Random(seed), [(3, 2)])
    reached = [soundness.check_prover(*solved, 200_000) for solved in soundness.solved_by_explorer(text)]
    assert sum(reached) > len(reached) / 2


def test_an_event_that_reloads_every_slot_is_not_taken_for_going_back_to_the_start():
    (task,) = soundness.tasks_of("""
        slot Edge, Core
        io Eth in Edge stateless
        module Idle in Core stateless
        module Key in Core
        network Bus { Edge <-> Core }
        event evInit { Eth, Idle }
        event Switch { Eth, Key }
        scenario S { deny tamper_bitstream }
    """)
    problem = soundness.open_problem(task)
    switched = Case().naming(0, problem.loads[1]).banning(0, frozenset(problem.loads))
    program, _ = count_moves(problem, switched)
    branching = Branching(program, 100.0, CostUnit(1.0), 0.0, None)
    while not branching.is_finished:
        soundness.work(branching.step(100.0), 1e9)
    assert branching.bound == 6


def test_the_bound_where_overheard_slots_relay():
    designs = (overheard_design(random.Random(seed)) for seed in range(60))
    solved = [pair for text in designs for pair in soundness.solved_by_explorer(text)]
    assert sum(soundness.check_prover(task, truth) for task, truth in solved) >= 40
