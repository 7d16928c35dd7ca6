"""All that `harden` claims, set against brute force under every subset of the mitigations."""

import itertools
import math
from dataclasses import replace
from decimal import Decimal

import fpgasec
from fpgasec.model.load import design_from_text
from fpgasec.model.scenario import is_below
from tests.families import with_mitigations
from tests.oracle import Oracle
from tests.studies.cases import same


def check_harden(blueprint, rng, mitigations=4):
    """Raises `TooLarge` where brute force cannot finish."""
    subsets = Subsets(with_mitigations(rng, blueprint, mitigations), rng)
    subsets.check_cheapest(subsets.minimums(rng.choice((1, 1, 1.3, math.inf))))
    subsets.check_budget(subsets.minimums(rng.choice((1, 1, 1.3))))


class Subsets:
    """`table` has the price and each scenario's true cost, by the names of the mitigations."""

    def __init__(self, blueprint, rng):
        prices = rng.choice(((0, 1, 2, 3, 5), (1, 1, 1), (0.1, 0.2, 0.3), (1e-3, 2e-3, 7, 1e9)))
        offers = tuple(replace(each, price=rng.choice(prices)) for each in blueprint.mitigations)
        self.blueprint, self.rng, self.table = replace(blueprint, mitigations=offers), rng, {}
        for size in range(len(offers) + 1):
            for subset in itertools.combinations(offers, size):
                names = tuple(each.name for each in subset)
                oracles = (Oracle(self.blueprint, each.name, names) for each in blueprint.scenarios)
                costs = [oracle.cheapest(20_000, only_goal_secrets=True).cost for oracle in oracles]
                self.table[names] = float(sum(Decimal(str(each.price)) for each in subset)), costs

    def minimums(self, factor):
        """For each scenario, so many times what some subset achieves in it."""
        rows = [costs for _, costs in self.table.values()]
        targets = (self.rng.choice(column) for column in zip(*rows, strict=True))
        return [cost * factor if cost else 0.0 for cost in targets]

    def harden(self, minimums, budget=None):
        scenarios = (
            replace(each, minimum=minimum, goal=Oracle(self.blueprint, each.name).goal)
            for each, minimum in zip(self.blueprint.scenarios, minimums, strict=True)
        )
        design = design_from_text(replace(self.blueprint, scenarios=tuple(scenarios)).text)
        result = fpgasec.harden(design, budget=budget, jobs=1, time_limit=10)
        shown = max(self.table, key=len) if result.mitigations is None else result.mitigations
        assert all(map(same, (each.ceiling for each in result.scenarios), self.table[shown][1]))
        self._check_most_met(result, minimums, math.inf if budget is None else budget)
        return result

    def _check_most_met(self, result, minimums, budget):
        merits = {
            names: (len(costs) - sum(map(is_below, costs, minimums)), -price)
            for names, (price, costs) in self.table.items()
            if price <= budget
        }
        most, best = result.most_met, max(merits.values())
        assert (most is None) == (merits[result.mitigations or ()][0] == best[0])
        if most:
            assert (most.proved, merits[most.mitigations], -most.price) == (True, best, best[1])
            fails = map(is_below, self.table[most.mitigations][1], minimums)
            assert list(most.requirements.values()) == ["violated" if each else "met" for each in fails]

    def check_cheapest(self, minimums):
        result = self.harden(minimums)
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
        assert not any(set(names) < set(result.mitigations) for names in working)

    def check_budget(self, minimums):
        points = [(price, min(costs)) for price, costs in self.table.values()]
        budget, _ = self.rng.choice(points)
        result = self.harden(minimums, budget)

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
