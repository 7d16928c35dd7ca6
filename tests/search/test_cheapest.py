import functools
import json
import math
import threading
from pathlib import Path

import pytest

from benchmarks.generate import generate
from fpgasec.search import kernels, tiers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.fabric.bound.prover import Prover
from fpgasec.search.incumbent import CostUnit
from fpgasec.search.outcome import Limits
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
