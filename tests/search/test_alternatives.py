import heapq
import itertools

import pytest
from hypothesis import assume, given, settings

from fpgasec import solve
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.model.load import design_from_text
from fpgasec.search.alternatives import rank_attacks
from fpgasec.search.outcome import Limits, Outcome
from tests.oracle import Oracle
from tests.random_designs import Size, designs

TWO_DOORS = """slot S
io A in S
event evInit { A }
scenario Enter { cost tamper_bitstream = 5  goal control A }
"""


def cheapest_unlike(oracle, earlier):
    """Dijkstra over states, each with the actions of earlier attacks that were used on the way."""
    watched, order, seen = set().union(*earlier), itertools.count(1), set()
    queue = [(0.0, 0, oracle.start, frozenset())]
    while queue:
        cost, _, state, used = heapq.heappop(queue)
        if (state, used) in seen or any(actions <= used for actions in earlier):
            continue
        if oracle.reached(state):
            return cost
        seen.add((state, used))
        assume(len(seen) < 4000)
        for name, after in oracle.successors(state).items():
            heapq.heappush(
                queue, (cost + oracle.expected_cost[name], next(order), after, used | {name} & watched)
            )
    return None


@settings(max_examples=12)
@given(designs(Size(slots=2, modules=3, secrets=2)))
def test_each_is_the_cheapest_that_includes_no_earlier_one(blueprint):
    result = solve(design_from_text(blueprint.text), alternatives=3, jobs=1).scenarios[-1]
    assume(result.cost is not None)
    oracle, earlier = Oracle(blueprint, result.name), []
    for attack in (result, *result.alternatives):
        names = [step.action for step in attack.actions]
        assert attack.proved
        assert not any(actions <= set(names) for actions in earlier)
        assert oracle.replay(names) == pytest.approx(attack.cost)
        assert attack.cost == pytest.approx(cheapest_unlike(oracle, earlier), rel=1e-8)
        earlier.append(set(names))
    assert result.no_more_alternatives == (len(result.alternatives) < 3)
    if result.no_more_alternatives:
        assert cheapest_unlike(oracle, earlier) is None


def detour():
    design = design_from_text(TWO_DOORS)
    task = ground_scenario(ground(design), design.scenarios[0])
    names = [action.name for action in design.actions]
    return task, replay(task, map(names.index, ["tamper_bitstream(A via storage)", "reconfigure(evInit)"]))


def test_a_cheaper_attack_overtakes_one_that_was_not_proved():
    task, attack = detour()
    ranking = rank_attacks(task, Outcome(attack, 0.5), 1, Limits())
    assert [each.cost for each in ranking.attacks] == [1, 6]
    assert (ranking.proved, ranking.complete) == (0, False)


def test_running_out_of_time_does_not_rule_out_more():
    task, attack = detour()
    ranking = rank_attacks(task, Outcome(attack, attack.cost), 2, Limits(seconds=0))
    assert (ranking.attacks, ranking.complete) == ((attack,), False)


def test_attacks_that_differ_only_by_a_like_region_count_as_one():
    design = design_from_text("""
        slot Shell
        slot R0, R1, R2 tags regions
        io Host in Shell stateless relays
        module Empty in regions stateless
        module Aes in regions
        network Dma { Shell <-> regions }
        event evInit { Host, Empty }
        event Rent each { Aes }
        scenario S { cost tamper_module(R2) = 3  cost tamper_bitstream = 9  deny reconfigure(evInit) }
    """)
    [result] = solve(design, alternatives=5, jobs=1).scenarios
    assert [result.cost, *(each.cost for each in result.alternatives)][:2] == [6, 13]
