"""All that `sensitivity`, `sweep` and the ranking of closures claim, set against solving each case again."""

import math
from dataclasses import replace

import fpgasec
from fpgasec.model.load import ModelError, design_from_text
from fpgasec.model.price_checks import check_prices
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import is_below
from tests.blueprint import Draw, Rule, Selector
from tests.oracle import World
from tests.studies.cases import repriced, same, solved_again, with_requirements


def check_sensitivity(blueprint, rng):
    design = design_from_text(blueprint.text)
    costs = [solved_again(design, each, {}) for each in design.scenarios]
    minimums = [rng.choice((min(cost, 1e12) * 0.7, min(cost, 1e12) * 1.2, math.inf)) for cost in costs]
    design = with_requirements(blueprint, minimums)
    results = fpgasec.sensitivity(design, jobs=1).scenarios
    for scenario, result, cost, minimum in zip(design.scenarios, results, costs, minimums, strict=True):
        assert same(result.ceiling, cost)
        for found in result.rules:
            probe = Probe(design, scenario, result, found)
            assert found.derivatives_proved and found.range_proved and found.break_even_proved
            for end in (found.low, found.high):
                assert end.proved and same(end.ceiling, probe.cheapest(end.value))
            _check_break_even(probe, found, minimum)
            if cost < math.inf:
                _check_range(probe, found)
                _check_derivatives(probe, found, cost)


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


def _check_range(probe, found):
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


def _check_derivatives(probe, found, cost):
    for sign, derivative in ((-1, found.left_derivative), (1, found.right_derivative)):
        step = sign * found.value * 1e-5
        if not step or not probe.allows(found.value + step):
            continue
        is_straight = found.range_low <= found.value + step <= (found.range_high or math.inf)
        if is_straight:
            change = probe.cheapest(found.value + step) - cost
            assert math.isclose(change, derivative * step, rel_tol=1e-3, abs_tol=3e-9 * cost)


def _check_break_even(probe, found, minimum):
    if found.break_even is None:
        tried = [value for factor in (1e-4, 1, 1.5, 1e4) if probe.allows(value := found.value * factor)]
        assert len({is_below(probe.cheapest(value), minimum) for value in tried}) == 1
    elif found.break_even and probe.allows(found.break_even):
        assert same(probe.cheapest(found.break_even), minimum, 1e-6)


def check_sweep(blueprint, rng):
    kinds = sorted({action.kind for action in World(blueprint).actions.values()})
    draws = [
        ("cost", Draw("loguniform", (0.1, 100))),
        ("success", Draw("uniform", (0.05, 1))),
        ("cost", Draw("uniform", (1, 9))),
    ]
    more = [Rule(verb, Selector(rng.choice(kinds)), "~", draw) for verb, draw in draws]
    more.append(Rule("cost", Selector(rng.choice(kinds)), "+=", 2))
    scenarios = tuple(replace(each, rules=(*each.rules, *more)) for each in blueprint.scenarios)
    design = design_from_text(replace(blueprint, scenarios=scenarios).text)
    result = fpgasec.sweep(design, samples=200, seed=rng.randrange(100), jobs=1)
    values = {each.place: each.values for each in result.inputs}
    for scenario, swept in zip(design.scenarios, result.scenarios, strict=True):
        assert swept.proved
        for index in range(0, 200, 19):
            drawn = {r: values[f"design.fsml:{r.span.line}"][index] for r in scenario.rules if r.distribution}
            assert same(swept.draws[index].ceiling, solved_again(design, scenario, drawn))


def check_ranking(blueprint, _):
    """Each block can be pasted and does what is said, and no link whose cut would help is left out."""
    scenarios = tuple(replace(each, applied=()) for each in blueprint.scenarios)
    text = replace(blueprint, scenarios=scenarios, mitigations=()).text
    design = design_from_text(text)
    result = fpgasec.harden(design, jobs=1)

    def costs_with(block):
        applied = "".join(
            f"scenario With{each.name} extends {each.name} {{ apply {block.split()[1]} }}\n"
            for each in scenarios
        )
        pasted = design_from_text(f"{text}{block}\n{applied}")
        return [solved_again(pasted, each, {}) for each in pasted.scenarios[len(scenarios) :]]

    for closure in result.ranking:
        assert all(map(same, (cost.ceiling for cost in closure.costs.values()), costs_with(closure.block)))
    weakest = [min(cost.ceiling for cost in closure.costs.values()) for closure in result.ranking]
    assert not any(map(is_below, weakest, weakest[1:]))
    ranked = {closure.selector for closure in result.ranking}
    for network in design.networks:
        for a, b in network.links:
            link = f"{design.slots[a].name} -> {design.slots[b].name} via {network.name}"
            if link not in ranked:
                unchanged = costs_with(f"mitigation Cut price 1 {{ cut {link} }}")
                assert all(map(same, (each.ceiling for each in result.before), unchanged))
