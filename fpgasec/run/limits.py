"""The limits that every searching command takes: time, memory and jobs."""

import os

from fpgasec.errors import refusal
from fpgasec.search.outcome import Limits

DEFAULT_SECONDS, DEFAULT_MEMORY = Limits().seconds, Limits().memory


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def searches_at_once(jobs: int | None) -> int:
    """No more than there are cores, since a search's time limit runs whether it has one or not."""
    return min(jobs or available_cores(), available_cores())


def check_limits(time_limit: float, memory: int, jobs: int | None) -> None:
    refuse_unless(time_limit >= 0, f"the time limit must be 0 or more seconds, not {time_limit}")
    refuse_unless(memory > 0, f"the memory limit must be above 0, not {memory}")
    refuse_unless(jobs is None or jobs > 0, f"the number of jobs must be 1 or more, not {jobs}")


def refuse_unless(is_valid: bool, demand: str) -> None:
    if not is_valid:
        raise refusal(demand)


def limit_options(time_limit: float, memory: int) -> list[str]:
    """The limits that are not the defaults, as options, to repeat a result that is not proved."""
    seconds = ["--time-limit", f"{time_limit:g}"] if time_limit != DEFAULT_SECONDS else []
    return seconds + (["--memory", f"{memory / 2**20:.12g}MB"] if memory != DEFAULT_MEMORY else [])
