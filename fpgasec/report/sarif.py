"""SARIF 2.1.0, for code scanning: requirements that do not hold, and the mistakes in models."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fpgasec.report import phrases
from fpgasec.report.json import render_json
from fpgasec.report.verdicts import notices
from fpgasec.results.attack import Step
from fpgasec.results.report import Report, Require, ScenarioResult
from fpgasec.results.structure import Line
from fpgasec.results.wording import percent, printable
from fpgasec.syntax.diagnostics import Diagnostic
from fpgasec.syntax.source import Span
from fpgasec.version import VERSION

_Object = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_REQUIREMENT_RULES = {
    "requirement-violated": ("error", "An attack is cheaper than the scenario requires"),
    "requirement-undecided": ("warning", "A requirement was not decided within the limits"),
}


def render_sarif(report: Report, folder: Path = Path()) -> str:
    """`folder` is the one that holds the model."""
    results = [
        _finding(scenario, scenario.require, report.structure.unit, folder)
        for scenario in report.scenarios
        if scenario.require and scenario.requirement != "met"
    ]
    origin = report.provenance
    invocation = {
        "commandLine": origin.command,
        "executionSuccessful": not report.interrupted,
        "toolExecutionNotifications": [
            {"level": "warning", "message": _message(each.text)} for each in notices(report)
        ],
    }
    return _log(
        origin.version,
        _REQUIREMENT_RULES,
        results,
        invocations=[invocation],
        properties={"modelSha256": origin.model_sha256},
    )


def render_diagnostics_sarif(diagnostics: Iterable[Diagnostic]) -> str:
    diagnostics = list(diagnostics)
    rules: dict[str, tuple[str, str]] = {
        each.code: (each.severity, f"Model check: {each.code.replace('-', ' ')}") for each in diagnostics
    }
    return _log(VERSION, rules, [_mistake(diagnostic) for diagnostic in diagnostics])


def _log(version: str, rules: Mapping[str, tuple[str, str]], results: list[_Object], **more: object) -> str:
    described = [
        {"id": rule, "shortDescription": {"text": summary}, "defaultConfiguration": {"level": level}}
        for rule, (level, summary) in rules.items()
    ]
    run = {
        "tool": {"driver": {"name": "fpgasec", "version": version, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": results,
        **more,
    }
    return render_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _finding(scenario: ScenarioResult, require: Require, unit: str | None, folder: Path) -> _Object:
    uri = functools.cache(lambda file: _uri(folder / file))

    def step_at(position: int, step: Step) -> _Object:
        """A step points to the rule that last priced it, which is the line to question."""
        line = (require.line, *step.success_rules, *step.cost_rules)[-1]
        cost = phrases.with_unit(phrases.amount(step.cost), unit)
        text = f"{step.action}: {step.words}. Cost {cost}, success {percent(step.success)}."
        return {"location": _location(uri(line.file), line, text), "executionOrder": position}

    rule = f"requirement-{scenario.requirement}"
    because = f" ({require.line.because})" if require.line.because else ""
    identity = "\0".join([uri(require.line.file), scenario.name])
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()
    verdict = f"Scenario {scenario.name}: '{require.line.text}'{because} is {scenario.requirement}."
    result = {
        "ruleId": rule,
        "level": _REQUIREMENT_RULES[rule][0],
        "message": _message(f"{verdict} {phrases.outcome_sentence(scenario, unit)}"),
        "locations": [_location(uri(require.line.file), require.line)],
        # GitHub tells alerts apart by this alone, and scenarios that inherit one requirement share its line.
        "partialFingerprints": {"primaryLocationLineHash": f"{digest[:16]}:1"},
    }
    if scenario.actions:
        steps = [step_at(position, step) for position, step in enumerate(scenario.actions, start=1)]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _mistake(diagnostic: Diagnostic) -> _Object:
    return {
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": _message(diagnostic.message),
        "locations": [_location(_uri(diagnostic.span.source.path), diagnostic.span)],
        "relatedLocations": [
            {"id": index, **_location(_uri(note.span.source.path), note.span, note.message)}
            for index, note in enumerate(diagnostic.notes)
        ],
    }


def _location(uri: str, place: Line | Span, text: str | None = None) -> _Object:
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
    location: _Object = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    return location | {"message": _message(text)} if text else location


def _uri(path: Path) -> str:
    """Code scanning wants paths from the root of the repository, wherever the command ran."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow links out of the repository)
    root = next((folder for folder in path.parents if os.path.lexists(folder / ".git")), Path.cwd())
    if path.is_relative_to(root):
        return quote(os.fsencode(path.relative_to(root).as_posix()))
    return path.as_uri()


def _message(text: str) -> _Object:
    """In SARIF's plain text, square brackets make links and braces make placeholders."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]]", r"\\\g<0>", printable(text)))}
