"""The runs of `analyse`, on this machine's threads or on a cluster."""

import dataclasses
import importlib
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from fpgasec.jit.kernels import CompilationStopped, compile_until
from fpgasec.learn.run import Advance, Job, Learned, is_textbook
from fpgasec.learn.tabular.shared_threads import SharedThreads
from fpgasec.mdp.table import Mdp
from fpgasec.results.runs import Run
from fpgasec.run.describe_runs import describe_run, replayed_run
from fpgasec.run.learners import LEARNERS
from fpgasec.run.workers.journal import Journal
from fpgasec.run.workers.pieces import Workers
from fpgasec.threads import side_by_side

Planner = Callable[[Mdp, Iterable[str]], list[Job]]
"""Makes the jobs of the named scenarios. It can be pickled, which jobs are too large for."""

_NOT_BEGUN = Advance(0, 0.0, math.inf)


@dataclasses.dataclass(frozen=True, slots=True)
class RunProgress:
    """How far the run of a job has come, among `total` runs."""

    job: Job
    advance: Advance
    ended: bool
    total: int


def perform(
    job: Job, stop: threading.Event | None = None, on_advance: Callable[[Advance], None] | None = None
) -> Run:
    """Make one run, in this thread. It gives the same result in any process."""
    learn = importlib.import_module(LEARNERS[job.learner].module).learn
    return describe_run(job, learn(job, stop or threading.Event(), on_advance))


class Runs:
    """Makes the runs of some jobs, but for those that the journal has."""

    def __init__(
        self,
        jobs: Sequence[Job],
        journal: Journal,
        memory: int,
        on_progress: Callable[[RunProgress], None] | None,
        stop: threading.Event,
    ) -> None:
        self._journal, self._on_progress, self._stop = journal, on_progress, stop
        self._keys = {job: ("run", job.task.scenario.name, job.position, memory) for job in jobs}
        self._ended: dict[Job, Run] = {}
        for job, key in self._keys.items():
            saved = journal.load(key, Run, any_release=True)
            if run := saved and replayed_run(job.task, saved):
                self._enter(job, run)

    def of(self, scenario: str) -> list[Run]:
        """A run is missing if it was stopped before it began."""
        jobs = (job for job in self._keys if job.task.scenario.name == scenario)
        return [self._ended[job] for job in jobs if job in self._ended]

    def perform_here(self, threads: int, first: Callable[[], object]) -> None:
        """One of the threads calls `first` before it joins the others."""
        pieces = [first]
        sharers = [job for job in self._waiting() if job.learner == "table" and is_textbook(job.task)]
        if len(sharers) > threads:
            shared = SharedThreads(sharers, threads, self._stop, self._tell, self._describe_and_end)
            pieces += [partial(self._until_stopped, shared.work)] * threads
            side_by_side(pieces, threads, self._stop)
            pieces = []
        pieces += [partial(self._until_stopped, partial(self._perform_alone, job)) for job in self._waiting()]
        side_by_side(pieces, threads, self._stop)

    def perform_on(self, cluster: Workers, plan: Planner) -> None:
        jobs = self._waiting()
        for job in jobs:
            self._tell(job, _NOT_BEGUN)
        pieces = [partial(_plan_and_perform, plan, job.task.scenario.name, job.position) for job in jobs]
        for position, run in cluster.run(pieces):
            self._end(jobs[position], run)

    def _waiting(self) -> list[Job]:
        return [job for job in self._keys if job not in self._ended]

    def _until_stopped(self, piece: Callable[[], None]) -> None:
        with suppress(CompilationStopped), compile_until(self._stop):
            piece()

    def _perform_alone(self, job: Job) -> None:
        self._tell(job, _NOT_BEGUN)
        self._end(job, perform(job, self._stop, partial(self._tell, job)))

    def _describe_and_end(self, job: Job, learned: Learned) -> None:
        self._end(job, describe_run(job, learned))

    def _end(self, job: Job, run: Run) -> None:
        if not self._stop.is_set():
            self._journal.save(self._keys[job], run)
        self._enter(job, run)

    def _enter(self, job: Job, run: Run) -> None:
        self._ended[job] = run
        self._tell(job, Advance(run.episodes, 1.0, math.inf if run.cost is None else run.cost), ended=True)

    def _tell(self, job: Job, advance: Advance, ended: bool = False) -> None:
        if self._on_progress:
            self._on_progress(RunProgress(job, advance, ended, len(self._keys)))


def _plan_and_perform(plan: Planner, scenario: str, position: int, mdp: Mdp, stop: threading.Event) -> Run:
    return perform(plan(mdp, [scenario])[position], stop)
