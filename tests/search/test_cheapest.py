import functools
import itertools
import json
import math
import threading
from pathlib import Path

import pytest

import fpgasec
from benchmarks.generate import generate
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.search import kernels, tiers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.fabric.bound.prover import Prover
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import CostUnit, Incumbent
from fpgasec.search.outcome import Limits
from fpgasec.search.portfolio import run_portfolio
from fpgasec.search.referee import Referee
from tests.known import known_costs
from tests.search.changed_tables import dijkstra
from tests.search.soundness import MEMORY, fresh_incumbent, open_problem, tasks_of, work

LADDER = Path(__file__).parents[2] / "benchmarks" / "ladder"
KNOWN = json.loads((LADDER / "known.json").read_text())
LOADED = functools.cache(kernels.load)
PATIENT = Limits(seconds=600)


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setattr(tiers, "compiled", lambda group, _: LOADED(group))


def ladder_task(case):
    design, scenario = case.split("/")
    return next(
        t for t in tasks_of((LADDER / f"{design.lower()}.fsml").read_text()) if t.scenario.name == scenario
    )


@pytest.mark.parametrize("case", [case for case in KNOWN if "optimum" in KNOWN[case]])
def test_optima_that_other_solvers_proved(case):
    outcome = find_cheapest(ladder_task(case), PATIENT)
    assert (outcome.status, outcome.cost, outcome.lower_bound) == ("optimal", *[KNOWN[case]["optimum"]] * 2)


@pytest.mark.parametrize("case", ["Grid4x2/Mixed", "Ring4x3/Secrets", "Shell6x3/Uniform"])
def test_plain_and_compiled_loops_prove_the_same_attack(case, monkeypatch):
    task = ladder_task(case)
    fast = find_cheapest(task, PATIENT)
    monkeypatch.setattr(tiers, "compiled", lambda *_: None)
    assert fast.proved
    assert find_cheapest(task, PATIENT) == fast


@pytest.mark.parametrize(("minimum", "verdict"), [(130, "met"), (400, "violated"), (math.inf, "violated")])
def test_a_requirement_is_decided_before_the_proof_is_done(minimum, verdict):
    outcome = find_cheapest(ladder_task("Ring6x3/Secrets"), Limits(600, decide_at=minimum))
    assert (outcome.status, outcome.verdict(minimum)) == ("bounded", verdict)


def test_a_stopped_search_still_has_a_true_bound():
    stop = threading.Event()
    stop.set()
    outcome = find_cheapest(ladder_task("Shell6x3/Mixed"), Limits(stop=stop))
    assert not outcome.proved
    assert outcome.lower_bound <= 360 <= outcome.cost


def test_the_bound_rises_while_the_first_program_is_still_being_cut():
    problem = open_problem(ladder_task("Grid6x3/Secrets"))
    incumbent = fresh_incumbent(problem)
    prover = Prover(problem, incumbent, MEMORY)
    (root,) = prover.open
    work(prover.prove(), math.inf, until=lambda: incumbent.bound > 0)
    assert root.solver.branching.nodes == 0
    assert 0 < incumbent.bound < KNOWN["Grid6x3/Secrets"]["optimum"]


def test_a_case_that_has_been_split_lets_go_of_its_solver():
    problem = open_problem(ladder_task("Ring4x3/Secrets"))
    prover = Prover(problem, fresh_incumbent(problem), MEMORY)
    (root,) = prover.open
    work(prover.prove(), math.inf, until=lambda: prover.open)
    assert root.bound > 0
    assert root.solver is None


def test_known_attacks_that_work_are_kept_and_the_others_ignored():
    task = ladder_task("Shell6x3/Mixed")
    attack = find_cheapest(task, PATIENT).attack
    assert find_cheapest(task, Limits(0), known_attacks=[attack.actions[1:], attack.actions]).attack == attack


def test_costs_from_a_thousandth_to_a_billion():
    text = (LADDER / "shell6x3.fsml").read_text()
    text += "scenario Wide extends Mixed { cost any *= 1e-3  cost extract(M0_0) = 1e5  cost eavesdrop = 1e9 }"
    text += "scenario Deaf extends Mixed { deny eavesdrop }"
    wide, deaf = (find_cheapest(task, PATIENT) for task in tasks_of(text)[-2:])
    assert wide.status == deaf.status == "optimal"
    assert wide.cost == pytest.approx(1e5 + (deaf.cost - 2) / 1000, rel=1e-9)


@pytest.mark.parametrize("goal", ["leak Vault", "leak all", "control all Vault, M0_0"])
def test_a_goal_that_only_the_order_of_events_rules_out_is_unreachable_in_a_large_design(goal):
    """Loading the vault evicts the one way out. Only a restart, which wipes every copy, brings it back."""
    structure = generate("grid", 16, 4).split("scenario")[0].replace("event Reconnect { M0_0 }", "")
    text = f"""{structure}
        module Vault in S9
        event Open {{ Vault, M0_1 }}
        scenario S {{ deny leak  allow leak(M0_0)  goal {goal} }}"""
    assert "M0_0" not in structure.split("event Ev1 ")[1]
    assert find_cheapest(tasks_of(text)[0], PATIENT).status == "unreachable"


@pytest.mark.parametrize(
    ("costs", "size"), [([3, 60, 9], 3), ([0.1, 0.25], 0.05), ([1 / 3, 2], 1 / 3), ([1, math.pi], 0)]
)
def test_the_unit_of_costs(costs, size):
    assert CostUnit.of(costs).size == pytest.approx(size)


def test_a_bound_is_rounded_up_only_when_it_is_clear_of_a_multiple():
    assert [CostUnit(0.1).round_up(bound) for bound in (0.1 * 3, 0.301)] == pytest.approx([0.3, 0.4])


def test_a_requirement_near_the_largest_number_is_decided():
    assert CostUnit(0.5).least_that_rounds_to(1.6e308) == 1.6e308
    outcome = find_cheapest(ladder_task("Grid6x3/Mixed"), Limits(600, decide_at=1.7e308))
    assert outcome.verdict(1.7e308) == "violated"


@pytest.mark.parametrize(
    "dear", ["success leak = 1e-16", "cost extract = 1e100", "cost tamper_module(Key) = 1e13"]
)
def test_no_step_is_idle_however_cheap_beside_the_others(dear):
    [task] = tasks_of(f"""
        slot A, B, C
        io Net in A stateless
        module Key in B
        module App in C
        network Bus {{ A <-> B, A <-> C }}
        event evInit {{ Net, Key, App }}
        scenario S {{ deny tamper_bitstream  {dear}  goal leak Key }}""")
    assert len(find_cheapest(task, PATIENT).attack.actions) == 5


@pytest.mark.parametrize("costs", [(1e-6, 7, 1e12), (1e-300, 1, 1e100), (1e-12, 1e-12, 1)])
@pytest.mark.parametrize("goal", ["leak all M1_1, M0_1", "control all M0_0, M1_1"])
def test_costs_over_many_decades(costs, goal):
    rules = "cost reconfigure = {}  cost tamper_module = {}  cost tamper_bitstream = {}".format(*costs)
    task = tasks_of(f"{generate('line', 3, 2)} scenario Wide {{ {rules}  goal {goal} }}")[-1]
    outcome = find_cheapest(task, PATIENT)
    assert (outcome.proved, outcome.cost) == (True, pytest.approx(dijkstra(task, 300_000), rel=1e-9))


def test_a_negative_bound_is_left_alone_where_costs_have_no_unit():
    assert CostUnit(0.0).round_up(-1e-9) == -1e-9


@pytest.mark.parametrize(("path", "scenario", "cost"), known_costs("data", "random"))
def test_the_known_costs_with_data_placement_and_conditions(path, scenario, cost):
    design = fpgasec.load(path)
    task = ground_scenario(ground(design), next(each for each in design.scenarios if each.name == scenario))
    outcome = find_cheapest(task, PATIENT)
    assert (outcome.proved, outcome.cost) == (True, pytest.approx(cost))


def test_a_small_goal_that_only_a_need_and_the_order_rule_out_is_unreachable():
    [task] = tasks_of("""
        slot S0, S1, S2
        module M0 in S0 stateless
        module M1, M3 in S1
        io M4 in S1
        io M2 in S2 stateless
        network Stream { S0 -> S1 -> S2 -> S0 }
        event evInit { M0, M1, M2 }
        event Ev2 { M3 }
        event Ev3 { M0, M4, M2 }
        scenario Hard { need loaded M3 or leaked M1 for transfer(S1 -> S2)  goal leak all }""")
    assert find_cheapest(task, PATIENT).status == "unreachable"


@pytest.mark.parametrize("price", [5, 400])
def test_a_capability_among_many_events_costs_the_less_of_having_and_lacking_it(price):
    scenarios = f"""
        capability Lab
        scenario Free extends Mixed {{ cost tamper_bitstream = 3 }}
        scenario Lacking extends Mixed {{ deny tamper_bitstream }}
        scenario Priced extends Free {{ need acquired Lab for tamper_bitstream  cost acquire = {price} }}"""
    tasks = tasks_of((LADDER / "ring6x3.fsml").read_text() + scenarios)[-3:]
    free, lacking, priced = (find_cheapest(task, Limits(work=20_000_000)) for task in tasks)
    assert free.proved and lacking.proved and priced.proved
    assert priced.cost == min(free.cost + price, lacking.cost)


@pytest.mark.parametrize("shape", ["line", "tree"])
def test_a_proof_ends_the_search_where_costs_have_no_common_unit(shape):
    task = next(task for task in tasks_of(generate(shape, 9, 3)) if task.scenario.name == "Spread")
    planner = Planner(task)
    referee = Referee(task, Incumbent(planner.unit))
    for done in itertools.accumulate(run_portfolio(planner, referee, MEMORY)):
        if referee.incumbent.is_settled or done > 3_000_000:
            break
    assert referee.incumbent.is_settled
    assert referee.outcome().proved
