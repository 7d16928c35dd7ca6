"""The outline of any result."""

import importlib

from fpgasec.report.outline import Document

# By the name of the result's class, so that a command imports only the outline that it shows.
_OUTLINES = {
    "Report": "solved",
    "Review": "review",
    "Hardening": "studies.harden",
    "Sensitivity": "studies.sensitivity",
    "Sweep": "studies.sweep",
    "Diff": "diff",
}


def as_document(result: object) -> Document:
    if isinstance(result, Document):
        return result
    module = importlib.import_module(f"fpgasec.report.{_OUTLINES[type(result).__name__]}")
    document: Document = module.document(result)
    return document
