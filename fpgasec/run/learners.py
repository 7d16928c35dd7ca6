"""The learners that `analyse` offers, their settings, and the runs that those ask for."""

import dataclasses
import importlib
import logging
import math
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fpgasec.learn.run import Job
from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.table import Mdp
from fpgasec.model.design import Design
from fpgasec.model.scenario import Scenario
from fpgasec.run.limits import refuse_unless
from fpgasec.syntax.limits import MAX_EPISODES, MAX_SEED


class Learner(NamedTuple):
    module: str
    """It has a `learn` like that of `fpgasec.learn.tabular.run`, and is imported on use."""
    runs: int | None = None
    """In each scenario. None means one for each epsilon."""


LEARNERS = {
    "table": Learner("fpgasec.learn.tabular.run"),
    "dqn": Learner("fpgasec.learn.neural.dqn"),
    "actor-critic": Learner("fpgasec.learn.neural.actor_critic", runs=1),
    "model-based": Learner("fpgasec.learn.model_based", runs=1),
    "warm-start": Learner("fpgasec.learn.neural.warm_start", runs=2),
}
GRADIENTS = ("dpg", "maac")
LONGEST_ROLLOUT = 256

Records = tuple[tuple[str, int, int], ...]


@dataclasses.dataclass(frozen=True, slots=True)
class LearnerSettings:
    """The options of `analyse` that shape the runs."""

    episodes: int | None
    seed: int | None
    learner: str
    gradient: str | None
    rollout: int | None
    prior: str | os.PathLike[str] | None
    effort: float

    def __post_init__(self) -> None:
        episodes, seed, learner, gradient, rollout, prior, effort = dataclasses.astuple(self)
        refuse_unless(
            episodes is None or 1 <= episodes <= MAX_EPISODES, f"episodes must be from 1 to {MAX_EPISODES:,}"
        )
        refuse_unless(seed is None or 0 <= seed <= MAX_SEED, f"the seed must be from 0 to {MAX_SEED}")
        refuse_unless(0 < effort < math.inf, f"the effort must be a number above 0, not {effort}")
        refuse_unless(learner in LEARNERS, f"the learner must be one of {', '.join(LEARNERS)}")
        refuse_unless(
            learner == "actor-critic" or (gradient, rollout) == (None, None),
            "--gradient and --rollout go with --learner actor-critic",
        )
        refuse_unless(gradient in (None, *GRADIENTS), f"the gradient must be {' or '.join(GRADIENTS)}")
        refuse_unless(
            rollout is None or 1 <= rollout <= LONGEST_ROLLOUT,
            f"a rollout must be from 1 to {LONGEST_ROLLOUT} steps",
        )
        refuse_unless(prior is None or learner == "model-based", "--prior goes with --learner model-based")
        # A missing extra is reported now, and not after the search.
        importlib.import_module(LEARNERS[learner].module)

    def options(self) -> list[str]:
        """Those that are not the defaults, as on the command line."""
        options = []
        for name, value in dataclasses.asdict(self).items():
            if value != {"learner": "table", "effort": 1}.get(name):
                options += [f"--{name}", str(value)]
        return options

    def seed_of(self, scenario: Scenario) -> int:
        return scenario.learning.seed if self.seed is None else self.seed

    def read_prior(self, design: Design) -> Records:
        if self.prior is None:
            return ()
        from fpgasec.evidence.records import read_records

        warn = logging.getLogger("fpgasec").warning
        records = read_records(Path(self.prior), design, allow_foreign=True, on_warning=warn)
        return tuple((name, *counts) for name, counts in records.items())

    def plan(self, records: Records, memory: int, mdp: Mdp, names: Iterable[str]) -> list[Job]:
        """The runs of the named scenarios, each with a table of up to `memory` bytes."""
        job_for = partial(Job, memory=memory, effort=self.effort, learner=self.learner, prior=records)
        job_for = partial(job_for, episodes=self.episodes, gradient=self.gradient, rollout=self.rollout)
        jobs, scenarios = [], {scenario.name: scenario for scenario in mdp.design.scenarios}
        for scenario in map(scenarios.__getitem__, names):
            learning = dataclasses.replace(
                scenario.learning,
                episodes=self.episodes or scenario.learning.episodes,
                seed=self.seed_of(scenario),
            )
            task = ground_scenario(mdp, dataclasses.replace(scenario, learning=learning))
            runs = LEARNERS[self.learner].runs or len(learning.epsilon)
            jobs += [job_for(task, position) for position in range(runs)]
        return jobs
