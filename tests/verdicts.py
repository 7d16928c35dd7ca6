"""All that `solve` and `harden` claim of a design, set against brute force."""

import contextlib
import itertools
import math
from dataclasses import replace
from decimal import Decimal

import fpgasec
from fpgasec.model.load import design_from_text
from fpgasec.model.scenario import is_below
from tests.blueprint import Goal, Mitigation, Rule, Selector
from tests.oracle import Oracle, TooLarge, World
from tests.studies.cases import same


def true_cost(oracle, most_states=1000):
    return oracle.cheapest(most_states, only_goal_secrets=True).cost


def requiring(blueprint, minimums):
    """A `require` needs a stated goal."""
    scenarios = (
        replace(each, minimum=minimum, goal=Oracle(blueprint, each.name).goal)
        for each, minimum in zip(blueprint.scenarios, minimums, strict=True)
    )
    return design_from_text(replace(blueprint, scenarios=tuple(scenarios)).text)


def check_solve(blueprint, rng):
    oracles = [Oracle(blueprint, each.name) for each in blueprint.scenarios]
    truths = [true_cost(oracle) for oracle in oracles]
    factors = (1, 1, 0.7, 1.5, 1 - 1e-7, 1 + 1e-7)
    minimums = [rng.choice((math.inf, *(truth * factor for factor in factors))) for truth in truths]
    verdict_only = rng.random() < 0.5
    report = fpgasec.solve(requiring(blueprint, minimums), jobs=1, verdict_only=verdict_only)
    for result, oracle, truth, minimum in zip(report.scenarios, oracles, truths, minimums, strict=True):
        assert result.requirement == ("violated" if is_below(truth, minimum) else "met")
        assert result.proved or verdict_only
        _check_bounds(result, [step.action for step in result.actions], oracle, truth)
        for cell in rng.sample(result.secrets, min(1, len(result.secrets))):
            oracle.goal, oracle.targets = Goal("leak", None, (cell.secret,)), {cell.secret}
            with contextlib.suppress(TooLarge):
                _check_bounds(cell, cell.actions, oracle, true_cost(oracle, 300))
    assert report.exit_status == any(map(is_below, truths, minimums))


def _check_bounds(result, actions, oracle, truth):
    assert not is_below(truth, result.floor)
    assert not result.proved or same(result.ceiling, truth, 1e-9)
    assert result.cost is None or same(oracle.replay(actions), result.cost, 1e-9)


class Subsets:
    """A blueprint with so many mitigations. `table` has the price and true costs of each subset."""

    def __init__(self, blueprint, rng, mitigations):
        self.rng, self.actions = rng, list(World(blueprint).actions.values())
        prices = rng.choice(((0, 1, 2, 3, 5), (1, 1, 1), (0.1, 0.2, 0.3), (1e-3, 2e-3, 7, 1e9)))
        offers = [*blueprint.mitigations]
        while len(offers) < mitigations:
            rules = tuple(self._hindrance() for _ in range(rng.randint(1, 2)))
            offers.append(Mitigation(f"More{len(offers)}", rng.choice(prices), rules))
        self.blueprint = blueprint = replace(blueprint, mitigations=tuple(offers))
        self.table = {}
        for size in range(len(offers) + 1):
            for subset in itertools.combinations(offers, size):
                names = tuple(each.name for each in subset)
                costs = [true_cost(Oracle(blueprint, each.name, names), 3000) for each in blueprint.scenarios]
                self.table[names] = float(sum(Decimal(str(each.price)) for each in subset)), costs

    def _hindrance(self):
        rng, action = self.rng, self.rng.choice(self.actions)
        if rng.random() < 0.15:
            return Rule("deny", Selector(action.kind, (action.subject,)))
        selector = rng.choice((Selector(action.kind), Selector("any", (action.subject,)), Selector("any")))
        verb, operator, values = rng.choice(
            (("cost", "+=", (1, 2.5, 40)), ("cost", "*=", (1.5, 3, 1e6)), ("success", "*=", (0.5, 0.9, 0.01)))
        )
        return Rule(verb, selector, operator, rng.choice(values))

    def check_cheapest(self, factor):
        """Require so many times what some subset achieves."""
        _, target = self.rng.choice(list(self.table.values()))
        minimums = [cost * factor if cost else 0.0 for cost in target]
        result = fpgasec.harden(requiring(self.blueprint, minimums), jobs=1)
        working = {
            names: price
            for names, (price, costs) in self.table.items()
            if not any(map(is_below, costs, minimums))
        }
        assert (result.status, result.exit_status) == (("optimal", 0) if working else ("none", 1))
        if not working:
            assert result.mitigations is result.price is None
            return
        assert result.price == working[result.mitigations] == min(working.values())
        assert all(map(same, (each.ceiling for each in result.scenarios), self.table[result.mitigations][1]))
        assert not any(set(names) < set(result.mitigations) for names in working)

    def check_front(self):
        points = [(price, min(costs)) for price, costs in self.table.values()]
        budget, _ = self.rng.choice(points)
        result = fpgasec.harden(design_from_text(self.blueprint.text), budget=budget, jobs=1)

        def best(money):
            return max(cost for price, cost in points if price <= money)

        assert (result.status, result.front_complete) == ("optimal", True)
        assert same(min(self.table[result.mitigations][1]), best(budget))
        assert result.price <= budget
        for price, _ in points:
            bought = max(each.ceiling for each in result.front if each.price <= price)
            assert same(bought, best(price))
        for point in result.front:
            assert same(min(self.table[point.mitigations][1]), point.ceiling)
            # Without the tolerance: a cheaper set may be equal both to this point and to the one before.
            assert all(cost < point.ceiling * (1 - 1e-13) for price, cost in points if price < point.price)
        truths = [min(self.table[point.mitigations][1]) for point in result.front]
        assert all(map(is_below, truths, truths[1:]))
