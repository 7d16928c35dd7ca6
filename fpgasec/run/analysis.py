"""`analyse`: the solver's verdicts first, then a run of Q-learning for each scenario and epsilon."""

import dataclasses
import importlib
import math
import os
import shlex
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fpgasec.errors import InputError
from fpgasec.jit.kernels import CompilationStopped, compile_until
from fpgasec.jit.machine import fit
from fpgasec.learn.company import Company
from fpgasec.learn.learners import is_textbook
from fpgasec.learn.run import Advance, Job
from fpgasec.loading import as_design, select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.design import Design
from fpgasec.model.scenario import Learning, Scenario
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.report import Provenance, Report
from fpgasec.results.runs import Run
from fpgasec.run.describe_runs import describe_run, with_runs
from fpgasec.run.solving import Progress, available_cores, solve
from fpgasec.run.workers.cluster import ClusterWorkers
from fpgasec.run.workers.journal import Journal
from fpgasec.search.outcome import Limits
from fpgasec.syntax.limits import MAX_EPISODES, MAX_SEED
from fpgasec.threads import side_by_side

LEAST_SEARCH_MEMORY = 512 << 20
"""A small cap on the tables must not cost the exact answer."""
_DEFAULTS = Limits()
_NOT_BEGUN = Advance(0, 0.0, math.inf)


class Learner(NamedTuple):
    """The module has a `learn` like the table's, and is imported on use. It may have an epsilon or not."""

    module: str
    run_per_epsilon: bool


LEARNERS = {
    "table": Learner("fpgasec.learn.run", run_per_epsilon=True),
    "dqn": Learner("fpgasec.learn.neural.dqn", run_per_epsilon=True),
    "actor-critic": Learner("fpgasec.learn.neural.actor_critic", run_per_epsilon=False),
    "model-based": Learner("fpgasec.learn.model_based", run_per_epsilon=False),
}
GRADIENTS = ("dpg", "maac")
LONGEST_ROLLOUT = 256


@dataclasses.dataclass(frozen=True, slots=True)
class RunProgress:
    """How far the run of a job has come, among `total` runs."""

    job: Job
    advance: Advance
    ended: bool
    total: int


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
    time_limit: float = _DEFAULTS.seconds,
    memory: int = _DEFAULTS.memory,
    jobs: int | None = None,
    alternatives: int = 0,
    each_secret: bool = False,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    on_progress: Callable[[Progress | RunProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Report:
    """Solve each scenario of a design, or of the file that holds it, and run Q-learning beside the proof.

    The settings are those of `fpgasec analyse`, with `memory` in bytes. `on_progress` is called from worker
    threads. Setting `stop` ends the work early, and the report then holds what there is.
    """
    _check(episodes, seed, effort, memory)
    _check_learner(learner, gradient, rollout)
    design = as_design(design)
    chosen = [_overridden(scenario, episodes, seed) for scenario in select_scenarios(design, scenarios)]
    stop = stop or threading.Event()
    method = {"effort": float(effort), "learner": learner, "gradient": gradient, "rollout": rollout}
    records = _prior_records(design, learner, prior)
    method |= {"prior": repr(records)} if records else {}
    journal = Journal(resume, design, "analyse", _counts_and_seeds(design, episodes, seed) | method)
    names = [scenario.name for scenario in chosen]
    # Connect first, so that a wrong address is reported before any search.
    with nullcontext() if scheduler is None else closing(ClusterWorkers(design, scheduler, stop)) as cluster:
        key = "solve", names, float(time_limit), memory, alternatives, each_secret
        if (report := journal.load(key, Report)) is None:
            report = solve(
                design,
                scenarios=names,
                time_limit=time_limit,
                memory=max(memory, LEAST_SEARCH_MEMORY),
                jobs=jobs,
                alternatives=alternatives,
                each_secret=each_secret,
                on_progress=on_progress,
                stop=stop,
            )
            if not report.interrupted:
                journal.save(key, report)
        workers, cap = fit(jobs or available_cores(), memory)
        job_for = partial(
            Job,
            memory=cap,
            effort=effort,
            learner=learner,
            episodes=episodes,
            gradient=gradient,
            rollout=rollout,
            prior=records,
        )
        planned = _plan_jobs(design, chosen, LEARNERS[learner], job_for)
        ledger = _Ledger(planned, journal, memory, on_progress)
        if cluster:
            _perform_remotely(ledger, cluster, job_for)
        else:
            _perform_here(ledger, workers, stop)
    runs = [ledger.runs.get(job) for job in planned]
    by_scenario: dict[str, list[Run]] = {scenario.name: [] for scenario in chosen}
    for job, run in zip(planned, runs, strict=True):
        by_scenario[job.task.scenario.name] += [run] if run else []

    options: dict[str, object] = {"--episodes": episodes, "--seed": seed}
    options["--learner"] = learner if learner != "table" else None
    options |= {"--gradient": gradient, "--rollout": rollout, "--prior": prior}
    options["--effort"] = effort if effort != 1 else None
    if cap != _DEFAULTS.memory and any(run and run.stopped == "memory" for run in runs):
        options["--memory"] = f"{cap / 2**20:.17g}MB"
    return replace(
        report,
        scenarios=tuple(with_runs(result, by_scenario[result.name]) for result in report.scenarios),
        provenance=_provenance(design, chosen, report.provenance, options),
        interrupted=stop.is_set(),
    )


def _prior_records(
    design: Design, learner: str, prior: str | os.PathLike[str] | None
) -> tuple[tuple[str, int, int], ...]:
    if prior is None:
        return ()
    if learner != "model-based":
        raise InputError("error: --prior goes with --learner model-based")
    from fpgasec.evidence.records import read_records

    records = read_records(Path(prior), design, allow_foreign=True)
    return tuple((name, *counts) for name, counts in records.items())


def _plan_jobs(
    design: Design, scenarios: Iterable[Scenario], learner: Learner, job_for: Callable[[Task, int], Job]
) -> list[Job]:
    mdp = ground(design)
    return [
        job_for(task, position)
        for task in (ground_scenario(mdp, scenario) for scenario in scenarios)
        for position in range(len(task.scenario.learning.epsilon) if learner.run_per_epsilon else 1)
    ]


def perform(
    job: Job, stop: threading.Event | None = None, on_advance: Callable[[Advance], None] | None = None
) -> Run:
    """One run, in this thread. It gives the same result in any process."""
    learn = importlib.import_module(LEARNERS[job.learner].module).learn
    return describe_run(job, learn(job, stop or threading.Event(), on_advance))


class _Ledger:
    """The runs that have ended, now or before a kill. One is missing where it was stopped before it began."""

    def __init__(
        self,
        jobs: Sequence[Job],
        journal: Journal,
        memory: int,
        on_progress: Callable[[RunProgress], None] | None,
    ) -> None:
        self._journal, self._on_progress = journal, on_progress
        self._keys = {job: ("run", job.task.scenario.name, job.position, memory) for job in jobs}
        self.runs: dict[Job, Run] = {}
        for job, key in self._keys.items():
            if run := journal.load(key, Run, any_release=True):
                self._enter(job, run)

    @property
    def waiting(self) -> list[Job]:
        return [job for job in self._keys if job not in self.runs]

    def tell(self, job: Job, advance: Advance, ended: bool = False) -> None:
        if self._on_progress:
            self._on_progress(RunProgress(job, advance, ended, len(self._keys)))

    def keep(self, job: Job, run: Run, is_whole: bool) -> None:
        if is_whole:
            self._journal.save(self._keys[job], run)
        self._enter(job, run)

    def _enter(self, job: Job, run: Run) -> None:
        self.runs[job] = run
        self.tell(job, Advance(run.episodes, 1.0, math.inf if run.cost is None else run.cost), ended=True)


def _perform_here(ledger: _Ledger, workers: int, stop: threading.Event) -> None:
    def keep(job: Job, run: Run) -> None:
        ledger.keep(job, run, is_whole=not stop.is_set())

    def alone(job: Job) -> None:
        ledger.tell(job, _NOT_BEGUN)
        keep(job, perform(job, stop, partial(ledger.tell, job)))

    def until_stopped(piece: Callable[[], None]) -> None:
        with suppress(CompilationStopped), compile_until(stop):
            piece()

    sharers = [job for job in ledger.waiting if job.learner == "table" and is_textbook(job.task)]
    if len(sharers) > workers:
        company = Company(
            sharers, workers, stop, ledger.tell, lambda job, ran: keep(job, describe_run(job, ran))
        )
        side_by_side([partial(until_stopped, company.work)] * workers, workers, stop)
    side_by_side([partial(until_stopped, partial(alone, job)) for job in ledger.waiting], workers, stop)


def _perform_remotely(ledger: _Ledger, cluster: ClusterWorkers, job_for: Callable[[Task, int], Job]) -> None:
    pieces, jobs = [], ledger.waiting
    for job in jobs:
        scenario = job.task.scenario
        pieces.append(partial(_perform_on, scenario.name, scenario.learning, job.position, job_for))
        ledger.tell(job, _NOT_BEGUN)
    for position, run in cluster.run(pieces):
        ledger.keep(jobs[position], run, is_whole=True)


def _perform_on(
    name: str,
    learning: Learning,
    position: int,
    job_for: Callable[[Task, int], Job],
    mdp: Mdp,
    stop: threading.Event,
) -> Run:
    """The same job, made again from a worker's own copy of the design."""
    (scenario,) = select_scenarios(mdp.design, name)
    task = ground_scenario(mdp, dataclasses.replace(scenario, learning=learning))
    return perform(job_for(task, position), stop)


def _counts_and_seeds(design: Design, episodes: int | None, seed: int | None) -> dict[str, object]:
    return {
        "seed": [each.learning.seed if seed is None else seed for each in design.scenarios],
        "number of episodes": episodes,
    }


def _check(episodes: int | None, seed: int | None, effort: float, memory: int) -> None:
    for is_valid, demand in (
        (episodes is None or 1 <= episodes <= MAX_EPISODES, f"episodes must be from 1 to {MAX_EPISODES:,}"),
        (seed is None or 0 <= seed <= MAX_SEED, f"the seed must be from 0 to {MAX_SEED}"),
        (0 < effort < math.inf, f"the effort must be a number above 0, not {effort}"),
        (memory > 0, f"the memory limit must be above 0, not {memory}"),
    ):
        if not is_valid:
            raise InputError(f"error: {demand}")


def _check_learner(learner: str, gradient: str | None, rollout: int | None) -> None:
    if learner not in LEARNERS:
        raise InputError(f"error: the learner must be one of {', '.join(LEARNERS)}")
    if learner != "actor-critic" and (gradient, rollout) != (None, None):
        raise InputError("error: --gradient and --rollout go with --learner actor-critic")
    if gradient not in (None, *GRADIENTS):
        raise InputError(f"error: the gradient must be {' or '.join(GRADIENTS)}")
    if rollout is not None and not 1 <= rollout <= LONGEST_ROLLOUT:
        raise InputError(f"error: a rollout must be from 1 to {LONGEST_ROLLOUT} steps")
    # A missing extra is reported now, and not after the search.
    importlib.import_module(LEARNERS[learner].module)


def _overridden(scenario: Scenario, episodes: int | None, seed: int | None) -> Scenario:
    own = scenario.learning
    learning = dataclasses.replace(
        own, episodes=episodes or own.episodes, seed=own.seed if seed is None else seed
    )
    return dataclasses.replace(scenario, learning=learning)


def _provenance(
    design: Design, scenarios: Sequence[Scenario], solved: Provenance, options: dict[str, object]
) -> Provenance:
    """The options that shaped the solver's results, then those that shaped the runs."""
    words = shlex.split(solved.command)[3:]
    for option, value in options.items():
        if value is not None:
            words += [option, str(value)]
    seeds = {scenario.learning.seed for scenario in scenarios}
    return describe_provenance(design, "analyse", words, seed=seeds.pop() if len(seeds) == 1 else None)
