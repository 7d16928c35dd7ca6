"""`solve`: every scenario's verdict first, then what explains it."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fpgasec.errors import InputError
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.model.design import Design
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.report import Report, ScenarioResult
from fpgasec.results.structure import describe_structure
from fpgasec.run.findings import Findings
from fpgasec.search.alternatives import rank_attacks
from fpgasec.search.blockers import find_blockers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.each_secret import price_each_secret
from fpgasec.search.outcome import Limits, Outcome, search_memory
from fpgasec.threads import side_by_side

MOST_ALTERNATIVES = 1000
_LEAST_TABLE_SECONDS = 0.3
_DEFAULTS = Limits()


@dataclass(frozen=True, slots=True)
class Progress:
    """A scenario's best attack and bound so far, and what is being done for it, if anything."""

    scenario: str
    outcome: Outcome
    doing: str


def solve(
    design: Design | str | os.PathLike[str],
    *,
    scenarios: str | Iterable[str] = (),
    time_limit: float = _DEFAULTS.seconds,
    memory: int = _DEFAULTS.memory,
    jobs: int | None = None,
    alternatives: int = 0,
    each_secret: bool = False,
    verdict_only: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """Find the cheapest attack in each scenario of a design, or of the file that holds it.

    The settings are those of `fpgasec solve`, with `memory` in bytes. `on_progress` is called from worker
    threads. Setting `stop` ends the work early, and the report then holds what there is.
    """
    check_limits(time_limit, memory, jobs)
    if not 0 <= alternatives <= MOST_ALTERNATIVES:
        raise InputError(f"error: alternatives must be from 0 to {MOST_ALTERNATIVES:,}")
    if verdict_only and (alternatives or each_secret):
        raise InputError("error: --verdict-only leaves out what --alternatives and --each-secret ask for")
    design = as_design(design)
    chosen = select_scenarios(design, scenarios)
    mdp = ground(design)
    found = [Findings(ground_scenario(mdp, scenario)) for scenario in chosen]
    limits = Limits(time_limit, memory, stop=stop or threading.Event())
    work = _Work(limits, jobs or available_cores(), on_progress)

    work.run([partial(work.decide, each, verdict_only) for each in found])
    if not verdict_only:
        work.run([partial(work.tabulate, alike, each_secret) for alike in _sharing_a_table(found)])
        work.run([partial(work.explain, each) for each in found if each.outcome.status == "unreachable"])
    if alternatives:
        work.run([partial(work.rank, each, alternatives) for each in found])

    results = tuple(each.result() for each in found)
    options = [word for each in chosen if chosen != design.scenarios for word in ("--scenario", each.name)]
    options += ["--alternatives", str(alternatives)] if alternatives else []
    options += ["--each-secret"] * each_secret + ["--verdict-only"] * verdict_only
    return Report(
        format=1,
        design=design.name,
        title=design.title,
        scenarios=results,
        structure=describe_structure(design),
        provenance=describe_provenance(design, "solve", [*options, *_limits_that_mattered(limits, results)]),
        interrupted=limits.stop.is_set(),
    )


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_limits(time_limit: float, memory: int, jobs: int | None) -> None:
    for is_valid, demand in (
        (time_limit >= 0, f"the time limit must be 0 or more seconds, not {time_limit}"),
        (memory > 0, f"the memory limit must be above 0, not {memory}"),
        (jobs is None or jobs > 0, f"the number of jobs must be 1 or more, not {jobs}"),
    ):
        if not is_valid:
            raise InputError(f"error: {demand}")


def _sharing_a_table(found: Iterable[Findings]) -> list[list[Findings]]:
    """Scenarios that differ only in their goal or requirement have the same table of secrets."""
    groups = defaultdict(list)
    for each in found:
        groups[each.task.start, each.task.cost, each.task.success].append(each)
    return list(groups.values())


def _limits_that_mattered(limits: Limits, results: Iterable[ScenarioResult]) -> list[str]:
    """Proved results are the same under any limits, and so are their bytes."""
    if all(
        each.proved
        and all(cell.proved for cell in each.secrets)
        and all(other.proved for other in each.alternatives)
        for each in results
    ):
        return []
    return limit_options(limits.seconds, limits.memory)


def limit_options(time_limit: float, memory: int) -> list[str]:
    """The limits that are not the defaults, as options, to repeat a result that is not proved."""
    seconds = ["--time-limit", f"{time_limit:g}"] if time_limit != _DEFAULTS.seconds else []
    return seconds + (["--memory", f"{memory / 2**20:.12g}MB"] if memory != _DEFAULTS.memory else [])


@dataclass(frozen=True, slots=True)
class _Work:
    limits: Limits
    jobs: int
    on_progress: Callable[[Progress], None] | None

    def run(self, pieces: Sequence[Callable[[Limits], None]]) -> None:
        """Run the pieces side by side, with the memory divided among those that run at once."""
        workers = max(1, min(self.jobs, len(pieces)))
        limits = replace(self.limits, memory=search_memory(self.limits.memory) // workers)
        side_by_side([partial(piece, limits) for piece in pieces], workers, limits.stop)

    def tell(self, findings: Findings, doing: str = "", outcome: Outcome | None = None) -> None:
        if self.on_progress:
            self.on_progress(Progress(findings.task.scenario.name, outcome or findings.outcome, doing))

    def decide(self, findings: Findings, verdict_only: bool, limits: Limits) -> None:
        requirement = findings.task.scenario.requirement
        if verdict_only and requirement:
            limits = replace(limits, decide_at=requirement.minimum_cost)
        self.tell(findings, "searching")
        started = time.monotonic()
        findings.outcome = find_cheapest(findings.task, limits, partial(self.tell, findings, "searching"))
        findings.seconds = time.monotonic() - started
        self.tell(findings)

    def tabulate(self, alike: Sequence[Findings], each_secret: bool, limits: Limits) -> None:
        first = alike[0]
        if not each_secret:
            seconds = sum(max(_LEAST_TABLE_SECONDS, each.seconds) for each in alike)
            limits = replace(limits, seconds=min(seconds, limits.seconds))
        total = len(first.task.mdp.design.secrets)
        secrets = price_each_secret(
            first.task, first.outcome, limits, lambda done: self.tell(first, f"secrets: {done} of {total}")
        )
        for each in alike:
            each.take_secrets(secrets)
            self.tell(each)

    def explain(self, findings: Findings, limits: Limits) -> None:
        self.tell(findings, "finding the cause")
        findings.blockages = find_blockers(findings.task, limits)
        self.tell(findings)

    def rank(self, findings: Findings, alternatives: int, limits: Limits) -> None:
        self.tell(findings, "alternatives")
        findings.take_ranking(rank_attacks(findings.task, findings.outcome, alternatives, limits))
        self.tell(findings)
