"""What a scenario assumes of each action's success, and which of that the records contradict."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from fpgasec.evidence.records import Counts
from fpgasec.mdp.ground import ground, guards_under
from fpgasec.model.arithmetic import hindrance_of, in_effect, value_of
from fpgasec.model.design import Design
from fpgasec.model.distributions import quantile
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Cut, Distribution, Rule, Scenario, conditions_in_force

_TAIL = 0.025
_DRAWS = 200


class Assumed(NamedTuple):
    """The lines behind one action's success."""

    own: tuple[Rule, ...]
    """The scenario's last `=`, if any, and each `*=` after it."""
    denial: Rule | None
    hindrances: tuple[Rule, ...]
    """The `deny` and `success` rules of the mitigations in place."""
    cut: Cut | None
    """The one that removes the action's last link."""

    @property
    def factor(self) -> float:
        """What the mitigations and cuts leave of the scenario's own value."""
        return 0.0 if self.cut else hindrance_of(self.hindrances).share

    @property
    def success(self) -> float:
        return 0.0 if self.denial else value_of(self.own, "success") * self.factor

    @property
    def distribution(self) -> Distribution | None:
        return self.own[0].distribution if self.own and self.success else None

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (self.denial,) if self.denial else (*self.own, *self.hindrances)


class Contradiction(NamedTuple):
    """`counts` are the records of `actions`, taken together."""

    assumed: Assumed
    actions: tuple[int, ...]
    counts: Counts
    is_easier: bool


def assumptions_of(design: Design, scenario: Scenario) -> list[Assumed]:
    """By action."""
    own = set(scenario.rules)

    @cache
    def assumed(rules: tuple[Rule, ...], cut: Cut | None) -> Assumed:
        stated = [rule for rule in rules if rule in own]
        denial = next((rule for rule in in_effect(stated, "deny", "allow") if rule.verb == "deny"), None)
        return Assumed(in_effect(stated, "success"), denial, rules[len(stated) :], cut)

    selecting: list[list[Rule]] = [[] for _ in design.actions]
    for rule in rules_in_force(design, scenario):
        for action in rule.actions if rule.verb != "cost" else ():
            selecting[action].append(rule)
    severed = _severed(design, scenario)
    return [assumed(tuple(rules), severed.get(action)) for action, rules in enumerate(selecting)]


def _severed(design: Design, scenario: Scenario) -> dict[int, Cut]:
    """The actions that cuts leave without a link, each with the cut that removes its last one."""
    _, cuts = conditions_in_force(design.mitigations, scenario)
    severed: dict[int, Cut] = {}
    if cuts:
        mdp = ground(design)
        for count, cut in enumerate(cuts, start=1):
            guards = guards_under(mdp, (), cuts[:count])
            severed = {action: cut for action, guard in enumerate(guards) if () in guard.clauses} | severed
    return severed


def total_of(counts: Iterable[Counts]) -> Counts:
    return reduce(Counts.plus, counts, Counts())


def contradictions(assumed: list[Assumed], records: Mapping[int, Counts]) -> list[Contradiction]:
    """Exact binomial tests: of each action under the same rules or, if none fails, of them all together."""
    groups: defaultdict[Assumed, list[int]] = defaultdict(list)
    for action in sorted(records):
        groups[assumed[action]].append(action)
    found = []
    for group, actions in groups.items():
        rates = _possible_rates(group)
        for parts in ([(action,) for action in actions], [tuple(actions)]):
            totals = {part: total_of(records[action] for action in part) for part in parts}
            failed = [
                Contradiction(group, part, counts, is_easier)
                for part, counts in totals.items()
                for is_easier, chance in zip((True, False), _tails(counts, rates), strict=True)
                if chance < _TAIL / len(parts)
            ]
            found += failed
            if failed:
                break
    return sorted(found, key=lambda contradiction: not contradiction.is_easier)


def _possible_rates(assumed: Assumed) -> list[float]:
    """The assumed success or, for a `~` rule, an even sample of all that it can draw."""
    if not (distribution := assumed.distribution):
        return [min(assumed.success, 1.0)]
    scale = assumed.success / assumed.own[0].value
    return [min(quantile(distribution, (draw + 0.5) / _DRAWS) * scale, 1.0) for draw in range(_DRAWS)]


def _tails(counts: Counts, rates: list[float]) -> tuple[float, float]:
    """The chances of so many successes or more, and of so few or fewer."""
    successes, failures = counts.successes, counts.attempts - counts.successes
    more = betainc(successes, failures + 1, rates).mean() if successes else 1.0
    fewer = betainc(failures, successes + 1, 1 - np.array(rates)).mean() if failures else 1.0
    return float(more), float(fewer)
