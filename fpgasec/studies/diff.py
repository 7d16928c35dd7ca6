"""Which attacks got cheaper or dearer between two versions of a design."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal, assert_never

from msgspec import Struct
from msgspec.structs import replace

from fpgasec.errors import ExitStatus, refusal
from fpgasec.loading import select_scenarios
from fpgasec.model.design import Design
from fpgasec.model.scenario import Verdict, is_below
from fpgasec.results.attack import Step
from fpgasec.results.report import Bounds, Goal, Provenance, Report, Require, ScenarioResult, SecretResult
from fpgasec.run.solving import solve
from fpgasec.studies.edits import Edit, design_edits, goal_text, scenario_edits
from fpgasec.syntax.diagnostics import quoted

Trend = Literal["cheaper", "dearer", "same", "undecided", "not compared", "added", "removed"]
Setback = Literal["newly violated", "lowered", "removed", "goal changed", "newly undecided", "now violated"]
"""The last two prove nothing. A requirement that is "now violated" was undecided before."""

_NOTHING_KNOWN = Bounds(status="unknown", cost=None, lower_bound=0.0)


class Comparison(Struct, frozen=True, kw_only=True):
    """The side that lacks the name is null.

    The change is "undecided" where the bounds overlap, and "not compared" where a new goal may leave out
    attacks that the old one counted.
    """

    name: str
    change: Trend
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
    """The result of `diff`. Results of 0.1.0 do not hold their rules, so `edits_complete` is then false."""

    format: Literal[1]
    design: str
    unit: str | None
    unit_changed: bool
    old: Provenance
    new: Provenance
    scenarios: tuple[ScenarioComparison, ...]
    edits: tuple[Edit, ...]
    edits_complete: bool
    interrupted: bool

    def changes(self) -> list[Trend]:
        return [each.change for scenario in self.scenarios for each in (scenario, *scenario.secrets)]

    @property
    def loses_a_requirement(self) -> bool:
        return any(each.setback not in (None, "newly undecided", "now violated") for each in self.scenarios)

    @property
    def loses_a_scenario(self) -> bool:
        return any(each.change == "removed" for each in self.scenarios)

    @property
    def exit_status(self) -> ExitStatus:
        if self.interrupted:
            return ExitStatus.INTERRUPTED
        if "cheaper" in self.changes() or self.loses_a_requirement:
            return ExitStatus.VIOLATED
        is_open = "undecided" in self.changes() or any(each.setback for each in self.scenarios)
        if is_open or self.loses_a_scenario or self.unit_changed:
            return ExitStatus.UNDECIDED
        return ExitStatus.DONE


def diff(
    old: Design | Report, new: Design | Report, *, scenarios: str | Iterable[str] = (), **settings: Any
) -> Diff:
    """Solve both designs, with the `settings` of `solve`, and compare them. Either may be saved results.

    A scenario that is asked for by name must be in both.
    """
    names = [scenarios] if isinstance(scenarios, str) else list(scenarios)
    sides = [_selected(side, names) for side in (old, new)]
    before, after = (
        side if isinstance(side, Report) else solve(side, scenarios=names, each_secret=True, **settings)
        for side in sides
    )
    return compare(before, after)


def _selected(side: Design | Report, names: list[str]) -> Design | Report:
    """Check the names before anything is solved, and keep only those scenarios of saved results."""
    if isinstance(side, Design):
        select_scenarios(side, names)
        return side
    if missing := sorted(set(names) - {each.name for each in side.scenarios}):
        raise refusal(f"the results of {side.provenance.file} have no scenario {quoted(missing[0])}")
    return replace(side, scenarios=tuple(each for each in side.scenarios if not names or each.name in names))


def compare(old: Report, new: Report) -> Diff:
    """Compare two sets of results. Scenarios and secrets are matched by name."""
    before = {scenario.name: scenario for scenario in old.scenarios}
    after = {scenario.name: scenario for scenario in new.scenarios}

    def compared(name: str) -> ScenarioComparison:
        was, now = before.get(name), after.get(name)
        change = _change(was, now)
        if was and now and change != "cheaper" and not _covers(now.goal, was.goal):
            change = "not compared"
        return ScenarioComparison(
            name=name,
            change=change,
            old=_bounds(was),
            new=_bounds(now),
            goal_changed=bool(was and now and goal_text(was.goal) != goal_text(now.goal)),
            requirement=now.requirement if now else None,
            setback=_setback(was, now),
            actions=now.actions if now else (),
            secrets=tuple(_secrets(_cells(old, was), _cells(new, now))) if was and now else (),
        )

    pairs = [(before[name], now) for name, now in after.items() if name in before]
    units = {old.structure.unit, new.structure.unit} - {None}
    return Diff(
        format=1,
        design=new.design,
        unit=new.structure.unit,
        unit_changed=len(units) > 1,
        old=old.provenance,
        new=new.provenance,
        scenarios=tuple(map(compared, after | before)),
        edits=(*scenario_edits(pairs), *design_edits(old.structure, new.structure)),
        edits_complete=all(each.statements is not None for pair in pairs for each in pair),
        interrupted=old.interrupted or new.interrupted,
    )


def _setback(was: ScenarioResult | None, now: ScenarioResult | None) -> Setback | None:
    before, after = (each.requirement if each else None for each in (was, now))
    if after == "violated" and before in ("met", None):
        return "newly violated"
    if was and was.require:
        if not (now and now.require):
            return "removed"
        if is_below(_minimum(now.require), _minimum(was.require)):
            return "lowered"
        if not _covers(now.goal, was.goal):
            return "goal changed"
    if (before, after) == ("undecided", "violated"):
        return "now violated"
    return "newly undecided" if after == "undecided" and before in ("met", None) else None


def _minimum(require: Require) -> float:
    return math.inf if require.minimum_cost is None else require.minimum_cost


def _covers(new: Goal, old: Goal) -> bool:
    """Whether every attack that reaches the old goal is sure to reach the new one."""
    if new.verb != old.verb or not set(old.slots) <= set(new.slots):
        return False
    match old.quantifier:
        case "all":
            outcomes = [set(old.targets)]
        case "any":
            outcomes = [{target} for target in old.targets]
        case _:
            assert_never(old.quantifier)
    is_met = set(new.targets).issubset if new.quantifier == "all" else set(new.targets).intersection
    return all(map(is_met, outcomes))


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


def _change(old: Bounds | None, new: Bounds | None) -> Trend:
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
