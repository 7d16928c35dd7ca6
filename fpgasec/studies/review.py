"""`review`: `solve`, `harden`, `sensitivity` and `sweep`, within one time limit."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from fpgasec.errors import InputError
from fpgasec.loading import as_design, select_scenarios
from fpgasec.model.design import Design
from fpgasec.results.provenance import describe_provenance
from fpgasec.results.report import Provenance
from fpgasec.results.review import Review, describe_register
from fpgasec.results.studies import Study
from fpgasec.run.limits import (
    DEFAULT_MEMORY,
    DEFAULT_SECONDS,
    available_cores,
    check_limits,
    limit_options,
    refuse_unless,
)
from fpgasec.run.solving import solve
from fpgasec.run.stages import Progress
from fpgasec.studies.harden import harden
from fpgasec.studies.searcher import StudyProgress
from fpgasec.studies.sensitivity import sensitivity
from fpgasec.studies.sweep import sweep
from fpgasec.threads import POLL_SECONDS, in_background

DEFAULT_ALTERNATIVES = 2
_SOLVE_SHARE = 0.5
_SEARCH_SHARE = 0.25
"""Of a study's time, for any one search, so that a hard one leaves time for the others."""

_Result = TypeVar("_Result", bound=Study)


def review(
    design: Design | str | os.PathLike[str],
    *,
    budget: float | None = None,
    scenarios: str | Iterable[str] = (),
    time_limit: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    alternatives: int = DEFAULT_ALTERNATIVES,
    on_progress: Callable[[StudyProgress], None] | None = None,
    stop: threading.Event | None = None,
) -> Review:
    """Solve a design and run every study on it.

    The settings are those of `fpgasec review`. `time_limit` is for all of the work: `solve` gets up to half,
    and each study an equal share of what is left. Setting `stop` ends the work early.
    """
    check_limits(time_limit, memory, jobs)
    refuse_unless(
        budget is None or 0 <= budget < math.inf, f"the budget must be a number from 0 up, not {budget}"
    )
    design, stop, deadline = as_design(design), stop or threading.Event(), time.monotonic() + time_limit
    chosen = select_scenarios(design, scenarios)
    names = [each.name for each in chosen]
    options = [word for name in names if len(names) < len(design.scenarios) for word in ("--scenario", name)]
    options += [] if budget is None else ["--budget", f"{budget:.15g}"]
    options += [] if alternatives == DEFAULT_ALTERNATIVES else ["--alternatives", str(alternatives)]
    provenance = describe_provenance(design, "review", options + limit_options(time_limit, memory))

    def tell(progress: Progress) -> None:
        if on_progress and progress.doing:
            on_progress(StudyProgress(f"{progress.scenario}: {progress.doing}", 0, 0, 0))

    rounds = math.ceil(len(names) / min(jobs or available_cores(), available_cores()))
    common: dict[str, Any] = {"scenarios": names, "memory": memory, "jobs": jobs}
    seconds = time_limit * _SOLVE_SHARE / rounds
    solved = solve(
        design,
        **common,
        time_limit=seconds,
        alternatives=alternatives,
        each_secret=True,
        on_progress=tell,
        stop=stop,
    )
    uncertain = [each.name for each in solved.scenarios if each.at_medians]
    studies = _Studies(
        design, provenance, deadline, stop, 2 + bool(uncertain), common | {"on_progress": on_progress}
    )
    hardening, sensitivities = studies.run(harden, budget=budget), studies.run(sensitivity)
    swept = studies.run(sweep, scenarios=uncertain) if uncertain else None
    return Review(
        **asdict(
            replace(
                solved,
                provenance=replace(provenance, seed=swept.seed if swept else None),
                interrupted=stop.is_set(),
            )
        ),
        hardening=hardening,
        sensitivity=sensitivities,
        sweep=swept,
        shortfalls=studies.shortfalls,
        register=describe_register(design, chosen),
    )


class _Studies:
    """Runs so many studies, one after another, by a deadline."""

    def __init__(
        self,
        design: Design,
        provenance: Provenance,
        deadline: float,
        stop: threading.Event,
        count: int,
        settings: dict[str, Any],
    ) -> None:
        self.design, self.provenance, self.settings = design, provenance, settings
        self.deadline, self.stop, self.count = deadline, stop, count
        self.shortfalls: dict[str, str] = {}

    def run(self, study: Callable[..., _Result], **settings: Any) -> _Result | None:
        """A study that refuses the model does not cost the review its other results."""
        seconds, name = (self.deadline - time.monotonic()) / self.count, study.__name__
        self.count -= 1
        if self.stop.is_set() or seconds <= 0:
            self.shortfalls[name] = "it was interrupted" if self.stop.is_set() else "no time was left for it"
            return None
        try:
            with _stopping_after(seconds, self.stop) as stop:
                result = study(
                    self.design, **self.settings | settings, time_limit=seconds * _SEARCH_SHARE, stop=stop
                )
        except InputError as refusal:
            self.shortfalls[name] = str(refusal).replace("error: ", "", 1)
            return None
        if result.interrupted and not self.stop.is_set():
            self.shortfalls[name] = "its share of the time ran out"
        return replace(
            result, provenance=self.provenance, interrupted=result.interrupted and self.stop.is_set()
        )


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
