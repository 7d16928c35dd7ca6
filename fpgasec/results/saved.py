"""Saved results: their JSON Schema, and reading them back. A file that was edited is not taken on trust."""

import codecs
import math
import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from fpgasec.errors import InputError, refusal
from fpgasec.results.attack import Change, Situation
from fpgasec.results.migration import upgrade_report
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.review import Review
from fpgasec.results.structure import THE_OUTSIDE, THE_STORAGE, Structure

MOST_BYTES = 256 << 20

_Mentions = Iterator[tuple[str, Iterable[str | None]]]
"""Names, after the kind of thing that each must be."""


class _Header(msgspec.Struct):
    """What tells the kinds of saved results apart. Release 0.1.0 wrote no `revision`."""

    revision: int = 1
    scenarios: msgspec.Raw = msgspec.Raw()
    structure: msgspec.Raw = msgspec.Raw()
    register: msgspec.Raw = msgspec.Raw()


def json_schema() -> dict[str, Any]:
    """A review has all the fields of a report, and its own are those of the definition "Review"."""
    (report, _), definitions = msgspec.json.schema_components([Report, Review])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **report, "$defs": definitions}


def read_report(path: str | os.PathLike[str]) -> Report:
    """Read what `solve`, `analyse` or `review` saved. The last gives a `Review`."""

    def unreadable(cause: object) -> InputError:
        return refusal(f"cannot read {path} as saved results: {cause}")

    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise unreadable(f"it is over the limit of {MOST_BYTES >> 20} MB")
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise unreadable("it is UTF-16, which PowerShell's '>' writes. Save results with --save OUT.json")
        text = content.decode("utf-8-sig")
        header = msgspec.json.decode(text, type=_Header)
        if header.scenarios and not header.structure:
            raise unreadable(
                "only the results of 'solve', 'analyse' and 'review' open again, not a study's or a diff's"
            )
        report = msgspec.json.decode(text, type=Review if header.register else Report)
    except OSError as error:
        raise unreadable(error.strerror) from None
    except UnicodeDecodeError:
        raise unreadable("it is not UTF-8 text") from None
    except msgspec.DecodeError as error:
        raise unreadable(
            f"{error}. It should be what 'solve', 'analyse' or 'review' saves with --save"
        ) from None
    except RecursionError:
        raise unreadable("it is nested too deeply") from None
    if header.revision == 1:
        report = upgrade_report(report)
    if fault := next(_faults(report), None):
        raise unreadable(fault)
    return report


def _faults(report: Report) -> Iterator[str]:
    known = _known_names(report.structure)

    def unknown(mentions: _Mentions) -> Iterator[str]:
        for kind, names in mentions:
            yield from (f"the design has no {kind} '{name}'" for name in names if name not in known[kind])

    yield from unknown(_mentions_of_structure(report.structure))
    yield from _faults_of_structure(report.structure)
    if not report.scenarios:
        yield "it has no scenarios"
    if len({scenario.name for scenario in report.scenarios}) < len(report.scenarios):
        yield "a scenario is listed twice"
    for scenario in report.scenarios:
        for fault in (*unknown(_mentions_of_scenario(scenario)), *_contradictions(report, scenario)):
            yield f"in scenario {scenario.name}, {fault}"
    if isinstance(report, Review):
        yield from _faults_of_studies(report)


def _faults_of_studies(review: Review) -> Iterator[str]:
    if hardening := review.hardening:
        names = [each.name for each in hardening.before]
        is_on_front = hardening.mitigations in (None, *(each.mitigations for each in hardening.front))
        others = [
            {each.name for each in hardening.scenarios},
            *(set(each.costs) for each in hardening.ranking),
        ]
        if not names or len(hardening.scenarios) != len(names) or any(each != set(names) for each in others):
            yield "the scenarios of its hardening do not match"
        if hardening.budget is not None and not is_on_front:
            yield "the chosen mitigations are not among those for each price"
    for sweep in filter(None, (review.sweep, review.hardened_sweep)):
        sizes = {len(each.values) for each in sweep.inputs} | {len(each.draws) for each in sweep.scenarios}
        drivers = {driver.input for each in sweep.scenarios for driver in each.drivers}
        if sizes != {sweep.samples} or not sweep.samples or not drivers <= set(range(len(sweep.inputs))):
            yield "the draws of its sweep do not match"
        failures = filter(None, (each.failure for each in sweep.scenarios))
        if any(each.violated + each.undecided > sweep.samples for each in failures):
            yield "its sweep has more failures than draws"
        if any(not each.percentiles.keys() >= {"0", "5", "50", "95", "100"} for each in sweep.scenarios):
            yield "its sweep lacks a percentile"


def _contradictions(report: Report, scenario: ScenarioResult) -> Iterator[str]:
    loaded = set(scenario.start.loaded)
    filled = [module.slot for module in report.structure.modules if module.name in loaded]
    if len(filled) != len(scenario.start.loaded) or sorted(filled) != sorted(report.structure.slots):
        yield "the start does not fill each slot once"
    for attack in scenario.attacks:
        total = sum(step.expected_cost for step in attack.actions)
        if not math.isclose(total, attack.cost or 0, rel_tol=1e-6):
            yield "an attack's cost is not the sum of its steps"
    if (scenario.spread is None) != (scenario.cost is None) or (scenario.actions and scenario.cost is None):
        yield "only a part of the attack is given"
    if scenario.requirement != (scenario.verdict(scenario.require) if scenario.require else None):
        yield "the verdict on the requirement does not follow from the costs"
    if not {cell.secret for cell in scenario.secrets if cell.cost is not None} >= set(scenario.weak_secrets):
        yield "a weak secret has no attack"


def _faults_of_structure(structure: Structure) -> Iterator[str]:
    names = [THE_OUTSIDE, THE_STORAGE, *structure.slots, *{event.name for event in structure.events}]
    names += *(each.name for each in structure.wiring), *(each.name for each in structure.modules)
    if len(set(names)) < len(names):
        yield "a name is listed twice"
    for each in (*structure.networks, *structure.side_channels):
        yield from (f"{each.name} links {a} to itself" for a, b in each.links if a == b)


def _known_names(structure: Structure) -> dict[str, Container[str | None]]:
    """By kind. Renderers look names up in the structure, so each that is mentioned must be there."""
    slots, modules = set(structure.slots), {module.name for module in structure.modules}
    return {
        "slot": slots,
        "listener": {*slots, THE_OUTSIDE},
        "place": {*slots, THE_OUTSIDE, THE_STORAGE, None},
        "module": modules,
        "secret": structure.holders,
        "capability": structure.capabilities,
        "route": {*(each.name for each in structure.wiring), *modules, THE_OUTSIDE, THE_STORAGE, None},
        "subject": {*slots, *modules, *(event.name for event in structure.events), *structure.capabilities},
        "target": {*structure.holders, *modules, *structure.capabilities},
    }


def _mentions_of_structure(structure: Structure) -> _Mentions:
    yield "slot", (slot for module in structure.modules for slot in (module.slot, *module.configures))
    yield "slot", (source for each in structure.wiring for source, _ in each.links)
    yield "slot", (end for network in structure.networks for _, end in network.links)
    yield "listener", (end for each in structure.wiring for _, end in each.links)
    yield "module", (module for holders in structure.holders.values() for module in holders)
    yield "module", (module for event in structure.events for module in (*event.modules, *event.only_by))


def _mentions_of_scenario(scenario: ScenarioResult) -> _Mentions:
    start, goal = scenario.start, scenario.goal
    yield "target", (*goal.targets, *(target for each in scenario.blockers for target in each.targets))
    yield "secret", (*start.carried, *start.leaked, *(cell.secret for cell in scenario.secrets))
    yield "slot", (*start.carried.values(), *goal.slots)
    steps = [step for attack in scenario.attacks for step in attack.actions]
    steps += (step for run in scenario.runs for step in (*run.actions, *run.policy.actions))
    states: list[Situation | Change] = [start, *(step.change for step in steps)]
    for state in states:
        yield "module", (*state.loaded, *state.controlled, *state.tampered)
        yield "capability", state.acquired
    for step in steps:
        yield "subject", [step.subject]
        yield "place", [step.source, step.target, *step.change.copies.values()]
        yield "route", [step.via]
        yield "secret", [*step.change.copies, *filter(None, [step.change.taken])]
