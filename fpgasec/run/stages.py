"""The stages of `solve`. Each runs one piece for each scenario, in whichever process is free.

A scenario has one allowance of time for all its stages. Only the time that its pieces run counts against it.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from fpgasec.mdp.ground import ground_scenario
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.scenario import conditions_in_force
from fpgasec.processes import Callback
from fpgasec.results.explain import describe_blocker
from fpgasec.results.report import Blocker
from fpgasec.run.findings import Findings
from fpgasec.run.workers.pieces import Workers
from fpgasec.search.alternatives import Ranking, rank_attacks
from fpgasec.search.blockers import find_blockers
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.each_secret import price_each_secret
from fpgasec.search.outcome import Limits, Outcome

Found = TypeVar("Found")
Search = Callable[[Task, Limits], Found]


@dataclass(frozen=True, slots=True)
class Progress:
    """A scenario's best attack and bound so far, and what is being done for it, if anything."""

    scenario: str
    outcome: Outcome
    doing: str


class Stages:
    """Fills in `found`. Each `share` is the part of a scenario's remaining time that a stage may take."""

    def __init__(
        self,
        found: Sequence[Findings],
        workers: Workers,
        seconds: float,
        memory: int,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self._found, self._workers, self._memory, self._on_progress = found, workers, memory, on_progress
        self._seconds_left = {each.task: seconds for each in found}

    def decide(self, share: float, stop_at_requirement: bool = False) -> None:
        def search_for(findings: Findings) -> Search[Outcome]:
            requirement = findings.task.scenario.requirement
            decide_at = requirement.minimum_cost if requirement and stop_at_requirement else None
            return partial(_decide, decide_at, self._callback(partial(self._tell, findings, "searching")))

        for findings, outcome in self._run("searching", self._found, search_for, share):
            findings.outcome = outcome

    def find_causes(self, share: float) -> None:
        unreachable = [each for each in self._found if each.outcome.status == "unreachable"]
        for findings, causes in self._run("finding the cause", unreachable, lambda _: _find_causes, share):
            findings.blockers = causes

    def price_secrets(self, share: float, in_full: bool) -> None:
        """Scenarios that differ only in their goal or requirement share one table."""

        def search_for(findings: Findings) -> Search[dict[int, Outcome]]:
            total = len(findings.task.mdp.design.secrets)
            on_secret = self._callback(lambda done: self._tell(findings, f"secrets: {done} of {total}"))
            return partial(_price_secrets, findings.outcome, on_secret, in_full)

        groups: defaultdict[object, list[Findings]] = defaultdict(list)
        for each in self._found:
            task = each.task
            needs, cuts = conditions_in_force(task.mdp.design.mitigations, task.scenario)
            groups[task.start, task.cost, task.success, tuple(needs), tuple(cuts)].append(each)
        # The table is charged to a scenario that was proved, where there is one, since that has time left.
        payers = [max(group, key=lambda each: each.outcome.proved) for group in groups.values()]
        alike = {payer.task: group for payer, group in zip(payers, groups.values(), strict=True)}
        for payer, secrets in self._run("secrets", payers, search_for, share):
            for each in alike[payer.task]:
                each.take_secrets(secrets)
                self._tell(each)

    def rank(self, alternatives: int) -> None:
        def search_for(findings: Findings) -> Search[Ranking]:
            return partial(_rank, findings.outcome, alternatives)

        for findings, ranking in self._run("alternatives", self._found, search_for, 1.0):
            findings.take_ranking(ranking)

    def _run(
        self,
        doing: str,
        chosen: Sequence[Findings],
        search_for: Callable[[Findings], Search[Found]],
        share: float,
    ) -> Iterator[tuple[Findings, Found]]:
        pieces = [
            _Piece(
                each.task.scenario.name,
                each.task,
                search_for(each),
                max(0.0, self._seconds_left[each.task]) * share,
                self._memory,
                self._callback(partial(self._tell, each, doing)),
            )
            for each in chosen
        ]
        for position, (found, seconds) in self._workers.run(pieces):
            self._seconds_left[chosen[position].task] -= seconds
            yield chosen[position], found
            self._tell(chosen[position])

    def _callback(self, function: Callable[..., None]) -> Callback | None:
        return Callback(function) if self._on_progress else None

    def _tell(self, findings: Findings, doing: str = "", outcome: Outcome | None = None) -> None:
        if self._on_progress:
            self._on_progress(Progress(findings.task.scenario.name, outcome or findings.outcome, doing))


@dataclass(frozen=True, slots=True)
class _Piece:
    """A search in one scenario, which returns what it found and the seconds that it took."""

    scenario: str
    task: Task | None
    """It is not pickled: a worker makes it from its own table."""
    search: Search[Any]
    seconds: float
    memory: int
    on_start: Callback | None

    def __call__(self, mdp: Mdp, stop: threading.Event) -> tuple[Any, float]:
        began = time.monotonic()
        if self.on_start:
            self.on_start()
        task = self.task or ground_scenario(
            mdp, next(each for each in mdp.design.scenarios if each.name == self.scenario)
        )
        seconds = max(0.0, began + self.seconds - time.monotonic())
        return self.search(task, Limits(seconds, self.memory, stop=stop)), time.monotonic() - began

    def __reduce__(self) -> tuple[Any, ...]:
        return _Piece, (self.scenario, None, self.search, self.seconds, self.memory, self.on_start)


def _decide(decide_at: float | None, on_progress: Callback | None, task: Task, limits: Limits) -> Outcome:
    return find_cheapest(task, replace(limits, decide_at=decide_at), on_progress)


def _find_causes(task: Task, limits: Limits) -> tuple[Blocker, ...]:
    # Lines are told apart by identity, which a worker's copies lose on the way back.
    return tuple(describe_blocker(task, each) for each in find_blockers(task, limits))


def _price_secrets(
    verdict: Outcome, on_secret: Callback | None, in_full: bool, task: Task, limits: Limits
) -> dict[int, Outcome]:
    return price_each_secret(task, verdict, limits, on_secret, in_full)


def _rank(cheapest: Outcome, alternatives: int, task: Task, limits: Limits) -> Ranking:
    return rank_attacks(task, cheapest, alternatives, limits)
