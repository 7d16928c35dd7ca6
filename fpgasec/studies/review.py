"""`review`: `solve`, `harden`, `sensitivity` and `sweep`, within one time limit."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, Unpack

from msgspec.structs import asdict, replace

from fpgasec.errors import InputError
from fpgasec.model.design import Design
from fpgasec.model.scenario import Application
from fpgasec.results.review import Review, describe_register
from fpgasec.results.studies import Study
from fpgasec.run.solving import solve
from fpgasec.run.stages import Progress
from fpgasec.studies.harden import budget_options, harden
from fpgasec.studies.searcher import DesignOrPath, Scope, StudyProgress, StudySettings
from fpgasec.studies.sensitivity import sensitivity
from fpgasec.studies.sweep import sweep
from fpgasec.threads import POLL_SECONDS, in_background

DEFAULT_ALTERNATIVES = 2
_SEED = 0
_SOLVE_SHARE = 0.5
_SEARCH_SHARE = 0.25
"""Of a study's time, for any one search, so that a hard one leaves time for the others."""

_Result = TypeVar("_Result", bound=Study)


def review(
    design: DesignOrPath,
    *,
    budget: float | None = None,
    alternatives: int = DEFAULT_ALTERNATIVES,
    **settings: Unpack[StudySettings],
) -> Review:
    """Solve a design and run every study on it.

    The settings are those of `fpgasec review`. `time_limit` is for all of the work: `solve` gets up to half,
    and each study an equal share of what is left. Setting `stop` ends the work early.
    """
    options, scope = budget_options(budget), Scope(design, **settings)
    options += [] if alternatives == DEFAULT_ALTERNATIVES else ["--alternatives", str(alternatives)]
    design, stop, deadline = scope.design, scope.stop, time.monotonic() + scope.time_limit

    def tell(progress: Progress) -> None:
        if scope.on_progress and progress.doing:
            scope.on_progress(StudyProgress(f"{progress.scenario}: {progress.doing}", 0, 0, 0))

    names = [each.name for each in scope.scenarios]
    common: dict[str, Any] = {**settings, "design": design, "scenarios": names, "stop": stop}
    seconds = scope.time_limit * _SOLVE_SHARE / math.ceil(len(names) / scope.jobs)
    solving: dict[str, Any] = common | {"time_limit": seconds, "on_progress": tell}
    solved = solve(**solving, alternatives=alternatives, each_secret=True)
    uncertain = [each.name for each in solved.scenarios if each.at_medians]
    provenance = scope.provenance("review", options, _SEED if uncertain else None)
    shortfalls: dict[str, str] = {}

    def run(study: Callable[..., _Result], later: int, **own: Any) -> _Result | None:
        """It shares the time with so many `later` studies. Its refusal does not lose the other results."""
        seconds, name = (deadline - time.monotonic()) / (1 + later), study.__name__
        if stop.is_set() or seconds <= 0:
            shortfalls[name] = "it was interrupted" if stop.is_set() else "no time was left for it"
            return None
        try:
            with _stopping_after(seconds, stop) as end:
                result = study(**common | own | {"time_limit": seconds * _SEARCH_SHARE, "stop": end})
        except InputError as refusal:
            shortfalls[name] = str(refusal).replace("error: ", "", 1)
            return None
        if result.interrupted and not stop.is_set():
            shortfalls[name] = "its share of the time ran out"
        return replace(result, provenance=provenance, interrupted=result.interrupted and stop.is_set())

    hardening = run(harden, 1 + bool(uncertain), budget=budget)
    bought = hardening.mitigations if hardening and hardening.mitigations else ()
    doubted = [
        each.name
        for each in (hardening.scenarios if hardening and bought else ())
        if each.require and each.at_medians and each.status != "unreachable"
    ]
    guesses = run(sensitivity, bool(uncertain) + bool(doubted))
    draws = run(sweep, bool(doubted), scenarios=uncertain, seed=_SEED) if uncertain else None
    hardened = _with_applied(design, bought)
    hardened_draws = run(sweep, 0, design=hardened, scenarios=doubted, seed=_SEED) if doubted else None
    return Review(
        **asdict(replace(solved, provenance=provenance, interrupted=stop.is_set())),
        hardening=hardening,
        sensitivity=guesses,
        sweep=draws,
        hardened_sweep=hardened_draws,
        shortfalls=shortfalls,
        register=describe_register(design, scope.scenarios),
    )


def _with_applied(design: Design, names: Collection[str]) -> Design:
    """The design with these mitigations in place in every scenario."""
    more = [Application(at, each.span) for at, each in enumerate(design.mitigations) if each.name in names]
    scenarios = tuple(dataclasses.replace(each, applied=(*each.applied, *more)) for each in design.scenarios)
    return dataclasses.replace(design, scenarios=scenarios)


@contextmanager
def _stopping_after(seconds: float, stop: threading.Event) -> Iterator[threading.Event]:
    """An event that is set when the time is up or `stop` is set."""
    either, end = threading.Event(), time.monotonic() + seconds

    def watch() -> None:
        while not either.wait(POLL_SECONDS):
            if stop.is_set() or time.monotonic() >= end:
                either.set()

    in_background(watch)
    try:
        yield either
    finally:
        either.set()
