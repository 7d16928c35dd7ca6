"""Scenarios and mitigations, with inheritance and selectors already resolved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from fpgasec.syntax.source import Span

Verdict = Literal["met", "violated", "undecided"]
RuleVerb = Literal["cost", "success", "deny", "allow"]
Operator = Literal["=", "+=", "*="]
TermState = Literal["loaded", "controlled", "leaked", "acquired"]
GoalVerb = Literal["leak", "reach", "control", "acquire"]

RELATIVE_TOLERANCE = 1e-9


def is_below(cost: float, other: float) -> bool:
    """Whether a cost is lower than another by more than the tolerance within which they count as equal."""
    return cost < other * (1 - RELATIVE_TOLERANCE)


def verdict(minimum_cost: float, cost: float, lower_bound: float) -> Verdict:
    """Whether a minimum is met, given the best attack's cost (infinite without one) and a proved bound."""
    if is_below(cost, minimum_cost):
        return "violated"
    return "undecided" if is_below(lower_bound, minimum_cost) else "met"


class Distribution(Struct, frozen=True):
    family: Literal["uniform", "loguniform", "triangular", "beta", "lognormal"]
    parameters: tuple[float, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """One `cost`, `success`, `deny` or `allow` line. Scenarios that inherit it share the one object.

    A `~` rule has the operator `=`, and its median as the value. `deny` and `allow` use neither.
    """

    verb: RuleVerb
    operator: Operator
    value: float
    distribution: Distribution | None
    actions: tuple[int, ...]
    text: str
    """As written, on one line, without its `because`."""
    because: str | None
    span: Span


class Assumption(Struct, frozen=True):
    """One `assume` line: modules that start tampered with, or capabilities that start acquired."""

    modules: tuple[int, ...]
    capabilities: tuple[int, ...]
    text: str
    because: str | None
    span: Span


class Term(NamedTuple):
    """A module is loaded or controlled, a secret is leaked, or a capability is acquired."""

    state: TermState
    subject: int


class Need(Struct, frozen=True, eq=False):
    """One `need` line: its actions apply only while a term of each clause holds."""

    clauses: tuple[tuple[Term, ...], ...]
    actions: tuple[int, ...]
    text: str
    because: str | None
    span: Span


class Cut(Struct, frozen=True, eq=False):
    """One `cut` line, with each (network, from, to) that it removes."""

    links: frozenset[tuple[int, int, int]]
    text: str
    because: str | None
    span: Span


class Application(Struct, frozen=True):
    """One name in an `apply` line."""

    mitigation: int
    span: Span


@dataclass(frozen=True, slots=True)
class Goal:
    """Secrets to leak or to bring into one of `slots`, modules to control, or capabilities to acquire.

    A goal with a single target counts as `all`. The default goal has no span.
    """

    verb: GoalVerb
    quantifier: Literal["all", "any"]
    targets: tuple[int, ...]
    slots: tuple[int, ...] = ()
    span: Span | None = None


class Requirement(Struct, frozen=True):
    """`require unreachable` has an infinite `minimum_cost`."""

    minimum_cost: float
    span: Span
    because: str | None = None

    def verdict(self, cost: float, lower_bound: float) -> Verdict:
        return verdict(self.minimum_cost, cost, lower_bound)


@dataclass(frozen=True, slots=True)
class Learning:
    """Learning settings; None stands for `auto`."""

    episodes: int = 20_000
    epsilon: tuple[float, ...] = (0.1, 0.05, 0.25)
    gamma: float = 1.0
    learning_rate: float | None = None
    initial_q: Literal["zero", "heuristic"] = "heuristic"
    max_steps: int | None = None
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Scenario:
    """Each list includes the ancestors', oldest first, and `needs` the top level's. `Default` has no span."""

    name: str
    title: str | None
    rules: tuple[Rule, ...]
    needs: tuple[Need, ...]
    cuts: tuple[Cut, ...]
    assumptions: tuple[Assumption, ...]
    applied: tuple[Application, ...]
    goal: Goal
    reward: float
    requirement: Requirement | None
    learning: Learning
    span: Span | None

    @property
    def tampered(self) -> frozenset[int]:
        """The modules whose bitstreams start tampered with."""
        return frozenset(module for assumption in self.assumptions for module in assumption.modules)

    @property
    def acquired(self) -> frozenset[int]:
        """The capabilities that the attacker starts with."""
        return frozenset(each for assumption in self.assumptions for each in assumption.capabilities)


class Mitigation(Struct, frozen=True):
    name: str
    title: str | None
    price: float
    rules: tuple[Rule, ...]
    needs: tuple[Need, ...]
    cuts: tuple[Cut, ...]
    span: Span


def conditions_in_force(
    mitigations: Sequence[Mitigation], scenario: Scenario, further: Iterable[int] = ()
) -> tuple[list[Need], list[Cut]]:
    """The scenario's own, then those of the mitigations that it applies and of some further ones."""
    in_place = {application.mitigation for application in scenario.applied}.union(further)
    bodies: list[Scenario | Mitigation] = [scenario, *(mitigations[index] for index in sorted(in_place))]
    return [need for body in bodies for need in body.needs], [cut for body in bodies for cut in body.cuts]
