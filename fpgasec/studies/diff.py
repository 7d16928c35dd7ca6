"""Which attacks got cheaper or dearer between two versions of a design."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from fpgasec.errors import ExitStatus
from fpgasec.loading import select_scenarios
from fpgasec.model.design import Design
from fpgasec.model.scenario import is_below
from fpgasec.results.attack import Step
from fpgasec.results.report import Bounds, Provenance, Report, Require, ScenarioResult, SecretResult, Verdict
from fpgasec.run.solving import solve

Change = Literal["cheaper", "dearer", "same", "undecided", "added", "removed"]
Setback = Literal["newly violated", "newly undecided", "lowered", "removed"]

_NOTHING_KNOWN = Bounds(status="unknown", cost=None, lower_bound=0.0)


class Comparison(Struct, frozen=True, kw_only=True):
    """The change is "undecided" where the bounds overlap. The side that lacks the name is null."""

    name: str
    change: Change
    old: Bounds | None
    new: Bounds | None


class SecretComparison(Comparison, frozen=True, kw_only=True):
    """`actions` is the new way to leak the secret alone."""

    actions: tuple[str, ...]


class ScenarioComparison(Comparison, frozen=True, kw_only=True):
    """`actions` is the new attack, `requirement` the new verdict, and `setback` how that is worse."""

    goal_changed: bool
    requirement: Verdict | None
    setback: Setback | None
    actions: tuple[Step, ...]
    secrets: tuple[SecretComparison, ...]


class Diff(Struct, frozen=True, kw_only=True):
    format: Literal[1]
    old: Provenance
    new: Provenance
    scenarios: tuple[ScenarioComparison, ...]
    interrupted: bool

    def changes(self) -> list[Change]:
        return [each.change for scenario in self.scenarios for each in (scenario, *scenario.secrets)]

    @property
    def loses_a_requirement(self) -> bool:
        return any(each.setback not in (None, "newly undecided") for each in self.scenarios)

    @property
    def loses_a_scenario(self) -> bool:
        return any(each.change == "removed" for each in self.scenarios)

    @property
    def exit_status(self) -> ExitStatus:
        if self.interrupted:
            return ExitStatus.INTERRUPTED
        if "cheaper" in self.changes() or self.loses_a_requirement:
            return ExitStatus.VIOLATED
        if "undecided" in self.changes() or self.loses_a_scenario or any(s.setback for s in self.scenarios):
            return ExitStatus.UNDECIDED
        return ExitStatus.DONE


def diff(old: Design, new: Design, *, scenarios: str | Iterable[str] = (), **settings: Any) -> Diff:
    """Solve both designs, with the `settings` of `solve`, and compare the results.

    A scenario that is asked for by name must be in both.
    """
    names = [scenarios] if isinstance(scenarios, str) else list(scenarios)
    select_scenarios(new, names)
    before = solve(old, scenarios=names, each_secret=True, **settings)
    return compare(before, solve(new, scenarios=names, each_secret=True, **settings))


def compare(old: Report, new: Report) -> Diff:
    """Scenarios and secrets are matched by name."""
    before = {scenario.name: scenario for scenario in old.scenarios}
    after = {scenario.name: scenario for scenario in new.scenarios}
    scenarios = []
    for name in after | before:
        was, now = before.get(name), after.get(name)
        scenarios.append(
            ScenarioComparison(
                name=name,
                change=_change(was, now),
                old=_bounds(was),
                new=_bounds(now),
                goal_changed=bool(was and now and _aim(was) != _aim(now)),
                requirement=now.requirement if now else None,
                setback=_setback(was, now),
                actions=now.actions if now else (),
                secrets=tuple(_secrets(_cells(old, was), _cells(new, now))) if was and now else (),
            )
        )
    return Diff(
        format=1,
        old=old.provenance,
        new=new.provenance,
        scenarios=tuple(scenarios),
        interrupted=old.interrupted or new.interrupted,
    )


def _setback(was: ScenarioResult | None, now: ScenarioResult | None) -> Setback | None:
    before, after = (each.requirement if each else None for each in (was, now))
    if after == "violated" != before:
        return "newly violated"
    if was and was.require:
        if not (now and now.require):
            return "removed"
        if is_below(_minimum(now.require), _minimum(was.require)):
            return "lowered"
    return "newly undecided" if after == "undecided" and before in ("met", None) else None


def _minimum(require: Require) -> float:
    return math.inf if require.minimum_cost is None else require.minimum_cost


def _aim(scenario: ScenarioResult) -> object:
    return scenario.goal.verb, scenario.goal.quantifier, set(scenario.goal.targets)


def _cells(report: Report, scenario: ScenarioResult) -> dict[str, Bounds]:
    """A secret without a cell, as after `--verdict-only`, is still in the design."""
    unknown = dict.fromkeys(report.structure.secrets, _NOTHING_KNOWN)
    return unknown | {cell.secret: cell for cell in scenario.secrets}


def _secrets(before: dict[str, Bounds], after: dict[str, Bounds]) -> Iterator[SecretComparison]:
    for name in after | before:
        was, now = before.get(name), after.get(name)
        actions = now.actions if isinstance(now, SecretResult) else ()
        yield SecretComparison(
            name=name, change=_change(was, now), old=_bounds(was), new=_bounds(now), actions=actions
        )


def _change(old: Bounds | None, new: Bounds | None) -> Change:
    if old is None:
        return "added"
    if new is None:
        return "removed"
    if is_below(new.ceiling, old.floor):
        return "cheaper"
    if is_below(old.ceiling, new.floor):
        return "dearer"
    return "same" if old.proved and new.proved else "undecided"


def _bounds(result: Bounds | None) -> Bounds | None:
    return Bounds(status=result.status, cost=result.cost, lower_bound=result.lower_bound) if result else None
