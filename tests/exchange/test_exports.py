"""Real Storm and Fast Downward on our exports, against the oracle and the known costs."""

import importlib.util
import math
import random
import re
import threading

import pygraphviz
import pytest

from benchmarks.exports import downward_answer, storm_cost
from benchmarks.generate import generate
from benchmarks.tools import TOOLS, Budget, measure
from fpgasec.errors import InputError
from fpgasec.exchange import identifiers, prism
from fpgasec.exchange.dot import design_to_dot
from fpgasec.exchange.pddl import task_to_pddl
from fpgasec.exchange.prism import task_to_prism
from fpgasec.model.load import load_design
from tests.exchange.tasks import known_task, task_of, tasks
from tests.families import data_design
from tests.known import DESIGNS, known_costs
from tests.oracle import Oracle
from tests.random_designs import Size, random_design

VALID = DESIGNS / "valid"
# The larger ones take Storm some seconds each, and are left to benchmarks/exports.py.
SMALL_WITH_DATA = [
    *(case for case in known_costs("data") if case[0].stem not in ("card", "placement")),
    *(case for case in known_costs("random") if case[0].stem in ("0", "10", "11", "23", "29")),
]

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


def each_known(cases):
    ids = [f"{path.parent.name}/{path.stem}/{scenario}" for path, scenario, _ in cases]
    return pytest.mark.parametrize(("path", "scenario", "cost"), cases, ids=ids)


@needs_storm
@each_known(known_costs("valid") + SMALL_WITH_DATA)
def test_storm_gets_the_known_costs(path, scenario, cost, tmp_path):
    assert storm_cost(known_task(path, scenario), tmp_path) == pytest.approx(cost, rel=1e-9)


@needs_storm
@pytest.mark.usefixtures("either_prism_form")
@pytest.mark.parametrize("family", [random_design, data_design])
@pytest.mark.parametrize("seed", range(10))
def test_storm_agrees_with_the_oracle(family, seed, tmp_path):
    blueprint = family(random.Random(seed), Size(modules=4 if family is random_design else 3, secrets=2))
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

    task = task_of(
        (random_design, data_design)[seed % 2](random.Random(seed), Size(modules=3, secrets=2)).text
    )
    at_once = choices("true")
    monkeypatch.setattr(prism, "MOST_SECRETS_MOVED_AT_ONCE", 0)
    assert choices("due=0 & origin=0 & vacated=0" if task.mdp.design.secrets else "true") == at_once


def test_prism_grows_no_faster_than_the_actions():
    def bytes_an_action(slots):
        task = task_of(generate("ring", slots, 4).split("scenario Mixed")[0])
        return len(task_to_prism(task)) / len(task.cost)

    assert bytes_an_action(120) < 1.1 * bytes_an_action(30)


@pytest.mark.parametrize("scenario", ["cut S -> T  goal control B", "goal control B"])
def test_prism_has_no_command_that_is_plainly_never_enabled(scenario):
    design = "slot S, T  io A in S stateless  module B in T stateless  network N { S -> T }"
    text = task_to_prism(task_of(f"{design}  event evInit {{ A, B }}  scenario X {{ {scenario} }}"))
    assert "transfer" not in text
    assert ("[tamper_module_B_via_N]" in text) == ("cut" not in scenario)


def test_prism_has_the_real_probabilities():
    text = task_to_prism(tasks(load_design(VALID / "gateway.fsml"))["Remote"])
    assert "-> 0.05 : (held_Crypto'=true) + 1-0.05 : true;" in text
    assert "[tamper_module_Aes_via_Bus] true : 10.0;" in text


@needs_downward
@each_known(known_costs("valid", "random")[::40] + known_costs("data")[::4])
def test_fast_downward_gets_the_known_costs(path, scenario, cost, tmp_path):
    assert downward_answer(known_task(path, scenario), tmp_path).upper == pytest.approx(cost, rel=1e-6)


@pytest.mark.parametrize("peer", ["downward", "symk", "storm"])
@pytest.mark.parametrize(
    ("rules", "cost"), [("", 3), ("deny leak", math.inf), ("assume tampered A goal control A", 0)]
)
def test_each_peer_reads_its_own_input(peer, rules, cost):
    if not importlib.util.find_spec(TOOLS[peer].package):
        pytest.skip(f"needs {TOOLS[peer].title}")
    result = measure(peer, priced(rules), Budget(30, 2000), threading.Event())
    assert result.is_proved
    assert result.answer.upper == pytest.approx(cost)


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


def test_dot_shows_relays_shared_secrets_residues_and_capabilities():
    graph = pygraphviz.AGraph(string=design_to_dot(load_design(DESIGNS / "data" / "card.fsml")))
    labels = {node: node.attr["label"] for node in graph.nodes()}
    assert "Host (io, relays, holds Frames)" in labels["HostSlot"]
    assert "Aes@R1 (secret, holds Frames)" in labels["R1"]
    assert "DeviceKey" in labels["all capabilities"]
    residues = [edge for edge in graph.edges() if "residue Ddr" in edge.attr["label"]]
    assert sorted(map(sorted, residues)) == [[f"R{a}", f"R{b}"] for a in range(3) for b in range(a, 3)]
