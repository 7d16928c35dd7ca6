"""One scenario under any set of mitigations: the attacks known against it, and the bounds proved."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.pricing import Prices, price, rules_in_force
from fpgasec.model.scenario import Rule, Scenario, is_below
from fpgasec.search.outcome import Outcome
from fpgasec.studies.asking import Inquiry, Question, Steps, ask
from fpgasec.studies.tariff import Floats, Tariff

Chosen = frozenset[int]
"""Mitigations, by index."""


class Effects(NamedTuple):
    """What each mitigation (a column) does to each class of actions (a row).

    An expected cost is (the product of `factors` + the sum of `addends`) * the product of `scales`, over the
    mitigations in place and the last column, which holds the scenario's own price and what it applies.
    """

    factors: Floats
    addends: Floats
    scales: Floats
    denials: Floats

    def add(self, rule: Rule, cell: tuple[int, int]) -> None:
        if rule.verb == "deny" or (rule.verb == "success" and not rule.value):
            self.denials[cell] = 1.0
        elif rule.verb == "success":
            self.scales[cell] /= rule.value
        elif rule.operator == "+=":
            self.addends[cell] += rule.value
        else:
            self.factors[cell] *= rule.value

    def accumulated(self, mitigations: Sequence[int]) -> Floats:
        """Expected costs with none of these mitigations, with the first, the first two... Denials aside."""
        factors, addends, scales = (table[:, [-1, *mitigations]] for table in self[:3])
        costs: Floats = (factors.cumprod(axis=1) + addends.cumsum(axis=1)) * scales.cumprod(axis=1)
        return costs

    def denied(self, mitigations: Sequence[int]) -> Floats:
        denials: Floats = self.denials[:, [-1, *mitigations]].sum(axis=1)
        return denials


class Defence:
    def __init__(self, mdp: Mdp, scenario: Scenario) -> None:
        self.mdp, self.scenario = mdp, scenario
        design, applied = mdp.design, {each.mitigation for each in scenario.applied}
        self._tariff = Tariff(len(design.actions), self.rules(frozenset(range(len(design.mitigations)))))
        self._own = Prices.default(len(self._tariff.rules_of))
        for rule in scenario.rules:
            self._own.apply(self._tariff.narrowed[rule], rule.value)
        self._columns = {
            rule: -1 if index in applied else index
            for index, mitigation in enumerate(design.mitigations)
            for rule in mitigation.rules
        }
        self._attacks: dict[Steps, Counter[int]] = {}
        self.effects = self._effects_on([])
        """On the classes that known attacks pay for."""
        self.usage = np.empty((0, 0))
        """How often each known attack pays for each of those."""
        self._floors: dict[Chosen, float] = {}
        self._undecided: set[Chosen] = set()

    def rules(self, chosen: Chosen) -> list[Rule]:
        return rules_in_force(self.mdp.design, self.scenario, chosen)

    def task(self, chosen: Chosen) -> Task:
        return ground_scenario(self.mdp, self.scenario, price(self.mdp.design, self.rules(chosen)))

    def best_known(self, chosen: Chosen) -> tuple[float, Steps | None]:
        """The cheapest known attack that these mitigations leave open, and its cost."""
        costs = self.usage @ self.effects.accumulated(sorted(chosen))[:, -1]
        costs[self.usage @ self.effects.denied(sorted(chosen)) > 0] = math.inf
        best: tuple[float, Steps | None] = math.inf, None
        for steps, cost in zip(self._attacks, costs.tolist(), strict=True):
            if cost < best[0] * (1 - 1e-13):
                best = cost, steps
        return best

    def floor(self, chosen: Chosen) -> float:
        """Mitigations only hinder, so a bound that is proved for a set holds for any that contains it."""
        return max((floor for fewer, floor in self._floors.items() if fewer <= chosen), default=0.0)

    def outcome(self, chosen: Chosen) -> Outcome:
        _, steps = self.best_known(chosen)
        return Outcome(None if steps is None else replay(self.task(chosen), steps), self.floor(chosen))

    def decide(self, chosen: Chosen, minimum: float) -> Inquiry[None]:
        """Find an attack below the minimum or prove that there is none, unless known or given up."""
        cost, steps = self.best_known(chosen)
        if is_below(self.floor(chosen), minimum) and not is_below(cost, minimum):
            yield from self._search(chosen, steps, minimum)

    def solve(self, chosen: Chosen) -> Inquiry[None]:
        cost, steps = self.best_known(chosen)
        if is_below(self.floor(chosen), cost):
            yield from self._search(chosen, steps, None)

    def _search(self, chosen: Chosen, known: Steps | None, decide_at: float | None) -> Inquiry[None]:
        if chosen in self._undecided:
            return
        outcome = yield from ask(Question(self.task(chosen), known, decide_at))
        self._floors[chosen] = max(self._floors.get(chosen, 0.0), outcome.lower_bound)
        if outcome.attack:
            self._remember(outcome.attack.actions)
        if not outcome.proved and (decide_at is None or outcome.verdict(decide_at) == "undecided"):
            self._undecided.add(chosen)

    def _remember(self, steps: Steps) -> None:
        self._attacks[steps] = Counter(self._tariff.class_of[list(steps)].tolist())
        classes = sorted(set[int]().union(*self._attacks.values()))
        self.effects = self._effects_on(classes)
        self.usage = np.array([[uses[each] for each in classes] for uses in self._attacks.values()], float)

    def _effects_on(self, classes: Sequence[int]) -> Effects:
        """An attack has paid for each of these, so the scenario itself leaves them open."""
        shape = len(classes), len(self.mdp.design.mitigations) + 1
        effects = Effects(np.ones(shape), np.zeros(shape), np.ones(shape), np.zeros(shape))
        for row, each in enumerate(classes):
            effects.factors[row, -1], effects.scales[row, -1] = (
                self._own.cost[each],
                1 / self._own.success[each],
            )
            for rule in self._tariff.rules_of[each]:
                if rule in self._columns:
                    effects.add(rule, (row, self._columns[rule]))
        return effects
