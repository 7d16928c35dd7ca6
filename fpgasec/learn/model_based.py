"""An attacker who knows the costs and what is closed, but must learn the success rates by trying."""

import functools
import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from msgspec.structs import astuple

from fpgasec.evidence.records import Counts
from fpgasec.evidence.regimes import choose_regimes, features_of, fit, posterior, sample_of
from fpgasec.learn.lengths import EpisodeLengths
from fpgasec.learn.run import Advance, Episode, Job, Learned
from fpgasec.mdp.replay import Attack, ReplayError, replay
from fpgasec.mdp.table import Task
from fpgasec.results.runs import Ignorance, Stopped
from fpgasec.results.wording import counted, number
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.outcome import Limits

EPISODES = 10
MEMORY = 10_000
REFIT_AFTER = 10
MOST_ATTEMPTS = 100_000
SEARCH_SECONDS = 2.0


class _Attacker:
    def __init__(self, job: Job, is_pooled: bool, stop: threading.Event) -> None:
        self.task, design = job.task, job.task.mdp.design
        self.limits = Limits(SEARCH_SECONDS * job.effort, stop=stop)
        self.most_attempts = MOST_ATTEMPTS * job.effort
        known = {action.name: Counts() for action in design.actions}
        known |= {name: Counts(successes, attempts) for name, successes, attempts in job.prior}
        # Records of another design's actions come last, and only inform the regimes and the gate.
        self.features, self.prior = features_of(design, list(known)), list(known.values())
        self.seed, self.episodes = job.task.scenario.learning.seed, 0
        self.memory: deque[tuple[int, bool]] = deque(maxlen=MEMORY)
        self.is_pooled, self.regimes = is_pooled, 1
        self.best: Attack | None = None
        self.lengths = EpisodeLengths()
        # Of each finished episode. A run ends with the first that is not.
        self.finished: list[Episode] = []
        self.attacks: list[Attack] = []
        self.paid: list[float] = []

    def plan(self, state: int, rest: list[int]) -> list[int]:
        """The search starts at the start, so each tail of its attack is replayed from the present state."""
        counts = self.prior.copy()
        for action, succeeded in self.memory:
            counts[action] = counts[action].plus(Counts(int(succeeded), 1))
        sample = sample_of(self.features, counts)
        if not rest and not self.is_pooled:
            self.regimes = choose_regimes(sample)
        means = posterior(fit(sample, self.regimes), sample).mean[: len(self.task.success)]
        belief: Task = replace(self.task, success=tuple((means * np.sign(self.task.success)).tolist()))
        known = [self.best.actions] if self.best else []
        self.best = find_cheapest(belief, self.limits, known_attacks=known).attack
        whole = self.best.actions if self.best else ()
        options = []
        for tail in (rest, *(whole[first:] for first in range(len(whole)))):
            with suppress(ReplayError):
                options.append(replay(replace(belief, start=state), tail, skip_needless=True))
        return list(min(options, key=lambda option: option.cost).actions) if options else []

    def episode(self) -> bool:
        """Whether it reached the goal."""
        task, state, done, paid, attempts, due = self.task, self.task.start, [], 0.0, 0, REFIT_AFTER
        rest = self.plan(state, [])
        # Each action has its own draws in each episode, so that two attackers have the same luck.
        self.episodes += 1
        luck = functools.cache(lambda action: random.Random(f"{self.seed} {self.episodes} {action}"))
        while rest and attempts < self.most_attempts and not self.limits.stop.is_set():
            succeeded = luck(rest[0]).random() < task.success[rest[0]]
            self.memory.append((rest[0], succeeded))
            paid, attempts = paid + task.cost[rest[0]], attempts + 1
            if succeeded:
                done.append(rest.pop(0))
                state = task.mdp.successor(state, done[-1])
            elif attempts >= due:
                rest, due = self.plan(state, rest), attempts + max(REFIT_AFTER, attempts // 4)
        is_finished = task.is_goal(state)
        if is_finished:
            self.attacks.append(replay(task, done))
            self.finished.append(Episode(attempts, self.episodes, self.attacks[-1].cost))
            self.paid.append(paid)
        self.lengths.add(np.array([attempts if is_finished else ~attempts]))
        return is_finished


def _in_words(ignorance: Ignorance, is_proved: bool) -> str:
    def account(paid: tuple[float, ...]) -> str:
        if not paid:
            return "it finished no episode"
        mean = math.fsum(paid) / len(paid)
        return f"it paid {number(paid[0])} at first and {number(mean)} on average ({mean - informed:+,.6g})"

    informed, regimes, paid, paid_with_one = astuple(ignorance)
    return (
        f"Informed attack: {number(informed)} ({'proved' if is_proved else 'not proved'}). Not knowing the "
        f"rates, and luck included: with {counted(regimes, 'regime')} chosen, {account(paid)}; held to one, "
        f"{account(paid_with_one)}."
    )


def learn(job: Job, stop: threading.Event, on_advance: Callable[[Advance], None] | None = None) -> Learned:
    """The run is that of the attacker with K regimes. One with a single regime plays beside it."""
    started, episodes = time.perf_counter(), job.episodes or EPISODES
    mixed, pooled = _Attacker(job, False, stop), _Attacker(job, True, stop)
    stopped: Stopped = "episodes"
    for played in range(1, episodes + 1):
        if not mixed.episode():
            stopped = "interrupted" if stop.is_set() else "no_finish"
            break
        pooled.episode()
        if on_advance:
            on_advance(Advance(played, played / episodes, min(attack.cost for attack in mixed.attacks)))
    informed = find_cheapest(job.task, mixed.limits)
    ignorance = Ignorance(
        informed=informed.cost,
        regimes=mixed.regimes,
        paid=tuple(mixed.paid),
        paid_with_one_regime=tuple(pooled.paid),
    )
    cheapest = min(mixed.finished, key=lambda episode: episode.cost, default=None)
    return Learned(
        stopped=stopped,
        lengths=mixed.lengths,
        seconds=time.perf_counter() - started,
        attack=mixed.attacks[cheapest.number - 1] if cheapest else None,
        attack_episode=cheapest.number if cheapest else None,
        shortest=min(mixed.finished, default=None),
        policy_outcome="finishes" if mixed.best else "untrained",
        policy_actions=list(mixed.best.actions) if mixed.best else [],
        states=0,
        table_bytes=0,
        settings=replace(
            job.task.scenario.learning, episodes=episodes, epsilon=(0.0,), gamma=1.0, learning_rate=None
        ),
        method=_in_words(ignorance, informed.proved) if informed.attack else None,
        ignorance=ignorance if informed.attack else None,
    )
