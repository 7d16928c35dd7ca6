"""The result of `solve` and `analyse`, from the whole report down to a cell of the secrets table."""

import math
from collections.abc import Iterable
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import force_setattr

from fpgasec.errors import ExitStatus
from fpgasec.model.scenario import Verdict as Verdict
from fpgasec.model.scenario import is_below, verdict
from fpgasec.results.attack import Cost, Situation, Spread, Step
from fpgasec.results.runs import Run
from fpgasec.results.structure import Line, Structure
from fpgasec.search.outcome import Status

Cause = Literal["structure", "lines", "unknown"]


class Bounds(Struct, frozen=True, kw_only=True):
    """What is known of a cheapest attack.

    `cost` is that of the best attack found, and null without one. No attack is cheaper than `lower_bound`,
    which is null when the goal is unreachable.
    """

    status: Status
    cost: Cost | None
    lower_bound: Cost | None

    def __post_init__(self) -> None:
        if is_below(self.ceiling, self.floor) or self.status != _status(self.floor, self.ceiling):
            raise ValueError(f"the status '{self.status}' does not fit the cost and the lower bound")

    @classmethod
    def between(cls, lower_bound: float, cost: float, **fields: Any) -> Self:
        """From a proved bound and the best attack's cost, which is infinite without one.

        A proof's bound is the cost itself, whichever method closed the last 1e-9 of the gap.
        """
        floor = lower_bound if is_below(lower_bound, cost) else cost
        known, bound = (float(each) if each < math.inf else None for each in (cost, floor))
        return cls(status=_status(floor, cost), cost=known, lower_bound=bound, **fields)

    def verdict(self, require: "Require") -> Verdict:
        minimum = math.inf if require.minimum_cost is None else require.minimum_cost
        return verdict(minimum, self.ceiling, self.floor)

    @property
    def proved(self) -> bool:
        return self.status in ("optimal", "unreachable")

    @property
    def floor(self) -> float:
        """The lower bound, infinite when the goal is unreachable."""
        return math.inf if self.lower_bound is None else self.lower_bound

    @property
    def ceiling(self) -> float:
        """The cost, infinite when no attack is known."""
        return math.inf if self.cost is None else self.cost


def _status(floor: float, ceiling: float) -> Status:
    if is_below(floor, ceiling):
        return "bounded" if ceiling < math.inf else "unknown"
    return "optimal" if ceiling < math.inf else "unreachable"


class SecretResult(Bounds, frozen=True, kw_only=True):
    """The cheapest way to leak one secret alone, as printed actions."""

    secret: str
    actions: tuple[str, ...]


class Alternative(Struct, frozen=True, kw_only=True):
    """An attack whose set of actions contains no earlier one's; `proved` when it is the cheapest such."""

    cost: Cost
    actions: tuple[Step, ...]
    spread: Spread
    proved: bool


class Goal(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the attacker wants. `text` says it in short; the default goal has no `line`.

    The `targets` are secrets to leak or to bring into one of the `slots`, modules, or capabilities.
    """

    verb: Literal["leak", "reach", "control", "acquire"]
    quantifier: Literal["all", "any"]
    targets: tuple[str, ...]
    text: str
    line: Line | None
    slots: tuple[str, ...] = ()

    @property
    def wants_several(self) -> bool:
        return self.quantifier == "all" and len(self.targets) > 1


class Require(Struct, frozen=True, kw_only=True):
    """What the design must withstand. `require unreachable` has no `minimum_cost`."""

    minimum_cost: Cost | None
    line: Line


class Assumption(Struct, frozen=True, kw_only=True):
    """A line that the verdict rests on, and the mitigation that it is part of, if any."""

    kind: Literal["deny", "success = 0", "assume", "only by", "apply", "need", "cut"]
    line: Line
    mitigation: str | None


class Blocker(Struct, frozen=True, kw_only=True):
    """Why some targets of an unreachable goal are out of reach; `words` says it in a sentence.

    The `cause` is "structure" when no `deny`, `success = 0`, `only by`, `need` or `cut` line is needed;
    "lines" when `lines` block what the structure allows; and "unknown" when the time ran out before that was
    settled. With `together`, the targets are only proved to be out of reach all at once.
    """

    targets: tuple[str, ...]
    together: bool
    cause: Cause
    lines: tuple[Assumption, ...]
    words: str


class ScenarioResult(Bounds, frozen=True, kw_only=True, omit_defaults=True):
    """One scenario's verdict and what it rests on.

    `weak_secrets` can be leaked alone for less than a `require` that the `all` goal meets; the goal's own
    come first. `no_more_alternatives` is true when it is proved that no other attack really differs. With
    `at_medians`, `~` rules bear on the cost, so the verdict holds only at their medians. `statements` has
    every rule, `need`, `cut`, `assume` and `apply` in force, and is null in results of 0.1.0. `runs` comes
    from `analyse` only.
    """

    name: str
    title: str | None
    goal: Goal
    requirement: Verdict | None
    require: Require | None
    start: Situation
    actions: tuple[Step, ...]
    spread: Spread | None
    alternatives: tuple[Alternative, ...]
    no_more_alternatives: bool
    blockers: tuple[Blocker, ...]
    secrets: tuple[SecretResult, ...]
    weak_secrets: tuple[str, ...]
    assumptions: tuple[Assumption, ...]
    at_medians: bool = False
    statements: tuple[Line, ...] | None = None
    runs: tuple[Run, ...] = ()

    @property
    def unsettled_secrets(self) -> tuple[str, ...]:
        """Those that may also be `weak_secrets`, for all that their bounds say."""
        if not self.require or self.requirement != "met" or not self.goal.wants_several:
            return ()
        return tuple(cell.secret for cell in self.secrets if cell.verdict(self.require) == "undecided")

    @property
    def attacks(self) -> tuple["ScenarioResult | Alternative", ...]:
        """The best attack, which is part of this result, then the alternatives."""
        return (self, *self.alternatives) if self.cost is not None else ()

    @property
    def margin(self) -> float | None:
        """How far the cost is above the required one, or below it if negative.

        Until the cheapest attack is proved, it is the part that is certain: from the lower bound when the
        requirement is met, from the attack in hand when it is violated, and none while it is undecided.
        """
        minimum = self.require.minimum_cost if self.require else None
        certain = {"met": self.lower_bound, "violated": self.cost}.get(self.requirement or "")
        if minimum is None or certain is None:
            return None
        return certain - minimum if is_below(certain, minimum) or is_below(minimum, certain) else 0.0


class Provenance(Struct, frozen=True, kw_only=True):
    """Where a result comes from. `command` repeats it from the model's folder; `seed` is for `analyse`."""

    file: str
    model_sha256: str
    version: str
    seed: int | None
    command: str


class Report(Struct, frozen=True, kw_only=True):
    """The results of `fpgasec solve` or `fpgasec analyse`. If `interrupted`, they are what there was.

    `requirements_checked` counts the scenarios with a `require`. `revision` rises when fields are added.
    """

    format: Literal[1]
    design: str
    title: str | None
    scenarios: tuple[ScenarioResult, ...]
    structure: Structure
    provenance: Provenance
    interrupted: bool
    requirements_checked: int = 0
    revision: int = 2

    def __post_init__(self) -> None:
        force_setattr(self, "requirements_checked", sum(bool(each.require) for each in self.scenarios))

    @property
    def exit_status(self) -> ExitStatus:
        return exit_status_for((each.requirement for each in self.scenarios), self.interrupted)


def exit_status_for(verdicts: Iterable[Verdict | None], interrupted: bool) -> ExitStatus:
    found = set(verdicts)
    if interrupted:
        return ExitStatus.INTERRUPTED
    if "violated" in found:
        return ExitStatus.VIOLATED
    return ExitStatus.UNDECIDED if "undecided" in found else ExitStatus.DONE
