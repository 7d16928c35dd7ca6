"""The outline of `harden`."""

from collections.abc import Iterator

from fpgasec.report.phrases import cost_words
from fpgasec.report.studies import charts
from fpgasec.report.studies.outline import (
    Bar,
    Cell,
    Heading,
    Listing,
    Part,
    Steps,
    Table,
    Words,
    caveats,
    cost_of,
    largest,
    proof,
    required,
    verdict,
)
from fpgasec.results.studies import FrontPoint, Hardening
from fpgasec.results.wording import counted, number
from fpgasec.syntax.diagnostics import listed

_MOST_CLOSURES = 10


def outline(result: Hardening) -> Iterator[Part]:
    yield from _attacks(result)
    if result.front and result.offers:
        yield from _front(result)
    if not result.offers:
        yield from _ranking(result)
    yield Heading("Cheapest attacks")
    yield charts.before_and_after(result, after_words(result), None)
    if len(result.front) > 1:
        yield charts.front(result, None)
    if result.ranking:
        yield charts.closures(result, None)
    yield _scenarios(result)
    yield Heading("What to buy", is_conclusion=True)
    if chosen := [offer for offer in result.offers if offer.name in (result.mitigations or ())]:
        rows: list[list[Cell]] = [
            [Words(each.name, "code"), number(each.price, 12), each.title or ""] for each in chosen
        ]
        yield Table(["<Mitigation", ">Price", "<"], rows)
    yield _conclusion(result)
    figures = (
        *result.before,
        *result.scenarios,
        *(cost for each in result.ranking for cost in each.costs.values()),
    )
    yield from caveats(result, result.status in ("optimal", "none") and all(each.proved for each in figures))


def after_words(result: Hardening) -> str:
    return "With all" if result.mitigations is None else "Hardened"


def _attacks(result: Hardening) -> Iterator[Part]:
    """Those that break a requirement or, where none does, the cheapest that remains."""
    shown = [each for each in result.scenarios if each.requirement == "violated"]
    if not shown and result.mitigations:
        shown = [min(result.scenarios, key=lambda each: each.ceiling)]
    for scenario in shown:
        if scenario.cost is not None:
            what = "survives every mitigation" if result.status == "none" and result.offers else "remains"
            yield Heading(f"{scenario.name}: an attack that {what}, at {number(scenario.cost)}")
            yield Steps(scenario.actions) if scenario.actions else Words("The goal holds at the start.")


def _scenarios(result: Hardening) -> Table:
    is_changed = bool(result.offers) and result.mitigations != ()
    rows: list[list[Cell]] = [
        [
            after.name,
            cost_of(before),
            proof(before.proved),
            *((cost_of(after), proof(after.proved)) if is_changed else ()),
            required(after),
            verdict(after),
        ]
        for before, after in zip(result.before, result.scenarios, strict=True)
    ]
    changed = [f">{after_words(result)}", "<"] if is_changed else []
    return Table(["<Scenario", ">Now", "<", *changed, "<Requirement", "<"], rows)


def _conclusion(result: Hardening) -> Words:
    if result.status == "none":
        cause = (
            "No set of the mitigations meets" if result.offers else "The model has no mitigations, and fails"
        )
        return Words(f"{cause} {'every' if result.offers else 'a'} requirement (proved).", "bad")
    if result.mitigations is None or result.price is None:
        return Words("Undecided: no set was proved to meet every requirement, and none is ruled out.", "warn")
    names, price = listed(result.mitigations, most=8), number(result.price, 12)
    purchase = f"Buy {names}, for {price}" if result.mitigations else "Buy nothing"
    if result.budget is not None:
        weakest = next(cost_words(each) for each in result.front if each.mitigations == result.mitigations)
        claim = f"{purchase}: the weakest scenario's cheapest attack is then {weakest}."
        within = f"within the budget of {number(result.budget, 12)}"
        if result.status == "optimal":
            return Words(f"{claim} No set {within} does better (proved).")
        return Words(f"{claim} Another set {within} may do better.", "warn")
    if not any(scenario.require for scenario in result.scenarios):
        return Words(
            "No scenario has a requirement, so there is nothing to meet. State one, or give a --budget.",
            "warn",
        )
    if not result.mitigations:
        return Words("Buy nothing: every requirement already holds (proved).", "good")
    if result.status == "optimal":
        return Words(
            f"{purchase}: every requirement then holds, and no cheaper set does that (proved).", "good"
        )
    floor = number(result.price_lower_bound or 0.0)
    return Words(
        f"{purchase}: every requirement then holds (proved). A cheaper set may, from {floor} up.", "warn"
    )


def _front(result: Hardening) -> Iterator[Part]:
    top = largest(result.front)
    rows: list[list[Cell]] = [
        [
            Words(_change(earlier, point), "code"),
            number(point.price, 12),
            cost_words(point),
            proof(point.proved),
            Bar(0.0, min(1.0, point.floor / top)),
            point.weakest if point.status != "unreachable" else "",
            Words("chosen", "good") if point.mitigations == result.mitigations else "",
        ]
        for earlier, point in zip((None, *result.front), result.front, strict=False)
    ]
    yield Heading("What each price buys")
    yield Table(["<Mitigations", ">Price", ">Attack", "<", "<", "<Weakest", "<"], rows)
    if not result.front_complete:
        yield Words("The front is not proved complete.", "warn")


def _change(earlier: FrontPoint | None, point: FrontPoint) -> str:
    if earlier is None or len(point.mitigations) <= 4:
        return ", ".join(point.mitigations) or "none"
    gained = [f"+{name}" for name in point.mitigations if name not in earlier.mitigations]
    lost = [f"-{name}" for name in earlier.mitigations if name not in point.mitigations]
    return " ".join(["as above", *gained, *lost])


def _ranking(result: Hardening) -> Iterator[Part]:
    yield Heading("What closing one thing would do")
    if not result.ranking:
        known = "raises" if all(each.proved for each in result.before) else "is known to raise"
        yield Words(
            f"Closing no single transfer, side-channel link, route or bitstream {known} a cheapest attack."
        )
        return
    shown, before = result.ranking[:_MOST_CLOSURES], {each.name: each for each in result.before}
    rows: list[list[Cell]] = []
    for closure in shown:
        risen = [(name, cost) for name, cost in closure.costs.items() if cost.cost != before[name].cost]
        rows += (
            [
                Words("" if at else closure.selector, "code"),
                name,
                cost_of(before[name]),
                cost_words(cost),
                proof(cost.proved),
            ]
            for at, (name, cost) in enumerate(risen)
        )
    yield Table(["<Close", "<Scenario", ">Now", ">Then", "<"], rows)
    if unshown := len(result.ranking) - len(shown):
        yield Words(f"{counted(unshown, 'more closure')}; --json has them all.", "note")
    yield Words(
        "Paste those that you could build into the model, give each its real price, and run this again:"
    )
    yield Listing([closure.block for closure in shown])
