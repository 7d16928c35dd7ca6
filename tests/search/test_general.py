"""Corners of the general search that random designs rarely reach."""

import math
import random
from dataclasses import replace

import pytest

from benchmarks.generate import generate
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.general import reading, schedule, whole_graph
from fpgasec.search.general.astar import BackwardSearch
from fpgasec.search.general.operators import list_operators
from fpgasec.search.general.planner import Planner, choose_layers
from fpgasec.search.incumbent import CostUnit, Incumbent, finish
from fpgasec.search.outcome import Limits
from fpgasec.search.referee import Referee
from tests.search.changed_tables import dijkstra
from tests.search.directed_designs import keyed_design
from tests.search.soundness import check_general, graph_and_goal, tasks_of


def cost_by_astar(task, graph, goal, owed=frozenset(), aim=math.inf):
    referee = Referee(task, Incumbent(CostUnit(0.0)))
    search = BackwardSearch(graph, goal, referee.attempt, {}, owed)
    while search.bound < min(aim, referee.incumbent.aim):
        finish(search.advance(aim))
    return referee.incumbent.cost


def test_a_send_settles_what_is_owed_for_it_whichever_copy_it_serves():
    [task] = tasks_of("""
        slot Edge, Core
        io Port in Edge stateless
        module First, Second in Core
        network Bus { Core -> Edge }
        event evInit { Port, First }
        event Swap { Second }
        scenario S {
          assume tampered Port, First, Second
          deny reconfigure(evInit)
          cost transfer = 100
          goal leak all
        }""")
    graph, goal = graph_and_goal(task)
    truth = dijkstra(task)
    sends = [label for label in graph.labels if (each := graph.relaxation.labels[label]) and each.fan]
    costs = [cost_by_astar(task, graph, goal, frozenset([label]), truth + 1) for label in sends]
    assert costs == [truth] * 3


def test_ordering_a_long_plan_can_be_cut_short(monkeypatch):
    """Without pauses, a plan of some hundred reloads held the search for minutes past its time limit."""
    checks = []
    monkeypatch.setattr(schedule._Product, "is_undone_by", lambda *_: checks.append(1) or True)
    task = tasks_of(generate("ring", 16, 4))[0]
    planner = Planner(task)
    referee, most = Referee(task, Incumbent(planner.unit)), []
    for _ in planner.search(task.goal, referee.incumbent, referee.attempt, 1 << 30):
        most += [len(checks)] if checks else []
        checks.clear()
        if len(most) > 30:
            break
    assert len(most) > 30
    assert max(most) < 2000


@pytest.mark.parametrize("seed", range(24))
def test_secrets_that_unlock_one_another(seed):
    [task] = tasks_of(keyed_design(random.Random(seed)))
    assert check_general(task, dijkstra(task, 20_000))


def test_a_kept_graph_gives_what_a_fresh_one_does_at_other_prices():
    """A study's result must not depend on which searches a worker has done before."""
    [task] = tasks_of(keyed_design(random.Random(3)))
    dearer = replace(task, cost=tuple(cost + 7 * (cost > 15) for cost in task.cost))
    whole_graph._latest.clear()
    fresh = find_cheapest(dearer, Limits())
    whole_graph._latest.clear()
    assert find_cheapest(task, Limits()).cost == dijkstra(task, 20_000) != fresh.cost
    [kept] = whole_graph._latest
    assert find_cheapest(dearer, Limits()) == fresh
    assert whole_graph._latest == [kept]


def test_equal_guards_read_alike_however_they_were_made():
    one, two = tasks_of("""
        slot A, B, C, D
        module Key in A
        module Bridge in B stateless relays
        io First in C stateless
        io Second in D stateless
        network Bus { B <-> C, B -> A, A -> C, A -> D, A -> B }
        event evInit { Key, Bridge, First, Second }
        capability Lab
        scenario One { need acquired Lab for transfer(A)  goal leak Key }
        scenario Two {
          need acquired Lab for transfer(A -> B)
          need acquired Lab for transfer(A -> C)
          need acquired Lab for transfer(A -> D)
          goal leak Key
        }""")
    assert one.guards == two.guards
    attacks = []
    for task in (one, two):
        reading._latest.clear()
        attacks.append(find_cheapest(task, Limits()).attack)
    assert attacks[0] == attacks[1]


def test_a_kept_graph_is_not_given_to_a_search_that_lacks_the_memory():
    [task] = tasks_of(keyed_design(random.Random(3)))
    operators = finish(list_operators(task))
    layers = choose_layers(operators, operators.vocabulary.condition(task.goal.clauses))[0]
    assert finish(whole_graph.whole_graph(operators, layers, 1 << 30))
    assert finish(whole_graph.whole_graph(operators, layers, 1000)) is None
