import contextlib
import math
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings

from fpgasec import solve
from fpgasec.mdp.ground import ground, ground_scenario, with_goal
from fpgasec.model.design import Event
from fpgasec.model.load import design_from_text
from fpgasec.search import blockers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits
from fpgasec.search.restrictions import restrictions_of, with_only
from tests.families import DATA_FAMILIES, FAMILIES
from tests.oracle import Oracle, TooLarge
from tests.random_designs import Size, designs
from tests.search.changed_tables import dijkstra
from tests.search.soundness import tasks_of

CORE = """slot Edge, Core, Island
io Eth in Edge stateless
module A, B in Core
module Far in Island
network Bus { Edge <-> Core }
event evInit { Eth, A, Far }
event LoadB only by Far { B }
"""


def explain(text):
    found = solve(design_from_text(text)).scenarios[0].blockers
    return [
        (each.targets, each.together, each.cause, [line.line.text for line in each.lines]) for each in found
    ]


def test_each_target_gets_its_own_cause():
    scenario = "scenario S { deny tamper_bitstream  success extract(A) = 0  deny transfer(Edge) }"
    assert explain(CORE + scenario) == [
        (("A",), False, "lines", ["success extract(A) = 0"]),
        (("B",), False, "lines", ["event LoadB only by Far", "deny tamper_bitstream"]),
        (("Far",), False, "structure", []),
    ]


def test_a_mitigations_line_is_named_with_its_mitigation():
    text = CORE + "scenario S { apply Seal  goal leak A }\nmitigation Seal price 1 { success leak *= 0 }"
    (line,) = solve(design_from_text(text)).scenarios[0].blockers[0].lines
    assert (line.kind, line.mitigation, line.line.line) == ("success = 0", "Seal", 9)


def test_a_deny_that_is_undone_is_no_cause_and_no_assumption():
    text = CORE + "scenario S { deny extract(A)  allow extract(Core)  deny leak  goal leak A }"
    assert explain(text) == [(("A",), False, "lines", ["deny leak"])]
    assumptions = solve(design_from_text(text)).scenarios[0].assumptions
    assert [each.line.text for each in assumptions] == ["event LoadB only by Far", "deny leak"]


def test_a_reload_that_wipes_every_copy_is_structure():
    text = "slot S\nio Eth in S stateless\nmodule A in S\nevent evInit { Eth }\nevent Load { A }\n"
    assert explain(text + "scenario S { deny leak }") == [(("A",), False, "structure", [])]


def test_targets_that_exclude_each_other():
    text = """slot L, R, Other
    io A, Idle in L
    io B, Spare in R
    io C in Other
    event evInit { Idle, Spare, C }
    event Left { A, Spare }
    event Right { Idle, B }
    scenario S { deny leak  goal control all A, B, C }"""
    assert explain(text) == [(("A", "B"), True, "structure", [])]


def test_secrets_that_exclude_each_other_because_of_lines():
    text = """slot L, R
    io Admin in L stateless
    io A, B in L
    module Idle in R stateless
    event evInit { Admin, Idle }
    event LoadA only by Admin { A }
    event LoadB only by Admin { B }
    scenario S { deny reconfigure(evInit)  deny tamper_bitstream }"""
    lines = ["event LoadA only by Admin", "event LoadB only by Admin", "deny reconfigure(evInit)"]
    assert explain(text) == [(("A", "B"), True, "lines", lines)]


def test_many_lines_need_no_search(monkeypatch):
    monkeypatch.setattr(blockers, "find_cheapest", None)
    names = [f"M{index}" for index in range(256)]
    lines = [f"slot S{name}\nio {name} in S{name}" for name in names]
    denials = " ".join(f"deny tamper_module({name})" for name in names)
    scenario = f"scenario S {{ deny tamper_bitstream {denials} goal control any }}"
    design = design_from_text("\n".join([*lines, f"event evInit {{ {' '.join(names)} }}", scenario]))
    found = blockers.find_blockers(ground_scenario(ground(design), design.scenarios[0]), Limits())
    assert [[each.origin.text for each in blockage.restrictions] for blockage in found] == [
        ["deny tamper_bitstream", f"deny tamper_module({name})"] for name in names
    ]


def is_blocked(blueprint, task, targets, kept):
    design = task.mdp.design
    guarded = {each.origin.name for each in kept if isinstance(each.origin, Event)}
    events = tuple(each if each.name in guarded else replace(each, only_by=()) for each in blueprint.events)
    oracle = Oracle(replace(blueprint, events=events), task.scenario.name)
    closed = {design.actions[action].name for each in kept for action in each.closes}
    oracle.expected_cost = {name: 1.0 for name in oracle.actions if name not in closed}
    oracle.goal = replace(oracle.goal, quantifier="all")
    oracle.targets = set(design.target_names(replace(task.scenario.goal, targets=targets)))
    return oracle.cheapest(only_goal_secrets=True).cost == math.inf


@settings(max_examples=60)
@given(designs(Size(slots=3, modules=4, secrets=2)))
def test_every_claim_holds_by_brute_force(blueprint):
    design = design_from_text(blueprint.text)
    for scenario in design.scenarios:
        task = ground_scenario(ground(design), scenario)
        everything = restrictions_of(task)
        assert {action for each in everything for action in each.closes} == {
            action for action, success in enumerate(task.success) if not success
        }
        if Oracle(blueprint, scenario.name).cheapest(only_goal_secrets=True).cost < math.inf:
            continue
        found = blockers.find_blockers(task, Limits())
        assert found
        assert {target for each in found if not each.together for target in each.targets} == {
            target
            for target in task.scenario.goal.targets
            if is_blocked(blueprint, task, [target], everything)
        }
        for each in found:
            for targets in [each.targets] if each.together else [[target] for target in each.targets]:
                assert is_blocked(blueprint, task, targets, each.restrictions)
                assert is_blocked(blueprint, task, targets, ()) == (not each.restrictions)
                for spare in each.restrictions:
                    assert not is_blocked(blueprint, task, targets, set(each.restrictions) - {spare})


@pytest.mark.parametrize(
    "line",
    [
        "cut Edge -> Core",
        "cut Core -> Edge via Bus",
        "need loaded Idle for extract",
        "need leaked Key for leak",
    ],
)
def test_a_need_or_a_cut_is_named_as_the_cause(line):
    design = design_from_text(f"""
        slot Edge, Core
        io Port in Edge stateless
        module Key in Core
        module Idle in Core stateless
        network Bus {{ Edge <-> Core }}
        event evInit {{ Port, Key }}
        event Swap {{ Idle }}
        capability Lab
        scenario S {{ deny tamper_bitstream(Key)  need acquired Lab for transfer  {line}  goal leak Key }}""")
    [blocker] = solve(design, jobs=1).scenarios[0].blockers
    assert {each.line.text for each in blocker.lines} - {"deny tamper_bitstream(Key)"} == {line}


@pytest.mark.parametrize("family", DATA_FAMILIES)
def test_causes_with_needs_and_cuts_block_and_have_no_line_to_spare(family):
    checked = 0
    tasks = (task for seed in range(40) for task in tasks_of(FAMILIES[family](random.Random(seed)).text))
    for task in tasks:
        with contextlib.suppress(TooLarge):
            for each in blockers.find_blockers(task, Limits()) if dijkstra(task, 300) == math.inf else ():
                goal = replace(
                    task.scenario.goal, quantifier="all", targets=each.targets[: None if each.together else 1]
                )
                kept = set(each.restrictions)
                assert dijkstra(with_goal(with_only(task, kept), goal), 600) == math.inf
                for spare in kept:
                    assert find_cheapest(with_goal(with_only(task, kept - {spare}), goal), Limits()).attack
                checked += 1
    assert checked >= 2
