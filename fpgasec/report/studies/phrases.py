"""The words that the studies share."""

from collections.abc import Iterable, Iterator, Sequence

from fpgasec.report.outline import Document, Part, Section, Words
from fpgasec.report.phrases import INTERRUPTED, cost_words, minimum_of
from fpgasec.results.studies import ScenarioCost, Study
from fpgasec.syntax.diagnostics import listed


def study_document(
    kind: str, study: Study, title: str, summary: Iterable[Part], body: Iterable[Part]
) -> Document:
    """`title` and `summary` make the conclusion."""
    parts = [Section(title, [*summary], "conclusion"), *body]
    return Document(kind, study.design, study.title, parts, [study.provenance])


def with_verb(names: Sequence[str], verb: str) -> str:
    """Such as "A fails" or "A and B fail"."""
    return f"{listed(names, most=6)} {verb}{'' if names[1:] else 's'}"


def scenario_cost(scenario: ScenarioCost) -> str:
    return cost_words(scenario, beside=minimum_of(scenario.require))


def proof(is_proved: bool) -> Words:
    return Words("proved") if is_proved else Words("bounded", "warn")


def caveats(study: Study, is_proved: bool) -> Iterator[Words]:
    if study.interrupted:
        yield INTERRUPTED
    elif not is_proved:
        yield Words(
            "Some figures are only bounded. A longer --time-limit or more --memory may prove them.", "warn"
        )
