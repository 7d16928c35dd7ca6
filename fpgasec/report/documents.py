"""The document of any result that can be saved and rendered again."""

from fpgasec.report.outline import Document
from fpgasec.report.solved import solved_document
from fpgasec.results.report import Report

Reportable = Report | Document


def as_document(result: Reportable) -> Document:
    if isinstance(result, Document):
        return result
    if type(result) is Report:
        return solved_document(result)
    # Only a review loads the studies.
    from fpgasec.report.review import review_document
    from fpgasec.results.review import Review

    return review_document(result) if isinstance(result, Review) else solved_document(result)
