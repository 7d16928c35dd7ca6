"""From records to the success that each action should have in a scenario."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betaincinv

from fpgasec.errors import InputError
from fpgasec.evidence.assumptions import Assumed, Contradiction, assumptions_of, contradictions
from fpgasec.evidence.records import Counts
from fpgasec.evidence.regimes import USUAL_LIKENESS, choose_regimes, features_of, fit, posterior, sample_of
from fpgasec.model.design import Design
from fpgasec.model.scenario import Scenario, is_below
from fpgasec.results.wording import percent, printable
from fpgasec.syntax.diagnostics import quoted

_CONFIDENCE = 0.9
"""With which the records of its peers must show an untried action to be harder."""


class Estimate(NamedTuple):
    """`mean` and `variance` are of the success with the scenario's mitigations in place."""

    action: int
    assumed: Assumed
    counts: Counts
    mean: float
    variance: float

    @property
    def unmitigated(self) -> float:
        """The value to write, since the mitigations act on it again."""
        return min(self.mean / self.assumed.factor, 1.0)

    @property
    def beta(self) -> tuple[float, float] | None:
        """With the mean and variance of `unmitigated`, but never so skewed that it mostly draws 0."""
        mean = self.unmitigated
        weight = max(mean * (1 - mean) * self.assumed.factor**2 / self.variance - 1, 0.5 / mean)
        return (mean * weight, (1 - mean) * weight) if mean < 1 else None


class Calibration(NamedTuple):
    scenario: Scenario
    records: Mapping[int, Counts]
    rates: tuple[float, ...]
    """Of the regimes."""
    estimates: tuple[Estimate, ...]
    contradictions: list[Contradiction]


def calibrate(design: Design, scenario: Scenario, by_name: Mapping[str, Counts]) -> Calibration:
    """Raises `InputError` if no scenario that extends this one can agree with the records."""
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
    estimates = _supported(design, list(pooled), sample.features)
    if refusals := [_refusal(design, scenario, each) for each in estimates if _is_beyond_words(each)]:
        raise InputError("\n".join(refusals[:20]))
    rates = tuple(sorted(mixture.rates.tolist())) if usable else ()
    return Calibration(scenario, records, rates, estimates, contradictions(assumed, records))


def _supported(design: Design, pooled: list[Estimate], features: csr_array) -> tuple[Estimate, ...]:
    """The estimates that the records bear out. Other actions keep the model's value.

    Pooling must not make a design look safer than anything that was seen. So an action gets harder than
    assumed only as far as its own records go, or those of a group of its peers. Peers have its kind, route
    and assumed success, and a group is all those with one of its features, such as its slot.
    """
    features_by_action = features.tolil().rows

    def family(estimate: Estimate) -> Hashable:
        return design.actions[estimate.action].kind, estimate.assumed.factor

    def groups(estimate: Estimate) -> list[Hashable]:
        peers = family(estimate), design.actions[estimate.action].via, estimate.assumed.success
        return [(peers, feature) for feature in features_by_action[estimate.action]]

    tried = [estimate for estimate in pooled if estimate.counts.attempts]
    families = set(map(family, tried))
    members: defaultdict[Hashable, list[Counts]] = defaultdict(list)
    for estimate in tried:
        for group in groups(estimate):
            members[group].append(estimate.counts)
    rates = {group: _rates(counts) for group, counts in members.items()}
    kept = []
    for estimate in pooled:
        assumed, (successes, attempts) = estimate.assumed.success, estimate.counts
        if family(estimate) not in families or not (assumed or successes):
            continue
        seen = [rates[group] for group in groups(estimate) if group in rates]
        if attempts:
            floors = [(successes + 0.5) / (attempts + 1), *(each.likely for each in seen)]
        else:
            floors = [each.at_most for each in seen]
        mean = max(estimate.mean, min([assumed or 1.0, *floors]))
        if attempts or mean != assumed:
            kept.append(estimate._replace(mean=mean))
    return tuple(kept)


class _Rates(NamedTuple):
    likely: float
    at_most: float


def _rates(group: Sequence[Counts]) -> _Rates:
    """However often one action was tried, it says only so much about the others."""
    successes, attempts = np.array(group, dtype=np.float64).T
    worth = (USUAL_LIKENESS + 1) / (USUAL_LIKENESS + attempts)
    won, lost = worth @ successes, worth @ (attempts - successes)
    return _Rates(
        float((won + 0.5) / (won + lost + 1)), float(betaincinv(won + 1, lost, _CONFIDENCE)) if lost else 1.0
    )


def _is_beyond_words(estimate: Estimate) -> bool:
    """Whether it succeeds more often than the mitigations let even a certain action succeed."""
    successes, attempts = estimate.counts
    return successes > 0 and is_below(estimate.assumed.factor, min(successes / attempts, estimate.mean))


def _refusal(design: Design, scenario: Scenario, estimate: Estimate) -> str:
    factor, (successes, attempts) = estimate.assumed.factor, estimate.counts
    rule = min(estimate.assumed.hindrances, key=lambda rule: rule.verb != "deny" and rule.value)
    mitigation = next(each for each in design.mitigations if rule in each.rules)
    effect = f"holds it to at most {percent(factor)}" if factor else "rules it out"
    return printable(
        f"{rule.span}: error: {quoted(design.actions[estimate.action].name)} succeeded in {successes:,} of "
        f"{attempts:,} attempts, but the mitigation {quoted(mitigation.name)} {effect}. "
        f"No scenario that extends {quoted(scenario.name)} can undo that: correct the mitigation, or "
        "calibrate a scenario that does not apply it"
    )
