"""All that a run keeps between its stretches, and the record of its episodes."""

from typing import Any

import numpy as np

from fpgasec.jit.kernels import inlined
from fpgasec.jit.structs import Struct
from fpgasec.learn.dynamics import Dynamics, Floats, Records, Words, copy_words, record_type
from fpgasec.learn.tabular.applicable import Applicable
from fpgasec.model.scenario import RELATIVE_TOLERANCE

MOST_STEPS = 1 << 62

_SETTINGS = (
    "exploring_draws step_shift informed exploring_attempts episode_limit max_steps most_moves pause_at"
)
_NODES = "start link_bytes link_mask words_at words_used word_limit states"
_WALK = "node choice link hashed length moves work granted left"
_RECORDS = "last_finish episodes steps logged best_moves best_episode shortest shortest_episode"
STATUS = record_type(
    f8="epsilon gamma rate reward cheapest_attempt best_cost shortest_cost",
    u8="random",
    i8=f"{_SETTINGS} {_NODES} {_WALK} {_RECORDS}",
)


class Workspace(Struct):
    """`words` has the nodes, which `values` reads as floats. `directory` finds a node by its state's hash.

    `state` is a scratch state. `trail` has the links by which this episode has moved, and `best` those of the
    cheapest attack so far. `lengths` logs this stretch's episodes, with the bits inverted for one cut off.
    """

    dynamics: Dynamics
    status: Records
    words: Words
    values: Floats
    directory: Words
    state: Words
    applicable: Applicable
    trail: Words
    best: Words
    lengths: Words


@inlined
def trail_cost(actions: Records, trail: Words, moves: Any) -> float:
    cost = 0.0
    for move in range(moves):
        cost += actions[np.uint64(trail[move] >> 32)].expected_cost
    return cost


@inlined
def log_episode(run: Any, lengths: Words, length: Any, finished: Any, cost: float) -> None:
    lengths[run.logged] = length if finished else ~length
    run.logged += 1
    run.episodes += 1
    if finished:
        run.last_finish = run.work
        if length < run.shortest:
            run.shortest, run.shortest_episode, run.shortest_cost = length, run.episodes, cost


@inlined
def keep_if_cheapest(run: Any, space: Workspace, moves: Any, cost: float) -> None:
    if cost < run.best_cost * (1 - RELATIVE_TOLERANCE):
        run.best_cost, run.best_moves, run.best_episode = cost, moves, run.episodes
        copy_words(space.trail, 0, space.best, 0, moves)
