"""From records to the success that each action should have in a scenario."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scipy.special import betaincinv

from fpgasec.errors import InputError
from fpgasec.evidence.assumptions import Assumed, Contradiction, assumptions_of, contradictions
from fpgasec.evidence.records import Counts
from fpgasec.evidence.regimes import choose_regimes, features_of, fit, posterior, sample_of
from fpgasec.model.design import Design
from fpgasec.model.scenario import Distribution, Scenario, is_below
from fpgasec.results.wording import percent, printable
from fpgasec.syntax.diagnostics import quoted

_LEAST_CHANGE = 1e-3
"""Relative. A smaller change is not written, so rounding a value cannot take it past the assumed one."""


class Estimate(NamedTuple):
    """`mean` and `variance` are of the success with the scenario's mitigations in place."""

    action: int
    assumed: Assumed
    counts: Counts
    mean: float
    variance: float
    is_contradicted: bool = False
    """Whether the action's own records contradict what was assumed."""

    @property
    def unmitigated(self) -> float:
        """The value to write, since the mitigations act on it again."""
        return min(self.mean / self.assumed.factor, 1.0)

    @property
    def distribution(self) -> Distribution | None:
        """What a sweep should draw for `unmitigated`, unless that is 1.

        It is a beta with the same mean and variance, but never so skewed that it mostly draws 0. Where the
        records leave the assumed value possible, it is a triangle that draws nothing below that value.
        """
        mean, factor = self.unmitigated, self.assumed.factor
        if mean == 1:
            return None
        weight = max(mean * (1 - mean) * factor**2 / self.variance - 1, 0.5 / mean)
        shape = mean * weight, (1 - mean) * weight
        if self.is_contradicted:
            return Distribution("beta", shape)
        highest = max(mean, float(betaincinv(*shape, 0.975)))
        return Distribution("triangular", (min(self.assumed.success / factor, mean), mean, highest))


class Calibration(NamedTuple):
    scenario: Scenario
    records: Mapping[int, Counts]
    assumed: Sequence[Assumed]
    rates: tuple[float, ...]
    """Of the regimes."""
    estimates: tuple[Estimate, ...]
    """Of the actions whose success changes."""
    contradictions: list[Contradiction]


def calibrate(design: Design, scenario: Scenario, by_name: Mapping[str, Counts]) -> Calibration:
    """Estimate successes from the records, which are by printed action.

    Raises `InputError` if no scenario that extends this one can agree with them.
    """
    names = [action.name for action in design.actions]
    records = {action: by_name[name] for action, name in enumerate(names) if name in by_name}
    assumed = assumptions_of(design, scenario)
    # Failures of a closed action say nothing about the open ones.
    usable = {action: seen for action, seen in records.items() if seen.successes or assumed[action].success}
    counts = [usable.get(action, Counts()) for action in range(len(names))]
    sample = sample_of(features_of(design, names), counts)
    mixture = fit(sample, choose_regimes(sample))
    means, variances = posterior(mixture, sample)
    pooled = map(Estimate, range(len(names)), assumed, counts, means.tolist(), variances.tolist())
    contradicted = contradictions(assumed, records)
    estimates = tuple(_changes(design, list(pooled), contradicted))
    if refusals := [_refusal(design, scenario, each) for each in estimates if _exceeds_mitigations(each)]:
        raise InputError("\n".join(refusals[:20]))
    rates = tuple(sorted(mixture.rates.tolist())) if usable else ()
    return Calibration(scenario, records, assumed, rates, estimates, contradicted)


def _changes(
    design: Design, pooled: Sequence[Estimate], contradicted: Sequence[Contradiction]
) -> Iterator[Estimate]:
    """The estimates that replace the model's values.

    An action gets harder only where its own records contradict its value, and only as far as they go. It
    gets easier on the pooled estimate, up to the best rate seen for its kind. A `~` rule stays unless it is
    contradicted, since a narrower distribution would draw fewer of the attacker's good cases.
    """

    def family(estimate: Estimate) -> Hashable:
        return design.actions[estimate.action].kind, estimate.assumed.factor

    is_easier = {each.actions[0]: each.is_easier for each in contradicted if len(each.actions) == 1}
    best_seen: defaultdict[Hashable, float] = defaultdict(float)
    for estimate in pooled:
        if estimate.counts.attempts:
            rate = estimate.counts.successes / estimate.counts.attempts
            best_seen[family(estimate)] = max(best_seen[family(estimate)], rate)
    for estimate in pooled:
        assumed, (successes, attempts) = estimate.assumed.success, estimate.counts
        if estimate.action in is_easier:
            mean = max(estimate.mean, (successes + 0.5) / (attempts + 1))
            mean = max(mean, assumed) if is_easier[estimate.action] else min(mean, assumed)
        elif assumed and not estimate.assumed.distribution:
            mean = max(assumed, min(estimate.mean, best_seen[family(estimate)]))
        else:
            continue
        if abs(mean - assumed) > _LEAST_CHANGE * assumed:
            yield estimate._replace(mean=mean, is_contradicted=estimate.action in is_easier)


def _exceeds_mitigations(estimate: Estimate) -> bool:
    """Whether it succeeds more often than the mitigations let even a certain action succeed."""
    successes, attempts = estimate.counts
    return successes > 0 and is_below(estimate.assumed.factor, min(successes / attempts, estimate.mean))


def _refusal(design: Design, scenario: Scenario, estimate: Estimate) -> str:
    assumed, (successes, attempts) = estimate.assumed, estimate.counts
    if assumed.cut:
        span, cause, remedy = assumed.cut.span, "this cut rules it out", "the cut"
    else:
        rule = min(assumed.hindrances, key=lambda rule: rule.verb != "deny" and rule.value)
        mitigation = next(each for each in design.mitigations if rule in each.rules)
        effect = f"holds it to at most {percent(assumed.factor)}" if assumed.factor else "rules it out"
        span, remedy = rule.span, "the mitigation"
        cause = f"the mitigation {quoted(mitigation.name)} {effect}"
    return printable(
        f"{span}: error: {quoted(design.actions[estimate.action].name)} succeeded in {successes:,} of "
        f"{attempts:,} attempts, but {cause}. No scenario that extends {quoted(scenario.name)} can undo "
        f"that: correct {remedy}, or calibrate a scenario that does not have it"
    )
