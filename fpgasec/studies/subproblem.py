"""One scenario under any set of mitigations: the attacks known against it, and the bounds proved."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpgasec.mdp.table import Mdp
from fpgasec.model.arithmetic import hindrance_of
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Scenario, Verdict
from fpgasec.studies.price_classes import Floats, PriceClasses
from fpgasec.studies.queries import Actions, Answer, Query, Routine, Variant, ask, ground_variant, replays

Chosen = frozenset[int]
"""Mitigations, by index."""
Flags = NDArray[np.bool_]


class Hindrances(NamedTuple):
    """What each mitigation (a column) does to each price class (a row), unless it closes it.

    An expected cost is (the product of `factors` + the sum of `addends`) * the product of `scales`, over the
    mitigations in place and the last column, which holds the scenario's own price and what it applies.
    """

    factors: Floats
    addends: Floats
    scales: Floats

    def accumulated(self, mitigations: Sequence[int]) -> Floats:
        """Expected costs with none of these mitigations, with the first, with the first two, and so on."""
        factors, addends, scales = (table[:, [-1, *mitigations]] for table in self)
        costs: Floats = (factors.cumprod(axis=1) + addends.cumsum(axis=1)) * scales.cumprod(axis=1)
        return costs


class Subproblem:
    """The attacker's side of `harden`: it finds attacks on the sets that the master problem proposes."""

    def __init__(self, mdp: Mdp, scenario: Scenario) -> None:
        self.mdp, self.scenario = mdp, scenario
        design, applied = mdp.design, {each.mitigation for each in scenario.applied}
        count = len(design.mitigations)
        self._classes = PriceClasses(len(design.actions), rules_in_force(design, scenario, range(count)))
        self._own = self._classes.prices(scenario.rules)
        self._columns = {
            rule: count if index in applied else index
            for index, mitigation in enumerate(design.mitigations)
            for rule in mitigation.rules
        }
        self._guarding = {i for i, each in enumerate(design.mitigations) if each.needs or each.cuts} - applied
        """The mitigations that change guards."""
        self._attacks: dict[tuple[Actions, Chosen], Counter[int]] = {}
        """Each with the mitigations whose needs or cuts may stop it, and how often it pays for each class."""
        self._class_effects = cache(self._effects_on)
        self._task_with = cache(lambda mitigation: ground_variant(mdp, self.variant([mitigation])))
        self._floors: dict[Chosen, float] = {}
        self._undecided: set[Chosen] = set()
        self._tabulate()

    def variant(self, chosen: Collection[int]) -> Variant:
        return Variant(self.scenario.name, tuple(sorted(self._guarding.intersection(chosen))))

    def costs(self, chosen: Chosen) -> Floats:
        """The expected cost of each action."""
        rules = rules_in_force(self.mdp.design, self.scenario, chosen)
        return self._classes.by_action(self._classes.costs(rules))

    def known(self, chosen: Chosen) -> Answer:
        """The cheapest known attack that these mitigations leave open, and the best bound proved for them.

        Mitigations only hinder, so a bound that is proved for a set holds for any set that contains it.
        """
        order = sorted(chosen)
        costs = self.usage @ self.hindrances.accumulated(order)[:, -1]
        costs[self.stops[:, order].any(axis=1)] = math.inf
        best, least = None, math.inf
        for (actions, _), cost in zip(self._attacks, costs.tolist(), strict=True):
            if cost < least * (1 - 1e-13):
                best, least = actions, cost
        floor = max((floor for fewer, floor in self._floors.items() if fewer <= chosen), default=0.0)
        return Answer(best, least, floor)

    def verdict(self, chosen: Chosen, minimum: float) -> Verdict:
        return self.known(chosen).verdict(minimum)

    def decide(self, chosen: Chosen, minimum: float) -> Routine[None]:
        """Find an attack below the minimum or prove that there is none, unless that is known or given up."""
        if self.verdict(chosen, minimum) == "undecided":
            yield from self._search(chosen, minimum)

    def solve(self, chosen: Chosen) -> Routine[None]:
        if not self.known(chosen).proved:
            yield from self._search(chosen, None)

    def _search(self, chosen: Chosen, decide_at: float | None) -> Routine[None]:
        if chosen in self._undecided:
            return
        query = Query(self.variant(chosen), self.costs(chosen), self.known(chosen).actions, decide_at)
        actions, _, floor = answer = yield from ask(query)
        self._floors[chosen] = max(self._floors.get(chosen, 0.0), floor)
        if actions is not None and actions != query.known:
            uses = Counter(self._classes.class_of[list(actions)].tolist())
            self._attacks[actions, self._blockers(actions, chosen)] = uses
            self._tabulate()
        if not answer.settles(decide_at):
            self._undecided.add(chosen)

    def _blockers(self, actions: Actions, chosen: Chosen) -> Chosen:
        """Mitigations such that the attack, which works under `chosen`, works under every set without them.

        Needs and cuts only tighten guards, so it is enough that it replays under all the others together.
        Two cuts can stop it where neither does alone. One of them then counts as a blocker, which errs only
        towards proposing a set that a search goes on to refute.
        """

        def works_under(mitigations: Chosen) -> bool:
            return replays(ground_variant(self.mdp, self.variant(mitigations)), actions)

        harmless = {each for each in self._guarding - chosen if replays(self._task_with(each), actions)}
        if not harmless or works_under(chosen | harmless):
            return Chosen(self._guarding - chosen - harmless)
        for each in sorted(harmless):
            if works_under(chosen | {each}):
                chosen |= {each}
        return Chosen(self._guarding - chosen)

    def _tabulate(self) -> None:
        classes = sorted(set[int]().union(*self._attacks.values()))
        count, attacks = len(self.mdp.design.mitigations), len(self._attacks)
        effects = np.array([self._class_effects(each) for each in classes])
        factors, addends, shares = effects.reshape(len(classes), count + 1, 3).transpose(2, 0, 1)
        self.hindrances = Hindrances(factors, addends, 1 / np.where(shares > 0, shares, 1.0))
        """On the price classes that known attacks pay for."""
        usage = [[uses[each] for each in classes] for uses in self._attacks.values()]
        self.usage: Floats = np.array(usage, float).reshape(attacks, len(classes))
        """How often each known attack pays for each of those."""
        self.stops: Flags = self.usage @ (shares[:, :-1] == 0) > 0
        """Whether each known attack is stopped outright by each mitigation."""
        for row, (_, blockers) in enumerate(self._attacks):
            self.stops[row, list(blockers)] = True

    def _effects_on(self, price_class: int) -> Floats:
        """A factor, an addend and a share of the success for each column of `Hindrances`."""
        rules = self._classes.rules_of[price_class]
        effects = np.tile(hindrance_of([]), (len(self.mdp.design.mitigations) + 1, 1))
        for column in {self._columns[rule] for rule in rules if rule in self._columns}:
            effects[column] = hindrance_of([rule for rule in rules if self._columns.get(rule) == column])
        effects[-1] *= self._own.cost[price_class], 1.0, self._own.success[price_class]
        return effects
