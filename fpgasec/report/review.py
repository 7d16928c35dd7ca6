"""The outline of `review`: answers for a board first, then the sections of the single commands."""

from collections.abc import Iterable, Iterator, Sequence

from fpgasec.report.outline import Bullets, Document, Lines, Part, Phrase, Row, Section, Table, Words
from fpgasec.report.phrases import INTERRUPTED
from fpgasec.report.solved import background_sections, report_document, scenario_section
from fpgasec.report.studies import harden, sensitivity, sweep
from fpgasec.report.verdicts import notices, requirements_summary, secrets_sections, verdicts_table
from fpgasec.results.review import Register, Review
from fpgasec.results.wording import counted
from fpgasec.syntax.diagnostics import listed

_MOST_RULES = 40
_NOTHING_UNCERTAIN = (
    "Not estimated: no number that matters is marked as uncertain. Give your guesses a range with ~."
)


def document(review: Review) -> Document:
    return report_document("Security review", review, [*_sections(review)])


def _sections(review: Review) -> Iterator[Section]:
    yield Section("Summary", [*_answers(review)], "conclusion", anchor="summary")
    yield Section("Verdicts", [verdicts_table(review), *notices(review)], anchor="verdicts")
    for position, scenario in enumerate(review.scenarios):
        yield scenario_section(review, position, _studies_of(review, scenario.name))
    if review.hardening:
        yield Section("Mitigations", [*harden.details(review.hardening)], anchor="mitigations")
    yield from secrets_sections(review)
    yield from background_sections(review)
    register = _register(review.register, len(review.scenarios))
    yield Section("Appendix", [*register], "background", anchor="appendix")


def _answers(review: Review) -> Iterator[Part]:
    said: list[Part] = [INTERRUPTED]

    def answer(question: str, command: str, parts: Iterable[Part]) -> Section:
        """The studies end with the same caveats, which are given once."""
        new = [part for part in parts if part not in said]
        said.extend(new)
        if reason := review.shortfalls.get(command):
            advice = f"'fpgasec {command}' runs it alone."
            new.append(Words(f"The answer is not complete, since {reason}. {advice}", "warn"))
        return Section(question, new)

    if review.interrupted:
        yield INTERRUPTED
    failures = [*requirements_summary(review)]
    if weak := [each.name for each in review.scenarios if each.weak_secrets]:
        failures.append(f"The requirement holds in {listed(weak)}, but one secret alone leaks for less.")
    if unsettled := [each.name for each in review.scenarios if each.unsettled_secrets]:
        failures.append(f"In {listed(unsettled)}, it is not settled whether each secret alone costs enough.")
    yield Section("What fails?", failures)
    yield answer("How likely is failure?", "sweep", _likelihood(review))
    purchase = harden.summary(review.hardening) if review.hardening else ()
    yield answer("What should we buy?", "harden", purchase)
    if review.hardened_sweep:
        yield Section("And once it is bought?", [*sweep.summary(review.hardened_sweep)])
    guesses = sensitivity.summary(review.sensitivity) if review.sensitivity else ()
    yield answer("Which guess matters?", "sensitivity", guesses)


def _likelihood(review: Review) -> Iterator[Part]:
    if review.sweep:
        yield from sweep.summary(review.sweep)
        if names := [each.name for each in review.scenarios if each.require and not each.at_medians]:
            yield f"No uncertain number bears on the verdict of {listed(names)}."
    elif "sweep" not in review.shortfalls:
        yield _NOTHING_UNCERTAIN


def _studies_of(review: Review, name: str) -> Iterator[Section]:
    if guesses := review.sensitivity:
        for each in (each for each in guesses.scenarios if each.name == name and each.rules):
            yield Section("If one guess is wrong", [*sensitivity.scenario_parts(guesses, each)], "detail")
    if draws := review.sweep:
        for swept in (each for each in draws.scenarios if each.name == name):
            yield Section("Over all uncertain numbers", [*sweep.scenario_parts(draws, swept)], "detail")


def _register(register: Register, scenarios: int) -> Iterator[Part]:
    def among(names: Sequence[str]) -> str:
        return "every scenario" if len(names) == scenarios else ", ".join(names)

    rows: list[Row] = [
        {
            "Rule": Words(rule.line.text, "code"),
            "Reason": Words(rule.line.because, "quote") if rule.line.because else Words("none given", "warn"),
            "In force in": Lines(
                [among(rule.scenarios), f"with mitigation {rule.mitigation}" if rule.mitigation else ""]
            ),
            "Line": Words(rule.line.place, "note"),
        }
        for rule in register.rules
    ]
    table = Table(rows, _MOST_RULES, "rule") if rows else "No rule states a cost or a chance of success."
    yield Section("Priced rules", [table])
    parts: list[Part] = []
    for group in register.unpriced:
        kinds = listed([*dict.fromkeys(action.partition("(")[0] for action in group.actions)], most=9)
        actions: list[Phrase] = [Words(action, "code") for action in group.actions]
        count = counted(len(actions), "action")
        lead = f"In {among(group.scenarios)}, the default cost of 1 stands for {count} ({kinds}):"
        parts += [lead, Bullets(actions, most=6, noun="action")]
    yield Section("Unpriced actions", parts or ["A rule prices every action that is open."])
