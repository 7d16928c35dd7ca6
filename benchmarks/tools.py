"""fpgasec and its peers, each run on one case.

answer, seconds, megabytes = run_tool("downward", "design.fsml", "Remote", time_limit=30)
answer.status, answer.upper       # "optimal" and the cost, "unreachable", "out of time", ...

fpgasec is timed as a whole process. A peer is charged only the processor time of its search, and none for
starting, translating, preprocessing or reading its input. It gets the simplified planning task of the PDDL
export, with expected costs in place of probabilities, and the best result of its configurations counts.
"""

import contextlib
import importlib.util
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.peer_inputs import simplified, to_prism, to_sas
from fpgasec.errors import InputError
from fpgasec.exchange.pddl import Scale, choose_scale
from fpgasec.exchange.planning import MOST_TOKENS, PlanningTask, planning_task
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.table import Task
from fpgasec.model.load import load_design

INPUT = "output.sas"
"""The file in a job's folder that is its standard input."""
_PLANNER_FAILURES = {12: "out of time", 20: "out of memory", 22: "out of memory", 23: "out of time"}
_PROVED_UNSOLVABLE = (10, 11)
_SYMK_EXHAUSTED = f"BOUND: {2**31 - 1} <"
_CLOCK_TICK = 0.001
_PLANNERS = {"downward": "up_fast_downward", "symk": "up_symk"}


class Budget(NamedTuple):
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Answer:
    """The true cost is from `lower` to `upper`, give or take `rounding` for each step of an attack."""

    status: str
    lower: float = 0.0
    upper: float = math.inf
    steps: int = 0
    rounding: float = 0.0
    open_secrets: int = 0
    """The cells of fpgasec's table of secrets that are only bounds."""


PROVED = ("optimal", "unreachable")
UNREACHABLE = Answer("unreachable", math.inf)


class Job(NamedTuple):
    """A command to run in a scratch folder, and how to read its exit status and standard output."""

    command: list[str]
    read: Callable[[int, str], Answer]
    patience: float
    clock: str | None = None
    """A pattern for the seconds that it reports of its own search."""


def _fpgasec(task: Task, folder: Path, budget: Budget) -> Job:
    def read(status: int, output: str) -> Answer:
        if status not in (0, 1, 3):
            return Answer(f"error {status}")
        [result] = json.loads(output)["scenarios"]
        unproved = sum(cell["status"] not in PROVED for cell in result["secrets"])
        if result["status"] == "unreachable":
            return replace(UNREACHABLE, open_secrets=unproved)
        upper = math.inf if result["cost"] is None else result["cost"]
        return Answer(
            result["status"], result["lower_bound"], upper, len(result["actions"] or ()), 0, unproved
        )

    model = task.mdp.design.sources[0].path.absolute()
    command = [
        sys.executable,
        "-m",
        "fpgasec",
        "solve",
        str(model),
        "--scenario",
        task.scenario.name,
        "--json",
    ]
    limits = ["--time-limit", str(budget.seconds), "--memory", f"{budget.megabytes}MB"]
    # It ends its own search on time, and may then spend as long again on its table of single secrets.
    return Job([*command, *limits], read, 2.2 * budget.seconds + 10)


def planner_folder(tool: str) -> Path:
    """The packages' own imports need unified-planning, which their bundled planners do not."""
    return Path(importlib.util.find_spec(_PLANNERS[tool]).origin).parent / tool


def read_plan(folder: Path, scale: Scale, status: int, output: str) -> Answer:
    if status in _PROVED_UNSOLVABLE or (status and _SYMK_EXHAUSTED in output):
        return UNREACHABLE
    if status:
        return Answer(_PLANNER_FAILURES.get(status, f"error {status}"))
    *steps, summary = (folder / "sas_plan").read_text().splitlines()
    cost = scale.unscaled(int(re.search(r"cost = (\d+)", summary)[1]))
    return Answer("optimal", cost, cost, len(steps), scale.error)


def _planner(tool: str, search: str, task: Task, planning: PlanningTask, folder: Path, budget: Budget) -> Job:
    scale, programs = choose_scale(task, planning), planner_folder(tool) / "builds" / "release" / "bin"
    (folder / INPUT).write_text(to_sas(planning, scale))
    if tool == "symk" and planning.steps:
        # It finds mutexes, which prune SymK's backward search, and rewrites the file.
        with (folder / INPUT).open() as sas:
            command = [programs / "preprocess", "--h2_time_limit", str(math.ceil(budget.seconds))]
            subprocess.run(command, stdin=sas, cwd=folder, capture_output=True, check=True)
    command = [str(programs / "downward"), "--search", search.format(limit=f"max_time={budget.seconds}")]
    return Job(command, partial(read_plan, folder, scale), _patience(budget), r"Search time: ([\d.]+)s")


def _storm(task: Task, planning: PlanningTask, folder: Path, budget: Budget) -> Job:
    def read(status: int, output: str) -> Answer:
        if status:
            return Answer(f"error {status}")
        cost = float(output.splitlines()[-1])
        # Value iteration stops at a relative change of 1e-6.
        return UNREACHABLE if cost == math.inf else Answer("optimal", cost, cost, 1, cost * 1e-6)

    (folder / "model.prism").write_text(to_prism(planning))
    command = [sys.executable, str(Path(__file__).with_name("storm.py")), "model.prism"]
    return Job(command, read, _patience(budget), r"Built and checked in ([\d.]+) s")


def _patience(budget: Budget) -> float:
    """Leaves a peer time to start and to read its input."""
    return 1.1 * budget.seconds + 3


Prepare = Callable[[Path, Budget], Job]


def _configurations(peer: Callable[..., Job], task: Task, *most_tokens: int) -> Iterator[Prepare]:
    """The peer on each distinct encoding that is within the export's limit."""
    tried = []
    for count in most_tokens:
        with contextlib.suppress(InputError):
            if (planning := simplified(planning_task(task, count))) not in tried:
                tried.append(planning)
                yield partial(peer, task, planning)


def _downward(task: Task) -> Iterator[Prepare]:
    """LM-cut suits most goals. On a long pipeline it costs more than it saves."""
    for heuristic, most_tokens in (("lmcut", (MOST_TOKENS, 1)), ("blind", (1,))):
        search = f"astar({heuristic}(), pruning=atom_centric_stubborn_sets(), {{limit}})"
        yield from _configurations(partial(_planner, "downward", search), task, *most_tokens)


def _symk(task: Task) -> Iterator[Prepare]:
    return _configurations(partial(_planner, "symk", "sym_bd({limit})"), task, 1, MOST_TOKENS)


class Tool(NamedTuple):
    title: str
    package: str
    configurations: Callable[[Task], Iterable[Prepare]]


TOOLS = {
    "fpgasec": Tool("fpgasec", "fpgasec", lambda task: [partial(_fpgasec, task)]),
    "downward": Tool("Fast Downward", "up_fast_downward", _downward),
    "symk": Tool("SymK", "up_symk", _symk),
    "storm": Tool("Storm", "stormpy", lambda task: _configurations(_storm, task, 1)),
}


class Measurement(NamedTuple):
    answer: Answer
    seconds: float
    megabytes: float

    @property
    def is_proved(self) -> bool:
        return self.answer.status in PROVED


def run_tool(
    tool: str, model: str | Path, scenario: str, time_limit: float = 60, megabytes: int = 4096
) -> Measurement:
    mdp = ground(load_design(Path(model)))
    [chosen] = [each for each in mdp.design.scenarios if each.name == scenario]
    return measure(tool, ground_scenario(mdp, chosen), Budget(time_limit, megabytes), threading.Event())


def measure(tool: str, task: Task, budget: Budget, stop: threading.Event) -> Measurement:
    """The quickest proof among the tool's configurations, each of which gets as long as the best so far."""
    best = Measurement(Answer("too large to export"), budget.seconds, 0)
    for prepare in TOOLS[tool].configurations(task):
        seconds = min(budget.seconds, best.seconds) if best.is_proved else budget.seconds
        result = _run(prepare, budget._replace(seconds=seconds), stop)
        if not best.is_proved or (result.is_proved and result.seconds < best.seconds):
            best = result
        if stop.is_set():
            break
    return best


def _run(prepare: Prepare, budget: Budget, stop: threading.Event) -> Measurement:
    """Memory is the peak resident size of the process and its children together, sampled."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        (given := Path(scratch) / INPUT).touch()
        job = prepare(Path(scratch), budget)
        with given.open() as source:
            began = time.perf_counter()
            process = subprocess.Popen(
                job.command,
                cwd=scratch,
                stdin=source,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        watch = _Watch(process.pid, began + job.patience, budget.megabytes, stop)
        watch.start()
        status = process.wait()
        seconds = time.perf_counter() - began
        watch.finished.set()
        watch.join()
        output.seek(0)
        printed = output.read()
        answer = Answer(watch.verdict) if watch.verdict and status else job.read(status, printed)
    if job.clock and (reported := re.search(job.clock, printed)):
        seconds = max(float(reported[1]), _CLOCK_TICK)
    return Measurement(answer, seconds, watch.peak)


class _Watch(threading.Thread):
    """Ends the process group that `measure` started, once that is over its budget."""

    def __init__(self, pid: int, deadline: float, megabytes: int, stop: threading.Event) -> None:
        super().__init__()
        self.process, self.deadline, self.megabytes, self.stop = (
            psutil.Process(pid),
            deadline,
            megabytes,
            stop,
        )
        self.finished = threading.Event()
        self.peak = 0.0
        self.verdict: str | None = None

    def run(self) -> None:
        pause = 0.02
        while not self.verdict and not self.finished.wait(pause):
            pause = min(pause * 1.1, 0.2)
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [self.process, *self.process.children(recursive=True)]
                self.peak = max(self.peak, sum(each.memory_info().rss for each in family) / 2**20)
            if self.peak > self.megabytes:
                self.verdict = "out of memory"
            elif time.perf_counter() > self.deadline or self.stop.is_set():
                self.verdict = "out of time"
        if self.verdict:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
