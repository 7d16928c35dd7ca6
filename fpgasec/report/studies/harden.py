"""The report of `harden`."""

from collections.abc import Iterator, Mapping, Sequence

from fpgasec.report.outline import Bar, Document, Listing, Part, Row, Section, Steps, Table, Tone, Words
from fpgasec.report.phrases import cost_words, headed, minimum_of, required, verdict_badge, with_unit
from fpgasec.report.studies import charts
from fpgasec.report.studies.phrases import caveats, proof, scenario_cost, study_document, with_verb
from fpgasec.results.report import Verdict
from fpgasec.results.studies import FrontPoint, Hardening, Purchase
from fpgasec.results.wording import counted, number
from fpgasec.syntax.diagnostics import listed

_MOST_CLOSURES = 10
_NO_REQUIREMENT = "No scenario has a requirement, so there is nothing to meet. State one, or give a --budget."
_AT_MEDIANS = "Uncertain numbers count at their medians here, so a requirement that is met may still fail."


def document(result: Hardening) -> Document:
    return study_document("Hardening", result, "What to buy", summary(result), details(result))


def summary(result: Hardening) -> Iterator[Part]:
    """What stays violated, and then what to buy."""
    verdicts = {each.name: each.requirement for each in result.scenarios if each.requirement}
    left = _left_open(verdicts)
    if result.status == "none" and result.offers:
        yield Words(
            f"No set of the mitigations meets every requirement: even with all, {left} (proved).", "bad"
        )
    elif result.status == "none":
        yield Words(f"The model has no mitigations to choose from, so {left}.", "bad")
    elif result.mitigations is None:
        yield Words("Undecided: no set was proved to meet every requirement, and none is ruled out.", "warn")
    elif result.budget is not None:
        if left:
            yield Words(
                f"{left} after the purchase below.", "bad" if "violated" in verdicts.values() else "warn"
            )
        yield _best_for_budget(result, result.mitigations, result.budget, bool(verdicts) and not left)
    else:
        yield _cheapest(result, result.mitigations) if verdicts else Words(_NO_REQUIREMENT, "warn")
    if result.most_met:
        yield _most_met(result.most_met, is_rival=result.budget is not None)
    for best in result.ranking[:1]:
        yield "If the design allows it, the one line that helps most is ", Words(best.statement, "code"), "."
    if any(each.at_medians and each.requirement == "met" for each in result.scenarios):
        yield Words(_AT_MEDIANS, "note")
    ranked = (cost for each in result.ranking for cost in each.costs.values())
    is_proved = all(each.proved for each in (*result.before, *result.scenarios, *ranked))
    yield from caveats(result, is_proved and result.status in ("optimal", "none"))


def _left_open(verdicts: Mapping[str, Verdict]) -> str:
    """Such as "A and B stay violated". Empty if every requirement is met."""
    groups = {
        word: [each for each in verdicts if verdicts[each] == word] for word in ("violated", "undecided")
    }
    return ", and ".join(f"{with_verb(names, 'stay')} {word}" for word, names in groups.items() if names)


def _buy(mitigations: Sequence[str], price: float | None) -> str:
    return f"{listed(mitigations, most=8)}, for {number(price or 0.0, 12)}" if mitigations else "nothing"


def _holds(result: Hardening) -> str:
    at_medians = any(each.at_medians and each.require for each in result.scenarios)
    return "holds at the medians" if at_medians else "holds"


def _cheapest(result: Hardening, chosen: Sequence[str]) -> Words:
    holds = _holds(result)
    tone: Tone = "good" if holds == "holds" else "warn"
    if not chosen:
        return Words(f"Buy nothing: every requirement already {holds} (proved).", tone)
    claim = f"Buy {_buy(chosen, result.price)}: every requirement then {holds}"
    if result.status == "optimal":
        return Words(f"{claim}, and no cheaper set does that (proved).", tone)
    floor = number(result.price_lower_bound or 0.0)
    return Words(f"{claim} (proved). A cheaper set may, from {floor} up.", "warn")


def _best_for_budget(result: Hardening, chosen: Sequence[str], budget: float, meets_all: bool) -> Words:
    cost = next(
        with_unit(cost_words(each), result.unit) for each in result.front if each.mitigations == chosen
    )
    effect = "No attack is then left" if cost == "unreachable" else f"That attack then costs {cost}"
    effect += f", and every requirement {_holds(result)}" if meets_all else ""
    claim = (
        f"To make the weakest scenario's cheapest attack as dear as a budget of {number(budget, 12)} allows, "
        f"buy {_buy(chosen, result.price)}. {effect}"
    )
    if result.status == "optimal":
        return Words(f"{claim} (proved).")
    return Words(f"{claim}. Another affordable set may make it dearer.", "warn")


def _most_met(purchase: Purchase, is_rival: bool) -> Words:
    met = sum(verdict == "met" for verdict in purchase.requirements.values())
    left = _left_open(purchase.requirements)
    return Words(
        f"To meet {'the most' if purchase.proved else 'more'} requirements{' instead' * is_rival}, "
        f"buy {_buy(purchase.mitigations, purchase.price)}. "
        f"That meets {met:,} of {len(purchase.requirements):,}{f'; {left}' if left else ''}.",
        "strong",
    )


def details(result: Hardening) -> Iterator[Part]:
    if result.front and result.offers:
        yield Section("What each price buys", [*_front(result)])
    if not result.offers:
        yield Section("What closing one thing would do", [*_ranking(result)])
    after = (
        "Hardened"
        if result.mitigations
        else "With all"
        if result.offers and result.mitigations is None
        else ""
    )
    yield Section("Cheapest attacks", [charts.before_and_after(result, after), _scenarios(result, after)])
    named = {*(result.mitigations or ()), *(result.most_met.mitigations if result.most_met else ())}
    rows: list[Row] = [
        {
            "Mitigation": Words(each.name, "code"),
            ">Price": number(each.price, 12),
            "Description": each.title or "",
        }
        for each in result.offers
        if each.name in named
    ]
    if rows:
        yield Section("Prices", [Table(rows)])
    yield from _attacks(result)


def _attacks(result: Hardening) -> Iterator[Part]:
    """Those that break a requirement or, where none does, the cheapest that remains."""
    shown = [each for each in result.scenarios if each.requirement == "violated"]
    if not shown and result.mitigations:
        shown = [min(result.scenarios, key=lambda each: each.ceiling)]
    what = "survives every mitigation" if result.status == "none" and result.offers else "remains"
    for each in shown:
        if each.cost is not None:
            steps = Steps(each.actions, result.unit, minimum_of(each.require))
            title = f"{each.name}: an attack that {what}, at {with_unit(scenario_cost(each), result.unit)}"
            yield Section(title, [steps if each.actions else "The goal holds at the start."], "detail")


def _scenarios(result: Hardening, after: str) -> Table:
    rows: list[Row] = [
        {
            "Scenario": new.name,
            headed(">Now", result.unit): scenario_cost(old),
            headed(f">{after}", result.unit): scenario_cost(new) if after else "",
            "Requirement": required(new.require),
            "Verdict": verdict_badge(new.requirement, new.at_medians),
            "Proof": proof(old.proved and new.proved),
        }
        for old, new in zip(result.before, result.scenarios, strict=True)
    ]
    return Table(rows)


def _front(result: Hardening) -> Iterator[Part]:
    top = charts.largest(result.front)
    rows: list[Row] = [
        {
            "Mitigations": Words(_change(earlier, point), "code"),
            ">Price": number(point.price, 12),
            headed(">Cheapest attack", result.unit): cost_words(
                point, beside=earlier.cost if earlier else None
            ),
            "Proof": proof(point.proved),
            "bar": Bar(0.0, point.floor / top),
            "Weakest scenario": point.weakest if point.status != "unreachable" else "",
            "": Words("chosen", "good") if point.mitigations == result.mitigations else "",
        }
        for earlier, point in zip((None, *result.front), result.front, strict=False)
    ]
    if len(result.front) > 1:
        yield charts.front(result)
    yield Table(rows)
    if not result.front_complete:
        yield Words("This list is not proved complete.", "warn")


def _change(earlier: FrontPoint | None, point: FrontPoint) -> str:
    if earlier is None or len(point.mitigations) <= 4:
        return ", ".join(point.mitigations) or "none"
    gained = [f"+{name}" for name in point.mitigations if name not in earlier.mitigations]
    lost = [f"-{name}" for name in earlier.mitigations if name not in point.mitigations]
    return " ".join(["as above", *gained, *lost])


def _ranking(result: Hardening) -> Iterator[Part]:
    if not result.ranking:
        known = "raises" if all(each.proved for each in result.before) else "is known to raise"
        yield f"Closing no single link, route, bitstream, side channel or residue {known} a cheapest attack."
        return
    shown = result.ranking[:_MOST_CLOSURES]
    rows: list[Row] = [
        {
            "Close": "" if later else Words(closure.statement, "code"),
            "Scenario": old.name,
            headed(">Now", result.unit): scenario_cost(old),
            headed(">Then", result.unit): cost_words(closure.costs[old.name], beside=minimum_of(old.require)),
            "Proof": proof(closure.costs[old.name].proved),
        }
        for closure in shown
        for later, old in enumerate(
            each for each in result.before if closure.costs[each.name].cost != each.cost
        )
    ]
    yield from (charts.closures(result), Table(rows))
    if unshown := len(result.ranking) - len(shown):
        yield Words(f"{counted(unshown, 'more closure')}; --json has them all.", "note")
    yield "Paste those that you could build into the model, give each its real price, and run this again:"
    yield Listing([closure.block for closure in shown])
