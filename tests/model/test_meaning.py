import math
import os
import re
from pathlib import Path

import pytest
from scipy import stats

from fpgasec import solve
from fpgasec.model.distributions import median, quantile, value_range
from fpgasec.model.fragments import parse_number, parse_rule
from fpgasec.model.load import ModelError, check_file, design_from_sources, design_from_text, load_design
from fpgasec.model.price_checks import check_prices
from fpgasec.model.scenario import Distribution, Learning
from fpgasec.syntax import limits
from fpgasec.syntax.keywords import RESERVED_WORDS

ROOT = Path(__file__).parents[2]
VALID = sorted([*ROOT.glob("tests/designs/valid/*.fsml"), *ROOT.glob("models/*.fsml")])

HARDWARE = """slot Edge, Core
io Eth in Edge stateless configures Core
module Key in Core tags keys
network Bus { Edge <-> Core, Edge -> Core }
sidechannel Radio { Core -> outside }
event evInit { Eth, Key }
"""


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.stem)
def test_sound_models_draw_no_complaint(path):
    model = check_file(path)
    design, diagnostics = model.design, model.diagnostics
    assert design is not None
    assert [found.code for found in diagnostics] == ["overwritten-rule"] * (path.stem == "rule_order")


def test_the_catalogue_and_each_printed_action_selects_itself():
    design = design_from_text(HARDWARE)
    assert [action.name for action in design.actions] == [
        "reconfigure(evInit)",
        "tamper_bitstream(Eth via storage)",
        "tamper_bitstream(Key via storage)",
        "tamper_bitstream(Key via Eth)",
        "tamper_module(Eth via outside)",
        "tamper_module(Eth via Bus)",
        "tamper_module(Key via Bus)",
        "extract(Key)",
        "eavesdrop(Key -> outside via Radio)",
        "transfer(Edge -> Core via Bus)",
        "transfer(Core -> Edge via Bus)",
        "leak(Eth)",
    ]
    for index, action in enumerate(design.actions):
        assert parse_rule(design, f"deny {action.name}").actions == (index,)
    assert parse_rule(design, "deny any(Core)").actions == (2, 3, 6, 7, 8, 10)
    assert parse_rule(design, "deny any(keys via Bus, Eth,)").actions == (3, 6)


def test_a_design_without_scenarios_has_the_default_one():
    design = design_from_text(HARDWARE, "my board.fsml")
    (scenario,) = design.scenarios
    assert (design.name, scenario.name, scenario.reward) == ("my board", "Default", 200)
    assert (scenario.goal.verb, scenario.goal.targets, scenario.learning) == ("leak", (0,), Learning())


def test_a_child_takes_what_it_does_not_replace():
    child, parent = design_from_text(
        HARDWARE
        + """scenario Child extends Parent { apply M  reward = 7
          learning { max_steps = auto  epsilon = 1/2 } }
        scenario Parent "Not \\"inherited\\"" {
          cost /* all */ extract
            = 2 because "Masked"
          apply M  goal control keys  require unreachable  learning { max_steps = 1e3  gamma = 70% }
        }
        learning { seed = 9_007_199_254_740_993 }
        mitigation M price 0 { deny leak }"""
    ).scenarios
    assert (parent.title, child.title) == ('Not "inherited"', None)
    assert [(rule.text, rule.because) for rule in child.rules] == [("cost extract = 2", "Masked")]
    assert (child.goal, child.applied, child.reward) == (parent.goal, parent.applied, 7)
    assert child.requirement.minimum_cost == math.inf
    assert parent.learning.max_steps == 1000
    assert child.learning == Learning(epsilon=(0.5,), gamma=0.7, seed=2**53 + 1)


def test_keywords_that_are_not_reserved_can_be_names():
    design = design_from_text(
        """slot mesh, in, goalx  io tags in mesh tags configures configures in  module leak in in
        module by in goalx  network price { mesh -> in  mesh in, goalx }  event evInit { tags leak by }
        event only only by configures { by }  scenario extends { goal leak leak }
        scenario control extends extends { deny leak(tags) because "because" }"""
    )
    assert design.networks[0].links == ((0, 1), (1, 2), (2, 1))
    assert (design.modules[0].tags, design.modules[0].configures) == (("configures",), (1,))
    assert design.events[1].only_by == (0,)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("12", 12),
        (".5", 0.5),
        ("-1e-3", -0.001),
        ("200_000", 2e5),
        ("1/1000", 0.001),
        ("7%", 0.07),
        ("1.1250", 1.125),
        ("0e999999999", 0),
    ],
)
def test_numbers(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    "text", ["", "1 2", "x", "1,5", "1.125", "1/0", "1e308/1e-308", "nan", "5.", "+5", "٥"]
)
def test_what_is_no_number(text):
    with pytest.raises(ModelError, match="--vary:1:"):
        parse_number(text, "--vary")


def test_more_prices_out_of_range_than_are_reported_still_give_a_model_error():
    design = design_from_text(HARDWARE + "scenario S {" + "cost extract = 5  cost extract += 1 " * 201 + "}")
    (scenario,) = design.scenarios
    with pytest.raises(ModelError, match="more than 200 errors"):
        check_prices(design, scenario, scenario.rules, dict.fromkeys(scenario.rules[1::2], -5))


def test_a_rule_from_outside_is_checked_against_the_scenario():
    design = design_from_text(HARDWARE + "scenario S { cost extract = 5 }")
    (scenario,) = design.scenarios
    rule = parse_rule(design, "cost extract(keys) += -4")
    check_prices(design, scenario, [*scenario.rules, rule])
    with pytest.raises(ModelError, match=r"extract\(Key\)` becomes 0"):
        check_prices(design, scenario, [*scenario.rules, rule], {rule: -5})
    with pytest.raises(ModelError, match="expected"):
        parse_rule(design, "cost extract = 1 deny leak")


def test_rounding_does_not_decide_whether_a_price_is_in_range():
    design_from_text(HARDWARE + "scenario S { success leak = 10%  success leak *= 3  success leak *= 10/3 }")
    with pytest.raises(ModelError, match="above 0"):
        design_from_text(HARDWARE + "scenario S { cost leak = 0.1  cost leak += 0.2  cost leak += -0.3 }")


@pytest.mark.parametrize(
    ("distribution", "reference"),
    [
        (Distribution("uniform", (2, 9)), stats.uniform(2, 7)),
        (Distribution("loguniform", (2, 900)), stats.loguniform(2, 900)),
        (Distribution("triangular", (2, 4, 10)), stats.triang(0.25, 2, 8)),
        (Distribution("beta", (2, 5)), stats.beta(2, 5)),
        (Distribution("lognormal", (7, 2)), stats.lognorm(2, scale=7)),
    ],
)
def test_distributions(distribution, reference):
    assert value_range(distribution) == pytest.approx(reference.support())
    assert median(distribution) == pytest.approx(reference.median())
    for share in (0.01, 0.2, 0.9):
        assert quantile(distribution, share) == pytest.approx(reference.ppf(share))
    assert 0 < quantile(distribution, 0) < quantile(distribution, 1) < math.inf


def test_imports_in_a_circle_count_once_and_load_again_from_their_texts(tmp_path):
    (tmp_path / "top").mkdir()
    (tmp_path / "top/main.fsml").write_text('scenario A { } import "../lib.fsml" scenario C { }')
    (tmp_path / "lib.fsml").write_text(f'design Lib import "top/main.fsml" {HARDWARE} scenario B {{ }}')
    design = load_design(tmp_path / "top/main.fsml")
    again = design_from_sources({source.name: source.text for source in design.sources})
    for loaded in (design, again):
        assert [source.name for source in loaded.sources] == ["main.fsml", "../lib.fsml"]
        assert (loaded.name, [scenario.name for scenario in loaded.scenarios]) == ("main", ["A", "B", "C"])


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_an_import_does_not_follow_a_link_to_another_kind_of_file(tmp_path):
    (tmp_path / "notes.txt").write_text("private words")
    (tmp_path / "link.fsml").symlink_to("notes.txt")
    (tmp_path / "top.fsml").write_text('import "link.fsml"')
    (error,) = check_file(tmp_path / "top.fsml").diagnostics
    assert "is a link" in error.message


def test_the_reference_agrees_with_the_code():
    page = (ROOT / "docs/language.md").read_text(encoding="utf-8")
    design = design_from_text(re.search(r"```fsml\n(.*?)```", page, re.DOTALL)[1])
    assert solve(design).scenarios[0].cost == 103
    assert set(re.findall(r"`(\w+)`", "".join(re.findall(r"^> .*", page, re.MULTILINE)))) == RESERVED_WORDS
    stated = {int(figure.replace(",", "")) for figure in re.findall(r"\| ([\d,]+) \|\n", page)}
    assert stated | {1e100, 2**63 - 1} == {value for name, value in vars(limits).items() if name.isupper()}
