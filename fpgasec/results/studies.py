"""The results of `harden`, `sensitivity` and `sweep`."""

from typing import Literal

from msgspec import Struct

from fpgasec.errors import ExitStatus
from fpgasec.results.attack import Chance, Cost, Step
from fpgasec.results.report import Bounds, Provenance, Require, Verdict, exit_status_for
from fpgasec.results.runs import Count
from fpgasec.results.structure import Line


class Study(Struct, frozen=True, kw_only=True):
    """What every study has. It took so many `searches`; if `interrupted`, it holds what there was."""

    format: Literal[1]
    design: str
    title: str | None
    unit: str | None
    provenance: Provenance
    searches: Count
    interrupted: bool


class ScenarioCost(Bounds, frozen=True, kw_only=True):
    """A scenario's cheapest attack, and the verdict on its requirement. With `~` rules, `at_medians`."""

    name: str
    require: Require | None
    requirement: Verdict | None
    actions: tuple[Step, ...]
    at_medians: bool


class Offer(Struct, frozen=True, kw_only=True):
    """One of the model's mitigations."""

    name: str
    title: str | None
    price: Cost


class FrontPoint(Bounds, frozen=True, kw_only=True):
    """The weakest scenario's cheapest attack under these mitigations. No cheaper set makes it as dear."""

    mitigations: tuple[str, ...]
    price: Cost
    weakest: str


class Purchase(Struct, frozen=True, kw_only=True):
    """Some mitigations, and the verdict under them for each scenario with a requirement.

    It is `proved` when no affordable set meets more requirements, or as many for less.
    """

    mitigations: tuple[str, ...]
    price: Cost
    requirements: dict[str, Verdict]
    proved: bool


ClosureKind = Literal[
    "link", "transfer", "route", "bitstream", "side-channel link", "side channel", "residue link", "residue"
]


class Closure(Struct, frozen=True, kw_only=True):
    """One thing to close, the `block` that closes it, and what each scenario's cheapest attack then costs."""

    kind: ClosureKind
    selector: str
    block: str
    costs: dict[str, Bounds]

    @property
    def statement(self) -> str:
        """The `cut` or `deny` in the block."""
        return self.block.partition("{ ")[2].removesuffix(" }")


class Hardening(Study, frozen=True, kw_only=True):
    """The result of `harden`.

    `status` is "optimal" when `mitigations` is proved the best set; "bounded" when it is not, though without
    a `budget` it is proved to meet every requirement; "none" when it is proved that no set does; and
    "undecided" when no set was found and none is ruled out. No set that does cost less than
    `price_lower_bound`. `scenarios` is with the set in place or, where there is none, with every mitigation;
    `before` is the model as written. `front` needs a budget, and `ranking` a model without mitigations.
    `most_met` is the affordable set that meets the most requirements, if `mitigations` meet fewer.
    """

    status: Literal["optimal", "bounded", "none", "undecided"]
    mitigations: tuple[str, ...] | None
    price: Cost | None
    price_lower_bound: Cost | None
    budget: Cost | None
    offers: tuple[Offer, ...]
    before: tuple[ScenarioCost, ...]
    scenarios: tuple[ScenarioCost, ...]
    most_met: Purchase | None
    front: tuple[FrontPoint, ...]
    front_complete: bool
    ranking: tuple[Closure, ...]

    @property
    def exit_status(self) -> ExitStatus:
        is_open = self.status == "undecided" or (self.status == "bounded" and self.budget is not None)
        verdicts = [scenario.requirement for scenario in self.scenarios]
        return exit_status_for([*verdicts, "undecided" if is_open else None], self.interrupted)


class Swing(Bounds, frozen=True, kw_only=True):
    """The cheapest attack when a rule has this `value`."""

    value: float


class RuleSensitivity(Struct, frozen=True, kw_only=True):
    """How the cheapest cost depends on one rule's number, while all others stay as they are.

    A derivative is null on a side where the number cannot move or the cost is infinite. The scenario's attack
    stays the cheapest from `range_low` to `range_high`, which is null for no end. The verdict flips at
    `break_even`, which is null if it never does. `low` and `high` are the ends of the tornado's bar.
    A figure that is not proved holds for the attacks that were found.
    """

    rule: Line
    value: float
    left_derivative: float | None
    right_derivative: float | None
    derivatives_proved: bool
    range_low: float
    range_high: float | None
    range_proved: bool
    break_even: float | None
    break_even_proved: bool
    low: Swing
    high: Swing

    @property
    def swing(self) -> float:
        """The length of the tornado's bar."""
        low, high = self.low.ceiling, self.high.ceiling
        return 0.0 if low == high else abs(high - low)


class ScenarioSensitivity(ScenarioCost, frozen=True, kw_only=True):
    """`rules` has the widest swing first."""

    rules: tuple[RuleSensitivity, ...]


class Sensitivity(Study, frozen=True, kw_only=True):
    """The result of `sensitivity`."""

    scenarios: tuple[ScenarioSensitivity, ...]

    @property
    def exit_status(self) -> ExitStatus:
        return exit_status_for((each.requirement for each in self.scenarios), self.interrupted)


class Input(Struct, frozen=True, kw_only=True):
    """A `~` rule or a `--vary` option, and its value in each draw. An option has no `place`."""

    text: str
    place: str | None
    values: tuple[float, ...]


class Draw(Bounds, frozen=True, kw_only=True):
    """One draw, or one cell of a grid. `attack` is a position among the scenario's `attacks`."""

    requirement: Verdict | None
    attack: Count | None


class Failure(Struct, frozen=True, kw_only=True):
    """The draws that violate a requirement, as a count and a `chance`, and those that may.

    `interval` is the 95% Clopper-Pearson interval, widened as if the undecided draws could go either way.
    There is none where nothing is random: in a grid, or where the prices are the same in every draw.
    """

    violated: Count
    undecided: Count
    chance: Chance
    interval: tuple[Chance, Chance] | None


class Winner(Struct, frozen=True, kw_only=True):
    """An attack that was the best found in so many `draws`, and the cheapest in `proved` of them."""

    actions: tuple[str, ...]
    draws: Count
    proved: Count
    share: Chance


class Driver(Struct, frozen=True, kw_only=True):
    """Spearman's rank correlation of the cost with the input at this position among the sweep's `inputs`."""

    input: Count
    correlation: float


class ScenarioSweep(Struct, frozen=True, kw_only=True):
    """One scenario over all draws. `percentiles` is by percent, from "0" (the least) to "100"."""

    name: str
    require: Require | None
    proved: bool
    mean: Bounds
    percentiles: dict[str, Bounds]
    failure: Failure | None
    attacks: tuple[Winner, ...]
    drivers: tuple[Driver, ...]
    draws: tuple[Draw, ...]


class Sweep(Study, frozen=True, kw_only=True):
    """The result of `sweep`. For a grid, `samples` counts its cells and there is no `seed`."""

    samples: Count
    seed: int | None
    inputs: tuple[Input, ...]
    scenarios: tuple[ScenarioSweep, ...]

    @property
    def exit_status(self) -> ExitStatus:
        verdicts = (draw.requirement for scenario in self.scenarios for draw in scenario.draws)
        return exit_status_for(verdicts, self.interrupted)
