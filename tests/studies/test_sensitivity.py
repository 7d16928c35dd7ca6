import json
import math

import pytest

import fpgasec as api
from fpgasec.model.load import ModelError, design_from_text
from fpgasec.model.price_checks import check_prices
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import is_below
from fpgasec.search.outcome import Outcome
from fpgasec.studies import asking
from tests.oracle import Oracle
from tests.studies.cases import TWO_WAYS, repriced, same, solved_again, tiny_blueprint, with_requirements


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


class Probe:
    """Solves a scenario again with another number in one rule."""

    def __init__(self, design, scenario, result, found):
        self.design, self.scenario = design, scenario
        self.rules = rules_in_force(design, scenario)
        (self.rule,) = (each for each in self.rules if each.span.line == found.rule.line)
        names = [action.name for action in design.actions]
        self.steps = [names.index(step.action) for step in result.actions]

    def allows(self, value):
        rule = self.rule
        helps_the_attacker = value > 1 if rule.verb == "success" else value < (rule.operator == "*=")
        if rule not in self.scenario.rules and helps_the_attacker:
            return False
        try:
            check_prices(
                self.design,
                self.scenario,
                self.rules,
                {each: each.value for each in self.rules} | {rule: value},
            )
        except ModelError:
            return False
        return True

    def cheapest(self, value):
        return solved_again(self.design, self.scenario, {self.rule: value})

    def own(self, value):
        return math.fsum(
            map(repriced(self.design, self.scenario, {self.rule: value}).expected_cost, self.steps)
        )


def check_range(probe, found):
    low, high = found.range_low, found.range_high
    for inside in ((low + found.value) / 2, found.value * 1e4 if high is None else (high + found.value) / 2):
        if probe.allows(inside):
            assert same(probe.own(inside), probe.cheapest(inside))
    for end, beyond in ((low, low - abs(low) / 50), (high, high and high + abs(high) / 50)):
        if end and probe.allows(end) and probe.allows(beyond):
            assert same(probe.own(end), probe.cheapest(end))
            assert probe.cheapest(beyond) <= probe.own(beyond)
            if is_below(probe.own(end), probe.own(beyond) * (1 - 1e-4)):
                assert probe.cheapest(beyond) < probe.own(beyond)


def check_derivatives(probe, found, cost):
    for sign, derivative in ((-1, found.left_derivative), (1, found.right_derivative)):
        step = sign * found.value * 1e-5
        if not step or not probe.allows(found.value + step):
            continue
        is_straight = found.range_low <= found.value + step <= (found.range_high or math.inf)
        if is_straight:
            change = probe.cheapest(found.value + step) - cost
            assert change == pytest.approx(derivative * step, rel=1e-3, abs=3e-9 * cost)


def check_break_even(probe, found, minimum):
    if found.break_even is None:
        tried = [value for factor in (1e-4, 1, 1.5, 1e4) if probe.allows(value := found.value * factor)]
        assert len({is_below(probe.cheapest(value), minimum) for value in tried}) == 1
    elif found.break_even and probe.allows(found.break_even):
        assert same(probe.cheapest(found.break_even), minimum, 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_figures_agree_with_solving_again(seed):
    blueprint, rng = tiny_blueprint(seed)
    costs = [Oracle(blueprint, each.name).cheapest().cost for each in blueprint.scenarios]
    minimums = [min(cost, 1e12) * rng.choice((0.7, 1.2)) for cost in costs]
    design = with_requirements(blueprint, minimums)
    results = api.sensitivity(design, jobs=1).scenarios
    for scenario, result, cost, minimum in zip(design.scenarios, results, costs, minimums, strict=True):
        assert same(result.ceiling, cost)
        for found in result.rules:
            probe = Probe(design, scenario, result, found)
            assert found.derivatives_proved and found.range_proved and found.break_even_proved
            for end in (found.low, found.high):
                assert end.proved and same(end.ceiling, probe.cheapest(end.value))
            check_break_even(probe, found, minimum)
            if cost < math.inf:
                check_range(probe, found)
                check_derivatives(probe, found, cost)


def test_nothing_is_called_proved_without_a_proof(monkeypatch, fpgasec, tmp_path):
    real = asking.find_cheapest
    monkeypatch.setattr(asking, "find_cheapest", lambda *a, **k: Outcome(real(*a, **k).attack, 1.0))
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
    assert "No swing was found for 13 more rules" in shown
    assert (shown.count("+= 30 "), shown.count("cost eavesdrop = 50 ")) == (1, 2)
