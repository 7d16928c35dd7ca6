"""The words that the studies share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fpgasec.report import outline, phrases
from fpgasec.report.outline import VERDICT_TONES, Bar, Cell, Document, Listing, Section, Steps, Table, Words
from fpgasec.report.studies.charts import largest
from fpgasec.results.studies import ScenarioSweep, Standing, Study

__all__ = ["VERDICT_TONES", "Bar", "Cell", "Listing", "Steps", "Table", "Words", "largest"]


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    is_conclusion: bool = False


Part = outline.Part | Heading


def study_document(kind: str, study: Study, flat: Iterable[Part]) -> Document:
    parts: list[outline.Part] = []
    open_parts = parts
    for part in flat:
        if isinstance(part, Heading):
            open_parts = []
            parts.append(Section(part.text, open_parts, "conclusion" if part.is_conclusion else "body"))
        else:
            open_parts.append(part)
    return Document(kind, study.design, study.title, parts, [study.provenance])


def proof(is_proved: bool) -> Words:
    return Words("proved") if is_proved else Words("bounded", "warn")


def cost_of(standing: Standing) -> str:
    minimum = standing.require.minimum_cost if standing.require else None
    return phrases.cost_words(standing, beside=minimum)


def required(standing: Standing | ScenarioSweep) -> str:
    return standing.require.line.text.removeprefix("require ") if standing.require else ""


def verdict(standing: Standing) -> Words:
    return Words(standing.requirement or "", VERDICT_TONES[standing.requirement])


def caveats(study: Study, is_proved: bool) -> Iterator[Words]:
    if study.interrupted:
        yield Words("Interrupted: this is what was known at that moment.", "warn")
    elif not is_proved:
        yield Words(
            "Some figures are only bounded. A longer --time-limit or more --memory may prove them.", "warn"
        )
