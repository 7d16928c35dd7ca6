"""The line above each scenario that gives its cheapest cost and verdict."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from fpgasec.editor.project import Project, identity
from fpgasec.editor.session import Session
from fpgasec.model.design import Design
from fpgasec.syntax.diagnostics import harmless
from fpgasec.syntax.source import Span

_WAIT_SECONDS = 5
"""How long an answer waits for the search, when the client cannot be told to ask again."""


async def code_lenses(session: Session, path: Path) -> list[types.CodeLens]:
    jobs = {design: session.verdicts.of(design) for design in _designs(session.project, path)}
    if jobs and not session.can_refresh_lenses:
        await asyncio.wait([job.task for job in jobs.values()], timeout=_WAIT_SECONDS)
    lenses, places = [], session.places()
    for design in filter(session.project.is_current, jobs):
        top, titles = design.sources[0].path, jobs[design].titles
        context = "" if identity(top) == identity(path) else f"in {top.name}: "
        for index, span in _scenarios_in(design, path):
            title = titles[index] if index < len(titles) else "working out the cheapest attack…"
            lenses.append(types.CodeLens(places.range(span), types.Command(harmless(context + title), "")))
    return lenses


def _designs(project: Project, path: Path) -> list[Design]:
    """An importer can add attacks to a file's scenarios, so each model that has them gets its own lens."""
    models = [project.model(identity(path)), *project.models_of(path)]
    designs = dict.fromkeys(model.design for model in models if model.design)
    return [design for design in designs if any(_scenarios_in(design, path))]


def _scenarios_in(design: Design, path: Path) -> Iterator[tuple[int, Span]]:
    """The scenario of a design that states none is shown above the start event."""
    for index, scenario in enumerate(design.scenarios):
        span = scenario.span or design.events[design.start_event].span
        if identity(span.source.path) == identity(path):
            yield index, span
