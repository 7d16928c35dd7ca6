"""Real Storm and Fast Downward on our exports, against the oracle and the known costs."""

import heapq
import importlib.util
import itertools
import json
import math
import random
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, reject, settings

from benchmarks.generate import generate
from benchmarks.tools import planner_command, read_plan
from fpgasec.errors import InputError
from fpgasec.exchange import identifiers, prism
from fpgasec.exchange.pddl import task_to_pddl
from fpgasec.exchange.prism import task_to_prism
from fpgasec.exchange.strips import task_to_strips
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.load import design_from_text, load_design
from tests.oracle import Oracle, TooLarge
from tests.random_designs import Size, designs, random_design

VALID = Path(__file__).parents[1] / "designs" / "valid"
EXPECTED = json.loads((VALID / "expected.json").read_text())

needs_storm = pytest.mark.skipif(not importlib.util.find_spec("stormpy"), reason="needs stormpy")
needs_downward = pytest.mark.skipif(
    not importlib.util.find_spec("up_fast_downward"), reason="needs Fast Downward"
)

AWKWARD_NAMES = """
design and "*/ ) \\" ; // \u2028"
slot init, INIT, Schlüssel, leaked
io true in init stateless
module not, Not in INIT
module Schlu00fcssel, 鍵 in Schlüssel stateless
module a_b, a__b in leaked stateless
network define { init <-> INIT <-> Schlüssel <-> leaked }
event evInit { true, not, Schlu00fcssel, a_b }
event mdp { Not }
event MDP { 鍵, a__b }
scenario formula { deny tamper_bitstream  cost tamper_module(Not) = 7 }
"""
# Enter 1; for `not` take 1, extract 1, transfer 1; reload 1; for `Not` 7, 1, 1; leak 1.
AWKWARD_COST = 15


@pytest.fixture(params=["at once", "stepwise"])
def either_prism_form(request, monkeypatch):
    if request.param == "stepwise":
        monkeypatch.setattr(prism, "MOST_SECRETS_MOVED_AT_ONCE", 0)


def tasks(design):
    mdp = ground(design)
    return {scenario.name: ground_scenario(mdp, scenario) for scenario in design.scenarios}


def task_of(text):
    return next(iter(tasks(design_from_text(text)).values()))


def storm_cost(task, folder):
    from benchmarks.storm import cheapest

    (folder / "model.prism").write_text(task_to_prism(task), encoding="ascii")
    return cheapest(folder / "model.prism", exact=True)


def downward_answer(task, folder):
    pddl = task_to_pddl(task)
    (folder / "domain.pddl").write_text(pddl.domain, encoding="ascii")
    (folder / "problem.pddl").write_text(pddl.problem, encoding="ascii")
    done = subprocess.run(
        planner_command("downward"), cwd=folder, capture_output=True, text=True, timeout=120
    )
    answer = read_plan(folder, pddl.scale, done.returncode, done.stdout)
    assert answer.status in ("optimal", "unreachable"), done.stdout + done.stderr
    return answer


def cheapest_plan(strips):
    def holds(literals, state):
        return all((atom in state) == truth for atom, truth in literals.items())

    order, seen = itertools.count(), set()
    queue = [(0, next(order), frozenset(strips.start))]
    while queue:
        cost, _, state = heapq.heappop(queue)
        if holds(strips.goal, state):
            return cost
        if state not in seen:
            seen.add(state)
            for step in strips.steps:
                if holds(step.needs, state):
                    after = state.difference(step.makes).union(filter(step.makes.get, step.makes))
                    heapq.heappush(queue, (cost + step.cost, next(order), after))
    return math.inf


@needs_storm
@pytest.mark.parametrize("file", EXPECTED)
def test_storm_gets_the_known_costs(file, tmp_path):
    for name, task in tasks(load_design(VALID / file)).items():
        expected = EXPECTED[file][name]
        assert storm_cost(task, tmp_path) == pytest.approx(
            math.inf if expected is None else expected, rel=1e-9
        )


@needs_storm
@pytest.mark.usefixtures("either_prism_form")
@pytest.mark.parametrize("seed", range(25))
def test_storm_agrees_with_the_oracle(seed, tmp_path):
    blueprint = random_design(random.Random(seed), Size(modules=4, secrets=2))
    truth = Oracle(blueprint, "Base").cheapest().cost
    assert storm_cost(task_of(blueprint.text), tmp_path) == pytest.approx(truth, rel=1e-9)


@needs_storm
def test_storm_keeps_awkward_names_apart(tmp_path):
    assert storm_cost(task_of(AWKWARD_NAMES), tmp_path) == AWKWARD_COST


@needs_storm
@pytest.mark.usefixtures("either_prism_form")
@pytest.mark.parametrize(
    ("rules", "cost"),
    [
        ("deny any", math.inf),
        ("deny any  allow leak", math.inf),
        ("deny any  assume tampered A  goal control A", 0),
        ("cost any = 1e30  success leak = 1e-7", 2e30 + 1e37),
    ],
)
def test_storm_takes_extreme_scenarios(rules, cost, tmp_path):
    task = task_of(f"slot S io A in S event evInit {{ A }} scenario Extreme {{ {rules} }}")
    assert storm_cost(task, tmp_path) == pytest.approx(cost, rel=1e-12)


@needs_storm
@pytest.mark.parametrize("seed", range(12))
def test_the_free_steps_come_to_rest_in_the_same_states_with_the_same_choices(seed, tmp_path, monkeypatch):
    import stormpy

    def choices(at_rest):
        (path := tmp_path / "model.prism").write_text(f'{task_to_prism(task)}label "rest" = {at_rest};\n')
        model = stormpy.build_model[float](stormpy.parse_prism_program(str(path)), [])
        return sorted(len(state.actions) for state in model.states if "rest" in state.labels)

    task = task_of(random_design(random.Random(seed), Size(modules=3, secrets=2)).text)
    at_once = choices("true")
    monkeypatch.setattr(prism, "MOST_SECRETS_MOVED_AT_ONCE", 0)
    assert choices("due=0 & origin=0 & vacated=0" if task.mdp.design.secrets else "true") == at_once


def test_prism_grows_no_faster_than_the_actions():
    def bytes_an_action(slots):
        task = task_of(generate("ring", slots, 4).split("scenario Mixed")[0])
        return len(task_to_prism(task)) / len(task.cost)

    assert bytes_an_action(120) < 1.1 * bytes_an_action(30)


def test_prism_has_the_real_probabilities():
    text = task_to_prism(tasks(load_design(VALID / "gateway.fsml"))["Remote"])
    assert "-> 0.05 : (held_Crypto'=true) + 1-0.05 : true;" in text
    assert "[tamper_module_Aes_via_Bus] true : 10.0;" in text


@settings(max_examples=60)
@given(designs(Size(slots=4, modules=5, secrets=2, scenarios=1)))
def test_the_strips_task_keeps_the_cheapest_cost(blueprint):
    try:
        truth = Oracle(blueprint, "Base").cheapest(max_states=1500).cost
    except TooLarge:
        reject()
    assert cheapest_plan(task_to_strips(task_of(blueprint.text))) == pytest.approx(truth, rel=1e-9)


def test_a_large_event_gives_no_control_through_tampering_after_it():
    text = """
    slot A, B, C, D
    module W in A  module X in B  module Y in C  module Z, Later in D
    event evInit { W, X, Y, Z }  event Swap { Later }
    scenario S { cost reconfigure(evInit) = 10  goal control all W, Later }
    """
    assert cheapest_plan(task_to_strips(task_of(text))) == 13
    loads_nothing_afresh = text.replace("cost reconfigure(evInit) = 10", "deny reconfigure(evInit)")
    assert cheapest_plan(task_to_strips(task_of(loads_nothing_afresh))) == math.inf
    needs_the_event_first = """
    slot A, B, C, D
    io Updater in A configures B  module Idle in A  module X in B  module Y in C  module Z in D
    event evInit { Idle, X, Y, Z }  event Update { Updater, X, Y, Z }
    scenario S { deny tamper_bitstream(via storage)  cost reconfigure = 10  goal control X }
    """
    assert cheapest_plan(task_to_strips(task_of(needs_the_event_first))) == 22


@needs_downward
@pytest.mark.parametrize(
    "file", ["gateway.fsml", "configures.fsml", "goal_met_at_start.fsml", "guard_one_of.fsml"]
)
def test_fast_downward_gets_the_known_costs(file, tmp_path):
    for name, task in tasks(load_design(VALID / file)).items():
        expected = EXPECTED[file][name]
        assert downward_answer(task, tmp_path).upper == (math.inf if expected is None else expected)


@needs_downward
def test_fast_downward_keeps_awkward_names_apart(tmp_path):
    assert downward_answer(task_of(AWKWARD_NAMES), tmp_path).upper == AWKWARD_COST


def priced(*rules):
    return task_of(
        f"slot S io A in S event evInit {{ A }} scenario P {{ deny tamper_bitstream {' '.join(rules)} }}"
    )


@needs_downward
@pytest.mark.parametrize(
    ("rules", "truth"),
    [
        (["success leak = 0.3"], 2 + 1 / 0.3),
        (["cost leak = 1e9", "cost extract = 1e-3"], 1e9 + 1.001),
        (["deny any"], math.inf),
    ],
)
def test_fast_downward_is_right_to_within_the_stated_rounding(rules, truth, tmp_path):
    answer = downward_answer(priced(*rules), tmp_path)
    assert answer.upper == pytest.approx(truth, rel=0, abs=answer.steps * answer.rounding * (1 + 1e-6))


@pytest.mark.parametrize(
    ("rule", "scale", "exact"),
    [
        ("cost any = 1000", "1", True),
        ("cost leak = 0.25", "100", True),
        ("success leak = 1/3", "1", True),
        ("cost any = 1e-30", "1e30", True),
        ("cost any = 3e50", "1e-43", True),
        ("success leak = 0.3", "10000000", False),
    ],
)
def test_the_header_states_the_scale_and_rounding(rule, scale, exact):
    for text in task_to_pddl(priced(rule))[:2]:
        assert f"; scale: {scale}\n" in text
        assert re.search(r"; rounding: none\n" if exact else r"; rounding: at most \d", text)


@pytest.mark.parametrize("export", [task_to_prism, task_to_pddl])
def test_an_export_past_the_limit_is_refused(export, monkeypatch):
    monkeypatch.setattr(identifiers, "MOST_TERMS", 5)
    with pytest.raises(InputError, match="more than 5 terms"):
        export(task_of(AWKWARD_NAMES))
