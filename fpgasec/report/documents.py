"""The document of any result that can be saved and rendered again."""

from fpgasec.report.outline import Document
from fpgasec.report.solved import solved_document
from fpgasec.results.report import Report

Reportable = Report | Document


def as_document(result: Reportable) -> Document:
    return solved_document(result) if isinstance(result, Report) else result
