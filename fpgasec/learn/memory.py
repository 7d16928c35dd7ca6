"""All that a run remembers between stretches: its table of Q values, its counters, and its attacks.

The table is one array of 64-bit words. Each state met has a node there, named by its offset:

    the state's words, head, greedy link, value, a Q for each action that applies, a link for each

The offset is that of the head. A link is `action << 32 | node`, where the node is the action's successor:
hashed once, and then remembered. It takes the run's `link_bytes`. The head is `choice << 32 | count`. The
textbook learner keeps the greatest Q in `value`, and in `choice` its position or, where several tie, `count`
plus their number. For the guided learner `value` stays as it began, `choice` marks the last episode that left
the node, and links are whole words.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from fpgasec.jit.kernels import helper, inlined, lean_kernel
from fpgasec.learn.applicable import Applicable, turn_to
from fpgasec.learn.dynamics import Dynamics, Floats, Records, Words, copy_words, is_goal
from fpgasec.learn.vectors import count_ones, folded_product, moved_to, prefetch, prefetch_for_one_use
from fpgasec.mdp.layout import WORD_BITS
from fpgasec.model.scenario import RELATIVE_TOLERANCE

LOW = 0xFFFF_FFFF
HALF_DRAWS = 1 << 32
GREEDY_LINK, VALUE, CELLS = 1, 2, 3
WORD_BYTES = 8
LINE = 8
NODE_LINES = 3
"""How much of a node is fetched ahead."""
LEAST_NODE = LINE
"""Lower numbers in a link stand for a successor that is not known yet."""
GOAL = 1 << 32
"""The head of a goal's node. That of a dead end is 0."""
DEAD_END = -1e200
"""The value of a dead end: below any attack, but finite, so that updates never make a NaN."""
MOST_STEPS = 1 << 62

_REALS = ("epsilon", "gamma", "rate", "reward", "cheapest_attempt", "best_cost", "shortest_cost")
_RULES = ("exploring_draws", "step_shift")
_SETTINGS = ("informed", "exploring_attempts", "episode_limit", "max_steps", "most_moves", "pause_at")
_TABLE = ("start", "link_bytes", "link_mask", "words_used", "word_limit", "states")
_WALK = ("node", "choice", "link", "hashed", "length", "moves", "work", "granted", "left")
_COUNTS = ("last_finish", "episodes", "steps", "logged")
_RECORDS = ("best_moves", "best_episode", "shortest", "shortest_episode")
_WHEREABOUTS = ("position", "next_run", "words_at")
STATUS = np.dtype(
    [
        *((name, "f8") for name in _REALS),
        ("random", "u8"),
        *((name, "i8") for name in _RULES + _SETTINGS + _TABLE + _WALK + _COUNTS + _RECORDS + _WHEREABOUTS),
    ]
)


class Memory(NamedTuple):
    """`values` is `words` read as floats. `directory` finds a node by hash, and `state` is a scratch state.

    `trail` has the links by which this episode has moved, and `best` those of the cheapest attack so far.
    `lengths` logs the episodes of this stretch, with the bits inverted for one that was cut off.
    """

    status: Records
    words: Words
    values: Floats
    directory: Words
    state: Words
    applicable: Applicable
    trail: Words
    best: Words
    lengths: Words


RANDOM_STRIDE = np.uint64(0xA076_1D64_78BD_642F)
"""The next draw is that at a counter which has been advanced by this."""


@inlined
def draw_at(counter: Any) -> Any:
    """The output function of Wang Yi's wyrand."""
    return folded_product(counter, counter ^ np.uint64(0xE703_7ED1_A0B4_28DB))


@inlined
def fraction(draw: Any) -> Any:
    """A draw as a number from 0 up to 1."""
    return np.int64(draw >> np.uint64(11)) * 2.0**-53


@inlined
def uniform(run: Any) -> Any:
    """The run's next draw, as a `fraction`."""
    run.random += RANDOM_STRIDE
    return fraction(draw_at(run.random))


@inlined
def pick(draw: Any, count: Any) -> Any:
    """One of `count`, by the high half of a draw."""
    return np.int64((draw >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))


@inlined
def explores(draw: Any, exploring_draws: Any) -> Any:
    """By the low half of a draw, of which there are `HALF_DRAWS`."""
    return np.int64(draw) & LOW < exploring_draws


@inlined
def link_address(run: Any, node: Any, count: Any, position: Any) -> Any:
    """The word there has the link in its `link_mask`. It need not be aligned."""
    return run.words_at + (node + CELLS + count) * WORD_BYTES + position * run.link_bytes


@inlined
def link_at(run: Any, words: Words, node: Any, count: Any, position: Any) -> Any:
    return moved_to(words, link_address(run, node, count, position))[0] & run.link_mask


@inlined
def load_state(memory: Memory, node: Any, state: Words) -> None:
    copy_words(memory.words, node - len(state), state, 0, len(state))


@inlined
def hash_of(state: Words) -> Any:
    bits = np.uint64(0)
    for word in state:
        bits = draw_at(bits + RANDOM_STRIDE ^ np.uint64(word))
    return np.int64(bits * RANDOM_STRIDE >> np.uint64(33))


@inlined
def fetch_node(words: Words, node: Any) -> None:
    for line in range(NODE_LINES):
        prefetch(words, node + line * LINE)


@inlined
def fetch_node_sparingly(words: Words, node: Any) -> None:
    """Lines in a row make the processor fetch further ones, which costs dear where memory sets the pace."""
    prefetch(words, node)
    for line in range(1, NODE_LINES):
        prefetch_for_one_use(words, node + line * LINE)


@inlined
def probe(directory: Words, hashed: Any, place: Any) -> Any:
    """The first place from here on that is free, or has an entry with this hash."""
    place &= len(directory) - 1
    while directory[np.uint64(place)] and directory[np.uint64(place)] >> 32 != hashed:
        place = place + 1 & len(directory) - 1
    return place


@inlined
def locate(memory: Memory, hashed: Any) -> tuple[Any, Any]:
    """The scratch state's place in the directory, and its entry there: `hash << 32 | node`, or no node."""
    words, directory, state = memory.words, memory.directory, memory.state
    place = probe(directory, hashed, hashed)
    while directory[place]:
        node = directory[place] & LOW
        fetch_node(words, node)
        differences = 0
        for word in range(len(state)):
            differences |= words[np.uint64(node - len(state) + word)] ^ state[word]
        if not differences:
            return place, directory[place]
        place = probe(directory, hashed, place + 1)
    return place, hashed << 32


@helper
def add_node(dynamics: Dynamics, memory: Memory, place: Any, entry: Any, value: float) -> Any:
    """Give the scratch state a node, with every Q at `value`, where `locate` found none."""
    run, words, values, state = memory.status[0], memory.words, memory.values, memory.state
    node, count = run.words_used + len(state), 0
    copy_words(state, 0, words, node - len(state), len(state))
    reached = is_goal(dynamics, state)
    if not reached and value > DEAD_END:
        run.work += 4 * turn_to(state, dynamics, memory.applicable)
        for actions in memory.applicable.actions:
            count += count_ones(actions)
        address, width = link_address(run, node, count, 0), run.link_bytes
        for word, actions in enumerate(memory.applicable.actions):
            while actions:
                moved_to(words, address)[0] = word * WORD_BITS + trailing_zeros(actions) << 32
                actions, address = actions & actions - 1, address + width
    words[node] = GOAL if reached else 2 * count << 32 | count
    words[node + GREEDY_LINK] = link_at(run, words, node, count, 0) if count else 0
    values[node + VALUE] = value if count or reached else DEAD_END
    for cell in range(node + CELLS, node + CELLS + count):
        values[np.uint64(cell)] = value
    memory.directory[place] = entry | node
    run.words_used = node + CELLS + count + (count * run.link_bytes + WORD_BYTES - 1) // WORD_BYTES
    for ahead in range(run.words_used, 2 * run.words_used - node, LINE):
        prefetch(words, ahead)  # The next node is likely to be as large.
    run.states += 1
    run.work += 4 * count + 200
    return node


@inlined
def has_room(run: Any, directory: Words) -> Any:
    return (run.words_used < run.word_limit) & (2 * run.states < len(directory))


@lean_kernel
def rehash(old: Words, new: Words) -> None:
    for entry in old:
        if entry:
            place = probe(new, entry >> 32, entry >> 32)
            while new[place]:
                place = probe(new, entry >> 32, place + 1)
            new[place] = entry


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
def keep_if_cheapest(run: Any, memory: Memory, moves: Any, cost: float) -> None:
    if cost < run.best_cost * (1 - RELATIVE_TOLERANCE):
        run.best_cost, run.best_moves, run.best_episode = cost, moves, run.episodes
        copy_words(memory.trail, 0, memory.best, 0, moves)
