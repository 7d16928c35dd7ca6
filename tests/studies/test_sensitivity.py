import json

import pytest

import fpgasec as api
from fpgasec.model.load import design_from_text
from fpgasec.search.outcome import Outcome
from fpgasec.studies import queries
from tests.studies.cases import TWO_WAYS, any_blueprint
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


@pytest.mark.parametrize("seed", range(15))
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
