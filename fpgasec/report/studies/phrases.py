"""The words that the studies share."""

from collections.abc import Iterable, Iterator

from fpgasec.report.outline import Document, Part, Section, Words
from fpgasec.report.phrases import INTERRUPTED, cost_words, minimum_of
from fpgasec.results.studies import ScenarioCost, Study


def study_document(kind: str, study: Study, conclusion: Section, body: Iterable[Part]) -> Document:
    return Document(kind, study.design, study.title, [conclusion, *body], [study.provenance], study.unit)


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
