"""`analyse`: the solver's verdicts, and beside them a run of Q-learning for each scenario and epsilon."""

import os
import shlex
import threading
from collections.abc import Callable, Iterable
from functools import cache, partial

from msgspec.structs import replace

from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground
from fpgasec.mdp.table import Task
from fpgasec.model.design import Design
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.report import Report
from fpgasec.run.describe_runs import replayed_steps, with_attack, with_runs
from fpgasec.run.learners import LearnerSettings, Records
from fpgasec.run.learning import RunProgress, Runs
from fpgasec.run.limits import DEFAULT_MEMORY, DEFAULT_SECONDS, available_cores, check_limits
from fpgasec.run.memory import fit_runs, process_bytes
from fpgasec.run.solving import SolveSettings, solve_scenarios
from fpgasec.run.stages import Progress
from fpgasec.run.workers.cluster import ClusterWorkers
from fpgasec.run.workers.journal import Journal

LEAST_SEARCH_MEMORY = 384 << 20
"""Beyond what the process needs. A small cap on the learners' tables must not cost the exact answer."""


def analyse(
    design: Design | str | os.PathLike[str],
    *,
    scenarios: str | Iterable[str] = (),
    episodes: int | None = None,
    seed: int | None = None,
    effort: float = 1.0,
    learner: str = "table",
    gradient: str | None = None,
    rollout: int | None = None,
    prior: str | os.PathLike[str] | None = None,
    time_limit: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    alternatives: int = 0,
    each_secret: bool = False,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    on_progress: Callable[[Progress | RunProgress], None] | None = None,
    on_solved: Callable[[Report], None] | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """Solve each scenario of a design, or of the file that holds it, and run Q-learning beside the proof.

    The settings are those of `fpgasec analyse`, with `memory` in bytes. `on_solved` gets the solver's report
    without waiting for the runs; it and `on_progress` are called from other threads. Setting `stop` ends the
    work early, and the report then holds what there is.
    """
    check_limits(time_limit, memory, jobs)
    learning = LearnerSettings(episodes, seed, learner, gradient, rollout, prior, effort)
    design, stop = as_design(design), stop or threading.Event()
    chosen = select_scenarios(design, scenarios)
    names = [scenario.name for scenario in chosen]
    search_memory = max(memory, process_bytes(design, len(chosen)) + LEAST_SEARCH_MEMORY)
    solving = SolveSettings(time_limit, search_memory, jobs, alternatives, each_secret)
    records = learning.read_prior(design)
    journal = Journal(resume, design, "analyse", _folder_settings(design, learning, records))

    threads, cap = fit_runs(jobs or available_cores(), memory)
    plan = partial(learning.plan, records, cap)
    planned = plan(ground(design), names)
    runs = Runs(planned, journal, memory, on_progress, stop)

    @cache
    def prove() -> Report:
        key = "solve", names, float(time_limit), memory, alternatives, each_secret
        if (report := journal.load(key, Report)) is None:
            report = solve_scenarios(design, chosen, solving, on_progress, stop, watch_memory=False)
            tasks = {job.task.scenario.name: job.task for job in planned}
            report = _with_earlier_attacks(report, tasks, journal)
            if not report.interrupted:
                journal.save(key, report)
        if on_solved:
            on_solved(report)
        return report

    if scheduler is None:
        runs.perform_here(threads, first=prove)
    else:
        # Connect first, so that a wrong address is reported before any search.
        with ClusterWorkers(design, scheduler, stop) as cluster:
            prove()
            runs.perform_on(cluster, plan)

    solved = prove()
    results = tuple(with_runs(result, runs.of(result.name)) for result in solved.scenarios)
    options = shlex.split(solved.provenance.command)[3:] + learning.options()
    if cap != DEFAULT_MEMORY and any(run.stopped == "memory" for each in results for run in each.runs):
        options += ["--memory", f"{cap / 2**20:.17g}MB"]
    seed, *other_seeds = {learning.seed_of(scenario) for scenario in chosen}
    provenance = describe_provenance(design, "analyse", options, seed=None if other_seeds else seed)
    return replace(solved, scenarios=results, provenance=provenance, interrupted=stop.is_set())


def _folder_settings(design: Design, learning: LearnerSettings, records: Records) -> dict[str, object]:
    """What a resume folder must have been begun with, under the names that its refusal uses."""
    return {
        "seed": [learning.seed_of(scenario) for scenario in design.scenarios],
        "number of episodes": learning.episodes,
        "effort": float(learning.effort),
        "learner": learning.learner,
        "gradient": learning.gradient,
        "rollout": learning.rollout,
        "prior": repr(records) if records else None,
    }


def _with_earlier_attacks(report: Report, tasks: dict[str, Task], journal: Journal) -> Report:
    """Offer the attacks of other releases' reports, replayed. Their costs and bounds are not read."""
    results = {result.name: result for result in report.scenarios}
    for earlier in journal.earlier(Report):
        for each in earlier.scenarios:
            if each.name in results and (steps := replayed_steps(tasks[each.name], each.actions)):
                results[each.name] = with_attack(results[each.name], steps)
    return replace(report, scenarios=tuple(results.values()))
