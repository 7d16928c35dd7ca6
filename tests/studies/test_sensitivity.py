import json

import pytest

import fpgasec as api
from fpgasec.model.load import design_from_text
from fpgasec.search.outcome import Outcome
from fpgasec.studies import queries
from tests.studies.cases import SYSTEMS, TWO_WAYS, any_blueprint
from tests.studies.resolving import check_sensitivity


def by_rule(text):
    (scenario,) = api.sensitivity(design_from_text(text), jobs=1).scenarios
    return {each.rule.text: each for each in scenario.rules}


def figures(rule):
    return rule.left_derivative, rule.right_derivative, rule.range_low, rule.range_high, rule.break_even


def test_figures_worked_out_by_hand():
    rules = by_rule(TWO_WAYS)
    assert figures(rules["cost tamper_module = 10"]) == pytest.approx((3, 3, 0, 47 / 3, 37 / 3))
    assert figures(rules["success tamper_module(Key) = 1/2"]) == pytest.approx(
        (-40, -40, 10 / 37, 1, 10 / 27)
    )
    assert figures(rules["cost eavesdrop = 50"]) == pytest.approx((0, 0, 33, None, None))


def test_the_two_derivatives_differ_where_attacks_tie():
    rules = by_rule(TWO_WAYS.replace("= 50", "= 33"))
    assert figures(rules["cost tamper_module = 10"])[:2] == (3, 0)
    assert figures(rules["cost eavesdrop = 33"])[:2] == (1, 0)
    assert figures(rules["success tamper_module(Key) = 1/2"])[:2] == (0, -40)


def test_a_success_of_0_that_alone_keeps_the_goal_unreachable():
    text = TWO_WAYS.replace("1/2", "0").replace("cost eavesdrop = 50", "deny eavesdrop")
    rule = by_rule(text)["success tamper_module(Key) = 0"]
    assert figures(rule) == pytest.approx((None, None, 0, 0, 10 / 27))
    rule = by_rule(text.replace("cost >= 40", "unreachable"))["success tamper_module(Key) = 0"]
    assert (rule.break_even, rule.break_even_proved) == (0, True)


@pytest.mark.parametrize("seed", range(10))
def test_figures_agree_with_solving_again(seed):
    check_sensitivity(*any_blueprint(seed))


def test_nothing_is_called_proved_without_a_proof(monkeypatch, fpgasec, tmp_path):
    real = queries.find_cheapest
    monkeypatch.setattr(queries, "find_cheapest", lambda *a, **k: Outcome(real(*a, **k).attack, 1.0))
    model = tmp_path / "model.fsml"
    model.write_text(TWO_WAYS.replace(">= 40", ">= 20"))
    done = fpgasec("sensitivity", model, "--json", "--jobs", 1)
    rules = json.loads(done.out)["scenarios"][0]["rules"]
    assert (done.status, len(rules)) == (3, 3)
    assert not any(
        rule["range_proved"] or rule["break_even_proved"] or rule["derivatives_proved"] for rule in rules
    )
    assert "proved" not in fpgasec("sensitivity", model, "--jobs", 1).out


def test_of_many_rules_those_that_move_nothing_get_no_bar(fpgasec, tmp_path):
    idle = "".join(f"cost tamper_bitstream += {amount}\n" for amount in range(1, 31))
    (tmp_path / "model.fsml").write_text(TWO_WAYS.replace("  goal", idle + "  goal"))
    shown = fpgasec("sensitivity", tmp_path / "model.fsml").out
    assert "13 more rules; --json has them all." in shown
    assert (shown.count("+= 1 "), shown.count("cost eavesdrop = 50 ")) == (1, 2)


def test_rules_that_the_attack_does_not_use_are_proved_together():
    blocks = range(30)
    text = f"""
        slot Shell, {", ".join(f"S{n}" for n in blocks)} tags all_slots
        io Port in Shell stateless  {" ".join(f"module M{n} in S{n} tags blocks" for n in blocks)}
        network Bus {{ mesh all_slots }}  event evInit {{ Port, blocks }}
        scenario S {{
          deny tamper_bitstream  {" ".join(f"cost tamper_module(M{n}) = {10 + n}" for n in blocks)}
          goal leak M7  require cost >= 20
        }}"""
    result = api.sensitivity(design_from_text(text), jobs=1)
    used, *others = result.scenarios[0].rules
    assert (figures(used), result.searches) == ((1, 1, 0, None, 16), 6)
    assert {(figures(each), each.range_proved) for each in others} == {((0, 0, 0, None, None), True)}


def test_a_rule_that_some_attack_avoids_is_not_lowered_together_with_others():
    """With A free as well, the attack that pays for B twice would never undercut the present one."""
    rules = by_rule("""
        slot S  io M in S  event evInit { M }
        capability A  capability B  capability B2  capability X
        capability Present  capability Twice  capability Flat
        need acquired all A, B for acquire(Present)  need acquired all B, B2, X for acquire(Twice)
        scenario Base {
          cost acquire(A) = 10  cost acquire(B, B2) = 10  cost acquire(X) = 5  cost acquire(Flat) = 22
          goal acquire any Present, Twice, Flat
        }""")
    assert figures(rules["cost acquire(B, B2) = 10"])[2:4] == (5, 11)


@pytest.mark.parametrize("name", ["cloud", "sat", "sdr"])
def test_the_three_systems_are_proved(fpgasec, name):
    done = fpgasec("sensitivity", SYSTEMS / f"{name}.fsml", "--jobs", 1)
    assert (done.status, "bounded" in done.out, "?" in done.out) == (1, False, False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cost", ["1e-300", "1e-13", "1e90"])
@pytest.mark.parametrize("success", ["0", "1e-9", "1"])
def test_extreme_numbers_give_proved_figures(fpgasec, tmp_path, cost, success):
    model = tmp_path / "model.fsml"
    model.write_text(TWO_WAYS.replace("= 10", f"= {cost}").replace("1/2", success), encoding="utf-8")
    done = fpgasec("sensitivity", model, "--jobs", 1)
    assert (done.status in (0, 1), "bounded" in done.out, done.err) == (True, False, "")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            ">= 40",
            ">= 30",
            "tamper_module = 10. Remote fails its requirement if this is below 9, which is 10%",
        ),
        (
            "= 10",
            "~ uniform(5, 15)",
            "uniform(5, 15) were 12.3 or more, which is 23.3% more than its median.",
        ),
        (">= 40", ">= 2", "fails its requirement if this is below 2, which is 96% less"),
        ("cost >= 40", "unreachable", "Remote stays violated, however wrong any one guess is."),
        ("require cost >= 40", "", "The cheapest attack in Remote is 18 at 5, and 50 at 20."),
    ],
)
def test_the_summary_says_which_guess_matters_most(fpgasec, tmp_path, old, new, words):
    (tmp_path / "model.fsml").write_text(TWO_WAYS.replace(old, new), encoding="utf-8")
    assert words in " ".join(fpgasec("sensitivity", tmp_path / "model.fsml").out.split())
