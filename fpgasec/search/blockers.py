"""Why a goal is unreachable: which targets are blocked, and by which restrictions, if any.

Every finding is one proved statement: with only these restrictions in force, these targets are out of reach.
Most come from `blocking_sets` at once. The search settles the rest, where the order of actions matters.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from fpgasec.mdp.ground import with_goal
from fpgasec.mdp.table import Task
from fpgasec.search.budget import Budget
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.lifting import blocking_sets
from fpgasec.search.outcome import Limits
from fpgasec.search.restrictions import Restriction, restrictions_of, with_only

_SECONDS_TO_REFINE = 2.0
_MOST_LINES_TO_REFINE = 48

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Blockage:
    """Targets that are each out of reach or, with `together`, out of reach all at once.

    `restrictions` are enough to block them, so none at all means the structure. None means not settled.
    """

    targets: tuple[int, ...]
    restrictions: tuple[Restriction, ...] | None
    together: bool = False


def find_blockers(task: Task, limits: Limits) -> list[Blockage]:
    """Explain a goal that is already proved unreachable."""
    restrictions = restrictions_of(task)
    causes: dict[int, tuple[Restriction, ...] | None] = dict(blocking_sets(task, restrictions))
    rest = [target for target in task.scenario.goal.targets if target not in causes]
    each_is_blocked = task.scenario.goal.quantifier == "any" or len(task.scenario.goal.targets) == 1
    explained = not rest if each_is_blocked else bool(causes)
    seconds = min(limits.seconds, _SECONDS_TO_REFINE) if explained else limits.seconds
    probe = _Probe(task, restrictions, Budget(replace(limits, seconds=seconds)))

    # With nothing restricted any module can be controlled, but a reload may still wipe every copy in transit.
    by_lines = [
        target for target, cause in causes.items() if cause and task.scenario.goal.verb in ("leak", "reach")
    ]
    for target in rest if each_is_blocked else probe.blocked_among(rest, restrictions):
        causes[target] = probe.cause([target])
    causes |= dict.fromkeys(probe.blocked_among(by_lines, ()), ())
    # For the same reason a line may be to spare. That is worth a search for each only when there are few.
    several = {
        target: cause for target, cause in causes.items() if cause and len(cause) > 1 and target not in rest
    }
    if sum(map(len, several.values())) <= _MOST_LINES_TO_REFINE:
        causes |= {target: probe.fewest([target], cause) for target, cause in several.items()}
    if not causes:
        targets = _shrink(rest, lambda fewer: bool(fewer) and probe.blocked(fewer, restrictions))
        return [Blockage(targets, probe.cause(targets), together=len(targets) > 1)]

    groups = defaultdict(list)
    for target in sorted(causes):
        groups[causes[target]].append(target)
    return [Blockage(tuple(targets), cause) for cause, targets in groups.items()]


class _Probe:
    def __init__(self, task: Task, restrictions: Sequence[Restriction], budget: Budget) -> None:
        self.task, self.restrictions, self.budget = task, restrictions, budget

    def blocked(self, targets: Sequence[int], kept: Sequence[Restriction]) -> bool | None:
        """Whether the targets are out of reach together, or None if the time did not suffice to tell."""
        if self.budget.spent:
            return None
        goal = replace(self.task.scenario.goal, quantifier="all", targets=tuple(targets))
        task = with_goal(with_only(self.task, kept), goal)
        status = find_cheapest(task, self.budget.share(2, decide_at=math.inf)).status
        return None if status == "unknown" else status == "unreachable"

    def blocked_among(self, targets: Sequence[int], kept: Sequence[Restriction]) -> Iterator[int]:
        """Those that are proved blocked alone. One attack on a whole group clears all of it."""
        if not targets or self.budget.spent:
            return
        blocked = self.blocked(targets, kept)
        if len(targets) == 1:
            yield from targets if blocked else ()
        elif blocked is not False:
            yield from self.blocked_among(targets[: len(targets) // 2], kept)
            yield from self.blocked_among(targets[len(targets) // 2 :], kept)

    def cause(self, targets: Sequence[int]) -> tuple[Restriction, ...] | None:
        """For targets that are known to be blocked."""
        by_structure = self.blocked(targets, ()) if self.restrictions else True
        if by_structure is None:
            return None
        if by_structure:
            return ()
        return self.fewest(targets, self.restrictions)

    def fewest(self, targets: Sequence[int], enough: Sequence[Restriction]) -> tuple[Restriction, ...]:
        return _shrink(enough, lambda fewer: bool(fewer) and self.blocked(targets, fewer))


def _shrink(items: Sequence[_Item], is_enough: Callable[[Sequence[_Item]], bool | None]) -> tuple[_Item, ...]:
    """Drop ever shorter runs of items, for as long as what is left is proved to be enough."""
    kept, run = list(items), len(items)
    while run > 1:
        run, start = (run + 1) // 2, 0
        while start < len(kept):
            fewer = kept[:start] + kept[start + run :]
            if is_enough(fewer):
                kept = fewer
            else:
                start += run
    return tuple(kept)
