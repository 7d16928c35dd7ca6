"""Diagnostics and their quick fixes, in the protocol's terms."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from fpgasec.editor.places import Places
from fpgasec.model.load import Model
from fpgasec.syntax.diagnostics import Diagnostic, harmless


def problems_by_uri(models: Iterable[Model], places: Places) -> dict[str, list[types.Diagnostic]]:
    by_uri: dict[str, list[types.Diagnostic]] = {}
    for uri, diagnostic in _distinct(models, places):
        by_uri.setdefault(uri, []).append(_problem(diagnostic, places))
    return by_uri


def quick_fixes(
    models: list[Model], uri: str, asked: types.Range, places: Places
) -> Iterator[types.CodeAction]:
    for found_in, diagnostic in _distinct(models, places):
        problem = _problem(diagnostic, places)
        if found_in == uri and problem.range.start <= asked.end and asked.start <= problem.range.end:
            verb = "Insert" if problem.range.start == problem.range.end else "Change to"
            for text in diagnostic.replacements:
                yield types.CodeAction(
                    title=harmless(f"{verb} {text.strip()}"),
                    kind=types.CodeActionKind.QuickFix,
                    diagnostics=[problem],
                    is_preferred=len(diagnostic.replacements) == 1,
                    edit=types.WorkspaceEdit(changes={uri: [types.TextEdit(problem.range, text)]}),
                )


def _distinct(models: Iterable[Model], places: Places) -> Iterator[tuple[str, Diagnostic]]:
    """Models that share a file share its mistakes."""
    seen = set()
    for diagnostic in (diagnostic for model in models for diagnostic in model.diagnostics):
        uri = places.uri(diagnostic.span.source.path)
        if (key := (uri, diagnostic.span.start, diagnostic.message)) not in seen:
            seen.add(key)
            yield uri, diagnostic


def _problem(diagnostic: Diagnostic, places: Places) -> types.Diagnostic:
    is_error = diagnostic.severity == "error"
    return types.Diagnostic(
        range=places.range(diagnostic.span),
        message=diagnostic.message,
        severity=types.DiagnosticSeverity.Error if is_error else types.DiagnosticSeverity.Warning,
        code=diagnostic.code,
        source="fpgasec",
        related_information=[
            types.DiagnosticRelatedInformation(places.location(note.span), note.message)
            for note in diagnostic.notes
        ]
        or None,
    )
