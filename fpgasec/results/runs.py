"""One run of Q-learning: what it found by itself, how its episodes went, and the policy that it ends with."""

import bisect
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from fpgasec.results.attack import Chance, Cost, Step

Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Length = Annotated[float, Meta(ge=0, le=1e300)]
Stopped = Literal["episodes", "settled", "budget", "memory", "no_finish", "interrupted"]
LearnerName = Literal["table", "dqn", "actor-critic", "model-based", "warm-start"]
PolicyOutcome = Literal["finishes", "stalls", "dead_end", "untrained"]

_USUAL_SHARE = 0.98

LEARNER_WORDS: dict[LearnerName, str] = {
    "table": "Q-learning",
    "dqn": "Double DQN",
    "actor-critic": "Actor-critic",
    "model-based": "Model-based attacker",
    "warm-start": "Warm start",
}
STOPPED_WORDS: dict[Stopped, str] = {
    "episodes": "ran all its episodes",
    "settled": "saw its returns settle",
    "budget": "used up its budget of steps",
    "memory": "filled its table",
    "no_finish": "could not finish episodes",
    "interrupted": "was interrupted",
}
POLICY_WORDS: dict[PolicyOutcome, str] = {
    "finishes": "reaches the goal",
    "stalls": "stalls in a loop",
    "dead_end": "runs into a dead end",
    "untrained": "leads where it has not learned",
}


class Policy(Struct, frozen=True, kw_only=True):
    """What the final greedy policy does from the start, with learning and exploration off.

    It takes `actions`, each until it succeeds. Only a policy that finishes has an expected `cost`.
    """

    outcome: PolicyOutcome
    cost: Cost | None
    actions: tuple[Step, ...]


class Settings(Struct, frozen=True, kw_only=True):
    """What a run was asked to do. Null stands for `auto`."""

    episodes: Count
    gamma: Chance
    learning_rate: Chance | None
    initial_q: Literal["zero", "heuristic"]
    max_steps: int | None
    seed: int


class Ignorance(Struct, frozen=True, kw_only=True):
    """What an attacker who must learn the rates paid in each episode that it finished, luck included.

    It chose so many `regimes`, and a second one was held to one. An `informed` attacker pays that on average.
    """

    informed: Cost
    regimes: Count
    paid: tuple[Cost, ...]
    paid_with_one_regime: tuple[Cost, ...]


class Run(Struct, frozen=True, kw_only=True):
    """One run. Episodes are counted from 1, and their lengths in attempts, failed ones too.

    `actions` is the cheapest attack that the run itself found, first in `first_best_episode`, and `cost` its
    expected cost. `gap` is the share by which that exceeds the solver's lower bound, which is the optimum
    once proved: 0.05 is 5%. The shortest episode need not be the cheapest attack, so it has its own expected
    cost.

    `histogram` has (length, episodes) for the episodes that finished, and the shortest, median and longest
    lengths are theirs. The rest of `episodes` were `cut_off`. `curve` has (last episode of a stretch, mean
    length in it) for all episodes, in at most 1,000 points. `states` were met, in `table_bytes` of memory.

    A `learner` other than the table says how it worked in `method`, and has `settings` of its own choice.
    """

    epsilon: Chance
    episodes: Count
    steps: Count
    cut_off: Count
    seconds: Length
    stopped: Stopped
    cost: Cost | None
    gap: Length | None
    actions: tuple[Step, ...]
    first_best_episode: Count | None
    shortest_length: Count | None
    first_shortest_episode: Count | None
    shortest_cost: Cost | None
    median_length: Length | None
    longest_length: Count | None
    histogram: tuple[tuple[Count, Count], ...]
    curve: tuple[tuple[Count, Length], ...]
    policy: Policy
    states: Count
    table_bytes: Count
    settings: Settings
    learner: LearnerName = "table"
    method: str | None = None
    ignorance: Ignorance | None = None


def usual_length(runs: Sequence[Run]) -> int:
    """Nearly all finished episodes are no longer than this."""
    counts: Counter[int] = Counter()
    for run in runs:
        counts.update(dict(run.histogram))
    lengths = sorted(counts)
    reached = list(itertools.accumulate(counts[length] for length in lengths))
    return lengths[bisect.bisect_left(reached, _USUAL_SHARE * reached[-1])]
