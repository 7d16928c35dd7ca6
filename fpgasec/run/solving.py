"""`solve`: every scenario's verdict first, then what explains it."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.design import Design
from fpgasec.model.scenario import Scenario
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.structure import describe_structure
from fpgasec.run.findings import Findings
from fpgasec.run.limits import (
    DEFAULT_MEMORY,
    DEFAULT_SECONDS,
    check_limits,
    limit_options,
    refuse_unless,
    searches_at_once,
)
from fpgasec.run.memory import MemoryWatch, process_bytes, share_memory
from fpgasec.run.stages import Progress, Stages
from fpgasec.run.workers.local import LocalWorkers

MOST_ALTERNATIVES = 1000
_VERDICTS_SHARE = 0.9
"""Of a scenario's time, so that one that cannot be proved still gets its table of secrets."""
_CLOSING_SHARE = 0.5
"""Describing the results takes up to this share of the time that grounding took."""


class SolveSettings(Struct, frozen=True):
    time_limit: float
    memory: int
    jobs: int | None
    alternatives: int
    each_secret: bool
    verdict_only: bool = False

    def __post_init__(self) -> None:
        check_limits(self.time_limit, self.memory, self.jobs)
        refuse_unless(
            0 <= self.alternatives <= MOST_ALTERNATIVES,
            f"alternatives must be from 0 to {MOST_ALTERNATIVES:,}",
        )
        refuse_unless(
            not (self.verdict_only and (self.alternatives or self.each_secret)),
            "--verdict-only leaves out what --alternatives and --each-secret ask for",
        )


def solve(
    design: Design | str | os.PathLike[str],
    *,
    scenarios: str | Iterable[str] = (),
    time_limit: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    alternatives: int = 0,
    each_secret: bool = False,
    verdict_only: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """Find the cheapest attack in each scenario of a design, or of the file that holds it.

    The settings are those of `fpgasec solve`, with `memory` in bytes. `on_progress` is called from other
    threads. Setting `stop` ends the work early, and the report then holds what there is.
    """
    settings = SolveSettings(time_limit, memory, jobs, alternatives, each_secret, verdict_only)
    design = as_design(design)
    chosen = select_scenarios(design, scenarios)
    return solve_scenarios(design, chosen, settings, on_progress, stop or threading.Event())


def solve_scenarios(
    design: Design,
    scenarios: Sequence[Scenario],
    settings: SolveSettings,
    on_progress: Callable[[Progress], None] | None,
    stop: threading.Event,
    watch_memory: bool = True,
) -> Report:
    """Do the work of `solve`. Switch `watch_memory` off where other work shares the process."""
    began, needed = time.monotonic(), process_bytes(design, len(scenarios))
    jobs = min(searches_at_once(settings.jobs), len(scenarios))
    processes, search_bytes = share_memory(settings.memory, needed, jobs)
    mdp, structure = ground(design), describe_structure(design)
    found = [Findings(ground_scenario(mdp, scenario)) for scenario in scenarios]
    overhead = (time.monotonic() - began) * (1 + _CLOSING_SHARE) / len(found)

    watch = MemoryWatch(settings.memory, needed) if watch_memory else None
    with LocalWorkers(mdp, processes, stop, watch) as workers:
        stages = Stages(found, workers, settings.time_limit - overhead, search_bytes, on_progress)
        if settings.verdict_only:
            stages.decide(1.0, stop_at_requirement=True)
        else:
            stages.decide(_VERDICTS_SHARE)
            stages.find_causes(0.5)
            stages.price_secrets(0.5 if settings.alternatives else 1.0, settings.each_secret)
        if settings.alternatives:
            stages.rank(settings.alternatives)

    results = tuple(each.result() for each in found)
    return Report(
        format=1,
        design=design.name,
        title=design.title,
        scenarios=results,
        structure=structure,
        provenance=describe_provenance(design, "solve", _options(design, settings, results)),
        interrupted=stop.is_set(),
    )


def _options(design: Design, settings: SolveSettings, results: Sequence[ScenarioResult]) -> list[str]:
    """The options that repeat these results. Proved results are the same under any limits."""
    are_some = len(results) < len(design.scenarios)
    options = [word for each in results if are_some for word in ("--scenario", each.name)]
    options += ["--alternatives", str(settings.alternatives)] if settings.alternatives else []
    options += ["--each-secret"] * settings.each_secret + ["--verdict-only"] * settings.verdict_only
    bounds = [part for each in results for part in (each, *each.secrets)]
    alternatives = [other for each in results for other in each.alternatives]
    if all(each.proved for each in bounds) and all(each.proved for each in alternatives):
        return options
    return options + limit_options(settings.time_limit, settings.memory)
